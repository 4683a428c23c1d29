#pragma once

#include "core/trace/schedule.h"
#include "core/trace/synchronization.h"

namespace corelane::predict {

/// A thread could not go on before others had come so far, though no call of its own says so.
struct HiddenWait {
    ThreadIndex thread = noThread;
    Time time = 0;
    /// The index of the wait that stands for it.
    std::uint32_t source = noIndex;
    /// None is later than `time`. They have no gate yet.
    std::vector<Post> posts;
    /// How long the thread slept on before it looked again.
    Time overslept = 0;
};

struct HiddenWaits {
    std::vector<HiddenWait> waits;
    /// For each recorded wait, whether it holds nothing back: it only filled the time until one of these ended, or
    /// until an interruption was over.
    std::vector<bool> isFiller;
    /// The sum of the sleeps among those.
    Time polled = 0;
};

/// Finds the loops that sleep or spin until another thread is done, and the last arrivals at barriers that are made of
/// conditions. `isHousekeeper` has the threads whose sleeps wait for nothing.
[[nodiscard]] HiddenWaits hiddenWaitsOf(const Schedule &schedule, const Synchronization &synchronization,
                                        const std::vector<bool> &isHousekeeper);

} // namespace corelane::predict
