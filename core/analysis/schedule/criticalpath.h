#pragma once

#include "core/query/query.h"

namespace corelane {

struct PathStretch {
    Span span;
    ThreadIndex thread = noThread;
    /// `Running`, `Runnable`, `Blocked` or `Unknown`.
    ThreadState state = ThreadState::Running;

    bool operator==(const PathStretch &) const = default;
};

/// What the chosen thread that ran last was waiting for at the end of the range: the chain of wake-ups, forks and exits
/// that leads there, which may pass through threads that are not chosen. For a run, a slice or a stall, choose its
/// thread and its time. The stretches are in time order, have a length, and join without a gap. Empty if no chosen
/// thread exists in the range, or without a schedule.
[[nodiscard]] std::vector<PathStretch> criticalPathOf(const Query &query, const Job &job);

} // namespace corelane
