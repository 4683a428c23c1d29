#pragma once

#include "core/base/job.h"
#include "core/trace/trace.h"

namespace corelane {

struct MergeInput {
    Trace trace;
    /// For warnings, and for the labels of cores and profiles that would otherwise look alike.
    std::string name;
    /// Added to its times, beyond what the clocks say.
    Time offset = 0;
    /// Set for another machine than that of the rest. Its processes form a job with this id.
    std::optional<TargetId> machine;
};

/// Lays traces on one timeline: that of the first with a schedule, or else of the first. Threads join by pid and tid,
/// but each schedule keeps its own cores. No input may have records or a heap profile. `completeTargets` is still to
/// do.
[[nodiscard]] Trace mergeTraces(std::vector<MergeInput> inputs, const Job &job);

} // namespace corelane
