#pragma once

#include "core/predict/taskgraph.h"
#include "core/predict/whatif.h"

namespace corelane::predict {

/// For each stack of the profile, what the speed-ups multiply its time by.
[[nodiscard]] std::vector<double> scalesOfStacks(const Profile &profile, std::span<const Speedup> faster);

/// The graph of the changed program, step for step. Throws `UsageError` for a function or lock that the trace lacks.
[[nodiscard]] TaskGraph withChanges(TaskGraph graph, const Trace &trace, const WhatIf &whatIf, const Job &job);

} // namespace corelane::predict
