#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/import/diagnostics.h"
#include "core/import/extent.h"
#include "core/import/packedevent.h"
#include "core/trace/trace.h"

#include <deque>

namespace corelane {

/// The kernel's three wake events. `Waking` is a wake only in a trace without any `Wakeup`; beside one, it says who
/// the waker was.
enum class WakeKind : std::uint8_t { Wakeup, WakeupNew, Waking };

/// Turns a kernel's events, given in any order, into runs and thread states. Ties in time keep the order of the calls.
/// Threads are indexes from a `ThreadTable`, and `noThread` is idle. A `cpu` is the trace's own number: one outside
/// `limits::cores` throws `FileError`.
class ScheduleBuilder {
public:
    explicit ScheduleBuilder(Diagnostics &diagnostics);

    /// `outgoing` may be `whoeverRuns`. `reason` is `Preempt`, `Sleep`, `Uninterruptible` or `Exit`.
    void contextSwitch(Time time, std::int64_t cpu, ThreadIndex outgoing, EndReason reason, ThreadIndex incoming);
    /// `waker` is `noThread` for an interrupt, or may be `whoeverRuns`. A wake of `noThread` is only counted.
    void wake(Time time, std::int64_t cpu, WakeKind kind, ThreadIndex woken, ThreadIndex waker);
    /// Makes the child runnable, unless the trace has `WakeupNew` events to do so. It counts as no wake.
    void fork(Time time, ThreadIndex creator, ThreadIndex child);

    // For inputs that record the two halves of a switch apart. If there are any, `contextSwitch` has no effect;
    // if there are none, `seen` and `exit` have none. `whoeverRuns` stands for a thread that has lost its tid.
    void switchIn(Time time, std::int64_t cpu, ThreadIndex thread);
    void switchOut(Time time, std::int64_t cpu, ThreadIndex thread, EndReason reason);
    /// The thread left `cpu` for `reason` before the trace began.
    void alreadyOff(Time time, std::int64_t cpu, ThreadIndex thread, EndReason reason);
    /// Any other record of a running thread. A thread's first starts a run, and its latest is where a lost run ends.
    void seen(Time time, std::int64_t cpu, ThreadIndex thread);
    void exit(Time time, ThreadIndex thread);

    /// If the thread blocks before its next call of this, `name` is the cause. An empty one means that it returned.
    void systemCall(Time time, ThreadIndex thread, std::string_view name);
    /// Names the cause of the thread's latest sleep.
    void blockedIn(Time time, ThreadIndex thread, std::string_view cause);

    /// An event of any other kind. The functions above that take a `cpu` include it.
    void noteEvent(Time time, std::int64_t cpu)
    {
        checkCpu(cpu);
        m_cores[std::size_t(cpu)].stretches.back().add(time);
    }

    void checkCpu(std::int64_t cpu)
    {
        if (std::uint64_t(cpu) >= m_cores.size())
            addCores(cpu);
    }

    void futexWait(const FutexWait &call) { m_futexWaits.push_back(call); }

    /// Events were lost after the latest one given for this core so far. `count` is 0 if it is not known.
    void gap(std::int64_t cpu, std::int64_t count = 0);
    /// The ring buffers wrapped, so each core lost what came before its first event. `count` is of all together, or 0.
    void noteOverwritten(std::int64_t count) { m_overwritten = std::max(m_overwritten.value_or(0), count); }
    /// For a file that was cut short: each core is unknown after its own last event. Call it after all events.
    void stopCoresAtTheirLastEvents();

    /// False if other processes were not recorded.
    void setGapsAreIdle(bool areIdle) { m_gapsAreIdle = areIdle; }
    /// Wakes were being recorded, so if there is none, none happened.
    void expectWakes() { m_expectsWakes = true; }

    /// The calls of `contextSwitch`.
    [[nodiscard]] std::int64_t switches() const { return m_switches; }
    /// With or without effect.
    [[nodiscard]] std::int64_t wakes() const { return m_newWakeups + (m_wakeups > 0 ? m_wakeups : m_wakings); }
    /// The sum of the gaps' counts.
    [[nodiscard]] std::int64_t lostEvents() const { return m_lostEvents; }
    [[nodiscard]] Extent extent() const;

    /// Sets `recorded` and `coreCount` if there was any switch, and adds warnings. It needs `span`, `threads` and
    /// `slices`.
    void finish(Trace &trace, const Job &job);

private:
    struct CoreEvents {
        /// The times of its events, in the stretches that gaps divide. Only the first and the last may be empty.
        std::vector<Extent> stretches{Extent()};
    };

    void addCores(std::int64_t cpu);
    void add(const PackedEvent &event);
    void addCause(Time time, PackedEvent::Kind kind, ThreadIndex thread, std::string_view name);
    [[nodiscard]] std::vector<Span> findLosses(Span span) const;
    void warnOfLosses(std::int64_t contradictions, std::int64_t doubtedWaits);

    Diagnostics &m_diagnostics;
    std::deque<PackedEvent> m_events;
    Extent m_eventExtent;
    bool m_isSorted = true;
    /// By cpu.
    std::vector<CoreEvents> m_cores;
    StringPool m_causes;
    std::vector<FutexWait> m_futexWaits;

    std::int64_t m_switches = 0;
    std::int64_t m_halfSwitches = 0;
    std::int64_t m_wakeups = 0;
    std::int64_t m_newWakeups = 0;
    std::int64_t m_wakings = 0;
    std::int64_t m_gaps = 0;
    std::int64_t m_lostEvents = 0;
    std::optional<std::int64_t> m_overwritten;
    bool m_expectsWakes = false;
    bool m_gapsAreIdle = true;
};

} // namespace corelane
