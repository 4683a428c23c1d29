#include "core/import/merge/schedulemerger.h"

#include <fmt/format.h>

namespace corelane {

std::optional<Time> ScheduleMerger::startOf(ThreadIndex thread) const
{
    const bool hasStates = thread < m_merged.threads.size() && !m_merged.threads[thread].empty();
    return hasStates ? std::optional(m_merged.threads[thread].front().time) : std::nullopt;
}

void ScheduleMerger::add(const Schedule &schedule, const std::string &name, const Renumbering &renumbering, Span all,
                         std::size_t threads)
{
    const bool isFirst = m_merged.cores.empty();
    const Span own = renumbering.time(schedule.span);
    const auto firstLane = std::uint32_t(m_merged.cores.size());
    for (const CoreLane &core : schedule.cores) {
        placeLane(m_merged.cores.emplace_back(core), renumbering, own, all);
        if (!isFirst)
            m_merged.cores.back().label = fmt::format("{} of {}", labelOf(core), name);
    }
    m_merged.threads.resize(threads);
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        std::vector<StateChange> &changes = m_merged.threads[renumbering.thread(thread)];
        for (StateChange change : schedule.threads[thread]) {
            change.time = renumbering.time(change.time);
            if (change.state == ThreadState::Running)
                change.detail += firstLane;
            else if (change.state == ThreadState::Runnable)
                change.detail = renumbering.thread(change.detail);
            else if (change.detail != StateChange::noDetail)
                change.detail = m_causes.intern(schedule.blockCauses[change.detail]);
            changes.push_back(change);
        }
        if (own.end < all.end && !schedule.threads[thread].empty() && changes.back().state != ThreadState::Absent)
            changes.push_back({own.end, StateChange::noDetail, ThreadState::Unknown});
    }
    for (const FutexWait &call : schedule.futexWaits)
        m_merged.futexWaits.push_back(
            {renumbering.time(call.time), call.address, renumbering.thread(call.thread), call.fitsMutex});
    m_merged.span = all;
    m_merged.hasHandovers = schedule.hasHandovers && (isFirst || m_merged.hasHandovers);
    m_merged.gapsAreIdle = schedule.gapsAreIdle && m_merged.gapsAreIdle;
    m_merged.recordsWakes = schedule.recordsWakes && (isFirst || m_merged.recordsWakes);
}

std::shared_ptr<const Schedule> ScheduleMerger::finish(std::size_t threads)
{
    m_merged.threads.resize(threads);
    std::ranges::stable_sort(m_merged.futexWaits, {}, &FutexWait::thread);
    m_merged.blockCauses = m_causes.strings();
    return m_merged.cores.empty() ? nullptr : std::make_shared<const Schedule>(std::move(m_merged));
}

void ScheduleMerger::placeLane(CoreLane &lane, const Renumbering &renumbering, Span own, Span all)
{
    lane.id += renumbering.firstCore;
    lane.active = all;
    for (Run &run : lane.runs)
        run = {renumbering.time(run.span), renumbering.thread(run.thread), run.reason};
    for (Interrupt &interrupt : lane.interrupts)
        interrupt.span = renumbering.time(interrupt.span);
    for (Span &span : lane.unknown)
        span = renumbering.time(span);
    if (all.begin < own.begin)
        lane.unknown.insert(lane.unknown.begin(), {all.begin, own.begin});
    if (own.end < all.end)
        lane.unknown.push_back({own.end, all.end});
}

} // namespace corelane
