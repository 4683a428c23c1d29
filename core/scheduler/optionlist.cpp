#include "core/scheduler/optionlist.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <QRegularExpression>
#include <fmt/format.h>

namespace corelane {
namespace {

using Options = SchedulerOptions;

const std::array<SchedulerOption, 15> optionList{{
    {"--quantum", "Preemption", "Quantum (instructions)", "Instructions that a thread runs before it is preempted",
     &Options::quantum, 1},
    {"--ignore-timestamps", "Preemption", "Ignore timestamps",
     "Queue threads in order of arrival, not by their recorded time", &Options::ignoreTimestamps},
    {"--blocking-switch-us", "Blocking", "Blocking call from (µs)",
     "Recorded latency from which a call that may block does", &Options::blockingSwitchUs},
    {"--syscall-switch-us", "Blocking", "Any call from (µs)", "Recorded latency from which any other call blocks",
     &Options::syscallSwitchUs},
    {"--block-scale", "Blocking", "Scale", "A thread blocks for its recorded latency times this", &Options::blockScale,
     1e-9, 1e9},
    {"--block-max-us", "Blocking", "Longest block (µs)", "The longest that a thread blocks, after scaling",
     &Options::blockMaxUs, 1},
    {"--time-units-per-us", "Blocking", "Steps in a µs", "Steps, or instructions, that a core takes in a microsecond",
     &Options::timeUnitsPerUs, 1e-9, 1e9},
    {"--no-direct-switches", "Blocking", "Ignore direct switches",
     "Drop the markers by which threads switch to, suspend and wake each other", &Options::noDirectSwitches},
    {"--infinite-timeouts", "Blocking", "Infinite timeouts", "A sleep without a timeout never ends by itself",
     &Options::infiniteTimeouts},
    {"--migration-threshold-us", "Moving threads", "Rest before moving (µs)",
     "How long a thread must be off its core before another may take it", &Options::migrationThresholdUs},
    {"--rebalance-period-us", "Moving threads", "Rebalance every (µs)", "Time between evening out the cores' queues",
     &Options::rebalancePeriodUs},
    {"--steal-period", "Moving threads", "Steal every (steps)",
     "Idle steps between a core's attempts to take another's thread; 0: never", &Options::stealPeriod},
    {"--layout-seed", "Start and end", "Placement seed", "Seed of the threads' random first placement",
     &Options::layoutSeed, 1, 2147483646},
    {"--round-robin", "Start and end", "Place in rotation", "Place the threads in rotation, not at random",
     &Options::roundRobin},
    {"--exit-if-fraction-left", "Start and end", "Stop at share left",
     "Stop once only this share of the threads is left; 0 runs each to its end", &Options::exitIfFractionLeft, 0, 1},
}};

void validateBinding(std::int64_t tid, const std::vector<std::int64_t> &allowed, std::int64_t cores)
{
    if (allowed.empty())
        throw UsageError(fmt::format("Thread {} is bound to no core. Name at least one.", tid));
    for (const std::int64_t core : allowed) {
        if (core < 0 || core >= cores)
            throw UsageError(fmt::format("Thread {} is bound to core {}, but the simulation has {}, numbered from 0. "
                                         "Change the binding, or simulate more cores.",
                                         tid, core, formatCount(cores, "core")));
    }
}

} // namespace

double SchedulerOption::valueIn(const SchedulerOptions &options) const
{
    return std::visit([&](auto field) { return double(options.*field); }, member);
}

void SchedulerOption::set(SchedulerOptions &options, double value) const
{
    std::visit([&]<class Value>(Value SchedulerOptions::*field) { options.*field = Value(value); }, member);
}

std::span<const SchedulerOption> schedulerOptionList()
{
    return optionList;
}

void validate(const SchedulerOptions &options)
{
    if (options.cores < 1 || options.cores > std::int64_t(limits::cores))
        throw UsageError(fmt::format("--cores must be from 1 to {}, not {}.", limits::cores, options.cores));
    for (const SchedulerOption &option : optionList) {
        const double value = option.valueIn(options);
        const bool isInRange = value >= option.least && value <= option.most;
        if (!isInRange)
            throw UsageError(
                fmt::format("{} must be from {} to {}, not {}.", option.flag, option.least, option.most, value));
    }
    for (const auto &[tid, allowed] : options.bindings)
        validateBinding(tid, allowed, options.cores);
}

std::vector<std::int64_t> parseCoreList(std::string_view text)
{
    static const QRegularExpression form(R"(^\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?$)");
    std::vector<std::int64_t> numbers;
    for (const QString &item : QString::fromUtf8(text.data(), std::ssize(text)).split(',')) {
        const QRegularExpressionMatch match = form.match(item);
        const std::int64_t first = match.captured(1).toLongLong();
        const std::int64_t last = match.hasCaptured(2) ? match.captured(2).toLongLong() : first;
        if (!match.hasMatch() || last < first || last > std::int64_t(limits::cores))
            throw UsageError(fmt::format("\"{}\" is no list of cores. Give numbers up to {}, such as 4 or 1,2,8-11.",
                                         text, limits::cores));
        for (std::int64_t number = first; number <= last; ++number)
            numbers.push_back(number);
    }
    return numbers;
}

} // namespace corelane
