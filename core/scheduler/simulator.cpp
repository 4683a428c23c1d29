#include "core/scheduler/simulator.h"

#include "core/base/error.h"
#include "core/base/text.h"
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

} // namespace

Schedule simulate(const Trace &trace, const SchedulerOptions &options, const Job &job)
{
    validate(options);
    return Simulator(trace, options).run(job);
}

Simulator::Simulator(const Trace &trace, const SchedulerOptions &options)
    : m_options(options), m_migrationRest(std::max<Time>(1, unitsOf(double(options.migrationThresholdUs), options))),
      m_rebalancePeriod(std::max<Time>(1, unitsOf(double(options.rebalancePeriodUs), options))),
      m_threads(simulatedThreads(trace, options)), m_slots(m_threads.size()),
      m_cores(options.cores, Core{.queue = RunQueue(m_slots)}),
      m_output(trace, ScheduleKind::Simulated, coreNumbers(options.cores)), m_turns(m_cores.size()),
      m_live(m_threads.size()), m_liveAtEnd(std::size_t(double(m_live) * options.exitIfFractionLeft)),
      m_isEnding(m_live <= m_liveAtEnd)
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
    for (std::uint64_t turns = 1; !m_turns.empty(); ++turns) {
        job.checkStop();
        if (turns % 65'536 == 0)
            job.report("Simulating", m_instructionsRun, instructions);
        m_step = m_turns.firstStep();
        m_acting = m_turns.firstCore();
        if (m_step == lastStep)
            refuseEndlessSchedule();
        takeTurn(m_acting);
    }
    return finishSchedule();
}

void Simulator::start()
{
    placeThreads();
    rebalance(0);
    for (CoreIndex core = 0; core < m_cores.size(); ++core) {
        m_turns.set(core, 0);
        const Search own = search(core, core);
        if (own.found != noInput) {
            take(core, own.found);
            continue;
        }
        m_cores[core].drift += Time(own.metBlocked);
        if (!m_isEnding)
            trySteal(core);
    }
}

void Simulator::takeTurn(CoreIndex core)
{
    Core &self = m_cores[core];
    skipTurnsThrough(self, m_step - 1);
    self.doze.reset();
    self.activity = Activity::Running;
    self.accountedStep = m_step;
    self.clock = 1 + m_step + self.drift;
    if (m_step == 0)
        self.firstClock = self.clock;

    if (self.thread == noInput && m_step == 0)
        goDry(core);
    else if (self.thread == noInput)
        pick(core, 0);
    runThread(core);
}

/// Goes from thread to thread until one runs an instruction or the core has none.
void Simulator::runThread(CoreIndex core)
{
    Core &self = m_cores[core];
    while (self.activity == Activity::Running) {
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
        if (self.activity != Activity::Running)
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
            thread.suspend(self.clock, m_options);
        } else if (kind == Kind::Unschedule && obeysThreads) {
            thread.suspend(self.clock, m_options);
        } else if (kind == Kind::Schedule && obeysThreads) {
            resume(findThread(thread.workload, value), thread.index);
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
    m_output.run(core, thread.index, m_step, {thread.done, count});
    thread.done += count;
    thread.used += count - 1;
    m_instructionsRun += std::uint64_t(count);
    m_turns.set(core, m_step + count);
    // The other cores' turns leave time to fetch what this one's next will read.
    for (std::size_t event = thread.nextEvent; event < std::min(thread.nextEvent + 8, thread.events.size()); event += 2)
        __builtin_prefetch(&thread.events[event]);
}

InputIndex Simulator::findThread(TargetId workload, std::uint64_t tid) const
{
    const auto found = m_inputsByTid.find({workload, tid});
    return found == m_inputsByTid.end() ? noInput : found->second;
}

Schedule Simulator::finishSchedule()
{
    std::int64_t unfinished = 0;
    for (const SimulatedThread &thread : m_threads) {
        unfinished += std::int64_t(thread.instructionsLeft() > 0);
        const Time expiry = thread.since + thread.delay - 1 - m_cores[thread.core].drift;
        if (thread.delay > 0 && expiry < m_output.end())
            m_output.wake(thread.index, expiry, noThread);
    }
    Schedule schedule = m_output.take();
    for (std::size_t core = 0; core < m_cores.size(); ++core) {
        const Counters &counted = m_cores[core].counters;
        std::vector<CoreStatistic> &statistics = schedule.cores[core].statistics;
        statistics.insert(statistics.begin(), {{"preempts", counted.preempts}, {"migrations", counted.migrations}});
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

    if (m_forcedWakes > 0)
        schedule.warnings.push_back(fmt::format(
            "Every thread was asleep with no timeout ({}), so the simulation woke them all at the next rebalance. "
            "Without --infinite-timeouts each sleep ends by itself.",
            formatCount(m_forcedWakes, "time")));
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

} // namespace corelane::scheduler
