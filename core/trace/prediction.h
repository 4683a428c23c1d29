#pragma once

#include "core/trace/trace.h"

namespace corelane {

/// What a predicted schedule has beside its runs and states.
struct Prediction {
    /// The recording, with its samples, slices and waits moved to their new times.
    Trace moved;
    Time recordedSpan = 0;
    /// How far to trust it. Whatever shows the prediction says these too.
    std::vector<std::string> notes;
};

} // namespace corelane
