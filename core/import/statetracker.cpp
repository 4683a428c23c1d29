#include "core/import/statetracker.h"

#include <utility>

namespace corelane {

StateTracker::StateTracker(Schedule &schedule, Rules rules)
    : m_schedule(schedule), m_rules(std::move(rules)),
      m_cores(limits::cores, CoreState{.since = schedule.span.begin, .isKnown = !schedule.gapsAreIdle}),
      m_tasks(schedule.threads.size())
{
    for (std::uint32_t lane = 0; lane < schedule.cores.size(); ++lane)
        m_cores[std::size_t(schedule.cores[lane].id)].lane = lane;
}

void StateTracker::apply(const PackedEvent &event)
{
    using Kind = PackedEvent::Kind;
    switch (event.kind()) {
    case Kind::Switch:
        if (!m_rules.hasHalfSwitches)
            contextSwitch(event);
        break;
    case Kind::SwitchIn:
        switchIn(event.time(), event.core(), event.thread());
        break;
    case Kind::SwitchOut:
        switchOut(event);
        break;
    case Kind::AlreadyOff:
        leave(event.thread(), event.time(), event.reason());
        break;
    case Kind::Seen:
        if (m_rules.hasHalfSwitches)
            seen(event);
        break;
    case Kind::Exit:
        if (m_rules.hasHalfSwitches)
            exit(event.time(), event.thread());
        break;
    case Kind::Wakeup:
    case Kind::Waking:
    case Kind::Fork:
        wake(event);
        break;
    case Kind::Call:
        m_tasks[event.thread()].call = event.other();
        break;
    case Kind::BlockedIn:
        blockedIn(event.thread(), event.other());
        break;
    case Kind::CoreStops:
        // A core that stops with the trace leaves its thread running to the end.
        if (event.reason() == EndReason::Lost || event.time() < m_schedule.span.end)
            stop(m_cores[event.core()], event.time(), event.reason());
        break;
    }
}

void StateTracker::finish()
{
    for (const CoreLane &lane : m_schedule.cores)
        occupy(std::uint32_t(lane.id), m_schedule.span.end, noThread);
    for (ThreadIndex thread = 0; thread < m_tasks.size(); ++thread)
        dropWaitAcrossLoss(thread, m_schedule.span.end);
}

void StateTracker::contextSwitch(const PackedEvent &event)
{
    const Time time = event.time();
    CoreState &core = m_cores[event.core()];
    const ThreadIndex outgoing = event.other() == whoeverRuns ? core.running : event.other();
    if (core.running == outgoing) {
        endRun(core, time, event.reason());
    } else if (core.isKnown && (m_schedule.gapsAreIdle || core.running != noThread)) {
        ++m_contradictions;
        stop(core, time, EndReason::Lost);
    }
    if (outgoing != noThread && m_tasks[outgoing].core == none)
        leave(outgoing, time, event.reason());

    const ThreadIndex incoming = isThread(event.thread()) ? event.thread() : noThread;
    if (incoming != noThread && m_tasks[incoming].core != none) {
        ++m_contradictions;
        stop(m_cores[m_tasks[incoming].core], time, EndReason::Lost);
    }
    occupy(event.core(), time, incoming);
}

void StateTracker::switchIn(Time time, std::uint32_t cpu, ThreadIndex thread)
{
    loseRun(m_cores[cpu], time);
    if (isThread(thread)) {
        TaskState &task = m_tasks[thread];
        if (task.core != none)
            loseRun(m_cores[task.core], time);
        task.wasSeen = true;
        task.latestRecord = time;
    }
    occupy(cpu, time, isThread(thread) ? thread : noThread);
}

void StateTracker::switchOut(const PackedEvent &event)
{
    seen(event);
    CoreState &core = m_cores[event.core()];
    const ThreadIndex running = core.running;
    if (running != noThread && (running == event.thread() || event.thread() == whoeverRuns)) {
        endRun(core, event.time(), event.reason());
        leave(running, event.time(), event.reason());
    } else {
        loseRun(core, event.time());
    }
    occupy(event.core(), event.time(), noThread);
}

void StateTracker::seen(const PackedEvent &event)
{
    if (!isThread(event.thread()))
        return;
    TaskState &task = m_tasks[event.thread()];
    if (!task.wasSeen)
        switchIn(event.time(), event.core(), event.thread());
    task.latestRecord = event.time();
}

void StateTracker::exit(Time time, ThreadIndex thread)
{
    if (const std::uint32_t cpu = m_tasks[thread].core; cpu != none)
        endRun(m_cores[cpu], time, EndReason::Exit);
    leave(thread, time, EndReason::Exit);
}

void StateTracker::wake(const PackedEvent &event)
{
    using Kind = PackedEvent::Kind;
    if (event.kind() == Kind::Fork && !m_rules.forkIsWake)
        return;
    TaskState &task = m_tasks[event.thread()];
    ThreadIndex waker = event.other() == whoeverRuns ? m_cores[event.core()].running : event.other();
    // `Waking` is recorded in the waker. The `Wakeup` after it may be on the woken thread's core, in a bystander.
    if (event.kind() == Kind::Waking && !m_rules.wakingIsWake) {
        task.waker = waker;
        return;
    }
    waker = std::exchange(task.waker, std::nullopt).value_or(waker);
    dropWaitAcrossLoss(event.thread(), event.time());
    if (task.state == ThreadState::Running || task.state == ThreadState::Runnable)
        return;
    static_assert(noThread == StateChange::noDetail);
    enter(event.thread(), {event.time(), waker == event.thread() ? noThread : waker, ThreadState::Runnable, true});
}

/// The kernel reports the cause when the sleep ends, just before or after the wake.
void StateTracker::blockedIn(ThreadIndex thread, std::uint32_t cause)
{
    std::vector<StateChange> &changes = m_schedule.threads[thread];
    const std::size_t back = m_tasks[thread].state == ThreadState::Runnable ? 2 : 1;
    if (changes.size() < back)
        return;
    StateChange &sleep = changes[changes.size() - back];
    if (sleep.state == ThreadState::Blocked || sleep.state == ThreadState::Uninterruptible)
        sleep.detail = cause;
}

/// From now on the core is known to run `thread`, or to idle.
void StateTracker::occupy(std::uint32_t cpu, Time time, ThreadIndex thread)
{
    CoreState &core = m_cores[cpu];
    endRun(core, time, EndReason::End);
    if (!core.isKnown && core.since < time)
        m_schedule.cores[core.lane].unknown.push_back({core.since, time});
    core.since = time;
    core.running = thread;
    core.isKnown = true;
    if (thread == noThread)
        return;
    m_tasks[thread].core = cpu;
    dropWaitAcrossLoss(thread, time);
    dropWaitBeforeFirstRecord(thread, cpu);
    enter(thread, {time, core.lane, ThreadState::Running});
}

void StateTracker::endRun(CoreState &core, Time time, EndReason reason)
{
    if (core.running == noThread)
        return;
    m_schedule.cores[core.lane].runs.push_back({{core.since, time}, core.running, reason});
    m_tasks[core.running].core = none;
    core.running = noThread;
    core.since = time;
}

/// The core, and any thread on it, are unknown from `time`.
void StateTracker::stop(CoreState &core, Time time, EndReason reason)
{
    if (!core.isKnown)
        return;
    time = std::max(time, core.since);
    if (core.running != noThread)
        enter(core.running, {time, StateChange::noDetail, ThreadState::Unknown});
    endRun(core, time, reason);
    core.since = time;
    core.isKnown = false;
}

/// The switch out of the core's thread is missing, so its run is known only up to its latest record.
void StateTracker::loseRun(CoreState &core, Time now)
{
    if (core.running == noThread)
        return;
    ++m_contradictions;
    stop(core, m_tasks[core.running].latestRecord, EndReason::Lost);
    if (!m_schedule.gapsAreIdle)
        occupy(std::uint32_t(m_schedule.cores[core.lane].id), now, noThread);
}

void StateTracker::dropWaitAcrossLoss(ThreadIndex thread, Time until)
{
    const TaskState &task = m_tasks[thread];
    if (!m_rules.losses.empty() && task.state == ThreadState::Runnable
        && !overlapping(m_rules.losses, {task.since, until}).empty())
        makeWaitUnknown(thread);
}

/// Not every recorder says that a core's buffer wrapped. But the first record of a quiet core is often the switch to a
/// thread that was just woken, so only a wait of more than a usual time slice is doubted.
void StateTracker::dropWaitBeforeFirstRecord(ThreadIndex thread, std::uint32_t cpu)
{
    constexpr Time longestTrusted = 25'000'000;
    const TaskState &task = m_tasks[thread];
    if (task.state == ThreadState::Runnable && m_rules.firstRecords[cpu] - task.since > longestTrusted) {
        makeWaitUnknown(thread);
        ++m_doubtedWaits;
    }
}

void StateTracker::makeWaitUnknown(ThreadIndex thread)
{
    m_tasks[thread].state = ThreadState::Unknown;
    m_schedule.threads[thread].back() = {m_tasks[thread].since, StateChange::noDetail, ThreadState::Unknown};
}

void StateTracker::leave(ThreadIndex thread, Time time, EndReason reason)
{
    dropWaitAcrossLoss(thread, time);
    std::uint32_t &call = m_tasks[thread].call;
    const auto causeOr = [call](std::uint32_t plain) { return call == StateChange::noDetail ? plain : call; };
    if (reason == EndReason::Preempt) {
        enter(thread, {time, StateChange::noDetail, ThreadState::Runnable});
    } else if (reason == EndReason::Exit) {
        call = StateChange::noDetail;
        enter(thread, {time, StateChange::noDetail, ThreadState::Absent});
    } else if (reason == EndReason::Uninterruptible) {
        enter(thread, {time, causeOr(PlainUninterruptible), ThreadState::Uninterruptible});
    } else {
        enter(thread, {time, causeOr(PlainSleep), ThreadState::Blocked});
    }
}

void StateTracker::enter(ThreadIndex thread, const StateChange &change)
{
    m_tasks[thread].state = change.state;
    m_tasks[thread].since = change.time;
    std::vector<StateChange> &changes = m_schedule.threads[thread];
    changes.push_back(change);
    // The hardware cannot follow as many streams of writes as there are threads.
    __builtin_prefetch(changes.data() + std::min(changes.size() + 4, changes.capacity()), 1);
}

} // namespace corelane
