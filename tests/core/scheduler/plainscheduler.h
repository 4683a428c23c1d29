#pragma once

#include "core/scheduler/options.h"
#include "core/trace/schedule.h"
#include "core/trace/schedulingevents.h"

// The scheduler's rules taken literally, one turn at a time.
namespace corelane::test {

struct PlainCore {
    static constexpr int idle = -1;
    static constexpr int wait = -2;

    /// For each step until it finished, the thread that ran, `idle` or `wait`.
    std::vector<int> steps;
    /// Why the run that ends at a step does.
    std::map<Time, EndReason> reasons;
    std::map<std::string, std::int64_t> statistics;
};

struct PlainSchedule {
    std::vector<PlainCore> cores;
    /// It gave up: the simulation passed its step limit, or the replay stood still.
    bool isStuck = false;
};

/// Thread n has tid `eventTid(n)`.
[[nodiscard]] PlainSchedule simulatePlainly(const SchedulingEvents &events, const SchedulerOptions &options,
                                            Time stepLimit);
[[nodiscard]] PlainSchedule replayPlainly(const SchedulingEvents &events);

} // namespace corelane::test
