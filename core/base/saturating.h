#pragma once

#include <cstdint>

namespace corelane {

/// Adds to a `sum` that is not negative, and stops at the largest that it can hold.
inline void addSaturating(std::int64_t &sum, std::uint64_t amount)
{
    if (__builtin_add_overflow(sum, amount, &sum))
        sum = INT64_MAX;
}

} // namespace corelane
