#include "core/formats/perf/schedulelog.h"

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

bool ScheduleLog::addTracepoint(Origin origin, const Tracepoint &tracepoint, Cursor raw)
{
    return addEvent(origin, tracepoint.decode(raw, m_scratch));
}

bool ScheduleLog::addEvent(Origin origin, const KernelEvent &event)
{
    const bool isSwitch = event.kind == KernelEvent::Kind::Switch;
    const bool isWake = event.kind == KernelEvent::Kind::Wake;
    origin.tid = isSwitch ? std::int32_t(event.source.tid) : origin.tid;
    add(origin,
        {.other = std::int32_t(event.target.tid),
         .detail = isSwitch && event.text.empty() ? std::uint32_t(event.number) : m_texts.add(event.text),
         .name = m_names.intern(isSwitch ? event.source.name : event.name),
         .otherName = m_names.intern(event.target.name),
         .kind = isSwitch
             ? Kind::TracedSwitch
             : (isWake ? Kind::Wake : (event.kind == KernelEvent::Kind::Marker ? Kind::Marker : Kind::Tracepoint)),
         .wake = event.wake,
         .inInterrupt = event.inInterrupt,
         .hasStateLetters = isSwitch && !event.text.empty()});
    return isSwitch || isWake;
}

KernelEvent ScheduleLog::eventOf(const Entry &entry) const
{
    KernelEvent event{.time = entry.time,
                      .cpu = entry.cpu,
                      .head = {.tid = entry.tid < 0 ? NamedTask::implied : entry.tid},
                      .target = {m_names[entry.otherName], entry.other},
                      .kind = entry.kind == Kind::Wake ? KernelEvent::Kind::Wake : KernelEvent::Kind::Other,
                      .wake = entry.wake,
                      .inInterrupt = entry.inInterrupt};
    if (entry.kind == Kind::TracedSwitch) {
        event.kind = KernelEvent::Kind::Switch;
        event.source = {m_names[entry.name], event.head.tid};
        if (entry.hasStateLetters)
            event.text = m_texts[entry.detail];
        else
            event.number = entry.detail;
    } else if (entry.kind != Kind::Wake) {
        event.kind = entry.kind == Kind::Marker ? KernelEvent::Kind::Marker : KernelEvent::Kind::Other;
        event.name = m_names[entry.name];
        event.text = m_texts[entry.detail];
    }
    return event;
}

void ScheduleLog::setInitialThreads(Time start, std::vector<InitialThread> threads)
{
    m_start = start;
    m_initialThreads = std::move(threads);
    m_hasOwnSwitches = true;
}

/// The states were read a moment after the start, so a thread's own first record outranks its state.
void ScheduleLog::replayInitialThreads(Importer &importer) const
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
        const ThreadIndex thread = importer.threads.find(initial.tid, m_start);
        const Entry *first = firstOf[initial.tid];
        const bool isWoken = first && first->kind == Kind::Wake;
        const bool comesIn =
            first && first->kind == Kind::OwnSwitch && (first->detail & PERF_RECORD_MISC_SWITCH_OUT) == 0;
        const bool wasRunning = first ? !isWoken && !comesIn : initial.state == 'R';
        if (wasRunning)
            importer.schedule.switchIn(first ? std::min(first->time, m_start) : m_start,
                                       first ? first->cpu : initial.cpu, thread);
        else if (initial.state == 'R' && !isWoken)
            importer.schedule.alreadyOff(start, initial.cpu, thread, EndReason::Preempt);
        else
            importer.schedule.alreadyOff(start, initial.cpu, thread,
                                         initial.state == 'D' ? EndReason::Uninterruptible : EndReason::Sleep);
        if (!wasRunning && (!first || first->time > m_start))
            importer.schedule.blockedIn(start, thread, initial.sleepsIn);
    }
}

/// Where switch records make the runs, a thread that only a tracepoint's fields name was not recorded.
ThreadIndex ScheduleLog::threadOf(std::int32_t tid, Time time, ThreadTable &threads) const
{
    if (tid < 0)
        return whoeverRuns;
    return hasSwitchRecords() ? threads.find(tid, time) : threads.unlessIdle(tid, time);
}

void ScheduleLog::replaySwitchRecord(const Entry &entry, Importer &importer) const
{
    const ThreadIndex thread = threadOf(entry.tid, entry.time, importer.threads);
    const bool isPreempted = (entry.detail & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    if (entry.kind == Kind::OwnSwitch && m_hasWideSwitches)
        return;
    if ((entry.detail & PERF_RECORD_MISC_SWITCH_OUT) == 0)
        importer.schedule.switchIn(entry.time, entry.cpu, thread);
    else
        importer.schedule.switchOut(entry.time, entry.cpu, thread, isPreempted ? EndReason::Preempt : EndReason::Sleep);
}

void ScheduleLog::replayOther(const Entry &entry, Importer &importer) const
{
    ScheduleBuilder &schedule = importer.schedule;
    const ThreadIndex running = threadOf(entry.tid, entry.time, importer.threads);
    // Switch records name their own thread, so a missing one shows as a contradiction.
    if (entry.kind == Kind::Loss && !hasSwitchRecords())
        importer.kernel.apply({.cpu = entry.cpu, .kind = KernelEvent::Kind::Gap});
    // The kernel also gives a recorded thread the wakes that others send it, and those others have no runs.
    if (hasSwitchRecords() && isThread(running) && (entry.kind != Kind::Wake || m_hasWideSwitches))
        schedule.seen(entry.time, entry.cpu, running);
    else
        schedule.noteEvent(entry.time, entry.cpu);

    if (entry.kind >= Kind::TracedSwitch)
        importer.kernel.apply(eventOf(entry));
    else if (entry.kind == Kind::Fork && entry.other > 0)
        schedule.fork(entry.time, running, threadOf(entry.other, entry.time, importer.threads));
    else if (entry.kind == Kind::Exit && entry.other > 0)
        schedule.exit(entry.time, threadOf(entry.other, entry.time, importer.threads));
}

void ScheduleLog::replay(Importer &importer, const Job &job)
{
    using Listing = KernelEventTracker::Listing;
    importer.schedule.setGapsAreIdle(m_hasWideSwitches || !m_hasOwnSwitches);
    importer.kernel.setListing(hasSwitchRecords() ? Listing::None : Listing::Scheduled);
    replayInitialThreads(importer);
    for (; !m_entries.empty(); m_entries.pop_front()) {
        if (m_entries.size() % 65536 == 0)
            job.checkStop();
        if (const Entry &entry = m_entries.front(); entry.kind == Kind::OwnSwitch || entry.kind == Kind::WideSwitch)
            replaySwitchRecord(entry, importer);
        else
            replayOther(entry, importer);
    }
}

} // namespace corelane::perf
