#include "core/import/kerneleventtracker.h"

#include "core/import/argumentwriter.h"
#include "core/import/importer.h"
#include "core/import/markers.h"
#include "core/import/taskstate.h"
#include "core/io/textscanner.h"
#include "core/trace/futex.h"

#include <sched.h>

namespace corelane {
namespace {

constexpr Damage malformedKernelEvent{"skipped a switch or wake of an unknown form", {}, "malformed_kernel_event"};

/// `<...>`, `<7952>` or `:7952`, from a tool that did not know the name.
bool isStandIn(std::string_view name)
{
    return name.starts_with(':') || (name.starts_with('<') && name.ends_with('>'));
}

std::optional<std::int64_t> numberField(const KernelEvent &event, std::string_view key)
{
    TextScanner scanner(findArgument(event.text, key));
    std::int64_t value = 0;
    const int base = scanner.skip("0x") ? 16 : 10;
    return scanner.number(value, base) ? std::optional(value) : std::nullopt;
}

/// tracefs prints a system call's arguments as text in hex, with or without saying so. Binary formats give numbers.
std::uint64_t callArgument(const KernelEvent &event, std::string_view key)
{
    const std::string_view text = findArgument(event.text, key);
    TextScanner scanner(text);
    const bool isHex = scanner.skip("0x") || event.text.find(fmt::format("\"{}\":\"", key)) != std::string_view::npos;
    std::uint64_t value = 0;
    return scanner.number(value, isHex ? 16 : 10) ? value : 0;
}

std::string nameOfInterrupt(const KernelEvent &event, std::string_view kind)
{
    constexpr std::array softInterrupts{"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                        "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    if (kind == "irq_handler")
        return fmt::format("IRQ {} ({})", findArgument(event.text, "irq"), findArgument(event.text, "name"));
    if (const auto vector = std::size_t(numberField(event, "vec").value_or(-1)); vector < softInterrupts.size())
        return fmt::format("softirq {}", softInterrupts.at(vector));
    return std::string(kind);
}

} // namespace

void KernelEventTracker::setKernelRelease(std::string_view release)
{
    if (!release.empty() && !m_isLinux414OrLater)
        m_isLinux414OrLater = isLinux414OrLater(release);
}

KernelEventTracker::CoreState &KernelEventTracker::coreOf(std::int64_t cpu)
{
    m_importer.schedule.checkCpu(cpu);
    m_cores.resize(std::max(m_cores.size(), std::size_t(cpu) + 1));
    return m_cores[std::size_t(cpu)];
}

SliceChannel KernelEventTracker::channelFor(ThreadIndex thread, std::int64_t cpu)
{
    if (isThread(thread))
        return m_importer.slices.channelOf(thread);
    std::optional<SliceChannel> &channel = coreOf(cpu).eventChannel;
    if (!channel)
        channel = m_importer.slices.addChannel({.name = "Kernel events", .core = cpu});
    return *channel;
}

ThreadIndex KernelEventTracker::applyHead(const KernelEvent &event)
{
    ThreadTable &threads = m_importer.threads;
    if (event.head.tid == NamedTask::implied)
        return whoeverRuns;
    if (m_listing == Listing::None || (m_listing == Listing::Scheduled && event.kind != KernelEvent::Kind::Marker)) {
        const ThreadIndex known = threads.find(event.head.tid, event.time);
        return known == noThread && event.head.tid > 0 && m_listing == Listing::Scheduled ? whoeverRuns : known;
    }
    const ThreadIndex head = threads.unlessIdle(event.head.tid, event.time);
    threads.setName(head, event.head.name, isStandIn(event.head.name) ? InfoSource::Hint : InfoSource::Listed,
                    event.time);
    if (event.pid > 0)
        threads.setPid(head, event.pid, InfoSource::Listed);
    return head;
}

ThreadIndex KernelEventTracker::scheduled(const NamedTask &task, Time time)
{
    ThreadTable &threads = m_importer.threads;
    if (task.tid == NamedTask::implied)
        return whoeverRuns;
    const ThreadIndex thread =
        m_listing == Listing::None ? threads.find(task.tid, time) : threads.unlessIdle(task.tid, time);
    threads.setName(thread, task.name, InfoSource::Scheduler, time);
    return thread;
}

void KernelEventTracker::apply(const KernelEvent &event)
{
    ScheduleBuilder &schedule = m_importer.schedule;
    if (event.kind == KernelEvent::Kind::Gap) {
        schedule.gap(event.cpu, event.number);
        m_importer.diagnostics.count("unmatched_interrupt",
                                     std::ssize(std::exchange(coreOf(event.cpu).interrupts, {})));
        return;
    }
    const ThreadIndex head = applyHead(event);
    if (event.kind == KernelEvent::Kind::Switch) {
        applySwitch(event, head);
        return;
    }
    schedule.noteEvent(event.time, event.cpu);
    if (event.kind == KernelEvent::Kind::Wake) {
        if (event.wake == WakeKind::WakeupNew)
            m_importer.threads.noteBirth({.time = event.time, .tid = event.target.tid});
        schedule.wake(event.time, event.cpu, event.wake, scheduled(event.target, event.time),
                      event.inInterrupt ? noThread : head);
    } else if (event.kind == KernelEvent::Kind::Marker) {
        applyMarker(m_importer, event.time, event.cpu, isThread(head) ? head : noThread, event.text);
    } else if (event.kind == KernelEvent::Kind::Malformed) {
        m_importer.diagnostics.note(malformedKernelEvent);
    } else if (!event.name.empty() && !applyPowerEvent(event) && !applyInterrupt(event)) {
        applyOther(event, head);
    }
}

void KernelEventTracker::finish()
{
    for (const CoreState &core : m_cores)
        m_importer.diagnostics.count("unmatched_interrupt", std::ssize(core.interrupts));
}

void KernelEventTracker::applySwitch(const KernelEvent &event, ThreadIndex head)
{
    const EndReason reason = event.text.empty() ? reasonOfNumber(event.number, m_isLinux414OrLater.value_or(false))
                                                : reasonOfLetters(event.text);
    ThreadIndex outgoing = head;
    // The head is nearly always the outgoing thread, which spares looking it up again.
    if (isThread(head) && event.source.tid == event.head.tid)
        m_importer.threads.setName(head, event.source.name, InfoSource::Scheduler, event.time);
    else
        outgoing = scheduled(event.source, event.time);
    if (reason == EndReason::Exit) {
        m_guessedRelease |= !m_isLinux414OrLater && event.text.empty() && reasonOfNumber(event.number, true) != reason;
        m_importer.threads.noteExit(outgoing == whoeverRuns ? coreOf(event.cpu).latestTid : event.source.tid,
                                    event.time);
    }
    m_importer.schedule.contextSwitch(event.time, event.cpu, outgoing, reason, scheduled(event.target, event.time));
    if (outgoing == whoeverRuns)
        coreOf(event.cpu).latestTid = event.target.tid;
}

bool KernelEventTracker::applyPowerEvent(const KernelEvent &event)
{
    const bool isIdle = event.name == "cpu_idle";
    if (!isIdle && event.name != "cpu_frequency")
        return false;
    const std::optional<std::int64_t> state = numberField(event, "state");
    const std::int64_t cpu = numberField(event, "cpu_id").value_or(-1);
    if (!state || std::uint64_t(cpu) >= limits::cores)
        return false;
    std::optional<SliceBuilder::Counter> &counter = isIdle ? coreOf(cpu).idleState : coreOf(cpu).frequency;
    if (!counter)
        counter = m_importer.slices.addCounter(
            {.name = isIdle ? "Idle state" : "Frequency", .unit = isIdle ? "" : "kHz", .core = cpu});
    // A core that leaves its idle state reports -1, in 32 bits without a sign.
    m_importer.slices.count(*counter, event.time, double(isIdle ? std::int32_t(*state) : *state));
    return true;
}

bool KernelEventTracker::applyInterrupt(const KernelEvent &event)
{
    const bool isEntry = event.name.ends_with("_entry");
    const std::string_view kind = event.name.substr(0, event.name.rfind('_'));
    // x86 has a pair of events for each of its own vectors, such as `local_timer`.
    const bool isInterrupt = kind == "irq_handler" || kind == "softirq" || kind == "ipi"
        || (event.text.starts_with("\"vector\":") && event.text.find(',') == std::string_view::npos);
    if (!isInterrupt || (!isEntry && !event.name.ends_with("_exit")))
        return false;

    // Only a pair counts: one whose exit was lost would otherwise take the core for the rest of the trace.
    constexpr std::size_t mostOpen = 8;
    CoreState &core = coreOf(event.cpu);
    const auto same = std::ranges::find(core.interrupts, kind, &OpenInterrupt::kind);
    const bool closes = !isEntry && same != core.interrupts.end() && same->begin <= event.time;
    if (closes) {
        if (!core.interruptChannel)
            core.interruptChannel =
                m_importer.slices.addChannel({.name = "Interrupts", .core = event.cpu, .kind = SliceKind::Interrupts});
        m_importer.slices.whole(*core.interruptChannel, same->begin, event.time,
                                {same->name, kind == "softirq" ? softInterruptCategory : "irq", same->arguments});
    }
    const bool isKept = isEntry && same - core.interrupts.begin() < std::ptrdiff_t(mostOpen);
    m_importer.diagnostics.count("unmatched_interrupt",
                                 (core.interrupts.end() - same) + (closes ? -1 : (isKept ? 0 : 1)));
    core.interrupts.erase(same, core.interrupts.end());
    if (isKept)
        core.interrupts.push_back(
            {std::string(kind), nameOfInterrupt(event, kind), std::string(event.text), event.time});
    return true;
}

void KernelEventTracker::applyOther(const KernelEvent &event, ThreadIndex head)
{
    if (event.name.starts_with("sys_e"))
        applySystemCall(event, head);
    else if (event.name.starts_with("sched_") || event.name.starts_with("task_"))
        applyTaskEvent(event);
    m_importer.slices.instant(channelFor(event.inInterrupt ? noThread : head, event.cpu), event.time,
                              {event.name, "kernel", event.text});
}

/// The raw `sys_enter` has only a number, whose meaning depends on the architecture.
void KernelEventTracker::applySystemCall(const KernelEvent &event, ThreadIndex head)
{
    TextScanner name(event.name);
    if (name.skip("sys_enter_"))
        m_importer.schedule.systemCall(event.time, head, name.rest());
    else if (event.name == "sys_enter")
        m_importer.schedule.systemCall(event.time, head, fmt::format("NR {}", findArgument(event.text, "id")));
    else if (name.skip("sys_exit"))
        m_importer.schedule.systemCall(event.time, head, {});
    if (event.name != "sys_enter_futex" || !isThread(head))
        return;
    if (const std::optional<FutexWait> call = futexWaitOf(event.time, head, callArgument(event, "uaddr"),
                                                          callArgument(event, "op"), callArgument(event, "val")))
        m_importer.schedule.futexWait(*call);
}

void KernelEventTracker::applyTaskEvent(const KernelEvent &event)
{
    ThreadTable &threads = m_importer.threads;
    const TargetId tid = numberField(event, "pid").value_or(0);
    if (event.name == "sched_process_fork") {
        threads.noteBirth(
            {event.time, numberField(event, "child_pid").value_or(0), numberField(event, "parent_pid").value_or(tid)});
    } else if (const auto flags = event.name == "task_newtask" ? numberField(event, "clone_flags") : std::nullopt) {
        threads.noteBirth({event.time, tid, event.head.tid, (*flags & CLONE_THREAD) != 0});
    } else if (event.name == "sched_process_exit") {
        threads.noteExit(tid, event.time);
    } else if (event.name == "sched_blocked_reason") {
        std::string_view caller = findArgument(event.text, "caller");
        caller = caller.substr(0, caller.find('+'));
        const bool waitsForIo = numberField(event, "io_wait").value_or(numberField(event, "iowait").value_or(0)) != 0;
        // An address that nobody could name says nothing.
        if (caller.empty() || isDigit(caller.front()))
            caller = {};
        const std::string_view prefix = !waitsForIo ? "" : (caller.empty() ? "I/O" : "I/O in ");
        m_importer.schedule.blockedIn(event.time, threads.find(tid, event.time), std::string(prefix).append(caller));
    }
}

} // namespace corelane
