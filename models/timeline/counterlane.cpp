#include "models/timeline/counterlane.h"

namespace corelane {
namespace {

void widen(CounterLane::Extremes &extremes, double least, double most)
{
    if (std::isfinite(least) && std::isfinite(most))
        extremes = {std::min(extremes.least, least), std::max(extremes.most, most)};
}

} // namespace

CounterLane::CounterLane(const CounterTrack &track) : m_track(&track), m_blocks(track.points.size() / blockPoints + 1)
{
    for (std::size_t index = 0; index < track.points.size(); ++index) {
        const double value = track.points[index].value;
        widen(m_blocks[index / blockPoints], value, value);
        widen(m_overall, value, value);
    }
}

CounterLane::Extremes CounterLane::within(Span span) const
{
    const std::vector<CounterPoint> &points = m_track->points;
    const auto countUpTo = [&](Time time) {
        return std::size_t(std::ranges::upper_bound(points, time, {}, &CounterPoint::time) - points.begin());
    };
    Extremes extremes;
    const std::size_t end = countUpTo(span.end);
    for (std::size_t index = std::max<std::size_t>(countUpTo(span.begin), 1) - 1; index < end;) {
        if (index % blockPoints == 0 && index + blockPoints <= end) {
            widen(extremes, m_blocks[index / blockPoints].least, m_blocks[index / blockPoints].most);
            index += blockPoints;
        } else {
            widen(extremes, points[index].value, points[index].value);
            ++index;
        }
    }
    return extremes;
}

} // namespace corelane
