#pragma once

#include "core/query/query.h"

namespace corelane {

/// A stretch in which a thread had something to do and did not run: it was runnable, or blocked inside a slice.
struct Stall {
    /// Clipped to the range.
    Span span;
    ThreadIndex thread = noThread;
    /// The number of the thread's change that begins it.
    std::uint32_t change = 0;
};

/// Those of the chosen threads, longest first, and at most `most` of them. The query must have a schedule.
[[nodiscard]] std::vector<Stall> longestStalls(const Query &query, const Job &job, std::size_t most = SIZE_MAX);

/// What the trace says of a stall.
struct StallDetail {
    bool isRunnable = false;
    /// The system call or kind of sleep, if it is blocked.
    std::string cause;
    /// Those that it lies in, from the outermost in.
    std::vector<std::string> slices;
    /// Who ended the block, or began the wait for a core. `noThread` for an interrupt or a preemption.
    ThreadIndex waker = noThread;
    /// If it is runnable: the thread that ran most meanwhile on the core that it then got. `noThread` if none did.
    ThreadIndex ranInstead = noThread;
};

[[nodiscard]] StallDetail detailOf(const Query &query, const Stall &stall);
/// "main 7663 is blocked for 100 ms in activityResume, until binder 702 wakes it"
[[nodiscard]] std::string describeStall(const Query &query, const Stall &stall);

} // namespace corelane
