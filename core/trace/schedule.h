#pragma once

#include "core/trace/span.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace corelane {

struct Prediction;

enum class ScheduleKind : std::uint8_t { Recorded, Replay, Simulated, Predicted };

/// What a `Time` counts. A step is one instruction, idle or wait of a core.
enum class Axis : std::uint8_t { Nanoseconds, Steps };

enum class EndReason : std::uint8_t {
    Preempt,
    Block,
    Sleep,
    Uninterruptible,
    Migrate,
    Direct,
    Switch,
    Window,
    Exit,
    Lost,
    End,
};

/// One stay of a thread on a core. It may have no length.
struct Run {
    Span span;
    ThreadIndex thread = noThread;
    EndReason reason = EndReason::End;

    bool operator==(const Run &) const = default;
};

/// `count` of a thread's instructions, after its first `first`.
struct InstructionRange {
    std::int64_t first = 0;
    std::int64_t count = 0;

    bool operator==(const InstructionRange &) const = default;
};

/// A figure that only the maker of a schedule can count, such as `steals`.
struct CoreStatistic {
    std::string name;
    std::int64_t value = 0;

    bool operator==(const CoreStatistic &) const = default;
};

/// A stretch in which a core served interrupts. One that a hard interrupt cuts in two is two.
struct Interrupt {
    Span span;
    bool isSoft = false;

    bool operator==(const Interrupt &) const = default;
};

/// Runs, waits and unknown spans are each sorted, and none overlaps another. What is left is a gap.
struct CoreLane {
    /// The number that tables show.
    std::int64_t id = 0;
    /// Shown instead of "Core ID" if not empty.
    std::string label;
    /// Only gaps in here count as the core's `idle`: a simulated core may finish before the others.
    Span active;
    std::vector<Run> runs;
    /// One for each run if the schedule `countsInstructions`, else none.
    std::vector<InstructionRange> instructions;
    /// Held back only to keep a replay's order.
    std::vector<Span> waits;
    /// Not recorded yet, or lost.
    std::vector<Span> unknown;
    /// The same names on every core. They become columns of `cores`, in place of any that it would derive.
    std::vector<CoreStatistic> statistics;
    /// Sorted and disjoint. They lie over runs and gaps alike, and the core's track of `SliceKind::Interrupts` names
    /// them.
    std::vector<Interrupt> interrupts;

    bool operator==(const CoreLane &) const = default;
};

enum class ThreadState : std::uint8_t { Absent, Running, Runnable, Blocked, Uninterruptible, Unknown };

/// A thread is in `state` from `time` until its next change.
struct StateChange {
    static constexpr std::uint32_t noDetail = UINT32_MAX;

    Time time = 0;
    /// The core, waker or cause, whichever the state has. They share a field because a trace has hundreds of millions
    /// of changes. Only what builds or renumbers a schedule uses it; all else asks the functions below.
    std::uint32_t detail = noDetail;
    ThreadState state = ThreadState::Absent;
    /// Runnable through a wake or its creation, rather than a preemption. Where a waker is known but no queueing
    /// time is, the runnable state has no length.
    bool woken = false;

    // Each gives `noDetail` in any other state, and where it is not known.
    /// Of a running thread: the index in `Schedule::cores`.
    [[nodiscard]] std::uint32_t core() const { return state == ThreadState::Running ? detail : noDetail; }
    /// Of a runnable thread: the one that woke or created it.
    [[nodiscard]] ThreadIndex waker() const { return state == ThreadState::Runnable ? detail : noDetail; }
    /// Of a blocked or uninterruptible thread: the index in `Schedule::blockCauses`.
    [[nodiscard]] std::uint32_t cause() const
    {
        return state == ThreadState::Blocked || state == ThreadState::Uninterruptible ? detail : noDetail;
    }

    bool operator==(const StateChange &) const = default;
};

/// A futex call that may have blocked.
struct FutexWait {
    Time time = 0;
    std::uint64_t address = 0;
    ThreadIndex thread = noThread;
    /// It is the call that glibc's or Rust's mutex makes. A barrier makes the same in one of its rounds.
    bool fitsMutex = false;

    bool operator==(const FutexWait &) const = default;
};

/// What ran on each core, and what each thread did meanwhile.
struct Schedule {
    ScheduleKind kind = ScheduleKind::Recorded;
    Axis axis = Axis::Nanoseconds;
    /// Holds every run and state change.
    Span span;
    /// In ascending order of id.
    std::vector<CoreLane> cores;
    /// For each of `Trace::threads`, its changes in time order, with one `Running` for each run. A thread is absent
    /// before the first, and the last lasts until the end of `span`.
    std::vector<std::vector<StateChange>> threads;
    /// System calls or kinds of sleep, such as "futex".
    std::vector<std::string> blockCauses;
    /// By thread, then by time, where the input has the calls' arguments.
    std::vector<FutexWait> futexWaits;

    bool countsInstructions = false;
    /// False if other processes were not recorded, so that a gap means only "nothing traced".
    bool gapsAreIdle = true;
    /// False if a thread seems blocked until it runs again, since nothing says when it became runnable.
    bool recordsWakes = false;
    /// The program's logged calls say who woke whom, in most cases.
    bool hasHandovers = false;
    bool switchesInferred = false;
    bool wakersInferred = false;
    /// Problems met while making a replay or simulation, such as work left unfinished.
    std::vector<std::string> warnings;
    /// Null unless it is predicted.
    std::shared_ptr<const Prediction> prediction;

    /// The time that a thread spends in the state that its change number `index` enters.
    [[nodiscard]] Span stateSpan(ThreadIndex thread, std::size_t index) const
    {
        const std::vector<StateChange> &changes = threads[thread];
        return {changes[index].time, index + 1 < changes.size() ? changes[index + 1].time : span.end};
    }

    /// The number of the thread's change that is in force at `time`, or 0 before the first.
    [[nodiscard]] std::size_t stateIndexAt(ThreadIndex thread, Time time) const;

    /// How much of `within` the thread had a core.
    [[nodiscard]] Time runningTime(ThreadIndex thread, Span within) const;

    bool operator==(const Schedule &) const = default;
};

[[nodiscard]] std::string_view nameOf(ScheduleKind kind);
[[nodiscard]] std::string_view nameOf(EndReason reason);
[[nodiscard]] std::string_view nameOf(ThreadState state);
[[nodiscard]] std::string labelOf(const CoreLane &core);
/// "12.4 ms" or "1,250 steps"
[[nodiscard]] std::string formatDuration(Time length, Axis axis);

} // namespace corelane
