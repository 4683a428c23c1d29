#include "core/analysis/schedule/children.h"

#include "core/analysis/schedule/statesweep.h"

namespace corelane {

Children::Children(const Schedule &schedule)
    : m_schedule(schedule), m_forks(schedule.threads.size()), m_exits(schedule.threads.size())
{
    for (ThreadIndex child = 0; child < schedule.threads.size(); ++child) {
        if (const ThreadIndex parent = parentOf(child); parent != noThread) {
            m_forks[parent].push_back(schedule.threads[child].front().time);
            m_exits[parent].push_back({schedule.threads[child].back().time, child});
        }
    }
    for (ThreadIndex parent = 0; parent < schedule.threads.size(); ++parent) {
        std::ranges::sort(m_forks[parent]);
        std::ranges::sort(m_exits[parent]);
    }
}

ThreadIndex Children::parentOf(ThreadIndex thread) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    return !changes.empty() && changes.back().state == ThreadState::Absent ? wakerOf(changes.front()) : noThread;
}

Children::Event Children::exitThatEnded(ThreadIndex parent, std::size_t index) const
{
    const std::vector<Event> &exits = m_exits[parent];
    const std::vector<StateChange> &changes = m_schedule.threads[parent];
    if (exits.empty() || index + 1 >= changes.size() || !isBlocked(changes[index].state))
        return {};
    const Span wait = m_schedule.stateSpan(parent, index);
    if (const ThreadIndex waker = wakerOf(changes[index + 1]); waker != noThread) {
        // A thread wakes its parent shortly before it leaves its core for the last time.
        constexpr Time longestLastRun = 1'000'000;
        const Time exit = m_schedule.threads[waker].empty() ? 0 : m_schedule.threads[waker].back().time;
        return parentOf(waker) == parent && exit - wait.end <= longestLastRun ? Event{exit, waker} : Event();
    }
    // Where everything was recorded, a wake-up without a waker came from an interrupt.
    if (m_schedule.recordsWakes && m_schedule.gapsAreIdle)
        return {};
    const auto later = std::ranges::upper_bound(exits, wait.end, {}, &Event::time);
    if (later == exits.begin())
        return {};
    // After the exit is recorded, the kernel frees the child's memory, and then the parent may queue for a core.
    constexpr Time longestDelay = 50'000'000;
    const Event last = *std::prev(later);
    return last.time >= wait.begin && wait.end - last.time <= std::max(longestDelay, wait.length() / 10) ? last
                                                                                                         : Event();
}

bool Children::isAwaited(ThreadIndex parent, std::size_t index) const
{
    const std::vector<Time> &forks = m_forks[parent];
    if (forks.empty() || index == 0)
        return false;
    const Span runBefore = m_schedule.stateSpan(parent, index - 1);
    const auto fork = std::ranges::lower_bound(forks, runBefore.begin);
    return (fork != forks.end() && *fork <= runBefore.end) || exitThatEnded(parent, index).child != noThread;
}

} // namespace corelane
