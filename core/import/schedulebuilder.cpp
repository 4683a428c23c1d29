#include "core/import/schedulebuilder.h"

#include "core/base/error.h"
#include "core/base/saturating.h"
#include "core/base/text.h"
#include "core/import/statetracker.h"

#include <fmt/format.h>

namespace corelane {
namespace {

using EventKind = ScheduleEvent::Kind;

/// Sizes that spare the lanes from growing, which would leave their old blocks behind as waste.
struct Room {
    /// By cpu. Unset for a core without a switch.
    std::vector<std::optional<std::size_t>> runs;
    std::vector<std::size_t> changes;
};

Room measureRoom(const std::deque<ScheduleEvent> &events, std::size_t cores, std::size_t threads, bool halfSwitches)
{
    // One more than is counted, for a run that was under way when the trace began.
    Room room{std::vector<std::optional<std::size_t>>(cores), std::vector<std::size_t>(threads, 1)};
    const EventKind runStart = halfSwitches ? EventKind::SwitchIn : EventKind::Switch;
    for (const ScheduleEvent &event : events) {
        const EventKind kind = event.kind();
        const bool startsRun = kind == runStart && isThread(event.thread());
        if (kind == runStart
            || (halfSwitches
                && (kind == EventKind::SwitchOut || kind == EventKind::AlreadyOff || kind == EventKind::Seen)))
            room.runs[event.core()] = room.runs[event.core()].value_or(1) + std::size_t(startsRun);
        if (startsRun)
            room.changes[event.thread()] += 2;
        else if (kind == EventKind::Wakeup || kind == EventKind::Waking || kind == EventKind::Fork)
            room.changes[event.thread()] += 1;
    }
    return room;
}

} // namespace

ScheduleBuilder::ScheduleBuilder(std::filesystem::path file) : m_file(std::move(file))
{
    // In the order of `StateTracker::PlainCause`.
    m_causes.intern("sleep");
    m_causes.intern("uninterruptible sleep");
}

void ScheduleBuilder::addCores(std::int64_t cpu)
{
    if (std::uint64_t(cpu) >= limits::cores)
        throw FileError(m_file, {},
                        fmt::format("it names CPU {}, and the limit is {}", cpu, formatCount(limits::cores, "core")),
                        "The file is probably damaged; record again.");
    m_cores.resize(std::size_t(cpu) + 1);
}

void ScheduleBuilder::add(const ScheduleEvent &event)
{
    m_isSorted = m_isSorted && event.time() >= m_eventExtent.last;
    m_eventExtent.add(event.time());
    m_events.push_back(event);
}

void ScheduleBuilder::contextSwitch(Time time, std::int64_t cpu, ThreadIndex outgoing, EndReason reason,
                                    ThreadIndex incoming)
{
    noteEvent(time, cpu);
    ++m_switches;
    add({time, EventKind::Switch, std::uint32_t(cpu), incoming, outgoing, reason});
}

void ScheduleBuilder::wake(Time time, std::int64_t cpu, WakeKind kind, ThreadIndex woken, ThreadIndex waker)
{
    noteEvent(time, cpu);
    m_wakeups += std::int64_t(kind == WakeKind::Wakeup);
    m_newWakeups += std::int64_t(kind == WakeKind::WakeupNew);
    m_wakings += std::int64_t(kind == WakeKind::Waking);
    if (isThread(woken))
        add({time, kind == WakeKind::Waking ? EventKind::Waking : EventKind::Wakeup, std::uint32_t(cpu), woken, waker});
}

void ScheduleBuilder::fork(Time time, ThreadIndex creator, ThreadIndex child)
{
    if (isThread(child))
        add({time, EventKind::Fork, 0, child, isThread(creator) ? creator : noThread});
}

void ScheduleBuilder::switchIn(Time time, std::int64_t cpu, ThreadIndex thread)
{
    noteEvent(time, cpu);
    ++m_halfSwitches;
    add({time, EventKind::SwitchIn, std::uint32_t(cpu), thread});
}

void ScheduleBuilder::switchOut(Time time, std::int64_t cpu, ThreadIndex thread, EndReason reason)
{
    noteEvent(time, cpu);
    ++m_halfSwitches;
    add({time, EventKind::SwitchOut, std::uint32_t(cpu), thread, noThread, reason});
}

void ScheduleBuilder::alreadyOff(Time time, std::int64_t cpu, ThreadIndex thread, EndReason reason)
{
    noteEvent(time, cpu);
    ++m_halfSwitches;
    if (isThread(thread))
        add({time, EventKind::AlreadyOff, std::uint32_t(cpu), thread, noThread, reason});
}

void ScheduleBuilder::seen(Time time, std::int64_t cpu, ThreadIndex thread)
{
    noteEvent(time, cpu);
    if (isThread(thread))
        add({time, EventKind::Seen, std::uint32_t(cpu), thread});
}

void ScheduleBuilder::exit(Time time, ThreadIndex thread)
{
    if (isThread(thread))
        add({time, EventKind::Exit, 0, thread});
}

void ScheduleBuilder::addCause(Time time, EventKind kind, ThreadIndex thread, std::string_view name)
{
    // An event has as many bits for a cause as for a thread. Past that, sleeps keep their plain names.
    const bool isNamed = !name.empty() && m_causes.size() < limits::threads;
    if (isThread(thread) && (isNamed || kind == EventKind::Call))
        add({time, kind, 0, thread, isNamed ? m_causes.intern(name) : StateChange::noDetail});
}

void ScheduleBuilder::systemCall(Time time, ThreadIndex thread, std::string_view name)
{
    addCause(time, EventKind::Call, thread, name);
}

void ScheduleBuilder::blockedIn(Time time, ThreadIndex thread, std::string_view cause)
{
    addCause(time, EventKind::BlockedIn, thread, cause);
}

void ScheduleBuilder::gap(std::int64_t cpu, std::int64_t count)
{
    ++m_gaps;
    addSaturating(m_lostEvents, std::max<std::int64_t>(count, 0));
    if (std::uint64_t(cpu) < m_cores.size() && !m_cores[std::size_t(cpu)].empty())
        add({m_cores[std::size_t(cpu)].last, EventKind::CoreStops, std::uint32_t(cpu), noThread, noThread,
             EndReason::Lost});
}

void ScheduleBuilder::stopCoresAtTheirLastEvents()
{
    for (std::uint32_t cpu = 0; cpu < m_cores.size(); ++cpu) {
        if (!m_cores[cpu].empty())
            add({m_cores[cpu].last, EventKind::CoreStops, cpu, noThread, noThread, EndReason::End});
    }
}

Extent ScheduleBuilder::extent() const
{
    Extent all = m_eventExtent;
    for (const Extent &core : m_cores)
        all.add(core);
    return all;
}

void ScheduleBuilder::warnOfGaps(Trace &trace) const
{
    if (m_gaps == 0)
        return;
    trace.warnings.push_back(fileMessage(m_file, {},
                                         fmt::format("the recording lost {} in {}, which show as unknown time",
                                                     m_lostEvents > 0 ? formatCount(m_lostEvents, "event") : "events",
                                                     formatCount(m_gaps, "place")),
                                         "Record with a larger buffer or fewer kinds of event."));
}

void ScheduleBuilder::finish(Trace &trace, const Job &job)
{
    warnOfGaps(trace);
    if (m_switches == 0 && m_halfSwitches == 0)
        return;
    if (!m_isSorted)
        std::ranges::stable_sort(m_events, {}, &ScheduleEvent::time);

    Schedule schedule{.span = trace.span,
                      .blockCauses = m_causes.strings(),
                      .gapsAreIdle = m_gapsAreIdle,
                      .recordsWakes = wakes() > 0};
    const Room room = measureRoom(m_events, m_cores.size(), trace.threads.size(), m_halfSwitches > 0);
    for (std::size_t cpu = 0; cpu < m_cores.size(); ++cpu) {
        if (room.runs[cpu])
            schedule.cores.emplace_back(CoreLane{.id = std::int64_t(cpu), .active = trace.span})
                .runs.reserve(*room.runs[cpu]);
    }
    for (const std::size_t changes : room.changes)
        schedule.threads.emplace_back().reserve(changes);

    StateTracker tracker(
        schedule,
        {.hasHalfSwitches = m_halfSwitches > 0, .wakingIsWake = m_wakeups == 0, .forkIsWake = m_newWakeups == 0});
    std::size_t done = 0;
    for (const ScheduleEvent &event : m_events) {
        if (done++ % 65'536 == 0) {
            job.checkStop();
            job.report("Building the schedule", done, m_events.size());
        }
        tracker.apply(event);
    }
    tracker.finish();
    m_events = {};

    if (tracker.contradictions() > 0)
        trace.warnings.push_back(fileMessage(m_file, {},
                                             "switches were lost: they do not follow from one another in "
                                                 + formatCount(tracker.contradictions(), "place"),
                                             "The runs there have the reason `lost`."));
    trace.coreCount = schedule.cores.size();
    trace.recorded = std::make_shared<const Schedule>(std::move(schedule));
}

} // namespace corelane
