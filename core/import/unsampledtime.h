#pragma once

#include "core/trace/profile.h"
#include "core/trace/schedule.h"

namespace corelane {

/// For a timed profile of CPU time: gives the running time that no sample covers to one frame, at the times when it
/// passed, and adds a note. That is `[kernel]`, or `[unsampled]` if the kernel was sampled and the time is still large.
/// `lostSamples` may account for it instead.
void addUnsampledTime(Profile &profile, const Schedule &schedule, std::int64_t lostSamples, bool samplesKernel = false);

/// Without a schedule nothing tells time in the kernel from waiting, so there is only a note, if it may be large.
void noteUnsampledKernel(Profile &profile, Time recorded);

} // namespace corelane
