#pragma once

#include "core/scheduler/options.h"
#include "core/scheduler/turnorder.h"
#include "core/trace/schedulingevents.h"
#include "core/trace/trace.h"

namespace corelane::scheduler {

/// Microseconds as units of a core's clock. Results are capped where no schedule could reach them.
[[nodiscard]] Time unitsOf(double microseconds, const SchedulerOptions &options);
/// How long a thread blocks for a recorded latency or timeout.
[[nodiscard]] Time pauseOf(std::uint64_t microseconds, const SchedulerOptions &options);

/// A thread as a simulation sees it. What a search of a queue looks at comes first, in one cache line.
struct alignas(64) SimulatedThread {
    enum class Place : std::uint8_t { OnCore, Queued, Parked, Exited };

    /// The system call that it is in.
    struct Call {
        bool isOpen = false;
        bool mayBlock = false;
        std::uint64_t entered = 0;
        std::uint64_t timeoutUs = 0;
        std::optional<std::uint64_t> number;
    };

    /// While above 0, it is blocked until its core's clock reaches `since` + `delay`.
    Time delay = 0;
    Time since = 0;
    /// The clock of the core that it last left, at that moment.
    Time left = 0;
    /// Sorted; empty if it may run anywhere.
    std::vector<CoreIndex> allowedCores;
    Place place = Place::Queued;
    /// The core that it is on, is queued on, or returns to once it is no longer parked.
    CoreIndex core = 0;
    int priority = 0;
    /// It suspended itself. Without a `delay`, only another thread can end that.
    bool isAsleep = false;
    /// It was woken ahead of time, so its next attempt to sleep has no effect.
    bool hasPendingWake = false;
    bool isInKernel = false;
    bool wasRead = false;

    ThreadIndex index = noThread;
    TargetId workload = 0;
    std::span<const SchedulingEvent> events;
    std::int64_t instructions = 0;
    bool timesSyscalls = true;
    std::size_t nextEvent = 0;
    /// The timestamps among this many events were read before the start.
    std::size_t peeked = 0;
    /// The next event that needs a turn of its own, and its ordinal or else `instructions`.
    std::size_t nextStop = 0;
    std::int64_t stopOrdinal = 0;
    /// The ordinal of `nextEvent`. With these two, a thread that comes back to a core runs without a cache miss.
    std::int64_t eventOrdinal = 0;
    std::int64_t done = 0;
    /// Of its quantum.
    std::int64_t used = 0;
    std::uint64_t stamp = 0;
    /// Its workload's first stamp, so that workloads recorded at different times compete as equals.
    std::uint64_t origin = 0;
    std::uint64_t parkingTicket = 0;
    Call call;
    /// The thread that it asked to switch to.
    std::optional<std::uint32_t> target;

    [[nodiscard]] bool allows(CoreIndex candidate) const
    {
        return allowedCores.empty() || std::ranges::binary_search(allowedCores, candidate);
    }

    [[nodiscard]] Time blockedUntil() const { return delay > 0 ? since + delay : 0; }
    [[nodiscard]] std::int64_t instructionsLeft() const { return instructions - done; }

    /// Updates the two ordinals once `nextEvent` has moved.
    void lookAhead();
    /// Obeys an *unschedule* event at that time.
    void suspend(Time clock, const SchedulerOptions &options);

    struct CallOutcome {
        bool yields = false;
        Time block = 0;
    };
    /// What closing the open call would do.
    [[nodiscard]] CallOutcome callOutcome(const SchedulerOptions &options) const;
};

/// The trace's threads before the first step. Throws `UsageError` if a priority or binding names none of them.
[[nodiscard]] std::vector<SimulatedThread> simulatedThreads(const Trace &trace, const SchedulerOptions &options);

} // namespace corelane::scheduler
