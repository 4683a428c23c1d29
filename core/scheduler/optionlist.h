#pragma once

#include "core/scheduler/options.h"

#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace corelane {

/// One of the scheduler's numbers or switches, as the command line, the window and the checks all see it.
struct SchedulerOption {
    using Whole = std::int64_t SchedulerOptions::*;
    using Real = double SchedulerOptions::*;
    using Switch = bool SchedulerOptions::*;

    std::string_view flag;
    /// The heading in the window under which it stands, and its label there.
    std::string_view group;
    std::string_view label;
    std::string_view help;
    std::variant<Whole, Real, Switch> member;
    double least = 0;
    double most = 1e15;

    /// 0 or 1 for a switch.
    [[nodiscard]] double valueIn(const SchedulerOptions &options) const;
    void set(SchedulerOptions &options, double value) const;
};

/// All but the core count, the priorities and the bindings.
[[nodiscard]] std::span<const SchedulerOption> schedulerOptionList();

/// Throws `UsageError`, naming the option, for a value out of range or a binding to a core that is not there.
void validate(const SchedulerOptions &options);

/// "1,2,8-11" as written, with its ranges filled in. Throws `UsageError` unless each is from 0 to `limits::cores`.
[[nodiscard]] std::vector<std::int64_t> parseCoreList(std::string_view text);

} // namespace corelane
