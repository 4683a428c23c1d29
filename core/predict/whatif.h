#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace corelane {

/// The time spent in a function and what it calls, sleeps included, is divided by `factor`.
struct Speedup {
    /// A factor below 1 makes it slower.
    static constexpr double leastFactor = 0.01;

    std::string function;
    double factor = 2;

    bool operator==(const Speedup &) const = default;
};

/// How the machine and the program of a prediction differ from the recorded ones.
struct WhatIf {
    /// 0 means as many as the recording had.
    std::int64_t cores = 0;
    std::vector<Speedup> faster;
    /// By name.
    std::vector<std::string> withoutLocks;

    bool operator==(const WhatIf &) const = default;
};

/// Both changes at once. The second's cores count, if it has any.
[[nodiscard]] inline WhatIf operator+(WhatIf first, const WhatIf &second)
{
    first.cores = second.cores > 0 ? second.cores : first.cores;
    first.faster.insert(first.faster.end(), second.faster.begin(), second.faster.end());
    first.withoutLocks.insert(first.withoutLocks.end(), second.withoutLocks.begin(), second.withoutLocks.end());
    return first;
}

} // namespace corelane
