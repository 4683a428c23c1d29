#pragma once

#include "core/query/query.h"

namespace corelane {

struct PathStretch {
    Span span;
    ThreadIndex thread = noThread;
    /// `Running`, `Runnable` or `Blocked`.
    ThreadState state = ThreadState::Running;

    bool operator==(const PathStretch &) const = default;
};

/// What the chosen thread that ran last was waiting for: the chain of wake-ups that leads to it, which may pass
/// through threads that are not chosen. The stretches are in time order, have a length, and join without a gap.
/// Empty if no chosen thread runs in the range, or without a schedule.
[[nodiscard]] std::vector<PathStretch> criticalPathOf(const Query &query, const Job &job);

} // namespace corelane
