#pragma once

#include "core/base/stringpool.h"
#include "core/scheduler/turnorder.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

#include <map>

namespace corelane::scheduler {

/// Tids and timestamps mean something only within one of these.
[[nodiscard]] TargetId workloadOf(const Thread &thread);

/// Why a thread gives up its core.
struct Departure {
    EndReason reason = EndReason::Block;
    /// It follows a system call or the thread's exit.
    bool isVoluntary = false;
};

/// Turns a scheduler's decisions, given in order of time, into a `Schedule`.
class ScheduleAssembler {
public:
    ScheduleAssembler(const Trace &trace, ScheduleKind kind, const std::vector<std::int64_t> &coreIds);

    /// From `step` on. It lengthens the core's last run if that is the same thread's and ends there.
    /// Throws `Error` if that passes `lastStep`.
    void run(CoreIndex core, ThreadIndex thread, Time step, InstructionRange instructions);
    /// Has no effect if the thread ran nothing during its stay.
    void endRun(CoreIndex core, ThreadIndex thread, Time step, Departure departure);
    void wait(CoreIndex core, Span span);
    void finishCore(CoreIndex core, Time step);

    void setRunnable(ThreadIndex thread, Time step);
    void setBlocked(ThreadIndex thread, Time step, std::optional<std::uint64_t> syscall);
    /// Has no effect unless the thread is blocked. `step` may lie in the past, and `waker` may be `noThread`.
    void wake(ThreadIndex thread, Time step, ThreadIndex waker);
    void setExited(ThreadIndex thread, Time step);

    /// The step in which the last core finished.
    [[nodiscard]] Time end() const { return m_schedule.span.end; }
    /// Once every core has finished. Each has the statistics that can be told from its runs.
    [[nodiscard]] Schedule take();

private:
    struct Switches {
        std::int64_t total = 0;
        std::int64_t voluntary = 0;
        std::int64_t arrivals = 0;
        bool isLastVoluntary = false;
    };

    struct ThreadFacts {
        StateChange latest;
        std::uint32_t lastCore = StateChange::noDetail;
        TargetId workload = 0;
    };

    struct LoggedChange {
        StateChange change;
        ThreadIndex thread = noThread;
        /// It left its core and came back within one turn, so the changes since its last run are void.
        bool continuesRun = false;
    };

    struct SyscallName {
        std::string_view name;
        std::uint32_t cause = StateChange::noDetail;
    };

    void change(ThreadIndex thread, StateChange next);
    void sortLog(std::size_t group);
    void countSwitch(CoreIndex core);

    Schedule m_schedule;
    std::vector<Switches> m_switches;
    std::vector<ThreadFacts> m_threads;
    /// Changes wait here, by groups of threads. Appending to thousands of lists in turn would miss the CPU's caches
    /// at every switch.
    std::vector<std::vector<LoggedChange>> m_logs;
    /// By workload and number, since workloads may differ in architecture.
    std::map<std::pair<TargetId, std::uint64_t>, SyscallName> m_syscallNames;
    StringPool m_causes;
};

/// Throws the `Error` for a schedule that would pass `lastStep`.
[[noreturn]] void refuseEndlessSchedule();

} // namespace corelane::scheduler
