#include "core/scheduler/scheduleassembler.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane::scheduler {
namespace {

constexpr std::size_t threadsPerLog = 64;
constexpr std::size_t changesPerLog = 1024;

} // namespace

TargetId workloadOf(const Thread &thread)
{
    return thread.job.empty() ? 0 : thread.job.front();
}

void refuseEndlessSchedule()
{
    throw Error(fmt::format("The schedule would last more than {}. Lower --time-units-per-us, --block-max-us or the "
                            "periods of stealing and rebalancing.",
                            formatCount(lastStep, "step")));
}

ScheduleAssembler::ScheduleAssembler(const Trace &trace, ScheduleKind kind, const std::vector<std::int64_t> &coreIds)
    : m_switches(coreIds.size()), m_logs(trace.threads.size() / threadsPerLog + 1)
{
    m_schedule.kind = kind;
    m_schedule.axis = Axis::Steps;
    m_schedule.countsInstructions = true;
    m_schedule.recordsWakes = kind == ScheduleKind::Simulated;
    m_schedule.threads.resize(trace.threads.size());
    for (const std::int64_t id : coreIds)
        m_schedule.cores.push_back({.id = id});
    for (const Thread &thread : trace.threads)
        m_threads.push_back({.workload = workloadOf(thread)});
    for (const SyscallTally &tally : trace.syscalls)
        m_syscallNames.try_emplace({m_threads[tally.thread].workload, tally.number}, SyscallName{tally.name});
}

void ScheduleAssembler::run(CoreIndex core, ThreadIndex thread, Time step, InstructionRange instructions)
{
    if (instructions.count >= lastStep - step)
        refuseEndlessSchedule();
    CoreLane &lane = m_schedule.cores[core];
    if (!lane.runs.empty() && lane.runs.back().thread == thread && lane.runs.back().span.end == step) {
        lane.runs.back().span.end += instructions.count;
        lane.instructions.back().count += instructions.count;
        if (std::exchange(m_threads[thread].latest.state, ThreadState::Running) != ThreadState::Running)
            m_logs[thread / threadsPerLog].push_back({.thread = thread, .continuesRun = true});
        return;
    }
    if (!lane.runs.empty())
        countSwitch(core);
    const std::uint32_t lastCore = std::exchange(m_threads[thread].lastCore, core);
    m_switches[core].arrivals += std::int64_t(lastCore != core && lastCore != StateChange::noDetail);
    lane.runs.push_back({{step, step + instructions.count}, thread});
    lane.instructions.push_back(instructions);
    change(thread, {step, core, ThreadState::Running});
}

void ScheduleAssembler::endRun(CoreIndex core, ThreadIndex thread, Time step, Departure departure)
{
    std::vector<Run> &runs = m_schedule.cores[core].runs;
    if (runs.empty() || runs.back().thread != thread || runs.back().span.end != step)
        return;
    runs.back().reason = departure.reason;
    m_switches[core].isLastVoluntary = departure.isVoluntary;
}

void ScheduleAssembler::wait(CoreIndex core, Span span)
{
    std::vector<Span> &waits = m_schedule.cores[core].waits;
    if (!waits.empty() && waits.back().end == span.begin)
        waits.back().end = span.end;
    else if (!span.empty())
        waits.push_back(span);
}

void ScheduleAssembler::finishCore(CoreIndex core, Time step)
{
    CoreLane &lane = m_schedule.cores[core];
    lane.active = {0, step};
    if (!lane.runs.empty() && lane.runs.back().span.end < step)
        countSwitch(core);
    m_schedule.span.end = std::max(m_schedule.span.end, step);
}

void ScheduleAssembler::countSwitch(CoreIndex core)
{
    ++m_switches[core].total;
    m_switches[core].voluntary += std::int64_t(m_switches[core].isLastVoluntary);
}

void ScheduleAssembler::change(ThreadIndex thread, StateChange next)
{
    if (std::exchange(m_threads[thread].latest, next).state == next.state && next.state != ThreadState::Running)
        return;
    std::vector<LoggedChange> &log = m_logs[thread / threadsPerLog];
    log.push_back({next, thread});
    if (log.size() >= changesPerLog)
        sortLog(thread / threadsPerLog);
}

/// Moves a log's changes to their threads.
void ScheduleAssembler::sortLog(std::size_t group)
{
    for (const auto &[next, thread, continuesRun] : m_logs[group]) {
        std::vector<StateChange> &changes = m_schedule.threads[thread];
        if (continuesRun) {
            while (changes.back().state != ThreadState::Running)
                changes.pop_back();
            continue;
        }
        // A queueing of no length is kept only if it tells of a wake.
        if (!changes.empty() && changes.back() == StateChange{.time = next.time, .state = ThreadState::Runnable})
            changes.pop_back();
        changes.push_back(next);
    }
    m_logs[group].clear();
}

void ScheduleAssembler::setRunnable(ThreadIndex thread, Time step)
{
    change(thread, {.time = step, .state = ThreadState::Runnable});
}

void ScheduleAssembler::setBlocked(ThreadIndex thread, Time step, std::optional<std::uint64_t> syscall)
{
    StateChange blocked{.time = step, .state = ThreadState::Blocked};
    if (syscall) {
        const auto name = m_syscallNames.find({m_threads[thread].workload, *syscall});
        if (name != m_syscallNames.end()) {
            if (name->second.cause == StateChange::noDetail)
                name->second.cause = m_causes.intern(name->second.name);
            blocked.detail = name->second.cause;
        }
    }
    change(thread, blocked);
}

void ScheduleAssembler::wake(ThreadIndex thread, Time step, ThreadIndex waker)
{
    static_assert(noThread == StateChange::noDetail);
    const StateChange &latest = m_threads[thread].latest;
    if (latest.state == ThreadState::Blocked)
        change(thread, {std::max(step, latest.time), waker, ThreadState::Runnable, true});
}

void ScheduleAssembler::setExited(ThreadIndex thread, Time step)
{
    change(thread, {.time = step, .state = ThreadState::Absent});
}

Schedule ScheduleAssembler::take()
{
    for (std::size_t group = 0; group < m_logs.size(); ++group)
        sortLog(group);
    for (std::size_t core = 0; core < m_switches.size(); ++core) {
        m_schedule.cores[core].statistics = {{"switches", m_switches[core].total},
                                             {"voluntary_switches", m_switches[core].voluntary},
                                             {"observed_migrations", m_switches[core].arrivals}};
    }
    m_schedule.blockCauses = m_causes.strings();
    return std::move(m_schedule);
}

} // namespace corelane::scheduler
