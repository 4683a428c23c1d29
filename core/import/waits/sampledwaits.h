#pragma once

#include "core/trace/synchronization.h"
#include "core/trace/trace.h"

// What samples tell of waits that no logged call explains.
namespace corelane {

/// The profile that has a stack for each time that a thread left its core, or null.
[[nodiscard]] const Profile *switchSamplesOf(const Trace &trace);

/// Gives each wait without a stack the one that was sampled as it began.
void addSwitchStacks(Synchronization &synchronization, const Profile &switches);

/// Adds a wait for each series of samples in a runtime's spin loop. A logged barrier in which the thread ran the
/// program's code, as it does with OpenMP's tasks, stops counting as a spin.
void addSampledSpins(Synchronization &synchronization, const Profile &samples);

} // namespace corelane
