#pragma once

#include "core/predict/simulation.h"
#include "core/predict/whatif.h"

namespace corelane::predict {

/// The outcome of simulating `changed`, as a schedule that starts when the recording did. The recording's samples,
/// slices and waits go with it.
[[nodiscard]] Schedule scheduleOf(Outcome outcome, const TaskGraph &changed, const Trace &trace, const WhatIf &whatIf,
                                  std::vector<std::string> notes, const Job &job);

} // namespace corelane::predict
