#include "core/trace/schedule.h"

#include "core/base/text.h"

#include <array>

namespace corelane {

Time Schedule::runningTime(ThreadIndex thread, Span within) const
{
    Time running = 0;
    const std::vector<StateChange> &changes = threads[thread];
    for (std::size_t index = stateIndexAt(thread, within.begin);
         index < changes.size() && changes[index].time < within.end; ++index)
        running +=
            changes[index].state == ThreadState::Running ? stateSpan(thread, index).clippedTo(within).length() : 0;
    return running;
}

std::size_t Schedule::stateIndexAt(ThreadIndex thread, Time time) const
{
    const std::vector<StateChange> &changes = threads[thread];
    const auto later = std::ranges::upper_bound(changes, time, {}, &StateChange::time);
    return later == changes.begin() ? 0 : std::size_t(later - changes.begin()) - 1;
}

std::string_view nameOf(ScheduleKind kind)
{
    constexpr std::array names{"recorded", "replay", "simulated", "predicted"};
    return names.at(std::size_t(kind));
}

std::string_view nameOf(EndReason reason)
{
    constexpr std::array names{"preempt", "block", "sleep", "uninterruptible", "migrate", "direct", "switch", "window",
                               "exit",    "lost",  "end"};
    return names.at(std::size_t(reason));
}

std::string_view nameOf(ThreadState state)
{
    constexpr std::array names{"absent", "running", "runnable", "blocked", "uninterruptible", "unknown"};
    return names.at(std::size_t(state));
}

std::string labelOf(const CoreLane &core)
{
    return core.label.empty() ? "Core " + std::to_string(core.id) : core.label;
}

std::string formatDuration(Time length, Axis axis)
{
    return axis == Axis::Steps ? formatCount(length, "step") : formatNanoseconds(length);
}

} // namespace corelane
