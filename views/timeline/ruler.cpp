#include "views/timeline/ruler.h"

#include "core/base/text.h"
#include "models/timeline/widetime.h"

#include <fmt/format.h>

#include <array>

namespace corelane {
namespace {

WideTime roundedDown(WideTime value, WideTime step)
{
    return value - (value % step + step) % step;
}

/// Exact, in the largest unit that is not above `scale`.
std::string quantityText(Time value, Time scale, Axis axis)
{
    constexpr std::array timeUnits{" ns", " µs", " ms", " s"};
    constexpr std::array stepUnits{"", "k", "M", "G"};
    if (value == 0)
        return "0";
    std::size_t unit = 0;
    Time size = 1;
    for (; unit + 1 < timeUnits.size() && size * 1000 <= scale; ++unit)
        size *= 1000;
    std::string fraction = fmt::format(".{:0{}}", std::abs(value % size), 3 * unit);
    fraction.erase(fraction.find_last_not_of("0.") + 1);
    return fmt::format("{}{}{}{}", value < 0 ? "-" : "", formatCount(std::abs(value / size)), fraction,
                       (axis == Axis::Steps ? stepUnits : timeUnits).at(unit));
}

} // namespace

Ruler makeRuler(Span view, Time origin, Axis axis, int mostTicks)
{
    const Time least = view.length() / std::max(mostTicks, 2);
    WideTime decade = 1;
    while (decade * 5 < least)
        decade *= 10;
    const WideTime step = decade * (decade >= least ? 1 : (2 * decade >= least ? 2 : 5));

    // Labels keep to about three digits: the rest moves into the offset.
    const Time from = view.begin - origin;
    const auto offset = Time(from / 1000 >= decade ? roundedDown(from, 100 * decade) : 0);
    Ruler ruler;
    if (offset != 0)
        ruler.offset = fmt::format("+{}", quantityText(offset, offset, axis));
    for (WideTime tick = roundedDown(from + step - 1, step); tick <= view.end - origin; tick += step)
        ruler.ticks.push_back({Time(origin + tick), quantityText(Time(tick - offset), nearestTime(2 * step), axis)});
    return ruler;
}

} // namespace corelane
