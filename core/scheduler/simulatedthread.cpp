#include "core/scheduler/simulatedthread.h"

#include "core/base/error.h"
#include "core/scheduler/scheduleassembler.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace corelane::scheduler {
namespace {

/// Reads ahead for the stamp that places the thread, and to see whether it starts asleep.
void peek(SimulatedThread &thread, const ThreadEvents &source, const SchedulerOptions &options)
{
    const std::size_t leading = std::min(source.leadingEvents, source.events.size());
    for (int stamps = options.ignoreTimestamps ? 1 : 2; stamps > 0 && thread.peeked < leading; ++thread.peeked) {
        const SchedulingEvent &event = source.events[thread.peeked];
        if (event.kind == SchedulingEventKind::Timestamp) {
            thread.stamp = event.value;
            --stamps;
        } else if (event.kind == SchedulingEventKind::Unschedule) {
            // The credit is spent when the event is read again.
            thread.isAsleep = thread.hasPendingWake = !options.noDirectSwitches;
            if (thread.isAsleep && !options.infiniteTimeouts)
                thread.delay = std::max<Time>(1, pauseOf(options.blockMaxUs, options));
            return;
        }
    }
}

std::vector<CoreIndex> allowedCoresOf(const std::vector<std::int64_t> &binding, std::int64_t cores)
{
    const std::set<CoreIndex> distinct(binding.begin(), binding.end());
    return std::ssize(distinct) == cores ? std::vector<CoreIndex>() : std::vector(distinct.begin(), distinct.end());
}

void checkNamedThreads(const Trace &trace, const SchedulerOptions &options)
{
    std::set<std::int64_t> missing;
    for (const auto &[tid, priority] : options.priorities)
        missing.insert(tid);
    for (const auto &[tid, cores] : options.bindings)
        missing.insert(tid);
    for (const Thread &thread : trace.threads)
        missing.erase(thread.tid);
    if (!missing.empty())
        throw UsageError(fmt::format("The trace has no thread {} to give a priority or binding to. "
                                     "`corelane table threads` lists those that it has.",
                                     fmt::join(missing, ", ")));
}

} // namespace

Time unitsOf(double microseconds, const SchedulerOptions &options)
{
    return Time(std::min(microseconds * options.timeUnitsPerUs, 2.0 * double(lastStep)));
}

Time pauseOf(std::uint64_t microseconds, const SchedulerOptions &options)
{
    return unitsOf(std::min(std::trunc(double(microseconds) * options.blockScale), double(options.blockMaxUs)),
                   options);
}

void SimulatedThread::lookAhead()
{
    nextStop = std::max(nextStop, nextEvent);
    while (nextStop < events.size() && events[nextStop].kind == SchedulingEventKind::Timestamp)
        ++nextStop;
    stopOrdinal = nextStop < events.size() ? std::min(events[nextStop].ordinal, instructions) : instructions;
    eventOrdinal = nextEvent < events.size() ? events[nextEvent].ordinal : INT64_MAX;
}

void SimulatedThread::suspend(Time clock, const SchedulerOptions &options)
{
    if (std::exchange(hasPendingWake, false))
        return;
    isAsleep = true;
    if (call.timeoutUs == 0 && !options.infiniteTimeouts)
        call.timeoutUs = options.blockMaxUs;
    if (call.timeoutUs > 0) {
        delay = std::max<Time>(1, pauseOf(call.timeoutUs, options));
        since = clock;
    }
}

SimulatedThread::CallOutcome SimulatedThread::callOutcome(const SchedulerOptions &options) const
{
    if (target || isAsleep)
        return {.yields = true};
    if (!timesSyscalls)
        return {call.mayBlock, options.blockingSwitchUs};
    const std::uint64_t latency = stamp > call.entered ? stamp - call.entered : 0;
    return {latency >= std::uint64_t(call.mayBlock ? options.blockingSwitchUs : options.syscallSwitchUs),
            pauseOf(latency, options)};
}

std::vector<SimulatedThread> simulatedThreads(const Trace &trace, const SchedulerOptions &options)
{
    checkNamedThreads(trace, options);
    std::vector<SimulatedThread> threads;
    threads.reserve(trace.schedulingEvents->threads.size());
    std::map<TargetId, std::uint64_t> origins;
    for (const ThreadEvents &source : trace.schedulingEvents->threads) {
        const Thread &named = trace.threads[source.thread];
        SimulatedThread &thread = threads.emplace_back();
        thread.index = source.thread;
        thread.workload = workloadOf(named);
        thread.events = source.events;
        thread.instructions = source.instructions;
        thread.timesSyscalls = source.timesSyscalls;
        thread.lookAhead();
        if (const auto priority = options.priorities.find(named.tid); priority != options.priorities.end())
            thread.priority = priority->second;
        if (const auto binding = options.bindings.find(named.tid); binding != options.bindings.end())
            thread.allowedCores = allowedCoresOf(binding->second, options.cores);
        peek(thread, source, options);
        std::uint64_t &origin = origins[thread.workload];
        if (thread.stamp != 0 && (origin == 0 || thread.stamp < origin))
            origin = thread.stamp;
    }
    for (SimulatedThread &thread : threads)
        thread.origin = origins[thread.workload];
    return threads;
}

} // namespace corelane::scheduler
