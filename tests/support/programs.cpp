#include "tests/support/programs.h"

#include <deque>
#include <queue>
#include <random>

namespace corelane::test {
namespace {

class ModelKernel {
public:
    ModelKernel(const Program &program, unsigned seed) : m_program(program), m_result(program.cores), m_random(seed)
    {
        m_result.schedule.recordsWakes = m_result.schedule.gapsAreIdle = program.recordsWakes;
        addThread("main", program.main);
        for (const Script &script : program.workers)
            addThread("worker-" + std::to_string(m_threads.size() - 1), script);
        for (std::uint32_t core = 0; core < (program.allowedCores > 0 ? program.allowedCores : program.cores); ++core)
            m_freeCores.push_back(core);
    }

    SmallSchedule run()
    {
        m_ready.push_back(0);
        dispatch();
        while (!m_timers.empty()) {
            const auto [time, thread] = m_timers.top();
            m_timers.pop();
            m_now = time;
            if (m_threads[thread].core)
                proceed(thread);
            else
                wake(thread, noThread);
            dispatch();
        }
        return std::move(m_result);
    }

private:
    static constexpr Time quantum = 3'000'000;
    static constexpr Time switchTime = 4'000;

    struct Modelled {
        std::deque<Step> steps;
        std::optional<std::uint32_t> core;
        Time since = 0;
    };

    void addThread(std::string name, Script script)
    {
        for (Step &step : script) {
            if (step.kind == Step::Work || step.kind == Step::Sleep)
                step.amount += step.amount * Time(m_random() % 200) / 10'000;
        }
        m_result.thread(std::move(name));
        m_threads.push_back({.steps = {script.begin(), script.end()}});
    }

    void dispatch()
    {
        for (; !m_ready.empty() && !m_freeCores.empty(); m_ready.pop_front(), m_freeCores.pop_front()) {
            Modelled &thread = m_threads[m_ready.front()];
            thread.core = m_freeCores.front();
            thread.since = m_now + switchTime;
            m_timers.emplace(thread.since, m_ready.front());
        }
    }

    void wake(ThreadIndex thread, ThreadIndex waker)
    {
        if (m_program.recordsWakes || m_result.schedule.threads[thread].empty())
            m_result.wake(thread, m_now, waker);
        m_ready.push_back(thread);
    }

    void leaveCore(ThreadIndex index, EndReason reason)
    {
        const std::uint32_t core = std::exchange(m_threads[index].core, std::nullopt).value_or(0);
        m_result.run(index, core, {m_threads[index].since, m_now}, reason);
        m_freeCores.push_back(core);
    }

    void proceed(ThreadIndex index)
    {
        Modelled &thread = m_threads[index];
        if (m_now - thread.since >= quantum && !m_ready.empty()) {
            leaveCore(index, EndReason::Preempt);
            m_ready.push_back(index);
            return;
        }
        while (!thread.steps.empty()) {
            const Step step = thread.steps.front();
            thread.steps.pop_front();
            if (step.kind == Step::Work) {
                if (step.amount > quantum)
                    thread.steps.push_front({Step::Work, step.amount - quantum});
                m_timers.emplace(m_now + std::min(step.amount, quantum), index);
                return;
            }
            if (blocksAt(index, step))
                return leaveCore(index, EndReason::Sleep);
        }
        if (++m_exited == m_program.workers.size() && m_isJoining)
            wake(0, index);
        leaveCore(index, EndReason::Exit);
    }

    bool blocksAt(ThreadIndex index, Step step)
    {
        switch (step.kind) {
        case Step::Sleep:
            m_timers.emplace(m_now + step.amount, index);
            return true;
        case Step::Lock:
            m_lockQueue.push_back(index);
            return m_lockQueue.size() > 1;
        case Step::Unlock:
            m_lockQueue.pop_front();
            if (!m_lockQueue.empty())
                wake(m_lockQueue.front(), index);
            return false;
        case Step::Barrier:
            if (std::ssize(m_atBarrier) + 1 < step.amount) {
                m_atBarrier.push_back(index);
                return true;
            }
            for (const ThreadIndex waiter : std::exchange(m_atBarrier, {}))
                wake(waiter, index);
            return false;
        case Step::Spawn:
            for (ThreadIndex worker = 1; worker < m_threads.size(); ++worker)
                wake(worker, index);
            return false;
        default:
            m_isJoining = m_exited < m_program.workers.size();
            return m_isJoining;
        }
    }

    using Timer = std::pair<Time, ThreadIndex>;

    const Program &m_program;
    SmallSchedule m_result;
    std::mt19937 m_random;
    Time m_now = 0;
    std::vector<Modelled> m_threads;
    std::priority_queue<Timer, std::vector<Timer>, std::greater<>> m_timers;
    std::deque<ThreadIndex> m_ready;
    std::deque<std::uint32_t> m_freeCores;
    /// The first holds the lock.
    std::deque<ThreadIndex> m_lockQueue;
    std::vector<ThreadIndex> m_atBarrier;
    std::size_t m_exited = 0;
    bool m_isJoining = false;
};

} // namespace

Script repeated(const Script &script, int times)
{
    Script result;
    for (int turn = 0; turn < times; ++turn)
        result.insert(result.end(), script.begin(), script.end());
    return result;
}

SmallSchedule runProgram(const Program &program, unsigned seed)
{
    return ModelKernel(program, seed).run();
}

} // namespace corelane::test
