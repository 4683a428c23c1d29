#pragma once

#include "models/timeline/widetime.h"

#include <cmath>

namespace corelane {

/// Maps times to x and back. It subtracts in integers first, so that large times keep their last digits.
struct TimeScale {
    Span view;
    double left = 0;
    double width = 1;

    [[nodiscard]] double xOf(Time time) const
    {
        return left + double(time - view.begin) * width / double(view.length());
    }
    /// `xOf`, held within the lanes.
    [[nodiscard]] double visibleXOf(Time time) const { return std::clamp(xOf(time), left, left + width); }
    [[nodiscard]] WideTime lengthOf(double pixels) const
    {
        return WideTime(std::floor(pixels * double(view.length()) / width));
    }
    [[nodiscard]] Time timeAt(double x) const { return nearestTime(view.begin + lengthOf(x - left)); }
};

} // namespace corelane
