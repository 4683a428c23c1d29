#include "core/formats/perf/schedulelog.h"

#include "core/formats/ftrace/taskstate.h"

#include <linux/perf_event.h>

namespace corelane::perf {

void ScheduleLog::add(const Origin &origin, Entry entry)
{
    if (!origin.cpu || origin.time == 0)
        return;
    entry.time = Time(origin.time);
    entry.tid = origin.tid;
    entry.cpu = std::uint16_t(*origin.cpu);
    m_hasOwnSwitches |= entry.kind == Kind::OwnSwitch;
    m_hasWideSwitches |= entry.kind == Kind::WideSwitch;
    // Of a thread's unbroken series of samples on a core, only the first and the last bear on its run.
    const auto isInSeries = [&](const Entry &other) {
        return other.kind == Kind::Seen && other.tid == entry.tid && other.cpu == entry.cpu && other.time <= entry.time;
    };
    if (m_entries.size() >= 2 && isInSeries(entry) && isInSeries(m_entries.back()) && isInSeries(m_entries.end()[-2])
        && m_entries.end()[-2].time <= m_entries.back().time)
        m_entries.back() = entry;
    else
        m_entries.push_back(entry);
}

void ScheduleLog::addSwitch(const Origin &origin, const Record &record)
{
    add(origin,
        {.detail = record.misc, .kind = record.type == RecordType::Switch ? Kind::OwnSwitch : Kind::WideSwitch});
}

void ScheduleLog::noteName(std::int32_t tid, std::string_view name, std::uint64_t time)
{
    if (TracedName &known = m_tracedNames[tid]; time >= known.time) {
        known.time = time;
        known.name = name;
    }
}

void ScheduleLog::addTracepoint(Origin origin, const Tracepoint &tracepoint, Cursor raw)
{
    Entry entry{.other = std::int32_t(tracepoint.tid.numberIn(raw)), .kind = Kind::Wake};
    noteName(entry.other, tracepoint.name.textIn(raw), origin.time);
    if (tracepoint.kind == TracepointKind::Switch) {
        origin.tid = std::int32_t(tracepoint.outgoingTid.numberIn(raw));
        noteName(origin.tid, tracepoint.outgoingName.textIn(raw), origin.time);
        entry.kind = Kind::TracedSwitch;
        entry.detail = std::uint32_t(tracepoint.outgoingState.numberIn(raw));
    } else {
        entry.detail = std::uint32_t(tracepoint.flags.numberIn(raw));
        if (tracepoint.kind != TracepointKind::Wakeup)
            entry.wake = tracepoint.kind == TracepointKind::Waking ? WakeKind::Waking : WakeKind::WakeupNew;
    }
    add(origin, entry);
}

void ScheduleLog::setInitialThreads(Time start, std::vector<InitialThread> threads)
{
    m_start = start;
    m_initialThreads = std::move(threads);
    m_hasOwnSwitches = true;
}

/// The states were read a moment after the start, so a thread's own first record outranks its state.
void ScheduleLog::replayInitialThreads(TraceBuilder &builder) const
{
    if (m_initialThreads.empty())
        return;
    std::unordered_map<std::int64_t, const Entry *> firstOf;
    Time start = m_start;
    for (const Entry &entry : m_entries) {
        const Entry *&first = firstOf[entry.kind == Kind::Wake ? entry.other : entry.tid];
        if (!first || entry.time < first->time)
            first = &entry;
        start = std::min(start, entry.time);
    }
    for (const InitialThread &initial : m_initialThreads) {
        const ThreadIndex thread = builder.threads.find(initial.tid);
        const Entry *first = firstOf[initial.tid];
        const bool isWoken = first && first->kind == Kind::Wake;
        const bool comesIn =
            first && first->kind == Kind::OwnSwitch && (first->detail & PERF_RECORD_MISC_SWITCH_OUT) == 0;
        const bool wasRunning = first ? !isWoken && !comesIn : initial.state == 'R';
        if (wasRunning)
            builder.schedule.switchIn(first ? std::min(first->time, m_start) : m_start,
                                      first ? first->cpu : initial.cpu, thread);
        else if (initial.state == 'R' && !isWoken)
            builder.schedule.alreadyOff(start, initial.cpu, thread, EndReason::Preempt);
        else
            builder.schedule.alreadyOff(start, initial.cpu, thread,
                                        initial.state == 'D' ? EndReason::Uninterruptible : EndReason::Sleep);
        if (!wasRunning && (!first || first->time > m_start))
            builder.schedule.blockedIn(start, thread, initial.sleepsIn);
    }
}

/// Where switch records make the runs, a thread that only a tracepoint's fields name was not recorded.
ThreadIndex ScheduleLog::threadOf(std::int32_t tid, ThreadTable &threads) const
{
    if (tid < 0)
        return whoeverRuns;
    return hasSwitchRecords() ? threads.find(tid) : threads.unlessIdle(tid);
}

void ScheduleLog::replaySwitchRecord(const Entry &entry, TraceBuilder &builder) const
{
    const ThreadIndex thread = threadOf(entry.tid, builder.threads);
    const bool isPreempted = (entry.detail & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    if (entry.kind == Kind::OwnSwitch && m_hasWideSwitches)
        return;
    if ((entry.detail & PERF_RECORD_MISC_SWITCH_OUT) == 0)
        builder.schedule.switchIn(entry.time, entry.cpu, thread);
    else
        builder.schedule.switchOut(entry.time, entry.cpu, thread, isPreempted ? EndReason::Preempt : EndReason::Sleep);
}

void ScheduleLog::replayOther(const Entry &entry, TraceBuilder &builder, bool isLinux414OrLater) const
{
    constexpr std::uint32_t inInterrupt = 0x08 | 0x10 | 0x40;
    ScheduleBuilder &schedule = builder.schedule;
    const ThreadIndex running = threadOf(entry.tid, builder.threads);
    const ThreadIndex other = entry.other > 0 ? threadOf(entry.other, builder.threads) : noThread;
    // Switch records name their own thread, so a missing one shows as a contradiction.
    if (entry.kind == Kind::Loss && !hasSwitchRecords())
        schedule.gap(entry.cpu);
    // The kernel also gives a recorded thread the wakes that others send it, and those others have no runs.
    if (hasSwitchRecords() && isThread(running) && (entry.kind != Kind::Wake || m_hasWideSwitches))
        schedule.seen(entry.time, entry.cpu, running);
    else
        schedule.noteEvent(entry.time, entry.cpu);

    if (entry.kind == Kind::TracedSwitch && !hasSwitchRecords())
        schedule.contextSwitch(entry.time, entry.cpu, running, ftrace::reasonOfNumber(entry.detail, isLinux414OrLater),
                               other);
    else if (entry.kind == Kind::Wake)
        schedule.wake(entry.time, entry.cpu, entry.wake, other, (entry.detail & inInterrupt) != 0 ? noThread : running);
    else if (entry.kind == Kind::Fork && isThread(other))
        schedule.fork(entry.time, isThread(running) ? running : noThread, other);
    else if (entry.kind == Kind::Exit && isThread(other))
        schedule.exit(entry.time, other);
}

void ScheduleLog::replay(TraceBuilder &builder, std::string_view osRelease, const Job &job)
{
    builder.schedule.setGapsAreIdle(m_hasWideSwitches || !m_hasOwnSwitches);
    replayInitialThreads(builder);
    const bool isLinux414OrLater = ftrace::isLinux414OrLater(osRelease);
    for (; !m_entries.empty(); m_entries.pop_front()) {
        if (m_entries.size() % 65536 == 0)
            job.checkStop();
        if (const Entry &entry = m_entries.front(); entry.kind == Kind::OwnSwitch || entry.kind == Kind::WideSwitch)
            replaySwitchRecord(entry, builder);
        else
            replayOther(entry, builder, isLinux414OrLater);
    }
    for (const auto &[tid, traced] : m_tracedNames)
        builder.threads.setName(builder.threads.find(tid), traced.name, Credit::Scheduler);
}

} // namespace corelane::perf
