#pragma once

#include "core/base/job.h"
#include "core/trace/synchronization.h"
#include "core/trace/trace.h"

namespace corelane::predict {

/// In the order in which the steps of one moment are taken. Since what lets others go on comes first, and everything
/// depends only on what came earlier in the recording, gates alone can never deadlock.
enum class StepKind : std::uint8_t { Post, Release, Await, Delay, Acquire, AcquireShared, Nothing, End };

/// Some work on a core, and then a synchronization.
struct Step {
    /// When it was done in the recording.
    Time recorded = 0;
    Time work = 0;
    /// A gate, a lock, or an index in `TaskGraph::delays`.
    std::uint32_t operand = 0;
    /// The index of its wait or hold in the `Synchronization`, or `noIndex`.
    std::uint32_t source = noIndex;
    std::uint32_t stack = noIndex;
    StepKind kind = StepKind::Nothing;
    /// A thread that spins goes on at once, without the time that waking takes.
    bool spins = false;
    /// A delay that already counts the time from the wake-up to the core.
    bool includesWakeUp = false;
};

struct Delay {
    Time length = 0;
    /// It ends early when this opens.
    std::uint32_t gate = noIndex;
};

struct ThreadPlan {
    /// Empty for a thread that never ran. Otherwise the last is the only `End`.
    std::vector<Step> steps;
    /// The sum of the recorded work.
    Time work = 0;
    std::uint32_t process = 0;
    /// It was still at work or waiting when its process exited, so the process does not wait for it.
    bool isBackground = false;
};

/// A recording as work and dependencies, without the machine that it ran on.
struct TaskGraph {
    /// One for each thread.
    std::vector<ThreadPlan> threads;
    std::uint32_t processes = 0;
    /// For each gate, how many posts open it.
    std::vector<std::uint32_t> postsNeeded;
    std::vector<Delay> delays;
    std::shared_ptr<const Synchronization> synchronization;
    /// The sum of the sleeps that were taken as waits for another thread.
    Time polled = 0;
    /// From the wake of a thread until it runs on a core that was idle.
    Time wakeLatency = 0;
    /// From the end of one run on a core to the start of the next.
    Time switchTime = 0;
};

/// The stretches in which a thread ran outside calls that only synchronize, in time order.
[[nodiscard]] std::vector<Span> workOf(ThreadIndex thread, const Schedule &schedule,
                                       const Synchronization &synchronization);

/// `trace` has a recorded schedule.
[[nodiscard]] TaskGraph taskGraphOf(const Trace &trace, std::shared_ptr<const Synchronization> synchronization,
                                    const Job &job);

} // namespace corelane::predict
