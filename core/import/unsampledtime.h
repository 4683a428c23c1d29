#pragma once

#include "core/trace/profile.h"
#include "core/trace/schedule.h"

namespace corelane {

/// For a timed profile of CPU time that could not sample the kernel: gives the running time that no sample covers to a
/// `[kernel]` frame, at the times when it passed, and adds a note. `lostSamples` may account for that time instead.
void addUnsampledTime(Profile &profile, const Schedule &schedule, std::int64_t lostSamples);

} // namespace corelane
