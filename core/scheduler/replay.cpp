#include "core/scheduler/replay.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/scheduler/scheduleassembler.h"
#include "core/scheduler/segments.h"

#include <fmt/format.h>

#include <set>

namespace corelane::scheduler {
namespace {

struct RecordedCall {
    bool isMade = false;
    bool mayBlock = false;
    std::optional<std::uint64_t> number;
};

/// The system call that follows that many of the thread's instructions.
RecordedCall callAfter(const ThreadEvents &thread, std::int64_t ordinal)
{
    RecordedCall call;
    for (const SchedulingEvent &event :
         std::ranges::equal_range(thread.events, ordinal, {}, &SchedulingEvent::ordinal)) {
        if (event.kind == SchedulingEventKind::Syscall)
            call.number = event.value;
        call.mayBlock |= event.kind == SchedulingEventKind::MaybeBlocking;
    }
    call.isMade = call.number || call.mayBlock;
    return call;
}

std::vector<std::int64_t> idsOf(const std::vector<ReplayCpu> &cpus)
{
    if (cpus.size() > limits::cores)
        throw Error(fmt::format("The recorded schedule has {} CPUs, and the limit is {}.", cpus.size(), limits::cores));
    std::vector<std::int64_t> ids(cpus.size());
    std::ranges::transform(cpus, ids.begin(), &ReplayCpu::id);
    return ids;
}

/// Takes only the turns in which a segment may begin or end.
class Replayer {
public:
    explicit Replayer(const Trace &trace);
    Schedule run(const Job &job);

private:
    struct Progress {
        const ThreadEvents *events = nullptr;
        std::int64_t done = 0;
        /// The `stop` of its latest segment that a turn has ended.
        std::int64_t reached = 0;
        bool isLive = false;
    };

    struct Cpu {
        std::vector<Segment> segments;
        /// The first segment that has not begun.
        std::size_t next = 0;
        bool isInSegment = false;
        bool isFinished = false;
        std::optional<Time> waitingSince;
    };

    void takeTurn(CoreIndex core);
    void beginSegment(CoreIndex core);
    bool runSegment(CoreIndex core);
    void endSegment(CoreIndex core);
    [[nodiscard]] bool mustWait(const Segment &segment) const;
    void stopWaiting(CoreIndex core, Time step);
    void wakeAfterChange(CoreIndex acting);
    [[nodiscard]] std::string inconsistencyWarning() const;

    ScheduleAssembler m_output;
    std::vector<Progress> m_threads;
    std::vector<Cpu> m_cpus;
    /// The timestamp of each core's next segment.
    std::set<std::pair<std::uint64_t, CoreIndex>> m_upcoming;
    TurnOrder m_turns;
    std::size_t m_live = 0;
    Time m_step = 0;
    Time m_lastChange = -1;
};

Replayer::Replayer(const Trace &trace)
    : m_output(trace, ScheduleKind::Replay, idsOf(trace.schedulingEvents->replayCpus)), m_threads(trace.threads.size()),
      m_turns(trace.schedulingEvents->replayCpus.size()), m_live(trace.schedulingEvents->threads.size())
{
    for (const ThreadEvents &events : trace.schedulingEvents->threads)
        m_threads[events.thread] = {.events = &events, .isLive = true};
    for (std::vector<Segment> &segments : segmentsOf(trace.schedulingEvents->replayCpus)) {
        const auto core = CoreIndex(m_cpus.size());
        const Cpu &cpu = m_cpus.emplace_back(Cpu{.segments = std::move(segments)});
        m_turns.set(core, 0);
        if (!cpu.segments.empty())
            m_upcoming.emplace(cpu.segments.front().timestamp, core);
        if (!cpu.segments.empty() && cpu.segments.front().start == 0)
            beginSegment(core);
    }
}

Schedule Replayer::run(const Job &job)
{
    while (!m_turns.empty()) {
        job.checkStop();
        m_step = m_turns.firstStep();
        takeTurn(m_turns.firstCore());
    }
    bool isStuck = false;
    for (CoreIndex core = 0; core < m_cpus.size(); ++core) {
        if (m_cpus[core].isFinished)
            continue;
        isStuck = true;
        stopWaiting(core, m_lastChange + 1);
        m_output.finishCore(core, m_lastChange + 1);
    }
    Schedule schedule = m_output.take();
    if (isStuck)
        schedule.warnings.push_back(inconsistencyWarning());
    return schedule;
}

void Replayer::takeTurn(CoreIndex core)
{
    Cpu &cpu = m_cpus[core];
    m_turns.remove(core);
    stopWaiting(core, m_step);
    bool hasChanged = false;
    while (!cpu.isInSegment || !runSegment(core)) {
        if (cpu.isInSegment) {
            endSegment(core);
        } else if (cpu.next == cpu.segments.size()) {
            cpu.isFinished = m_live == 0;
            if (cpu.isFinished)
                m_output.finishCore(core, m_step);
            break;
        } else if (mustWait(cpu.segments[cpu.next])) {
            cpu.waitingSince = m_step;
            break;
        } else {
            beginSegment(core);
        }
        hasChanged = true;
    }
    if (hasChanged)
        wakeAfterChange(core);
}

void Replayer::beginSegment(CoreIndex core)
{
    Cpu &cpu = m_cpus[core];
    m_upcoming.erase({cpu.segments[cpu.next].timestamp, core});
    cpu.isInSegment = true;
    if (++cpu.next < cpu.segments.size())
        m_upcoming.emplace(cpu.segments[cpu.next].timestamp, core);
}

/// False if the segment or its thread is used up.
bool Replayer::runSegment(CoreIndex core)
{
    const Segment &segment = m_cpus[core].segments[m_cpus[core].next - 1];
    Progress &thread = m_threads[segment.thread];
    const std::int64_t until =
        thread.isLive && segment.stop > 1 ? std::min(segment.stop - 1, thread.events->instructions) : 0;
    if (until <= thread.done)
        return false;
    m_output.run(core, segment.thread, m_step, {thread.done, until - thread.done});
    m_turns.set(core, m_step + (until - thread.done));
    thread.done = until;
    return true;
}

void Replayer::endSegment(CoreIndex core)
{
    const Segment &segment = m_cpus[core].segments[m_cpus[core].next - 1];
    Progress &thread = m_threads[segment.thread];
    m_cpus[core].isInSegment = false;
    thread.reached = std::max(thread.reached, segment.stop);
    // A segment before the first instruction may end while its thread runs the next one elsewhere.
    if (!thread.isLive || (segment.stop <= 1 && thread.events->instructions > 0))
        return;
    if (thread.done == thread.events->instructions) {
        thread.isLive = false;
        --m_live;
        m_output.endRun(core, segment.thread, m_step, {EndReason::Exit, true});
        m_output.setExited(segment.thread, m_step);
        return;
    }
    m_output.endRun(core, segment.thread, m_step, {EndReason::Switch, callAfter(*thread.events, thread.done).isMade});
    // A replay switches one instruction before the call that made the recording switch.
    if (const RecordedCall call = callAfter(*thread.events, thread.done + 1); call.mayBlock)
        m_output.setBlocked(segment.thread, m_step, call.number);
    else
        m_output.setRunnable(segment.thread, m_step);
}

bool Replayer::mustWait(const Segment &segment) const
{
    return (segment.start > 1 && m_threads[segment.thread].reached < segment.start)
        || m_upcoming.begin()->first < segment.timestamp;
}

void Replayer::stopWaiting(CoreIndex core, Time step)
{
    if (const std::optional<Time> since = std::exchange(m_cpus[core].waitingSince, std::nullopt))
        m_output.wait(core, {*since, step});
}

/// Only the cores with the earliest next segment can stop waiting, and idle ones only finish.
void Replayer::wakeAfterChange(CoreIndex acting)
{
    m_lastChange = m_step;
    const auto wake = [&](CoreIndex core) {
        if (!m_cpus[core].isInSegment && !m_cpus[core].isFinished)
            m_turns.bringForward(core, core > acting ? m_step : m_step + 1);
    };
    for (auto next = m_upcoming.begin(); next != m_upcoming.end() && next->first == m_upcoming.begin()->first; ++next)
        wake(next->second);
    for (CoreIndex core = 0; m_live == 0 && core < m_cpus.size(); ++core)
        wake(core);
}

std::string Replayer::inconsistencyWarning() const
{
    std::uint64_t instructions = 0;
    for (const Progress &thread : m_threads)
        instructions += thread.isLive ? std::uint64_t(thread.events->instructions - thread.done) : 0;
    return fmt::format("The recorded CPU schedule is inconsistent with the trace: at step {} no core can go on, with "
                       "{} of {} left to run. The replay stops there; a simulated schedule does not need that file.",
                       formatCount(m_lastChange + 1), formatCount(std::int64_t(instructions), "instruction"),
                       formatCount(std::int64_t(m_live), "thread"));
}

} // namespace

Schedule replay(const Trace &trace, const Job &job)
{
    return Replayer(trace).run(job);
}

} // namespace corelane::scheduler
