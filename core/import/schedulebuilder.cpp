#include "core/import/schedulebuilder.h"

#include "core/base/saturating.h"
#include "core/base/sorting.h"
#include "core/base/text.h"
#include "core/import/statetracker.h"
#include "core/trace/slices.h"

#include <fmt/format.h>
#include <sys/mman.h>

namespace corelane {
namespace {

using EventKind = PackedEvent::Kind;

/// Sizes that spare the lanes from growing, which would leave their old blocks behind as waste.
struct Room {
    /// By cpu. Unset for a core without a switch.
    std::vector<std::optional<std::size_t>> runs;
    std::vector<std::size_t> changes;
};

Room measureRoom(const std::deque<PackedEvent> &events, std::size_t cores, std::size_t threads, bool halfSwitches)
{
    // One more than is counted, for a run that was under way when the trace began.
    Room room{std::vector<std::optional<std::size_t>>(cores), std::vector<std::size_t>(threads, 1)};
    const EventKind runStart = halfSwitches ? EventKind::SwitchIn : EventKind::Switch;
    for (const PackedEvent &event : events) {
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

/// One call for all of its pages costs a fraction of a fault for each. Where the call fails, the faults do the job.
template<class Item>
void faultIn(std::vector<Item> &reserved)
{
    constexpr std::size_t pageBytes = 4096;
    void *begin = reserved.data();
    std::size_t bytes = reserved.capacity() * sizeof(Item);
    if (std::align(pageBytes, 8 * pageBytes, begin, bytes))
        ::madvise(begin, bytes, MADV_POPULATE_WRITE);
}

/// Gives each moment of a track of interrupts to the one that began last.
std::vector<Interrupt> flattenInterrupts(const Slices &slices, const SliceTrack &track)
{
    std::vector<Interrupt> flat;
    std::vector<Interrupt> open;
    Time now = INT64_MIN;
    const auto advanceTo = [&](Time time) {
        for (; !open.empty(); open.pop_back()) {
            if (const Time until = std::min(open.back().span.end, time); until > now)
                flat.push_back({{std::exchange(now, until), until}, open.back().isSoft});
            if (open.back().span.end > time)
                break;
        }
        now = time;
    };
    for (const Slice &slice : track.slices) {
        advanceTo(slice.span.begin);
        open.push_back({slice.span, slices.categories[slice.category] == softInterruptCategory});
    }
    advanceTo(INT64_MAX);
    return flat;
}

void addInterrupts(Schedule &schedule, const Slices &slices)
{
    for (const SliceTrack &track : slices.tracks) {
        const auto lane = std::ranges::lower_bound(schedule.cores, track.core.value_or(-1), {}, &CoreLane::id);
        if (track.kind == SliceKind::Interrupts && lane != schedule.cores.end() && lane->id == track.core)
            lane->interrupts = flattenInterrupts(slices, track);
    }
}

} // namespace

ScheduleBuilder::ScheduleBuilder(Diagnostics &diagnostics) : m_diagnostics(diagnostics)
{
    // In the order of `StateTracker::PlainCause`.
    m_causes.intern("sleep");
    m_causes.intern("uninterruptible sleep");
}

void ScheduleBuilder::addCores(std::int64_t cpu)
{
    if (std::uint64_t(cpu) >= limits::cores)
        m_diagnostics.fail(fmt::format("it names CPU {}, and the limit is {}", cpu, formatCount(limits::cores, "core")),
                           "The file is probably damaged; record again.");
    m_cores.resize(std::size_t(cpu) + 1);
}

void ScheduleBuilder::add(const PackedEvent &event)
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
    checkCpu(cpu);
    std::vector<Extent> &stretches = m_cores[std::size_t(cpu)].stretches;
    if (!stretches.back().empty())
        add({stretches.back().last, EventKind::CoreStops, std::uint32_t(cpu), noThread, noThread, EndReason::Lost});
    if (!stretches.back().empty() || stretches.size() == 1)
        stretches.emplace_back();
}

void ScheduleBuilder::stopCoresAtTheirLastEvents()
{
    for (std::uint32_t cpu = 0; cpu < m_cores.size(); ++cpu) {
        std::vector<Extent> &stretches = m_cores[cpu].stretches;
        if (stretches.back().empty())
            continue;
        add({stretches.back().last, EventKind::CoreStops, cpu, noThread, noThread, EndReason::End});
        stretches.emplace_back();
    }
}

Extent ScheduleBuilder::extent() const
{
    Extent all = m_eventExtent;
    for (const CoreEvents &core : m_cores) {
        for (const Extent &stretch : core.stretches)
            all.add(stretch);
    }
    return all;
}

/// The times, sorted and disjoint, in which any core is known to have lost its events.
std::vector<Span> ScheduleBuilder::findLosses(Span span) const
{
    std::vector<Span> all;
    for (const CoreEvents &core : m_cores) {
        const std::vector<Extent> &stretches = core.stretches;
        if (m_overwritten && !stretches.front().empty())
            all.push_back({span.begin, stretches.front().first});
        for (std::size_t next = 1; next < stretches.size(); ++next) {
            // A core of which there is nothing but a notice of loss has no lane either.
            if (!stretches[next - 1].empty() || !stretches[next].empty())
                all.push_back(
                    {std::max(stretches[next - 1].last, span.begin), std::min(stretches[next].first, span.end)});
        }
    }
    std::erase_if(all, [](Span loss) { return loss.empty(); });
    std::ranges::sort(all, {}, &Span::begin);
    std::vector<Span> losses;
    for (const Span loss : all) {
        if (losses.empty() || losses.back().end < loss.begin)
            losses.push_back(loss);
        losses.back().end = std::max(losses.back().end, loss.end);
    }
    return losses;
}

void ScheduleBuilder::warnOfLosses(std::int64_t contradictions, std::int64_t doubtedWaits)
{
    constexpr std::string_view nextStep = "Record with a larger buffer or fewer kinds of event.";
    if (m_gaps > 0)
        m_diagnostics.warn({"lost_events", m_gaps},
                           fmt::format("the recording lost {} in {}, which show as unknown time",
                                       m_lostEvents > 0 ? formatCount(m_lostEvents, "event") : "events",
                                       formatCount(m_gaps, "place")),
                           nextStep);
    if (m_overwritten)
        m_diagnostics.warn({"overwritten_events", std::max<std::int64_t>(*m_overwritten, 1)},
                           "the ring buffer wrapped and lost its oldest "
                               + (*m_overwritten > 0 ? formatCount(*m_overwritten, "event") : "events")
                               + ", so each core is unknown until its first",
                           nextStep);
    if (doubtedWaits > 0)
        m_diagnostics.warn({"wait_before_first_record", doubtedWaits},
                           "a core's earlier events may have been lost, so the time before its first is unknown in "
                               + formatCount(doubtedWaits, "long wait"),
                           nextStep);
    if (contradictions > 0)
        m_diagnostics.warn({"lost_switches", contradictions},
                           "switches were lost: they do not follow from one another in "
                               + formatCount(contradictions, "place"),
                           "The runs there have the reason `lost`.");
}

void ScheduleBuilder::finish(Trace &trace, const Job &job)
{
    if (m_switches == 0 && m_halfSwitches == 0) {
        warnOfLosses(0, 0);
        return;
    }
    if (!m_isSorted)
        sortRuns(m_events, &PackedEvent::time);
    std::ranges::stable_sort(m_futexWaits, {}, [](const FutexWait &call) { return std::pair(call.thread, call.time); });

    Schedule schedule{.span = trace.span,
                      .blockCauses = m_causes.strings(),
                      .futexWaits = std::move(m_futexWaits),
                      .gapsAreIdle = m_gapsAreIdle,
                      .recordsWakes = m_expectsWakes || wakes() > 0};
    const Room room = measureRoom(m_events, m_cores.size(), trace.threads.size(), m_halfSwitches > 0);
    for (std::size_t cpu = 0; cpu < m_cores.size(); ++cpu) {
        if (room.runs[cpu])
            schedule.cores.emplace_back(CoreLane{.id = std::int64_t(cpu), .active = trace.span})
                .runs.reserve(*room.runs[cpu]);
    }
    for (const std::size_t changes : room.changes)
        schedule.threads.emplace_back().reserve(changes);
    parallelFor(job, schedule.cores.size(), [&](const Task &task) { faultIn(schedule.cores[task.index].runs); });
    parallelFor(job, schedule.threads.size(), [&](const Task &task) { faultIn(schedule.threads[task.index]); });

    StateTracker::Rules rules{.hasHalfSwitches = m_halfSwitches > 0,
                              .wakingIsWake = m_wakeups == 0,
                              .forkIsWake = m_newWakeups == 0,
                              .losses = findLosses(trace.span)};
    for (const CoreEvents &core : m_cores)
        rules.firstRecords.push_back(m_halfSwitches > 0 || core.stretches[0].empty() ? trace.span.begin
                                                                                     : core.stretches[0].first);
    StateTracker tracker(schedule, std::move(rules));
    std::size_t done = 0;
    for (const PackedEvent &event : m_events) {
        if (done++ % 65'536 == 0) {
            job.checkStop();
            job.report("Building the schedule", done, m_events.size());
        }
        tracker.apply(event);
    }
    tracker.finish();
    m_events = {};

    warnOfLosses(tracker.contradictions(), tracker.doubtedWaits());
    if (trace.slices)
        addInterrupts(schedule, *trace.slices);
    trace.coreCount = schedule.cores.size();
    trace.recorded = std::make_shared<const Schedule>(std::move(schedule));
}

} // namespace corelane
