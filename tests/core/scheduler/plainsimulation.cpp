#include "tests/core/scheduler/plainscheduler.h"
#include "tests/support/eventtrace.h"

#include <cmath>
#include <numeric>
#include <random>
#include <set>
#include <utility>

namespace corelane::test {
namespace {

class PlainSimulation {
public:
    PlainSimulation(const SchedulingEvents &events, const SchedulerOptions &options)
        : m_options(options), m_cores(options.cores), m_live(int(events.threads.size()))
    {
        for (const ThreadEvents &source : events.threads) {
            const TargetId tid = eventTid(m_threads.size());
            Task &task = m_threads.emplace_back(Task{.source = &source, .ticket = int(m_threads.size())});
            if (options.priorities.contains(tid))
                task.priority = options.priorities.at(tid);
            if (options.bindings.contains(tid))
                task.bound.insert(options.bindings.at(tid).begin(), options.bindings.at(tid).end());
            if (std::ssize(task.bound) == options.cores)
                task.bound.clear();
            peek(task);
        }
        m_ticket = m_live;
    }

    PlainSchedule run(Time stepLimit)
    {
        start();
        const auto isOver = [&] { return std::ranges::all_of(m_cores, &Cpu::finished); };
        for (m_step = 0; m_step < stepLimit && !isOver(); ++m_step) {
            for (int core = 0; core < m_options.cores; ++core) {
                if (!m_cores[core].finished)
                    turn(core);
            }
        }
        PlainSchedule result{.isStuck = !isOver()};
        for (const Cpu &cpu : m_cores)
            result.cores.push_back(cpu.result);
        return result;
    }

private:
    using Kind = SchedulingEventKind;
    static constexpr int none = -1;
    static constexpr int foreign = -2;

    struct Task {
        const ThreadEvents *source = nullptr;
        int ticket = 0;
        int priority = 0;
        std::set<int> bound;
        std::size_t next = 0, peeked = 0;
        std::int64_t done = 0, used = 0, stamp = 0, entered = 0, timeout = 0, delay = 0, since = 0, left = 0;
        int target = none, remembered = none;
        bool live = true, asleep = false, credit = false, open = false, flagged = false, kernel = false, read = false;
    };

    struct Cpu {
        std::vector<int> heap;
        int thread = none;
        std::int64_t clock = 0, firstClock = 0, drift = 0, dry = 0;
        bool finished = false;
        EndReason reason = EndReason::End;
        PlainCore result;
    };

    [[nodiscard]] std::int64_t units(double us) const { return std::int64_t(us * m_options.timeUnitsPerUs); }
    [[nodiscard]] std::int64_t pause(std::int64_t us) const
    {
        return units(std::min(std::trunc(double(us) * m_options.blockScale), double(m_options.blockMaxUs)));
    }
    [[nodiscard]] bool near() const { return m_live <= int(double(m_threads.size()) * m_options.exitIfFractionLeft); }
    [[nodiscard]] bool allowed(int id, int core) const
    {
        return m_threads[id].bound.empty() || m_threads[id].bound.contains(core);
    }
    [[nodiscard]] bool better(int one, int other) const
    {
        const auto key = [&](const Task &task) {
            return std::tuple(-task.priority, m_options.ignoreTimestamps ? 0 : task.stamp, task.ticket);
        };
        return key(m_threads[one]) < key(m_threads[other]);
    }
    void sortBestFirst(std::vector<int> &ids) const
    {
        std::ranges::sort(ids, [&](int one, int other) { return better(one, other); });
    }
    void count(int core, const char *what) { ++m_cores[core].result.statistics[what]; }

    void peek(Task &task) const
    {
        int stamps = 0;
        while (task.peeked < task.source->leadingEvents && stamps < (m_options.ignoreTimestamps ? 1 : 2)) {
            const SchedulingEvent &event = task.source->events[task.peeked++];
            if (event.kind == Kind::Timestamp) {
                task.stamp = std::int64_t(event.value);
                ++stamps;
            }
            if (event.kind != Kind::Unschedule)
                continue;
            if (!m_options.noDirectSwitches) {
                task.asleep = task.credit = true;
                task.delay = m_options.infiniteTimeouts ? 0 : std::max<std::int64_t>(1, pause(m_options.blockMaxUs));
            }
            break;
        }
    }

    void siftUp(std::vector<int> &heap, std::size_t slot) const
    {
        for (; slot > 0 && better(heap[slot], heap[slot / 2]); slot /= 2)
            std::swap(heap[slot], heap[slot / 2]);
    }

    void insert(std::vector<int> &heap, int id) const
    {
        heap.push_back(id);
        siftUp(heap, heap.size() - 1);
    }

    int removeAt(std::vector<int> &heap, std::size_t hole) const
    {
        const int id = std::exchange(heap[hole], heap.back());
        heap.pop_back();
        if (hole == heap.size())
            return id;
        for (std::size_t slot = hole;;) {
            std::size_t best = slot;
            for (const std::size_t child : {2 * slot, 2 * slot + 1})
                best = child < heap.size() && better(heap[child], heap[best]) ? child : best;
            if (best == slot)
                break;
            std::swap(heap[slot], heap[best]);
            slot = best;
        }
        siftUp(heap, hole);
        return id;
    }

    void enqueue(int id, int core)
    {
        Task &task = m_threads[id];
        task.ticket = ++m_ticket;
        task.remembered = core;
        if (task.asleep && task.delay == 0)
            m_parked.push_back(id);
        else
            insert(m_cores[core].heap, id);
    }

    int search(int owner, int seeker, bool &metBlocked)
    {
        Cpu &cpu = m_cores[owner];
        const std::int64_t now = cpu.clock;
        std::set<int> passed;
        std::set<int> blocked;
        int found = none;
        while (found == none && !cpu.heap.empty()) {
            const int id = removeAt(cpu.heap, seeker == foreign ? cpu.heap.size() - 1 : 0);
            Task &task = m_threads[id];
            if (seeker != foreign && !allowed(id, seeker)) {
                passed.insert(id);
                continue;
            }
            if (task.delay > 0) {
                task.since = task.since == 0 ? now : task.since;
                if (now == 0 || now < task.since + task.delay) {
                    blocked.insert(id);
                    continue;
                }
                task.delay = 0;
                task.asleep = false;
            }
            if (seeker != owner && task.left == 0)
                task.left = cpu.firstClock;
            const bool rested = now > task.left && now - task.left >= units(double(m_options.migrationThresholdUs));
            if (seeker == owner || m_options.migrationThresholdUs == 0 || now == 0 || rested)
                found = id;
            else
                passed.insert(id);
        }
        if (found != none && seeker != owner && now > 0)
            count(owner, "migrations");
        for (const int id : passed)
            insert(cpu.heap, id);
        for (const int id : blocked)
            enqueue(id, owner);
        metBlocked = found == none && !blocked.empty();
        return found;
    }

    int searchAndDrift(int owner, int seeker)
    {
        bool metBlocked = false;
        const int found = search(owner, seeker, metBlocked);
        m_cores[seeker].drift += metBlocked ? 1 : 0;
        return found;
    }

    void rebalance(int picker)
    {
        m_balanced = m_cores[picker].clock;
        count(picker, "rebalances");
        std::vector<int> stack;
        if (std::ssize(m_parked) == m_live) {
            stack = std::exchange(m_parked, {});
            sortBestFirst(stack);
            for (const int id : stack)
                m_threads[id].asleep = false;
        }
        const auto cap = std::size_t(std::ceil(double(m_live) / double(m_options.cores)));
        for (int pass = 1; pass == 1 || !stack.empty(); ++pass) {
            for (int core = 0; core < m_options.cores; ++core) {
                bool metBlocked = false;
                for (int id = 0; pass == 1 && m_cores[core].heap.size() > cap && id != none;) {
                    if (id = search(core, foreign, metBlocked); id != none)
                        stack.push_back(id);
                }
                std::vector<int> aside;
                for (; (m_cores[core].heap.size() < cap || pass == 3) && !stack.empty(); stack.pop_back())
                    allowed(stack.back(), core) ? enqueue(stack.back(), core) : aside.push_back(stack.back());
                stack.insert(stack.end(), aside.begin(), aside.end());
            }
        }
    }

    void start()
    {
        std::vector<int> order(m_threads.size());
        std::iota(order.begin(), order.end(), 0);
        sortBestFirst(order);
        std::minstd_rand random(m_options.layoutSeed);
        int rotation = 0;
        for (const int id : order) {
            const std::set<int> &bound = m_threads[id].bound;
            const std::int64_t number =
                m_options.roundRobin ? (bound.empty() ? rotation++ : 0) : std::int64_t(random());
            enqueue(id,
                    bound.empty() ? int(number % m_options.cores)
                                  : *std::next(bound.begin(), number % std::ssize(bound)));
        }
        rebalance(0);
        for (int core = 0; core < m_options.cores; ++core) {
            const int found = searchAndDrift(core, core);
            put(core, found == none && !near() ? steal(core) : found);
        }
    }

    void noteReason(Cpu &cpu) const
    {
        if (!cpu.result.steps.empty() && cpu.result.steps.back() == cpu.thread)
            cpu.result.reasons[m_step] = cpu.reason;
    }

    /// The old thread leaves and `id`, which may be none, takes its place.
    void put(int core, int id)
    {
        Cpu &cpu = m_cores[core];
        if (cpu.thread != none) {
            noteReason(cpu);
            m_threads[cpu.thread].left = cpu.clock;
            if (m_threads[cpu.thread].live)
                enqueue(cpu.thread, core);
        }
        cpu.thread = id;
        if (id != none && !std::exchange(m_threads[id].read, true) && m_step >= 0)
            cpu.clock = 1 + m_step + cpu.drift;
    }

    void finish(int core)
    {
        if (m_cores[core].thread != none)
            noteReason(m_cores[core]);
        m_cores[core].finished = true;
    }

    int steal(int core)
    {
        if (m_options.stealPeriod == 0 || m_cores[core].dry++ % m_options.stealPeriod != 0)
            return none;
        for (int offset = 1; offset < m_options.cores; ++offset) {
            if (const int found = searchAndDrift((core + offset) % int(m_options.cores), core); found != none) {
                count(core, "steals");
                return found;
            }
        }
        return none;
    }

    void dry(int core) { near() ? finish(core) : put(core, steal(core)); }

    bool takeTarget(int core, int id)
    {
        bool waited = std::erase(m_parked, id) > 0;
        for (Cpu &other : m_cores) {
            if (const auto place = std::ranges::find(other.heap, id); place != other.heap.end()) {
                removeAt(other.heap, place - other.heap.begin());
                waited = true;
            }
        }
        Task &task = m_threads[id];
        if (!waited) {
            task.credit = true;
            return false;
        }
        task.asleep = false;
        task.delay = 0;
        count(core, "direct_switches");
        if (task.remembered != core)
            count(core, "migrations");
        if (m_cores[core].reason != EndReason::Exit)
            m_cores[core].reason = EndReason::Direct;
        put(core, id);
        return true;
    }

    void choose(int core, std::int64_t block)
    {
        Cpu &cpu = m_cores[core];
        if (m_balanced == 0)
            m_balanced = cpu.clock;
        else if (cpu.clock > m_balanced && cpu.clock - m_balanced >= units(double(m_options.rebalancePeriodUs)))
            rebalance(core);
        Task *old = cpu.thread == none ? nullptr : &m_threads[cpu.thread];
        if (old && block > 0 && old->delay == 0) {
            old->delay = block;
            old->since = cpu.clock;
        }
        if (old && old->target != none && takeTarget(core, std::exchange(old->target, none)))
            return;
        if (cpu.heap.empty() && block == 0) {
            if (!old || !old->live || old->asleep)
                dry(core);
            return;
        }
        put(core, none);
        bool metBlocked = false;
        put(core, search(core, core, metBlocked));
        if (cpu.thread == none && !metBlocked)
            dry(core);
    }

    void pick(int core, std::int64_t block)
    {
        Cpu &cpu = m_cores[core];
        const int old = cpu.thread;
        choose(core, block);
        if (cpu.finished || (old == none && cpu.thread == none))
            return;
        if (old == none) {
            cpu.dry = 0;
            count(core, "idle_to_thread");
        } else {
            count(core, cpu.thread == none ? "thread_to_idle" : cpu.thread == old ? "kept_thread" : "thread_to_thread");
        }
    }

    void unschedule(Task &task, int core)
    {
        if (std::exchange(task.credit, false))
            return;
        task.asleep = true;
        if (task.timeout == 0 && !m_options.infiniteTimeouts)
            task.timeout = m_options.blockMaxUs;
        if (task.timeout > 0) {
            task.delay = std::max<std::int64_t>(1, pause(task.timeout));
            task.since = m_cores[core].clock;
        }
    }

    void schedule(int id)
    {
        Task &task = m_threads[id];
        if (!task.asleep) {
            task.credit = true;
            return;
        }
        task.asleep = false;
        task.delay = 0;
        if (std::erase(m_parked, id) > 0)
            enqueue(id, task.remembered);
    }

    void read(Task &task, int core)
    {
        const SchedulingEvent &event = task.source->events[task.next++];
        const auto value = std::int64_t(event.value);
        const int named = value >= eventTid(0) && value < eventTid(m_threads.size()) ? int(value - eventTid(0)) : none;
        if (event.kind == Kind::Timestamp && task.next > task.peeked)
            task.stamp = value;
        if (event.kind == Kind::Timeout)
            task.timeout = value;
        if (event.kind == Kind::Syscall || event.kind == Kind::MaybeBlocking) {
            task.open = true;
            task.entered = task.stamp;
            task.flagged = task.flagged || event.kind == Kind::MaybeBlocking;
        }
        if (event.kind == Kind::KernelStart || event.kind == Kind::KernelEnd)
            task.kernel = event.kind == Kind::KernelStart;
        if (m_options.noDirectSwitches)
            return;
        if (event.kind == Kind::Direct) {
            count(core, "direct_requests");
            task.target = named == none ? task.target : named;
        }
        if (event.kind == Kind::Direct || event.kind == Kind::Unschedule)
            unschedule(task, core);
        if (event.kind == Kind::Schedule && named != none && m_threads[named].live)
            schedule(named);
    }

    bool closeCall(Task &task, std::int64_t &block) const
    {
        const bool flagged = std::exchange(task.flagged, false);
        task.open = false;
        task.timeout = 0;
        if (task.target != none || task.asleep)
            return true;
        const std::int64_t latency = task.stamp - task.entered;
        block = task.source->timesSyscalls ? pause(latency) : m_options.blockingSwitchUs;
        if (!task.source->timesSyscalls)
            return flagged;
        return latency >= (flagged ? m_options.blockingSwitchUs : m_options.syscallSwitchUs);
    }

    void turn(int core)
    {
        Cpu &cpu = m_cores[core];
        cpu.clock = 1 + m_step + cpu.drift;
        cpu.firstClock = m_step == 0 ? cpu.clock : cpu.firstClock;
        if (cpu.thread == none)
            m_step == 0 ? dry(core) : pick(core, 0);
        while (!cpu.finished && cpu.thread != none) {
            const int id = cpu.thread;
            Task &task = m_threads[id];
            while (task.next < task.source->events.size() && task.source->events[task.next].ordinal == task.done)
                read(task, core);
            if (task.done == task.source->instructions) {
                task.live = false;
                --m_live;
                cpu.reason = EndReason::Exit;
                near() ? finish(core) : pick(core, 0);
                continue;
            }
            std::int64_t block = 0;
            const bool yields = task.open && !task.kernel && closeCall(task, block);
            const bool preempted = ++task.used > m_options.quantum && !task.kernel;
            if (preempted) {
                task.used = 0;
                count(core, "preempts");
            }
            cpu.reason = preempted ? EndReason::Preempt : EndReason::Block;
            if (yields || preempted)
                pick(core, block);
            if (cpu.finished || cpu.thread == none)
                break;
            if (cpu.thread == id) {
                ++task.done;
                break;
            }
            task.used -= preempted ? 0 : 1;
        }
        if (!cpu.finished)
            cpu.result.steps.push_back(cpu.thread == none ? PlainCore::idle : cpu.thread);
    }

    const SchedulerOptions &m_options;
    std::vector<Task> m_threads;
    std::vector<Cpu> m_cores;
    std::vector<int> m_parked;
    int m_live;
    int m_ticket = 0;
    Time m_step = -1;
    std::int64_t m_balanced = 0;
};

} // namespace

PlainSchedule simulatePlainly(const SchedulingEvents &events, const SchedulerOptions &options, Time stepLimit)
{
    return PlainSimulation(events, options).run(stepLimit);
}

} // namespace corelane::test
