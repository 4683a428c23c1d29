#pragma once

#include "core/analysis/findings/threadroles.h"
#include "core/analysis/schedule/account.h"

namespace corelane {

/// The core time that one kind of cause loses.
struct Loss {
    double coreTime = 0;
    /// For how long it is seen.
    Time time = 0;
    Span example;

    /// Keeps the example of the larger.
    void merge(const Loss &other)
    {
        *this = {coreTime + other.coreTime, time + other.time, coreTime >= other.coreTime ? example : other.example};
    }
};

/// The part of a serial or straggler loss that is one thread's.
struct ThreadLoss : Loss {
    ThreadIndex thread = noThread;
    std::int64_t stretches = 0;
    double exampleCoreTime = 0;
    /// How long it is on a core while no other thread works. It waits for one during the rest of its time alone.
    Time running = 0;

    void add(const ThreadLoss &other);
};

/// Each free core at each instant is in at most one of these.
struct Losses {
    /// One for each thread with any, in no order.
    std::vector<ThreadLoss> serial;
    std::vector<ThreadLoss> straggler;
    Loss contention;
    Loss imbalance;
    Loss sleeping;
    /// What the threads are blocked in while all sleep.
    std::vector<BlockedPart> sleepingIn;
    /// Not of cores: here `coreTime` is the threads' time in the queue while no core is free.
    Loss queueing;
    /// The threads' time running or runnable.
    double demand = 0;
};

/// The free cores during the sorted, disjoint spans of `explained` have a cause already, and go to none of these.
[[nodiscard]] Losses lossesOf(const Query &query, const ThreadRoles &roles, std::span<const Span> explained,
                              const Job &job);

} // namespace corelane
