#include "core/analysis/findings/habits.h"

#include "core/analysis/findings/census.h"

#include <set>

namespace corelane {
namespace {

/// Brief waits are "often" from this many, so one lasts at most this part of the span.
constexpr std::int64_t oftenWaits = 5;
/// Longer waits with nothing done between them are the polling of an idle pool.
constexpr Time longestRetryWait = 5'000'000;
constexpr Time longestRetryRun = 30'000;

} // namespace

Habits::Habits(const Query &query, const Job &job)
    : m_schedule(*query.schedule), m_span(query.span()), m_habits(m_schedule.threads.size())
{
    for (const std::string &cause : m_schedule.blockCauses)
        m_mayBeLock.push_back(cause == "sleep" || cause.find("futex") != std::string::npos);
    std::set<TargetId> pidsWithHelpers;
    for (ThreadIndex thread = 0; thread < m_habits.size(); ++thread) {
        const Thread &known = query.trace->threads[thread];
        m_habits[thread].isChosen = query.includes(thread);
        if (known.pid && known.pid != known.tid)
            pidsWithHelpers.insert(*known.pid);
    }
    Time busiest = 0;
    for (ThreadIndex thread = 0; thread < m_habits.size(); ++thread) {
        job.checkStop();
        if (m_habits[thread].isChosen)
            measure(thread);
        busiest = std::max(busiest, m_habits[thread].running);
    }
    Time busiestTaker = 0;
    for (ThreadIndex thread = 0; thread < m_habits.size(); ++thread) {
        const Thread &known = query.trace->threads[thread];
        Habit &habit = m_habits[thread];
        habit.takesTurns = habit.briefWaits >= oftenWaits && habit.briefWaiting >= habit.running / 20;
        habit.isWorker = habit.running >= busiest / 4;
        habit.isCoordinator = known.pid == known.tid && pidsWithHelpers.contains(known.tid);
        if (habit.takesTurns && !habit.isCoordinator)
            busiestTaker = std::max(busiestTaker, habit.running);
    }
    // A helper that is woken for odd jobs would not keep a core busy if it never had to wait.
    for (Habit &habit : m_habits)
        habit.takesTurns = habit.takesTurns && habit.running >= busiestTaker / 10;
}

void Habits::measure(ThreadIndex thread)
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    Habit &habit = m_habits[thread];
    for (std::size_t index = m_schedule.stateIndexAt(thread, m_span.begin);
         index < changes.size() && changes[index].time < m_span.end; ++index) {
        const Time length = m_schedule.stateSpan(thread, index).clippedTo(m_span).length();
        if (changes[index].state == ThreadState::Running) {
            habit.running += length;
        } else if (isBriefWait(thread, index)) {
            ++habit.briefWaits;
            habit.briefWaiting += length;
        }
    }
}

ThreadIndex Habits::wakerOf(ThreadIndex thread, std::size_t index) const
{
    const StateChange &change = m_schedule.threads[thread][index];
    const bool isKnown = change.state == ThreadState::Runnable && change.woken && change.detail < m_habits.size();
    return isKnown ? change.detail : noThread;
}

bool Habits::isWokenByPeer(ThreadIndex thread, std::size_t index) const
{
    if (const ThreadIndex waker = wakerOf(thread, index); waker != noThread)
        return waker != thread && m_habits[waker].isChosen;
    if (m_schedule.recordsWakes || m_schedule.kind == ScheduleKind::Simulated)
        return false;
    if (index == 0)
        return true;
    const StateChange &before = m_schedule.threads[thread][index - 1];
    return before.state == ThreadState::Blocked && (before.detail >= m_mayBeLock.size() || m_mayBeLock[before.detail]);
}

bool Habits::isBriefWait(ThreadIndex thread, std::size_t index) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    return isBlocked(changes[index].state) && index + 1 < changes.size() && wantsToRun(changes[index + 1].state)
        && changes[index + 1].time - changes[index].time <= m_span.length() / oftenWaits
        && isWokenByPeer(thread, index + 1);
}

Role Habits::roleOfBlock(ThreadIndex thread, std::size_t index) const
{
    if (!m_habits[thread].takesTurns || !isBriefWait(thread, index))
        return Role::None;
    if (m_habits[thread].isWorker && m_schedule.stateSpan(thread, index).length() <= longestRetryWait
        && roleOfBurst(thread, index + 1) == Role::Passing)
        return Role::Retrying;
    // Waiting for a thread that never waits itself is not taking turns with it.
    const ThreadIndex waker = wakerOf(thread, index + 1);
    return waker == noThread || m_habits[waker].takesTurns ? Role::AwaitingTurn : Role::None;
}

bool Habits::queuesInVain(ThreadIndex thread, std::size_t index) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    const Habit &habit = m_habits[thread];
    if (!habit.takesTurns || index + 2 >= changes.size() || changes[index].state != ThreadState::Runnable
        || changes[index + 1].state != ThreadState::Running)
        return false;
    // Where every run is that short, each is a real share of the work.
    const Time ran = m_schedule.stateSpan(thread, index + 1).length();
    return ran <= std::min(handoverTime, habit.running / habit.briefWaits / 5)
        && roleOfBlock(thread, index + 2) != Role::None;
}

Role Habits::roleOfBurst(ThreadIndex thread, std::size_t index) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    if (index == 0 || !isBlocked(changes[index - 1].state))
        return Role::Working;
    const Time waited = changes[index].time - changes[index - 1].time;
    const Time negligible = std::max(waited / 50, std::min(waited / 5, longestRetryRun));
    Time ran = 0;
    for (; index < changes.size() && wantsToRun(changes[index].state); ++index) {
        if (changes[index].state == ThreadState::Running)
            ran += m_schedule.stateSpan(thread, index).length();
        if (ran > negligible)
            return Role::Working;
    }
    return Role::Passing;
}

} // namespace corelane
