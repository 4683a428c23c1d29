#pragma once

#include "core/query/choice.h"
#include "core/query/options.h"

namespace corelane {

/// What every table, chart and export is asked about. It owns what it names, so a worker can take a copy.
struct Query {
    std::shared_ptr<const Trace> trace;
    ScheduleChoice choice;
    /// The result of `choice`; null if there is none.
    std::shared_ptr<const Schedule> schedule;
    /// On the schedule's axis. Unset means everything.
    std::optional<Span> range;
    /// Sorted. Unset means all.
    std::optional<std::vector<ThreadIndex>> threads;
    AnalysisOptions options;

    /// The trace as it lies on the schedule: a prediction has moved its samples, slices and waits.
    [[nodiscard]] const Trace &events() const;
    [[nodiscard]] Axis axis() const { return schedule ? schedule->axis : Axis::Nanoseconds; }
    /// All the time there is. Times are shown to people from its `begin`.
    [[nodiscard]] Span extent() const { return schedule ? schedule->span : trace->span; }
    /// The time asked about.
    [[nodiscard]] Span span() const { return range ? range->clippedTo(extent()) : extent(); }

    /// `span`, for picking events: it also holds those of no length at the very end of the trace.
    [[nodiscard]] Span window() const
    {
        const Span asked = span();
        return {asked.begin,
                asked.end == extent().end && (!range || range->begin <= asked.end) ? asked.end + 1 : asked.end};
    }

    /// The cores that the headline, the account and the findings count: those that the program could have used.
    [[nodiscard]] std::size_t coreCount() const
    {
        const bool isStated = schedule->kind == ScheduleKind::Recorded && trace->availableCores > 0;
        return isStated ? trace->availableCores : schedule->cores.size();
    }

    [[nodiscard]] bool includes(ThreadIndex thread) const
    {
        return !threads || std::ranges::binary_search(*threads, thread);
    }
};

/// "pipeline.trace", or the names of several paths.
[[nodiscard]] std::string titleOf(const Trace &trace);
/// "recorded schedule", "simulated schedule on 4 cores"; empty without one.
[[nodiscard]] std::string describeSchedule(const Query &query);
/// "worker (4711)"
[[nodiscard]] std::string describeThread(const Query &query, ThreadIndex thread);
/// "610 ms, 1.6 times as fast as recorded"; empty unless the schedule is predicted.
[[nodiscard]] std::string describePrediction(const Query &query);
/// "12.40 to 31.07 ms (18.7 ms)", from the start of the trace.
[[nodiscard]] std::string describeSpan(const Query &query, Span span);
/// The schedule, range and threads in one line, for the caption of an export.
[[nodiscard]] std::string describe(const Query &query);
/// The paths and options that ask the same on the command line.
[[nodiscard]] std::vector<std::string> argumentsFor(const Query &query);
/// The warnings of the trace and of its schedule.
[[nodiscard]] std::vector<std::string> warningsOf(const Query &query);

} // namespace corelane
