#include "core/predict/simulation.h"

#include "core/base/error.h"

#include <deque>
#include <map>
#include <queue>

namespace corelane::predict {
namespace {

constexpr std::uint32_t nobody = UINT32_MAX;

/// Threads in the order of their coming. A thread is in at most one, so they share their links.
struct WaitQueue {
    std::uint32_t first = nobody;
    std::uint32_t last = nobody;
};

class Machine {
public:
    Machine(const TaskGraph &graph, std::uint32_t cores, const std::vector<bool> &isOrdered, Detail detail)
        : m_graph(graph), m_isOrdered(isOrdered), m_keepsAll(detail == Detail::Everything),
          m_threads(graph.threads.size()), m_cores(cores), m_gates(graph.postsNeeded.size()), m_locks(isOrdered.size()),
          m_processes(graph.processes)
    {
        if (m_keepsAll) {
            m_outcome.runs.resize(cores);
            m_outcome.states.resize(m_threads.size());
            m_outcome.steps.resize(m_threads.size());
        }
        for (std::uint32_t core = cores; core-- > 0;)
            setIdle(core);
        for (std::size_t gate = 0; gate < m_gates.size(); ++gate)
            m_gates[gate].missing = graph.postsNeeded[gate];
    }

    /// False if it deadlocks.
    bool run(const Job &job)
    {
        start();
        for (std::size_t count = 0; !m_events.empty() && m_unfinished > 0; ++count) {
            if (count % 65536 == 0)
                job.checkStop();
            const Event event = m_events.top();
            m_events.pop();
            if ((event.kind == EventKind::WorkDone && event.version != m_cores[event.index].version)
                || (event.kind == EventKind::Timer && event.version != m_threads[event.index].timerVersion))
                continue;
            m_now = event.time;
            if (event.kind == EventKind::WorkDone)
                proceed(event.index);
            else if (event.kind == EventKind::Timer)
                endDelay(event.index, noThread);
            else
                rotate();
        }
        m_outcome.span = m_now;
        return m_unfinished == 0;
    }

    /// After a deadlock: marks the locks that are waited for. False if all of them were marked already.
    bool markContestedLocks(std::vector<bool> &isOrdered) const
    {
        bool foundAny = false;
        for (const SimulatedThread &thread : m_threads) {
            if (thread.state == ThreadState::Blocked && isAcquisition(*thread.step)
                && !isOrdered[thread.step->operand]) {
                isOrdered[thread.step->operand] = true;
                foundAny = true;
            }
        }
        return foundAny;
    }

    Outcome takeOutcome() { return std::move(m_outcome); }

private:
    struct SimulatedThread {
        const Step *step = nullptr;
        /// Of the work before `step`.
        Time left = 0;
        /// When it first came to `step`, if it has had to wait there.
        Time waitsSince = -1;
        /// Its CPU time since it last blocked.
        Time burst = 0;
        std::uint32_t core = nobody;
        std::uint32_t nextInQueue = nobody;
        /// Counts its delays, so that whichever of a timer and a gate comes second is passed over.
        std::uint32_t timerVersion = 0;
        ThreadState state = ThreadState::Absent;
        bool hasEnded = false;
    };

    struct SimulatedCore {
        std::uint32_t thread = nobody;
        /// Counts its changes, so that the events of an interrupted run are passed over.
        std::uint32_t version = 0;
        std::uint32_t placeAmongIdle = 0;
        Time runBegin = 0;
        Time workEnd = 0;
    };

    struct Gate {
        std::uint32_t missing = 0;
        WaitQueue waiters;
    };

    struct Lock {
        std::uint32_t holders = 0;
        /// In the recorded order, the hold after the one that was granted last.
        std::uint32_t nextHold = nobody;
        bool isShared = false;
        WaitQueue waiters;
    };

    struct SimulatedProcess {
        std::uint32_t unfinished = 0;
        std::vector<std::uint32_t> background;
    };

    enum class EventKind : std::uint8_t { WorkDone, Timer, Tick };

    struct Event {
        Time time = 0;
        std::uint32_t index = 0;
        std::uint32_t version : 30 = 0;
        EventKind kind : 2 = EventKind::WorkDone;

        bool operator<(const Event &other) const
        {
            return time > other.time || (time == other.time && index > other.index);
        }
    };

    static bool isAcquisition(const Step &step)
    {
        return step.kind == StepKind::Acquire || step.kind == StepKind::AcquireShared;
    }

    void start()
    {
        Time work = 0;
        const bool hasOrder = std::ranges::find(m_isOrdered, true) != m_isOrdered.end();
        for (std::uint32_t index = 0; index < m_threads.size(); ++index) {
            const ThreadPlan &task = m_graph.threads[index];
            if (task.steps.empty())
                continue;
            m_threads[index].step = task.steps.data();
            m_threads[index].left = task.steps.front().work;
            work = std::min(work + task.work, INT64_MAX / 2);
            if (task.isBackground)
                m_processes[task.process].background.push_back(index);
            else
                ++m_processes[task.process].unfinished, ++m_unfinished;
            if (m_keepsAll)
                m_outcome.steps[index].reserve(task.steps.size());
        }
        for (std::uint32_t hold = hasOrder ? std::uint32_t(holds().size()) : 0; hold-- > 0;) {
            if (!holds()[hold].span.empty())
                m_locks[holds()[hold].object].nextHold = hold;
        }
        // Linux gives a thread about 3 ms at a time. Longer turns keep the cost of a very long recording bounded.
        constexpr Time mostTurns = 2'000'000;
        m_quantum = std::max<Time>(3'000'000, work / mostTurns);
        for (std::uint32_t index = 0; index < m_threads.size(); ++index) {
            SimulatedThread &thread = m_threads[index];
            // A thread that is yet to be created takes no core to find that out.
            while (thread.step && thread.left == 0 && thread.step->kind <= StepKind::Delay && take(index))
                advance(index);
            if (thread.step && thread.waitsSince < 0)
                makeReady(index, noThread, false);
        }
    }

    [[nodiscard]] const std::vector<Hold> &holds() const { return m_graph.synchronization->holds; }

    void enter(std::uint32_t index, const StateChange &change)
    {
        m_threads[index].state = change.state;
        if (m_keepsAll)
            m_outcome.states[index].push_back(change);
    }

    void enqueue(WaitQueue &queue, std::uint32_t index)
    {
        (queue.first == nobody ? queue.first : m_threads[queue.last].nextInQueue) = index;
        queue.last = index;
        m_threads[index].nextInQueue = nobody;
    }

    std::uint32_t dequeue(WaitQueue &queue) { return std::exchange(queue.first, m_threads[queue.first].nextInQueue); }

    void setIdle(std::uint32_t core)
    {
        m_cores[core].placeAmongIdle = std::uint32_t(m_idle.size());
        m_idle.push_back(core);
    }

    std::uint32_t takeIdleCore(std::uint32_t preferred)
    {
        const bool isIdle = preferred != nobody && m_cores[preferred].placeAmongIdle != nobody;
        const std::uint32_t core = isIdle ? preferred : m_idle.back();
        m_cores[m_idle.back()].placeAmongIdle = m_cores[core].placeAmongIdle;
        m_idle[m_cores[core].placeAmongIdle] = m_idle.back();
        m_idle.pop_back();
        m_cores[core].placeAmongIdle = nobody;
        return core;
    }

    void dispatch(std::uint32_t index, std::uint32_t core, Time delay)
    {
        SimulatedThread &thread = m_threads[index];
        SimulatedCore &chosen = m_cores[core];
        ++m_outcome.switches;
        m_outcome.migrations += thread.core != nobody && thread.core != core ? 1 : 0;
        thread.core = core;
        chosen.thread = index;
        chosen.runBegin = m_now + delay;
        chosen.workEnd = chosen.runBegin + thread.left;
        enter(index, {chosen.runBegin, core, ThreadState::Running});
        m_events.push(Event{chosen.workEnd, core, chosen.version & versionMask, EventKind::WorkDone});
    }

    void endRun(std::uint32_t index, EndReason reason)
    {
        SimulatedCore &core = m_cores[index];
        SimulatedThread &thread = m_threads[core.thread];
        // A thread that is ended while it is still waking up has a run of no length.
        core.runBegin = std::min(core.runBegin, m_now);
        m_outcome.busy += m_now - core.runBegin;
        thread.burst += m_now - core.runBegin;
        thread.left = core.workEnd - m_now;
        if (m_keepsAll) {
            m_outcome.runs[index].push_back({{core.runBegin, m_now}, core.thread, reason});
            m_outcome.states[core.thread].back().time = core.runBegin;
        }
        core.thread = nobody;
        core.version = (core.version + 1) & versionMask;
    }

    void refill(std::uint32_t core)
    {
        while (!m_ready.empty() && m_threads[m_ready.front()].hasEnded)
            m_ready.pop_front();
        if (m_ready.empty())
            return setIdle(core);
        dispatch(m_ready.front(), core, m_graph.switchTime);
        m_ready.pop_front();
    }

    /// The thread that the core had.
    std::uint32_t preempt(std::uint32_t core)
    {
        const std::uint32_t thread = m_cores[core].thread;
        endRun(core, EndReason::Preempt);
        enter(thread, {m_now, StateChange::noDetail, ThreadState::Runnable});
        return thread;
    }

    std::uint32_t nextVictim() { return m_victim = (m_victim + 1) % std::uint32_t(m_cores.size()); }

    void keepTicking()
    {
        if (!m_ready.empty() && !std::exchange(m_isTicking, true))
            m_events.push(
                Event{m_now + std::max<Time>(m_quantum / Time(m_cores.size()), 1), nobody, 0, EventKind::Tick});
    }

    /// While threads queue, each core in turn gives way to the one that has queued longest.
    void rotate()
    {
        m_isTicking = false;
        const std::uint32_t core = nextVictim();
        if (!m_ready.empty() && m_cores[core].thread != nobody && m_now - m_cores[core].runBegin >= m_quantum / 2) {
            m_ready.push_back(preempt(core));
            refill(core);
        }
        keepTicking();
    }

    void makeReady(std::uint32_t index, ThreadIndex waker, bool wasWoken)
    {
        SimulatedThread &thread = m_threads[index];
        // As in Linux, a thread that mostly sleeps goes ahead of those that mostly run.
        const bool goesAhead =
            wasWoken && thread.core != nobody && thread.burst < m_quantum / 2 && !isAcquisition(*thread.step);
        thread.burst = 0;
        enter(index, {m_now, waker, ThreadState::Runnable, wasWoken});
        if (!m_idle.empty())
            return dispatch(index, takeIdleCore(thread.core),
                            wasWoken && !thread.step->spins && !thread.step->includesWakeUp ? m_graph.wakeLatency : 0);
        const std::uint32_t core = goesAhead ? nextVictim() : nobody;
        if (goesAhead && core != m_busyCore && m_cores[core].thread != nobody && m_cores[core].runBegin < m_now) {
            m_ready.push_front(preempt(core));
            dispatch(index, core, m_graph.switchTime);
        } else if (goesAhead) {
            m_ready.push_front(index);
        } else {
            m_ready.push_back(index);
        }
        keepTicking();
    }

    void wake(std::uint32_t index, ThreadIndex waker)
    {
        if (!m_threads[index].hasEnded)
            makeReady(index, waker, true);
    }

    /// False if the thread must wait.
    bool beginDelay(std::uint32_t index, const Delay &delay)
    {
        if (delay.length <= 0 || (delay.gate != noIndex && m_gates[delay.gate].missing == 0))
            return true;
        const std::uint32_t version = m_threads[index].timerVersion;
        m_events.push(Event{m_now + delay.length, index, version & versionMask, EventKind::Timer});
        if (delay.gate != noIndex)
            m_stoppableDelays.insert_or_assign({delay.gate, index}, version);
        return false;
    }

    void endDelay(std::uint32_t index, ThreadIndex waker)
    {
        m_threads[index].timerVersion = (m_threads[index].timerVersion + 1) & versionMask;
        wake(index, waker);
    }

    void post(std::uint32_t index, ThreadIndex poster)
    {
        Gate &gate = m_gates[index];
        if (--gate.missing > 0)
            return;
        while (gate.waiters.first != nobody)
            wake(dequeue(gate.waiters), poster);
        for (auto delay = m_stoppableDelays.lower_bound({index, 0});
             delay != m_stoppableDelays.end() && delay->first.first == index; delay = m_stoppableDelays.erase(delay)) {
            if (delay->second == m_threads[delay->first.second].timerVersion)
                endDelay(delay->first.second, poster);
        }
    }

    /// The thread that is woken asks again, and may find that another was quicker.
    void offer(std::uint32_t index, ThreadIndex waker, bool onlyToReaders)
    {
        Lock &lock = m_locks[index];
        if (m_isOrdered[index]) {
            const std::uint32_t next = lock.nextHold == nobody ? nobody : holds()[lock.nextHold].thread;
            if (next != nobody && m_threads[next].state == ThreadState::Blocked && isAcquisition(*m_threads[next].step)
                && m_threads[next].step->source == lock.nextHold)
                wake(next, waker);
            return;
        }
        while (lock.waiters.first != nobody && m_threads[lock.waiters.first].hasEnded)
            dequeue(lock.waiters);
        if (lock.waiters.first != nobody
            && (!onlyToReaders || m_threads[lock.waiters.first].step->kind == StepKind::AcquireShared))
            wake(dequeue(lock.waiters), waker);
    }

    bool acquire(std::uint32_t index, const Step &step)
    {
        Lock &lock = m_locks[step.operand];
        const bool isShared = step.kind == StepKind::AcquireShared;
        const bool isOrdered = m_isOrdered[step.operand];
        if ((lock.holders > 0 && !(isShared && lock.isShared)) || (isOrdered && lock.nextHold != step.source)) {
            if (!isOrdered)
                enqueue(lock.waiters, index);
            return false;
        }
        ++lock.holders;
        lock.isShared = isShared;
        if (isOrdered) {
            const auto next = std::find_if(holds().begin() + step.source + 1, holds().end(),
                                           [](const Hold &hold) { return !hold.span.empty(); });
            lock.nextHold =
                next != holds().end() && next->object == step.operand ? std::uint32_t(next - holds().begin()) : nobody;
        }
        if (isShared)
            offer(step.operand, index, true);
        return true;
    }

    /// Does what follows the work of the thread's step. False if the thread must wait.
    bool take(std::uint32_t index)
    {
        SimulatedThread &thread = m_threads[index];
        const Step &step = *thread.step;
        bool goesOn = true;
        if (step.kind == StepKind::Post) {
            post(step.operand, index);
        } else if (step.kind == StepKind::Release) {
            if (--m_locks[step.operand].holders == 0)
                offer(step.operand, index, false);
        } else if (isAcquisition(step)) {
            goesOn = acquire(index, step);
        } else if (step.kind == StepKind::Await && m_gates[step.operand].missing > 0) {
            enqueue(m_gates[step.operand].waiters, index);
            goesOn = false;
        } else if (step.kind == StepKind::Delay && thread.waitsSince < 0) {
            goesOn = beginDelay(index, m_graph.delays[step.operand]);
        }
        if (!goesOn && thread.waitsSince < 0)
            thread.waitsSince = m_now;
        return goesOn;
    }

    void advance(std::uint32_t index)
    {
        SimulatedThread &thread = m_threads[index];
        if (m_keepsAll)
            m_outcome.steps[index].push_back({thread.waitsSince < 0 ? m_now : thread.waitsSince, m_now});
        thread.waitsSince = -1;
        thread.left = (++thread.step)->work;
        // The processor does not foresee the reads of many threads that take turns.
        __builtin_prefetch(reinterpret_cast<const void *>(std::uintptr_t(thread.step) + 16 * sizeof(Step)));
    }

    /// The core's thread has done the work of its step. It goes on for as long as nothing else happens.
    void proceed(std::uint32_t index)
    {
        SimulatedCore &core = m_cores[index];
        const std::uint32_t running = core.thread;
        SimulatedThread &thread = m_threads[running];
        m_busyCore = index;
        while (thread.step->kind != StepKind::End && take(running)) {
            advance(running);
            core.workEnd = m_now + thread.left;
            if (thread.left > 0 && !m_events.empty() && core.workEnd >= m_events.top().time) {
                m_busyCore = nobody;
                return m_events.push(Event{core.workEnd, index, core.version & versionMask, EventKind::WorkDone});
            }
            m_now = core.workEnd;
        }
        m_busyCore = nobody;
        if (thread.step->kind == StepKind::End)
            return finish(running);
        endRun(index, EndReason::Sleep);
        enter(running,
              {m_now, std::uint32_t(thread.step - m_graph.threads[running].steps.data()), ThreadState::Blocked});
        refill(index);
    }

    void end(std::uint32_t index)
    {
        SimulatedThread &thread = m_threads[index];
        if (std::exchange(thread.hasEnded, true))
            return;
        const bool isRunning = thread.state == ThreadState::Running;
        if (isRunning)
            endRun(thread.core, EndReason::Exit);
        if (thread.state != ThreadState::Absent)
            enter(index, {m_now, StateChange::noDetail, ThreadState::Absent});
        if (isRunning)
            refill(thread.core);
    }

    void finish(std::uint32_t index)
    {
        end(index);
        const ThreadPlan &task = m_graph.threads[index];
        SimulatedProcess &process = m_processes[task.process];
        if (task.isBackground)
            return;
        --m_unfinished;
        if (--process.unfinished > 0)
            return;
        for (const std::uint32_t other : process.background)
            end(other);
        // Other processes may depend on what these had still to do.
        for (const std::uint32_t other : process.background) {
            for (const Step *&step = m_threads[other].step; step->kind != StepKind::End; ++step) {
                if (step->kind == StepKind::Post)
                    post(step->operand, index);
            }
        }
    }

    static constexpr std::uint32_t versionMask = (1U << 30) - 1;

    const TaskGraph &m_graph;
    const std::vector<bool> &m_isOrdered;
    bool m_keepsAll;
    std::vector<SimulatedThread> m_threads;
    std::vector<SimulatedCore> m_cores;
    std::vector<Gate> m_gates;
    /// By the gate that ends it and the thread, the `timerVersion` of a delay.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> m_stoppableDelays;
    std::vector<Lock> m_locks;
    std::vector<SimulatedProcess> m_processes;
    std::priority_queue<Event> m_events;
    std::deque<std::uint32_t> m_ready;
    std::vector<std::uint32_t> m_idle;
    Outcome m_outcome;
    Time m_now = 0;
    Time m_quantum = 0;
    std::size_t m_unfinished = 0;
    std::uint32_t m_victim = 0;
    /// The core whose thread is in the middle of a step, and so cannot be preempted.
    std::uint32_t m_busyCore = nobody;
    bool m_isTicking = false;
};

} // namespace

Outcome simulate(const TaskGraph &graph, std::uint32_t cores, Detail detail, const Job &job)
{
    constexpr int mostTries = 4;
    std::vector<bool> isOrdered(graph.synchronization->objects.size());
    for (int tries = 1;; ++tries) {
        Machine machine(graph, cores, isOrdered, detail);
        if (machine.run(job))
            return machine.takeOutcome();
        if (std::ranges::find(isOrdered, false) == isOrdered.end())
            throw Error("The recording's waits contradict each other, so nothing can be predicted. Record it again.");
        if (!machine.markContestedLocks(isOrdered) || tries == mostTries)
            isOrdered.assign(isOrdered.size(), true);
    }
}

} // namespace corelane::predict
