#pragma once

#include "core/query/query.h"

namespace corelane {

/// The runs of one thread or core within a query, clipped to its range.
struct RunTotals {
    Time busy = 0;
    std::int64_t runs = 0;
    std::int64_t instructions = 0;
    std::int64_t preempts = 0;
    /// Runs whose thread last ran on another core.
    std::int64_t migrations = 0;
};

struct ScheduleTotals {
    /// By index in `Trace::threads` and `Schedule::cores`. They cover only the query's threads.
    std::vector<RunTotals> threads;
    std::vector<RunTotals> cores;
    /// How many distinct threads ran on each core.
    std::vector<std::int64_t> threadsOnCore;
};

/// All zero if the query has no schedule.
[[nodiscard]] ScheduleTotals scheduleTotals(const Query &query, const Job &job);

/// A core's time outside its runs. A simulated core that has finished is in none of these.
struct CoreGaps {
    Time idle = 0;
    Time wait = 0;
    /// Not recorded, or lost.
    Time unknown = 0;
};

/// `busy` is how much of `span` the core's runs cover.
[[nodiscard]] CoreGaps gapsOf(const Schedule &schedule, const CoreLane &core, Span span, Time busy);

/// The time that a thread waited for a core, counting only waits that a run ends.
[[nodiscard]] Time runnableTime(const Schedule &schedule, ThreadIndex thread, Span span);

/// The instructions of run number `index` that fall in `span`. On a time axis they are taken to be evenly spread.
[[nodiscard]] InstructionRange instructionsWithin(const CoreLane &core, std::size_t index, Span span);

} // namespace corelane
