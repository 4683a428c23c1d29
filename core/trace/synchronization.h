#pragma once

#include "core/trace/profile.h"

#include <memory>
#include <string_view>

namespace corelane {

struct Schedule;
struct Trace;

/// In place of the index of a stack, an object or a gate.
inline constexpr std::uint32_t noIndex = UINT32_MAX;

/// Going to sleep and waking up take less CPU time than this.
inline constexpr Time shortestSpin = 100'000;

enum class WaitKind : std::uint8_t { Mutex, RwLock, Condition, Barrier, Semaphore, Join, Sleep, Poll, Io, Spin, Other };

enum class WaitEnding : std::uint8_t {
    /// A timer or something outside the recording ended it, or it went straight through.
    Elapsed,
    /// It could not end before its gate had opened.
    Gate,
    /// The thread got the lock, which it holds from the end of the wait.
    Acquired,
    /// It timed out, and the thread went on to wait for the same thing.
    Retried,
    /// The thread or the recording ended first.
    Unfinished,
};

/// A lock, or anything else that threads wait on.
struct SyncObject {
    /// A global's symbol. Any other object is named by the function that first used it.
    std::string name;
    /// 0 unless it lies in memory.
    std::uint64_t address = 0;
    /// Where it was first used.
    std::uint32_t stack = noIndex;
    bool isLock = false;
    bool isNamedByFunction = false;

    bool operator==(const SyncObject &) const = default;
};

/// A call that could have waited, or a block outside every logged call.
struct Wait {
    /// From the call to its return.
    Span span;
    /// How much of it the thread was blocked, and how much it only kept a core busy.
    Time blocked = 0;
    Time spun = 0;
    /// When `waker`, or a timer, let it go on.
    Time released = 0;
    ThreadIndex thread = noThread;
    /// For an unfinished wait on a lock, the thread that holds it.
    ThreadIndex waker = noThread;
    std::uint32_t stack = noIndex;
    /// Where the waker took the lock, or else where it ended the wait.
    std::uint32_t wakerStack = noIndex;
    std::uint32_t object = noIndex;
    /// For a wait that timed out, what ended a later one in that place, and would have ended this one too.
    std::uint32_t gate = noIndex;
    WaitKind kind = WaitKind::Other;
    WaitEnding ending = WaitEnding::Elapsed;
    /// The barrier is made of a condition, a futex or yields, so the thread that comes last has no wait there.
    bool isAtMadeBarrier = false;

    [[nodiscard]] Time waited() const { return blocked + spun; }
    /// It kept a core busy for longer than it left it free.
    [[nodiscard]] bool mostlySpun() const { return spun > blocked && spun > shortestSpin; }
    [[nodiscard]] bool isOnLock() const
    {
        return kind == WaitKind::Mutex || kind == WaitKind::RwLock || (kind == WaitKind::Spin && object != noIndex);
    }
    /// It timed out, and another thread ended a later wait in the same place.
    [[nodiscard]] bool isStoppableTimer() const { return ending == WaitEnding::Elapsed && gate != noIndex; }
    /// CPU time inside such a call is overhead or spinning, and no work of the program's.
    [[nodiscard]] bool isSynchronizing() const
    {
        return kind != WaitKind::Io && kind != WaitKind::Poll && kind != WaitKind::Other;
    }

    bool operator==(const Wait &) const = default;
};

/// A moment that a wait depends on: a signal, an arrival at a barrier, a write to a pipe, an exit. A gate opens when
/// all of its posts have happened. In the recording, none is later than the end of a wait on that gate.
struct Post {
    Time time = 0;
    ThreadIndex thread = noThread;
    std::uint32_t gate = 0;
    std::uint32_t stack = noIndex;

    bool operator==(const Post &) const = default;
};

/// From an acquisition to its release. Holds of one lock overlap only if they are all shared.
struct Hold {
    Span span;
    ThreadIndex thread = noThread;
    std::uint32_t object = 0;
    std::uint32_t stack = noIndex;
    bool isShared = false;

    bool operator==(const Hold &) const = default;
};

/// What else kept a recorded program from running, as running totals since the recording began.
struct MachineReading {
    Time time = 0;
    /// Summed over the cores that it could use, whoever ran.
    Time busy = 0;
    /// How long a cgroup's quota had stopped it.
    Time throttled = 0;

    bool operator==(const MachineReading &) const = default;
};

/// Where threads waited, on what, and who let them go on.
struct Synchronization {
    /// By thread, then by time. A thread's waits do not overlap.
    std::vector<Wait> waits;
    /// By object, then by time.
    std::vector<Hold> holds;
    std::vector<Post> posts;
    std::uint32_t gates = 0;
    std::vector<SyncObject> objects;
    /// It has stacks, and no samples.
    Profile stacks;
    std::vector<MachineReading> readings;
    /// The program's own calls were logged. Otherwise only the kernel's blocks and wake-ups are known.
    bool isLogged = false;
    /// Some acquisitions that did not wait were left out.
    bool isThinned = false;

    [[nodiscard]] std::span<const Wait> waitsOf(ThreadIndex thread) const;
    [[nodiscard]] std::span<const Hold> holdsOf(std::uint32_t object) const;
    /// Null if the thread is in none then.
    [[nodiscard]] const Wait *waitAt(ThreadIndex thread, Time time) const;
    /// The name of its object if it has one, or else of its kind.
    [[nodiscard]] std::string_view labelOf(const Wait &wait) const;

    /// Makes `wait` depend on a new gate with that one post.
    void dependOn(Wait &wait, Time time, ThreadIndex thread, std::uint32_t stack = noIndex);
};

[[nodiscard]] std::string_view nameOf(WaitKind kind);

/// Sets `blocked` and `spun` of each wait.
void measureWaits(Synchronization &synchronization, const Schedule &schedule);

/// Adds a wait for each block that lies in none, and gives the kernel's waker to each wait that has no cause yet.
void addKernelWaits(Synchronization &synchronization, const Schedule &schedule);

/// The trace's own if they belong to `schedule`, or else what the schedule alone shows.
[[nodiscard]] std::shared_ptr<const Synchronization> synchronizationOf(const Trace &trace, const Schedule &schedule);

} // namespace corelane
