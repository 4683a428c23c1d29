#pragma once

#include "core/analysis/findings/losses.h"
#include "core/analysis/waits/waitsites.h"

#include <map>

namespace corelane {

/// A thread during some time.
struct ThreadStretch {
    Span span;
    ThreadIndex thread = noThread;
};

/// A loss while the others wait for one thread's work.
struct PacedLoss : Loss {
    /// In time order: who was waited for.
    std::vector<ThreadStretch> stretches;
};

/// The core time that logged waits explain beyond doubt. Each free core at each instant is in at most one of these.
struct WaitLosses {
    /// By the lock's name. It includes the CPU time that threads spend in getting the lock.
    std::map<std::string, Loss> locks;
    /// At a barrier, for a thread that has the largest share of a phase, or one that has all of it.
    PacedLoss straggler;
    PacedLoss serial;
    /// At queues and pipes.
    PacedLoss stage;
    /// Of cores that are busy. A stretch of no thread stands for all that do not spin.
    PacedLoss spinning;
    /// By the name of a spin lock, or an empty one.
    std::map<std::string, double> spinningOn;
    /// Sorted and disjoint: when `locks` and the barriers explain the free cores, and when `stage` does.
    std::vector<Span> explained;
    std::vector<Span> explainedByStage;
};

[[nodiscard]] WaitLosses waitLossesOf(const Query &query, const QueryWaits &waits,
                                      std::span<const PathStretch> criticalPath, const FindingThresholds &thresholds,
                                      const Job &job);

} // namespace corelane
