#include "core/scheduler/simulator.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/scheduler/corequeues.h"
#include "core/scheduler/optionlist.h"

#include <fmt/format.h>

#include <numeric>

namespace corelane::scheduler {
namespace {

/// Each may add a run, and with it about a hundred bytes.
constexpr std::uint64_t preemptionLimit = 20'000'000;

std::vector<std::int64_t> coreNumbers(std::int64_t count)
{
    std::vector<std::int64_t> ids(count);
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
}

std::uint64_t instructionsLeftIn(const std::vector<SimulatedThread> &threads)
{
    std::uint64_t total = 0;
    for (const SimulatedThread &thread : threads)
        total += std::uint64_t(thread.instructionsLeft());
    return total;
}

/// DynamoRIO's dynamic scheduler in lockstep: in each step every core, in order, takes a turn that runs one instruction
/// or idles. This class decides which thread a core runs in each turn that `CoreClocks` does not skip.
class Simulator {
public:
    Simulator(const Trace &trace, const SchedulerOptions &options);
    [[nodiscard]] Schedule run(const Job &job);

private:
    struct Counters {
        std::int64_t preempts = 0;
        std::int64_t migrations = 0;
        std::int64_t steals = 0;
        std::int64_t rebalances = 0;
        std::int64_t directRequests = 0;
        std::int64_t directSwitches = 0;
        std::int64_t threadToThread = 0;
        std::int64_t threadToIdle = 0;
        std::int64_t idleToThread = 0;
        std::int64_t keptThread = 0;
    };

    struct Core {
        InputIndex thread = noInput;
        Departure departure;
        Counters counters;
    };

    void start();
    void runThread(CoreIndex core);
    void readEvents(CoreIndex core);
    void exitThread(CoreIndex core);
    void runInstructions(CoreIndex core);
    [[nodiscard]] InputIndex findThread(TargetId workload, std::uint64_t tid) const;
    void pick(CoreIndex core, Time block);
    void choose(CoreIndex core, Time block);
    bool switchDirectly(CoreIndex core);
    void goDry(CoreIndex core);
    bool trySteal(CoreIndex core);
    void take(CoreIndex core, InputIndex input);
    void recordDeparture(CoreIndex core);
    void leave(CoreIndex core);
    void finishCore(CoreIndex core);
    void beginEnding();
    [[nodiscard]] Schedule finishSchedule();

    const SchedulerOptions &m_options;
    std::vector<SimulatedThread> m_threads;
    std::map<std::pair<TargetId, std::uint64_t>, InputIndex> m_inputsByTid;
    std::vector<Core> m_cores;
    ScheduleAssembler m_output;
    CoreClocks m_clocks;
    CoreQueues m_queues;
    std::size_t m_live;
    std::size_t m_liveAtEnd;
    std::size_t m_busyCores = 0;
    std::uint64_t m_instructionsRun = 0;
    /// From then on a core that runs dry finishes.
    bool m_isEnding;
    bool m_isDeadlocked = false;
};

Simulator::Simulator(const Trace &trace, const SchedulerOptions &options)
    : m_options(options), m_threads(simulatedThreads(trace, options)), m_cores(options.cores),
      m_output(trace, ScheduleKind::Simulated, coreNumbers(options.cores)), m_clocks(options),
      m_queues(m_threads, options, m_clocks, m_output), m_live(m_threads.size()),
      m_liveAtEnd(std::size_t(double(m_live) * options.exitIfFractionLeft)), m_isEnding(m_live <= m_liveAtEnd)
{
    for (InputIndex input = 0; input < m_threads.size(); ++input)
        m_inputsByTid.try_emplace({m_threads[input].workload, trace.threads[m_threads[input].index].tid}, input);
}

Schedule Simulator::run(const Job &job)
{
    const std::uint64_t instructions = instructionsLeftIn(m_threads);
    if (instructions / std::uint64_t(m_options.quantum) > preemptionLimit)
        throw Error(fmt::format("A quantum of {} would preempt this trace more than {} times. Choose a --quantum of "
                                "at least {}.",
                                m_options.quantum, formatCount(preemptionLimit), instructions / preemptionLimit + 1));
    start();
    std::uint64_t turns = 0;
    while (const std::optional<CoreIndex> core = m_clocks.beginTurn()) {
        job.checkStop();
        if (++turns % 65'536 == 0)
            job.report("Simulating", m_instructionsRun, instructions);
        if (m_cores[*core].thread == noInput && m_clocks.step() == 0)
            goDry(*core);
        else if (m_cores[*core].thread == noInput)
            pick(*core, 0);
        runThread(*core);
    }
    return finishSchedule();
}

void Simulator::start()
{
    ++m_cores[0].counters.rebalances;
    m_queues.rebalance(m_live);
    for (CoreIndex core = 0; core < m_cores.size(); ++core) {
        const CoreQueues::Search own = m_queues.search(core, core);
        if (own.found != noInput) {
            take(core, own.found);
            continue;
        }
        m_clocks[core].drift += Time(own.metBlocked);
        if (!m_isEnding)
            trySteal(core);
    }
}

/// Goes from thread to thread until one runs an instruction or the core has none.
void Simulator::runThread(CoreIndex core)
{
    Core &self = m_cores[core];
    while (m_clocks[core].activity == Activity::Running) {
        const InputIndex input = self.thread;
        SimulatedThread &thread = m_threads[input];
        if (thread.eventOrdinal <= thread.done)
            readEvents(core);
        if (thread.instructionsLeft() <= 0) {
            exitThread(core);
            continue;
        }
        const bool closesCall = thread.call.isOpen && !thread.isInKernel;
        const auto [yields, block] = closesCall ? thread.callOutcome(m_options) : SimulatedThread::CallOutcome();
        const bool isPreempted = ++thread.used > m_options.quantum && !thread.isInKernel;
        if (isPreempted) {
            thread.used = 0;
            ++self.counters.preempts;
        }
        if (yields || isPreempted) {
            self.departure = {isPreempted ? EndReason::Preempt : EndReason::Block, closesCall};
            pick(core, block);
        }
        // Only now, since a thread that blocks is recorded with the call's name.
        if (closesCall)
            thread.call = {};
        if (m_clocks[core].activity != Activity::Running)
            return;
        if (self.thread == input) {
            runInstructions(core);
            return;
        }
        thread.used -= std::int64_t(!isPreempted);
    }
}

void Simulator::readEvents(CoreIndex core)
{
    using Kind = SchedulingEventKind;
    Core &self = m_cores[core];
    SimulatedThread &thread = m_threads[self.thread];
    const std::span<const SchedulingEvent> events = thread.events;
    const bool obeysThreads = !m_options.noDirectSwitches;
    for (; thread.nextEvent < events.size() && events[thread.nextEvent].ordinal <= thread.done; ++thread.nextEvent) {
        const auto &[ordinal, value, kind] = events[thread.nextEvent];
        if (kind == Kind::Timestamp) {
            thread.stamp = thread.nextEvent < thread.peeked ? thread.stamp : value;
        } else if (kind == Kind::Syscall || kind == Kind::MaybeBlocking) {
            thread.call.isOpen = true;
            thread.call.entered = thread.stamp;
            thread.call.mayBlock |= kind == Kind::MaybeBlocking;
            if (kind == Kind::Syscall)
                thread.call.number = value;
        } else if (kind == Kind::KernelStart || kind == Kind::KernelEnd) {
            thread.isInKernel = kind == Kind::KernelStart;
        } else if (kind == Kind::Timeout) {
            thread.call.timeoutUs = value;
        } else if (kind == Kind::Direct && obeysThreads) {
            ++self.counters.directRequests;
            if (const InputIndex target = findThread(thread.workload, value); target != noInput)
                thread.target = target;
            thread.suspend(m_clocks[core].clock, m_options);
        } else if (kind == Kind::Unschedule && obeysThreads) {
            thread.suspend(m_clocks[core].clock, m_options);
        } else if (kind == Kind::Schedule && obeysThreads) {
            m_queues.resume(findThread(thread.workload, value), thread.index);
        }
    }
    thread.lookAhead();
}

void Simulator::exitThread(CoreIndex core)
{
    Core &self = m_cores[core];
    m_threads[self.thread].place = SimulatedThread::Place::Exited;
    self.departure = {EndReason::Exit, true};
    if (--m_live > m_liveAtEnd) {
        pick(core, 0);
        return;
    }
    beginEnding();
    finishCore(core);
}

/// This turn's instruction, and those of all the uneventful turns after it.
void Simulator::runInstructions(CoreIndex core)
{
    SimulatedThread &thread = m_threads[m_cores[core].thread];
    std::int64_t count = std::max<std::int64_t>(1, thread.stopOrdinal - thread.done);
    if (!thread.isInKernel)
        count = std::min(count, m_options.quantum - thread.used + 1);
    m_output.run(core, thread.index, m_clocks.step(), {thread.done, count});
    thread.done += count;
    thread.used += count - 1;
    m_instructionsRun += std::uint64_t(count);
    m_clocks.runUntil(core, m_clocks.step() + count);
    // The other cores' turns leave time to fetch what this one's next will read.
    for (std::size_t event = thread.nextEvent; event < std::min(thread.nextEvent + 8, thread.events.size()); event += 2)
        __builtin_prefetch(&thread.events[event]);
}

InputIndex Simulator::findThread(TargetId workload, std::uint64_t tid) const
{
    const auto found = m_inputsByTid.find({workload, tid});
    return found == m_inputsByTid.end() ? noInput : found->second;
}

/// Leaves the core with a thread, which may be the one that it had, or idle, or finished.
void Simulator::pick(CoreIndex core, Time block)
{
    Core &self = m_cores[core];
    const InputIndex old = self.thread;
    if (m_clocks.startsRebalance(core)) {
        ++self.counters.rebalances;
        m_queues.rebalance(m_live);
    }

    choose(core, block);

    if (m_clocks[core].activity == Activity::Finished)
        return;
    if (self.thread == noInput) {
        self.counters.threadToIdle += std::int64_t(old != noInput);
    } else if (old == noInput) {
        m_clocks[core].dryTurns = 0;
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
        old->since = m_clocks[core].clock;
    }
    if (old && old->target && switchDirectly(core))
        return;
    if (m_queues.isEmpty(core) && block == 0) {
        if (!old || old->place == SimulatedThread::Place::Exited || old->isAsleep)
            goDry(core);
        return;
    }
    leave(core);
    const CoreQueues::Search own = m_queues.search(core, core);
    if (own.found != noInput)
        take(core, own.found);
    else if (own.metBlocked)
        m_clocks.idle(core, Activity::AwaitingBlocked, m_clocks.stepAt(core, own.changesAt));
    else
        goDry(core);
}

/// Neither a binding nor the migration threshold stops it.
bool Simulator::switchDirectly(CoreIndex core)
{
    Core &self = m_cores[core];
    SimulatedThread &old = m_threads[self.thread];
    const InputIndex input = *std::exchange(old.target, std::nullopt);
    SimulatedThread &target = m_threads[input];
    if (!m_queues.claim(input, old.index)) {
        target.hasPendingWake = true;
        return false;
    }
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
    const bool repeats = m_cores[core].thread == noInput && m_clocks.step() > 0;
    leave(core);
    m_clocks.idle(core, Activity::Dry, repeats ? never : m_clocks.step() + 1);
    if (m_options.stealPeriod == 0 && m_busyCores == 0 && m_queues.isDeadlocked(m_live)) {
        m_isDeadlocked = true;
        beginEnding();
    }
}

bool Simulator::trySteal(CoreIndex core)
{
    Core &self = m_cores[core];
    if (m_options.stealPeriod == 0 || m_clocks[core].dryTurns++ % m_options.stealPeriod != 0)
        return false;
    const InputIndex stolen = m_queues.steal(core, self.thread == noInput);
    if (stolen == noInput)
        return false;
    ++self.counters.steals;
    take(core, stolen);
    return true;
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
    if (!std::exchange(thread.wasRead, true) && m_clocks.step() >= 0)
        m_clocks[core].clock = 1 + m_clocks.step() + m_clocks[core].drift;
}

void Simulator::recordDeparture(CoreIndex core)
{
    const SimulatedThread &thread = m_threads[m_cores[core].thread];
    m_output.endRun(core, thread.index, m_clocks.step(), m_cores[core].departure);
    if (thread.place == SimulatedThread::Place::Exited)
        m_output.setExited(thread.index, m_clocks.step());
    else if (thread.delay > 0 || thread.isAsleep)
        m_output.setBlocked(thread.index, m_clocks.step(), thread.call.number);
    else
        m_output.setRunnable(thread.index, m_clocks.step());
}

void Simulator::leave(CoreIndex core)
{
    Core &self = m_cores[core];
    if (self.thread == noInput)
        return;
    recordDeparture(core);
    const InputIndex input = std::exchange(self.thread, noInput);
    --m_busyCores;
    m_threads[input].left = m_clocks[core].clock;
    if (m_threads[input].place != SimulatedThread::Place::Exited)
        m_queues.enqueue(input, core);
}

/// A thread that is still on the core stays there, out of every other core's reach.
void Simulator::finishCore(CoreIndex core)
{
    if (m_cores[core].thread != noInput)
        recordDeparture(core);
    m_output.finishCore(core, m_clocks.step());
    m_clocks.finish(core);
}

void Simulator::beginEnding()
{
    if (std::exchange(m_isEnding, true))
        return;
    for (CoreIndex core = 0; core < m_cores.size(); ++core)
        m_clocks.wake(core);
}

Schedule Simulator::finishSchedule()
{
    std::int64_t unfinished = 0;
    for (const SimulatedThread &thread : m_threads) {
        unfinished += std::int64_t(thread.instructionsLeft() > 0);
        const Time expiry = m_clocks.stepAt(thread.core, thread.since + thread.delay);
        if (thread.delay > 0 && expiry < m_output.end())
            m_output.wake(thread.index, expiry, noThread);
    }
    Schedule schedule = m_output.take();
    for (CoreIndex core = 0; core < m_cores.size(); ++core) {
        const Counters &counted = m_cores[core].counters;
        std::vector<CoreStatistic> &statistics = schedule.cores[core].statistics;
        statistics.insert(
            statistics.begin(),
            {{"preempts", counted.preempts}, {"migrations", counted.migrations + m_queues.migrationsFrom(core)}});
        statistics.insert(statistics.end(),
                          {{"steals", counted.steals},
                           {"rebalances", counted.rebalances},
                           {"direct_requests", counted.directRequests},
                           {"direct_switches", counted.directSwitches},
                           {"thread_to_thread", counted.threadToThread},
                           {"thread_to_idle", counted.threadToIdle},
                           {"idle_to_thread", counted.idleToThread},
                           {"kept_thread", counted.keptThread}});
    }

    if (m_queues.forcedWakes() > 0)
        schedule.warnings.push_back(fmt::format(
            "Every thread was asleep with no timeout ({}), so the simulation woke them all at the next rebalance. "
            "Without --infinite-timeouts each sleep ends by itself.",
            formatCount(m_queues.forcedWakes(), "time")));
    const std::uint64_t dropped = instructionsLeftIn(m_threads);
    const std::string loss =
        fmt::format("{} unfinished and {} ({}) not run", formatCount(unfinished, "thread"),
                    formatCount(std::int64_t(dropped), "instruction"),
                    formatShare(double(dropped) / std::max(1.0, double(dropped + m_instructionsRun))));
    if (m_isDeadlocked)
        schedule.warnings.push_back(fmt::format(
            "The simulation cannot go on, and leaves {}: a direct switch took a thread to a core that it is not bound "
            "to, and no core may steal it back. Set --steal-period above 0, or change the bindings.",
            loss));
    else if (unfinished > 0)
        schedule.warnings.push_back(fmt::format(
            "The simulation stopped early, with {} of the threads left, and leaves {}. To run every thread to its "
            "end, set --exit-if-fraction-left 0.",
            formatShare(m_options.exitIfFractionLeft), loss));
    return schedule;
}

} // namespace

Schedule simulate(const Trace &trace, const SchedulerOptions &options, const Job &job)
{
    validate(options);
    return Simulator(trace, options).run(job);
}

} // namespace corelane::scheduler
