#include "core/scheduler/simulator.h"

#include <tuple>

namespace corelane::scheduler {

/// Leaves the core with a thread, which may be the one that it had, or idle, or finished.
void Simulator::pick(CoreIndex core, Time block)
{
    Core &self = m_cores[core];
    const InputIndex old = self.thread;
    if (m_balancedAt == 0)
        m_balancedAt = self.clock;
    else if (self.clock - m_balancedAt >= m_rebalancePeriod)
        rebalance(core);

    choose(core, block);

    if (self.activity == Activity::Finished)
        return;
    if (self.thread == noInput) {
        self.counters.threadToIdle += std::int64_t(old != noInput);
    } else if (old == noInput) {
        self.dryTurns = 0;
        ++self.counters.idleToThread;
    } else {
        ++(self.thread == old ? self.counters.keptThread : self.counters.threadToThread);
    }
}

void Simulator::choose(CoreIndex core, Time block)
{
    Core &self = m_cores[core];
    SimulatedThread *old = self.thread == noInput ? nullptr : &m_threads[self.thread];
    if (old && block > 0 && old->delay == 0) {
        old->delay = block;
        old->since = self.clock;
    }
    if (old && old->target && switchDirectly(core))
        return;
    if (self.queue.empty() && block == 0) {
        if (!old || old->place == SimulatedThread::Place::Exited || old->isAsleep)
            goDry(core);
        return;
    }
    leave(core);
    const Search own = search(core, core);
    if (own.found != noInput)
        take(core, own.found);
    else if (own.metBlocked)
        idle(core, Activity::AwaitingBlocked, own.changesAt - 1 - self.drift);
    else
        goDry(core);
}

/// Neither a binding nor the migration threshold stops it.
bool Simulator::switchDirectly(CoreIndex core)
{
    using Place = SimulatedThread::Place;
    Core &self = m_cores[core];
    SimulatedThread &old = m_threads[self.thread];
    const InputIndex input = *std::exchange(old.target, std::nullopt);
    SimulatedThread &target = m_threads[input];
    if (target.place == Place::Queued) {
        m_cores[target.core].queue.heap().remove(input);
        noteQueueChange(target.core);
    } else if (target.place == Place::Parked) {
        --m_parked;
    } else {
        target.hasCredit = true;
        return false;
    }
    unblock(target, old.index);
    self.counters.migrations += std::int64_t(target.core != core);
    ++self.counters.directSwitches;
    if (self.departure.reason != EndReason::Exit)
        self.departure.reason = EndReason::Direct;
    take(core, input);
    return true;
}

/// The core's own queue has nothing for it.
void Simulator::goDry(CoreIndex core)
{
    if (m_isEnding) {
        finishCore(core);
        return;
    }
    if (trySteal(core))
        return;
    // After these two the next turn may find the core's own queue different, so it is no repeat of this one.
    const bool repeats = m_cores[core].thread == noInput && m_step > 0;
    leave(core);
    idle(core, Activity::Dry, repeats ? never : m_step + 1);
    if (m_options.stealPeriod == 0 && m_busyCores == 0 && isDeadlocked()) {
        m_isDeadlocked = true;
        beginEnding();
    }
}

bool Simulator::trySteal(CoreIndex core)
{
    Core &self = m_cores[core];
    if (m_options.stealPeriod == 0 || self.dryTurns++ % m_options.stealPeriod != 0)
        return false;
    Doze doze;
    bool mayDoze = self.thread == noInput && self.queue.empty() && m_step > 0;
    const auto first = std::size_t(std::ranges::upper_bound(m_stocked, core) - m_stocked.begin());
    for (std::size_t offset = 0; offset < m_stocked.size(); ++offset) {
        const std::size_t position = first + offset;
        const CoreIndex victim = m_stocked[position < m_stocked.size() ? position : position - m_stocked.size()];
        if (victim == core)
            continue;
        const Search result = search(victim, core);
        if (result.found != noInput) {
            ++self.counters.steals;
            take(core, result.found);
            return true;
        }
        self.drift += Time(result.metBlocked);
        doze.driftPerAttempt += Time(result.metBlocked);
        doze.until = std::min(doze.until, result.changesAt - 1 - m_cores[victim].drift);
        mayDoze = mayDoze && m_cores[victim].settled;
    }
    if (mayDoze) {
        self.doze = doze;
        if (!std::exchange(self.isListedAsDozing, true))
            m_dozing.push_back(core);
    }
    return false;
}

void Simulator::take(CoreIndex core, InputIndex input)
{
    leave(core);
    Core &self = m_cores[core];
    SimulatedThread &thread = m_threads[input];
    self.thread = input;
    ++m_busyCores;
    thread.place = SimulatedThread::Place::OnCore;
    thread.core = core;
    if (!std::exchange(thread.wasRead, true) && m_step >= 0)
        self.clock = 1 + m_step + self.drift;
}

void Simulator::recordDeparture(CoreIndex core)
{
    const SimulatedThread &thread = m_threads[m_cores[core].thread];
    m_output.endRun(core, thread.index, m_step, m_cores[core].departure);
    if (thread.place == SimulatedThread::Place::Exited)
        m_output.setExited(thread.index, m_step);
    else if (thread.delay > 0 || thread.isAsleep)
        m_output.setBlocked(thread.index, m_step, thread.call.number);
    else
        m_output.setRunnable(thread.index, m_step);
}

void Simulator::leave(CoreIndex core)
{
    Core &self = m_cores[core];
    if (self.thread == noInput)
        return;
    recordDeparture(core);
    const InputIndex input = std::exchange(self.thread, noInput);
    --m_busyCores;
    m_threads[input].left = self.clock;
    if (m_threads[input].place != SimulatedThread::Place::Exited)
        enqueue(input, core);
}

/// A thread that is still on the core stays there, out of every other core's reach.
void Simulator::finishCore(CoreIndex core)
{
    if (m_cores[core].thread != noInput)
        recordDeparture(core);
    m_cores[core].activity = Activity::Finished;
    m_output.finishCore(core, m_step);
    m_turns.remove(core);
}

/// Obeys a *schedule* event.
void Simulator::resume(InputIndex input, ThreadIndex waker)
{
    if (input == noInput || m_threads[input].place == SimulatedThread::Place::Exited)
        return;
    SimulatedThread &thread = m_threads[input];
    if (!thread.isAsleep) {
        thread.hasCredit = true;
        return;
    }
    unblock(thread, waker);
    if (thread.place == SimulatedThread::Place::Parked) {
        --m_parked;
        enqueue(input, thread.core);
    } else if (thread.place == SimulatedThread::Place::Queued) {
        // A queue that defers would go by the delay that has just been cleared.
        std::ignore = m_cores[thread.core].queue.heap();
        noteQueueChange(thread.core);
    }
}

void Simulator::unblock(SimulatedThread &thread, ThreadIndex waker)
{
    // A queue notices only at its next search that a delay has run out, but the thread was runnable from then on.
    const Time expiry = thread.since + thread.delay - 1 - m_cores[thread.core].drift;
    const bool hasExpired = thread.delay > 0 && thread.since > 0 && expiry < m_step;
    m_output.wake(thread.index, hasExpired ? expiry : m_step, hasExpired ? noThread : waker);
    thread.isAsleep = false;
    thread.delay = 0;
}

/// With no core busy and none stealing: whether all queued threads are on cores that may not run them, in queues too
/// short for a rebalance to touch.
bool Simulator::isDeadlocked()
{
    return !m_stocked.empty() && std::ranges::all_of(m_stocked, [&](CoreIndex core) {
        RunQueue &queue = m_cores[core].queue;
        return !queue.defers() && queue.size() <= fairQueueLength()
            && std::ranges::none_of(queue.heap().entries(),
                                    [&](const QueueEntry &entry) { return m_threads[entry.input].allows(core); });
    });
}

} // namespace corelane::scheduler
