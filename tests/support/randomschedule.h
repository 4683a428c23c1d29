#pragma once

#include "core/trace/schedule.h"
#include "core/trace/trace.h"

#include <functional>

#include <QStringList>

namespace corelane::test {

/// A switch or a wake, in no format. Tid 0 is idle.
struct KernelEvent {
    Time time = 0;
    int core = 0;
    bool isWake = false;
    /// The outgoing thread, or the waker: whichever was running on the core.
    TargetId from = 0;
    /// The incoming or woken thread.
    TargetId to = 0;
    /// Of a switch: `Preempt` or `Sleep`, the two that every format can tell.
    EndReason reason = EndReason::Preempt;
};

struct ScheduleRecipe {
    std::uint32_t seed = 1;
    int cores = 4;
    /// Their tids count up from `firstTid`.
    int threads = 10;
    std::int64_t switches = 200;

    static constexpr TargetId firstTid = 1000;
};

/// Plays a random but consistent schedule, in time order. Times are distinct whole microseconds, each core's first
/// switch is from idle, a thread is woken before its first run and after each sleep, and the last event is a switch.
void playRandomSchedule(const ScheduleRecipe &recipe, const std::function<void(const KernelEvent &)> &play);

struct RandomSchedule {
    std::vector<KernelEvent> events;
    /// What `describeRuns` must give for a trace of `events`.
    QStringList runs;
};

[[nodiscard]] RandomSchedule randomSchedule(const ScheduleRecipe &recipe);
/// "core tid start end reason" for each recorded run, by core and then by time.
[[nodiscard]] QStringList describeRuns(const Trace &trace);

/// Up to eight threads share a process, whose pid is the first one's tid.
[[nodiscard]] TargetId randomSchedulePid(TargetId tid);
[[nodiscard]] std::string randomScheduleName(TargetId tid);

} // namespace corelane::test
