#pragma once

#include "core/base/job.h"
#include "core/trace/profile.h"

namespace corelane {

struct StackTotal {
    /// An index in `Profile::stacks`.
    std::uint32_t stack = 0;
    std::int64_t value = 0;
    /// The sum of `Sample::count`.
    std::int64_t count = 0;
};

/// The sum of the samples of each stack that has any, in the order of `Profile::stacks`.
[[nodiscard]] std::vector<StackTotal> stackTotals(const Profile &profile);

/// For each stack a number, below their count, that only stacks of equal addresses and function names share.
[[nodiscard]] std::vector<std::uint32_t> distinctStackNumbers(const Profile &profile, const Job &job);

/// `stackTotals`, with stacks that share that number counted as the first of them.
[[nodiscard]] std::vector<StackTotal> distinctStackTotals(const Profile &profile, const Job &job);

/// The value that one recorded sample has on average: 1 unless the profile `hasPeriods`.
[[nodiscard]] std::int64_t meanPeriodOf(const Profile &profile);

/// The names of a stack's frames, leaf first. They point into the profile.
[[nodiscard]] std::vector<std::string_view> frameNames(const Profile &profile, std::uint32_t stack);

} // namespace corelane
