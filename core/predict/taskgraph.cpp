#include "core/predict/taskgraph.h"

#include "core/predict/hiddenwaits.h"
#include "core/trace/schedule.h"

#include <map>

namespace corelane::predict {
namespace {

/// The mean over the wakes that found an idle core. A recording on one busy core has none, and gets a typical value.
Time wakeLatencyOf(const Schedule &schedule)
{
    constexpr Time typical = 20'000;
    constexpr Time longest = 500'000;
    constexpr std::int64_t fewestWakes = 20;
    constexpr std::int64_t enoughWakes = 20'000;
    if (schedule.countsInstructions)
        return 0;
    Time total = 0;
    std::int64_t wakes = 0;
    for (const std::vector<StateChange> &changes : schedule.threads) {
        for (std::size_t index = 1; index + 1 < changes.size() && wakes < enoughWakes; ++index) {
            const StateChange &run = changes[index + 1];
            if (!changes[index].woken || run.core() >= schedule.cores.size())
                continue;
            const Span queued{changes[index].time, run.time};
            if (!queued.empty() && queued.length() < longest
                && overlapping(schedule.cores[run.core()].runs, queued).empty()) {
                total += queued.length();
                ++wakes;
            }
        }
    }
    return wakes >= fewestWakes ? total / wakes : typical;
}

class GraphBuilder {
public:
    GraphBuilder(const Trace &trace, std::shared_ptr<const Synchronization> synchronization)
        : m_trace(trace), m_schedule(*trace.recorded), m_synchronization(*synchronization)
    {
        constexpr Time switchTime = 2'000;
        m_graph.synchronization = std::move(synchronization);
        m_graph.threads.resize(m_schedule.threads.size());
        m_graph.postsNeeded.resize(m_synchronization.gates);
        m_graph.wakeLatency = wakeLatencyOf(m_schedule);
        m_graph.switchTime = m_schedule.countsInstructions ? 0 : switchTime;
    }

    TaskGraph build(const Job &job)
    {
        findHousekeepers();
        const HiddenWaits hidden = hiddenWaitsOf(m_schedule, m_synchronization, m_isHousekeeper);
        m_graph.polled = hidden.polled;
        addWaits(hidden.isFiller);
        for (const HiddenWait &wait : hidden.waits)
            addHiddenWait(wait);
        for (const Post &post : m_synchronization.posts)
            addPost(post);
        addHolds();
        for (ThreadIndex thread = 0; thread < m_graph.threads.size(); ++thread)
            addLife(thread);
        findBackgroundThreads();
        parallelFor(job, m_graph.threads.size(), [&](const Task &task) { addWork(ThreadIndex(task.index)); });
        return std::move(m_graph);
    }

private:
    void add(ThreadIndex thread, const Step &step) { m_graph.threads[thread].steps.push_back(step); }

    std::uint32_t addGate()
    {
        m_graph.postsNeeded.push_back(0);
        return std::uint32_t(m_graph.postsNeeded.size() - 1);
    }

    void addPost(const Post &post)
    {
        if (m_schedule.threads[post.thread].empty())
            return;
        ++m_graph.postsNeeded[post.gate];
        add(post.thread, {.recorded = post.time, .operand = post.gate, .stack = post.stack, .kind = StepKind::Post});
    }

    void addDelay(ThreadIndex thread, Step step, Delay delay, bool includesWakeUp = false)
    {
        step.includesWakeUp = includesWakeUp;
        step.kind = StepKind::Delay;
        step.operand = std::uint32_t(m_graph.delays.size());
        m_graph.delays.push_back(delay);
        add(thread, step);
    }

    /// A thread that only sleeps and looks around, wakes nobody, and stops as soon as it is wanted to, sleeps as often
    /// as the run allows. Its sleeps are no reason for the run to last.
    void findHousekeepers()
    {
        constexpr double leastSleep = 0.9;
        std::vector<Time> longestAwaited(m_graph.threads.size());
        for (const Wait &wait : m_synchronization.waits) {
            if (wait.ending == WaitEnding::Gate && wait.waker != noThread && wait.blocked > 0 && !wait.isOnLock())
                longestAwaited[wait.waker] =
                    std::max(longestAwaited[wait.waker], wait.kind == WaitKind::Join ? wait.span.length() : INT64_MAX);
        }
        m_isHousekeeper.resize(m_graph.threads.size());
        for (ThreadIndex thread = 0; thread < m_graph.threads.size(); ++thread) {
            Time slept = 0;
            Time longest = 0;
            const std::span<const Wait> waits = m_synchronization.waitsOf(thread);
            for (const Wait &wait : waits) {
                const bool isTimed =
                    wait.kind == WaitKind::Sleep || wait.kind == WaitKind::Poll || wait.kind == WaitKind::Condition;
                slept += isTimed ? wait.span.length() : 0;
                longest = std::max(longest, isTimed && wait.ending == WaitEnding::Elapsed ? wait.span.length() : 0);
            }
            if (longest == 0)
                continue;
            const std::vector<StateChange> &changes = m_schedule.threads[thread];
            const Time life = std::max(waits.back().span.end, changes.back().time) - changes.front().time;
            m_isHousekeeper[thread] = longestAwaited[thread] / 2 <= longest
                && m_trace.threads[thread].pid != m_trace.threads[thread].tid
                && double(slept) > leastSleep * double(life);
        }
    }

    void addWaits(const std::vector<bool> &isFiller)
    {
        // Where the recording was stopped, threads were still waiting for others. That was no delay while any worked.
        Span silence{m_schedule.span.begin, m_schedule.span.end};
        for (const CoreLane &core : m_schedule.cores)
            silence.begin = std::max(silence.begin, core.runs.empty() ? silence.begin : core.runs.back().span.end);
        for (std::uint32_t index = 0; index < m_synchronization.waits.size(); ++index) {
            if (isFiller[index])
                continue;
            const Wait &wait = m_synchronization.waits[index];
            const Step step{
                wait.span.end, 0, wait.gate, index, wait.stack, StepKind::Await, wait.spun > 0 && !wait.isOnLock()};
            const bool isCutShort =
                wait.ending == WaitEnding::Unfinished && (wait.waker == noThread || wait.isOnLock());
            // Of a spin whose cause is unknown, nothing better is known than how long it took.
            const Time delay = isCutShort ? wait.span.clippedTo(silence).length()
                : wait.isOnLock()         ? wait.blocked
                                          : wait.waited();
            const bool stopsHousekeeper =
                wait.kind == WaitKind::Join && wait.waker != noThread && m_isHousekeeper[wait.waker];
            if (wait.ending == WaitEnding::Gate && !stopsHousekeeper)
                add(wait.thread, step);
            else if ((wait.ending == WaitEnding::Elapsed || isCutShort || stopsHousekeeper) && delay > 0)
                addDelay(wait.thread, step, {delay, wait.isStoppableTimer() ? wait.gate : noIndex}, hidesWakeUp(wait));
        }
    }

    void addHiddenWait(const HiddenWait &hidden)
    {
        const Wait &source = m_synchronization.waits[hidden.source];
        const std::uint32_t gate = addGate();
        for (const Post &post : hidden.posts)
            addPost({post.time, post.thread, gate, post.stack});
        // The time that a sleeper takes to wake is in its delay.
        const bool goesOnAtOnce = source.blocked == 0 || hidden.overslept > 0;
        const Step step{hidden.time, 0, gate, hidden.source, source.stack, StepKind::Await, goesOnAtOnce};
        add(hidden.thread, step);
        if (hidden.overslept > 0)
            addDelay(hidden.thread, step, {hidden.overslept}, true);
    }

    /// A block that leads straight to a run includes the way to the core.
    [[nodiscard]] bool hidesWakeUp(const Wait &wait) const
    {
        const std::vector<StateChange> &changes = m_schedule.threads[wait.thread];
        const std::size_t last = m_schedule.stateIndexAt(wait.thread, wait.span.end);
        return wait.blocked > 0 && last > 0 && last < changes.size() && changes[last].state == ThreadState::Running
            && changes[last - 1].state != ThreadState::Runnable;
    }

    /// A lock that only one thread takes holds nobody back, but its holds are still moved to their new times.
    void addHolds()
    {
        // Threads spin for a lock if most of their waiting for it kept a core busy.
        std::vector<Time> spunOverBlocked(m_synchronization.objects.size());
        for (const Wait &wait : m_synchronization.waits) {
            if (wait.isOnLock() && wait.object != noIndex)
                spunOverBlocked[wait.object] +=
                    wait.kind == WaitKind::Spin || wait.mostlySpun() ? wait.spun : -wait.blocked;
        }
        for (std::uint32_t index = 0; index < m_synchronization.holds.size(); ++index) {
            const Hold &hold = m_synchronization.holds[index];
            if (hold.span.empty())
                continue;
            const StepKind kind = hold.isShared ? StepKind::AcquireShared : StepKind::Acquire;
            add(hold.thread,
                {hold.span.begin, 0, hold.object, index, hold.stack, kind, spunOverBlocked[hold.object] > 0});
            add(hold.thread, {hold.span.end, 0, hold.object, index, hold.stack, StepKind::Release});
        }
    }

    /// A thread starts after its creator has made it, or else when it did. Time that was not recorded is kept too.
    void addLife(ThreadIndex thread)
    {
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        for (std::size_t index = 0; index < changes.size(); ++index) {
            const StateChange &change = changes[index];
            const bool starts = index == 0 || changes[index - 1].state == ThreadState::Absent;
            if (starts && change.woken && change.waker() < m_graph.threads.size() && change.waker() != thread) {
                const std::uint32_t gate = addGate();
                addPost({change.time, change.waker(), gate});
                add(thread, {.recorded = change.time, .operand = gate, .kind = StepKind::Await});
            } else if (starts || changes[index - 1].state == ThreadState::Unknown) {
                const Time since = index == 0 ? m_schedule.span.begin : changes[index - 1].time;
                addDelay(thread, {.recorded = change.time}, {change.time - since});
            }
        }
    }

    [[nodiscard]] std::optional<Time> exitOf(ThreadIndex thread) const
    {
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        return !changes.empty() && changes.back().state == ThreadState::Absent ? std::optional(changes.back().time)
                                                                               : std::nullopt;
    }

    void findBackgroundThreads()
    {
        std::map<std::pair<std::vector<TargetId>, TargetId>, std::uint32_t> processes;
        std::vector<std::optional<Time>> mainExits;
        for (ThreadIndex index = 0; index < m_graph.threads.size(); ++index) {
            const Thread &thread = m_trace.threads[index];
            const auto known =
                processes.try_emplace({thread.job, thread.pid.value_or(thread.tid)}, std::uint32_t(processes.size()));
            m_graph.threads[index].process = known.first->second;
            mainExits.resize(processes.size());
            if (thread.pid == thread.tid)
                mainExits[known.first->second] = exitOf(index);
        }
        std::vector<bool> hasMain(processes.size());
        for (ThreadIndex index = 0; index < m_graph.threads.size(); ++index) {
            if (m_trace.threads[index].pid == m_trace.threads[index].tid && !m_schedule.threads[index].empty())
                hasMain[m_graph.threads[index].process] = true;
        }
        m_graph.processes = std::uint32_t(processes.size());
        std::vector<bool> isJoined(m_graph.threads.size());
        for (const Wait &wait : m_synchronization.waits) {
            if (wait.ending == WaitEnding::Gate && wait.waker != noThread
                && (wait.kind == WaitKind::Join || wait.released >= exitOf(wait.waker).value_or(INT64_MAX)))
                isJoined[wait.waker] = true;
        }
        // The main thread's exit ends the others, some of which are gone a moment before it is.
        constexpr Span aroundExit{-300'000, 20'000'000};
        for (ThreadIndex index = 0; index < m_graph.threads.size(); ++index) {
            const std::span<const Wait> waits = m_synchronization.waitsOf(index);
            const std::optional<Time> exit = exitOf(index);
            const std::optional<Time> mainExit = mainExits[m_graph.threads[index].process];
            const bool isKilledWaiting =
                !waits.empty() && waits.back().ending == WaitEnding::Unfinished && waits.back().waker != noThread;
            m_graph.threads[index].isBackground = mainExit && m_trace.threads[index].pid != m_trace.threads[index].tid
                && !m_schedule.countsInstructions
                && (isKilledWaiting || (exit && !isJoined[index] && aroundExit.contains(*exit - *mainExit)));
            m_graph.threads[index].isBackground |= m_isHousekeeper[index] && hasMain[m_graph.threads[index].process];
        }
    }

    void addWork(ThreadIndex thread)
    {
        std::vector<Step> &steps = m_graph.threads[thread].steps;
        if (m_schedule.threads[thread].empty()) {
            steps.clear();
            return;
        }
        const auto order = [](const Step &step) { return std::pair(step.recorded, step.kind); };
        if (!std::ranges::is_sorted(steps, {}, order))
            std::ranges::stable_sort(steps, {}, order);
        steps.push_back({.recorded = INT64_MAX, .kind = StepKind::End});
        const std::vector<Span> work = workOf(thread, m_schedule, m_synchronization);
        auto stretch = work.begin();
        Time done = INT64_MIN;
        for (Step &step : steps) {
            for (; stretch != work.end() && stretch->begin < step.recorded; ++stretch) {
                step.work += stretch->clippedTo({done, step.recorded}).length();
                if (stretch->end > step.recorded)
                    break;
            }
            done = step.recorded;
            m_graph.threads[thread].work += step.work;
        }
    }

    const Trace &m_trace;
    const Schedule &m_schedule;
    const Synchronization &m_synchronization;
    TaskGraph m_graph;
    std::vector<bool> m_isHousekeeper;
};

} // namespace

std::vector<Span> workOf(ThreadIndex thread, const Schedule &schedule, const Synchronization &synchronization)
{
    std::vector<Span> work;
    std::span<const Wait> waits = synchronization.waitsOf(thread);
    for (std::size_t index = 0; index < schedule.threads[thread].size(); ++index) {
        if (schedule.threads[thread][index].state != ThreadState::Running)
            continue;
        Span run = schedule.stateSpan(thread, index);
        for (; !waits.empty() && waits.front().span.begin < run.end; waits = waits.subspan(1)) {
            const Wait &wait = waits.front();
            if (!wait.isSynchronizing() || wait.span.end <= run.begin)
                continue;
            if (run.begin < wait.span.begin)
                work.push_back({run.begin, wait.span.begin});
            run.begin = wait.span.end;
            if (run.empty())
                break;
        }
        if (!run.empty())
            work.push_back(run);
    }
    return work;
}

TaskGraph taskGraphOf(const Trace &trace, std::shared_ptr<const Synchronization> synchronization, const Job &job)
{
    return GraphBuilder(trace, std::move(synchronization)).build(job);
}

} // namespace corelane::predict
