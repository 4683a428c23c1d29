#pragma once

#include <cstdint>

#include <tsl/robin_map.h>

namespace corelane {

/// Mixes all bits into the low ones, which pick the bucket: ids may be addresses or differ only at the top.
struct IdMixer {
    std::size_t operator()(std::uint64_t id) const
    {
        const __uint128_t product = __uint128_t(id) * 0x9e3779b97f4a7c15U;
        return std::size_t(product >> 64) ^ std::size_t(product);
    }
};

/// For numbers that an input chose. An insertion moves the other values.
template<class Value>
using IdMap = tsl::robin_map<std::uint64_t, Value, IdMixer>;

} // namespace corelane
