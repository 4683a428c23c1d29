#include "tests/support/loggedprogram.h"

#include "core/import/waits/handovers.h"
#include "core/symbols/profilebuilder.h"
#include "core/trace/schedule.h"

#include <deque>
#include <random>
#include <set>

namespace corelane::test {
namespace {

/// Every core advances in steps of this length, and each call that does not block takes one.
constexpr Time loggedTick = 10'000;
constexpr Time loggedTurn = 1'000'000;

class LoggedKernel {
public:
    explicit LoggedKernel(const LoggedRun &run)
        : m_run(run), m_threads(run.threads.size()), m_running(run.cores, noThread)
    {
        m_schedule.threads.resize(m_threads.size());
        m_schedule.gapsAreIdle = false;
        for (std::size_t core = 0; core < run.cores; ++core)
            m_schedule.cores.push_back({.id = std::int64_t(core)});
        for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread) {
            m_ready.push_back(thread);
            m_schedule.threads[thread].push_back({0, noThread, ThreadState::Runnable});
        }
    }

    std::shared_ptr<const Trace> record()
    {
        for (bool isAlive = true; isAlive; m_now += loggedTick) {
            wakeThreads();
            for (std::uint32_t core = 0; core < m_running.size(); ++core)
                tick(core);
            isAlive = !m_ready.empty() || std::ranges::count(m_running, noThread) < std::ssize(m_running)
                || std::ranges::any_of(m_threads, [&](const Runner &runner) {
                       return runner.isBlocked && (runner.until >= 0 || canPass(runner));
                   });
        }
        const bool isStuck = std::ranges::any_of(m_threads, &Runner::isBlocked);
        m_schedule.span = {0, m_now + (isStuck ? 1000 * loggedTurn : 0)};
        return finish();
    }

private:
    struct Runner {
        const Action *action = nullptr;
        std::size_t next = 0;
        Time left = 0;
        Time worked = 0;
        Time since = 0;
        /// The end of a sleep, and the number of a barrier's round.
        Time until = -1;
        std::int64_t round = 0;
        bool isBlocked = false;
        bool isInCall = false;
        std::vector<LoggedCall> calls;
    };

    struct LockState {
        std::set<ThreadIndex> holders;
        bool isShared = false;
    };

    static std::uint32_t stackIn(ProfileBuilder &builder, const std::string &function)
    {
        const std::uint32_t location = builder.location({.frames = {builder.frame(function, "app", "app.c", 7)}});
        return builder.stack({&location, 1});
    }

    bool canPass(const Runner &runner)
    {
        const Action &action = *runner.action;
        if (action.kind == Action::Sleep)
            return m_now >= runner.until;
        if (action.kind == Action::Barrier)
            return m_arrivals / action.amount > runner.round;
        if (action.kind == Action::Take)
            return m_tokens[action.amount] > 0;
        const LockState &lock = m_locks[action.amount];
        return lock.holders.empty() || (lock.isShared && action.kind == Action::ReadLock);
    }

    void wakeThreads()
    {
        for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread) {
            if (m_threads[thread].isBlocked && canPass(m_threads[thread])) {
                m_threads[thread].isBlocked = false;
                m_ready.push_back(thread);
            }
        }
    }

    void log(ThreadIndex thread, WaitLogAction what, Time time)
    {
        const Action &action = *m_threads[thread].action;
        static constexpr std::array calls{WaitLogIo,    WaitLogSleep,   WaitLogMutex,     WaitLogReadLock,
                                          WaitLogMutex, WaitLogBarrier, WaitLogSemaphore, WaitLogSemaphore};
        const bool sleeps = action.kind == Action::Sleep;
        m_threads[thread].calls.push_back({.span = {time, time},
                                           .object = sleeps ? 0 : 8 * std::uint64_t(action.amount + 1),
                                           .thread = thread,
                                           .stack = stackIn(m_stacks, action.function),
                                           .value = sleeps ? std::uint32_t(action.amount / 1000) : 1,
                                           .addressSpace = 1,
                                           .action = what,
                                           .call = calls[action.kind],
                                           .outcome = sleeps ? WaitLogTimedOut : WaitLogDone});
    }

    void leave(std::uint32_t core, EndReason reason, ThreadState state)
    {
        const ThreadIndex thread = std::exchange(m_running[core], noThread);
        m_schedule.cores[core].runs.push_back({{m_threads[thread].since, m_now + loggedTick}, thread, reason});
        m_schedule.threads[thread].push_back({m_now + loggedTick, StateChange::noDetail, state});
    }

    /// False if the thread must block. Each core's calls have a moment of their own within the tick.
    bool call(ThreadIndex thread, Time time)
    {
        Runner &runner = m_threads[thread];
        const Action &action = *runner.action;
        const bool locks = action.kind == Action::Lock || action.kind == Action::ReadLock;
        if (action.kind == Action::Unlock || action.kind == Action::Post) {
            if (action.kind == Action::Unlock)
                m_locks[action.amount].holders.erase(thread);
            else
                ++m_tokens[action.amount];
            log(thread, action.kind == Action::Unlock ? WaitLogRelease : WaitLogSignal, time);
            return true;
        }
        if (!runner.isInCall && !(locks && canPass(runner))) {
            runner.isInCall = true;
            runner.until = action.kind == Action::Sleep ? m_now + action.amount : -1;
            runner.round = action.kind == Action::Barrier ? m_arrivals++ / action.amount : 0;
            log(thread, WaitLogBegin, time);
        }
        if (!canPass(runner))
            return false;
        if (std::exchange(runner.isInCall, false))
            runner.calls.back().span.end = time + 1;
        if (action.kind == Action::Take)
            --m_tokens[action.amount];
        if (locks) {
            m_locks[action.amount].holders.insert(thread);
            m_locks[action.amount].isShared = action.kind == Action::ReadLock;
            log(thread, WaitLogAcquire, time + 1);
        }
        return true;
    }

    void tick(std::uint32_t core)
    {
        if (m_running[core] == noThread) {
            if (m_ready.empty() || m_schedule.threads[m_ready.front()].back().time > m_now)
                return;
            m_running[core] = m_ready.front();
            m_ready.pop_front();
            m_threads[m_running[core]].since = m_now;
            m_schedule.threads[m_running[core]].push_back({m_now, core, ThreadState::Running});
        }
        const ThreadIndex thread = m_running[core];
        Runner &runner = m_threads[thread];
        if (!runner.action) {
            if (runner.next == m_run.threads[thread].size())
                return leave(core, EndReason::Exit, ThreadState::Absent);
            runner.action = &m_run.threads[thread][runner.next++];
            runner.left = runner.action->amount;
        }
        if (runner.action->kind == Action::Work) {
            constexpr Time period = 99 * loggedTick;
            runner.worked += loggedTick;
            if (runner.worked % period == 0)
                m_samples.add({m_now + 1, period, stackIn(m_samples, runner.action->function), thread});
            runner.action = (runner.left -= loggedTick) > 0 ? runner.action : nullptr;
        } else if (call(thread, m_now + 10 * Time(core + 1))) {
            runner.action = nullptr;
        } else {
            runner.isBlocked = true;
            return leave(core, EndReason::Sleep, ThreadState::Blocked);
        }
        if (!m_ready.empty() && m_now - runner.since >= loggedTurn) {
            leave(core, EndReason::Preempt, ThreadState::Runnable);
            m_ready.push_back(thread);
        }
    }

    std::shared_ptr<const Trace> finish()
    {
        Trace trace{.format = "perf", .paths = {"logged.data"}, .span = m_schedule.span, .coreCount = m_run.cores};
        std::vector<LoggedCall> calls;
        std::mt19937 random(m_run.seed);
        for (Runner &runner : m_threads) {
            trace.threads.push_back(
                {.pid = m_run.hasMain ? 101 : 100, .tid = 101 + std::ssize(trace.threads), .name = "worker"});
            if (runner.isInCall)
                runner.calls.back().isUnfinished = true;
            std::ranges::copy_if(runner.calls, std::back_inserter(calls), [&](const LoggedCall &) {
                return !std::bernoulli_distribution(m_run.lostShare)(random);
            });
        }
        for (CoreLane &core : m_schedule.cores)
            core.active = m_schedule.span;
        trace.recorded = std::make_shared<const Schedule>(m_schedule);
        Synchronization synchronization = linkCalls(calls, trace, {});
        trace.recorded = std::make_shared<const Schedule>(withHandovers(m_schedule, synchronization));
        addKernelWaits(synchronization, *trace.recorded);
        measureWaits(synchronization, *trace.recorded);
        synchronization.stacks = m_stacks.finish();
        for (SyncObject &object : synchronization.objects)
            object.name = (object.isLock ? "lock" : "object") + std::to_string(object.address / 8 - 1);
        trace.synchronization = std::make_shared<const Synchronization>(std::move(synchronization));
        trace.profiles = {std::make_shared<const Profile>(m_samples.finish())};
        completeTargets(trace);
        return std::make_shared<const Trace>(std::move(trace));
    }

    const LoggedRun &m_run;
    std::vector<Runner> m_threads;
    std::vector<ThreadIndex> m_running;
    std::deque<ThreadIndex> m_ready;
    std::map<std::int64_t, LockState> m_locks;
    std::map<std::int64_t, std::int64_t> m_tokens;
    std::int64_t m_arrivals = 0;
    Time m_now = 0;
    Schedule m_schedule;
    ProfileBuilder m_stacks;
    ProfileBuilder m_samples{{.name = "cpu-clock", .unit = "nanoseconds", .timed = true}};
};

} // namespace

Actions timesOver(int times, const Actions &actions)
{
    Actions all;
    while (times-- > 0)
        all.insert(all.end(), actions.begin(), actions.end());
    return all;
}

std::shared_ptr<const Trace> recordLogged(const LoggedRun &run)
{
    return LoggedKernel(run).record();
}

} // namespace corelane::test
