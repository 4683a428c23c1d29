#pragma once

#include "core/base/limits.h"
#include "core/trace/span.h"

namespace corelane {

/// A trace may fill the whole range of times, so a view that is moved or widened needs more than `Time` holds.
using WideTime = __int128_t;

[[nodiscard]] inline Time nearestTime(WideTime time)
{
    return Time(std::clamp<WideTime>(time, -limits::time, limits::time));
}

} // namespace corelane
