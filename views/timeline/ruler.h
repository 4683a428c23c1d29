#pragma once

#include "core/trace/schedule.h"

#include <string>
#include <vector>

namespace corelane {

struct Ruler {
    struct Tick {
        Time time = 0;
        std::string label;
    };

    /// What is to be added to every label, such as "+1.2 s"; empty if nothing.
    std::string offset;
    std::vector<Tick> ticks;
};

/// At most about `mostTicks` ticks in steps of 1, 2 or 5 times a power of ten, counted from `origin`.
[[nodiscard]] Ruler makeRuler(Span view, Time origin, Axis axis, int mostTicks);

} // namespace corelane
