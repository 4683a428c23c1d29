#pragma once

#include "core/trace/slices.h"

#include <cmath>

namespace corelane {

/// A counter with the extremes of each block of points, so that drawing it costs by the column.
class CounterLane {
public:
    struct Extremes {
        double least = HUGE_VAL;
        double most = -HUGE_VAL;

        [[nodiscard]] bool empty() const { return least > most; }
    };

    /// The caller keeps `track` alive.
    explicit CounterLane(const CounterTrack &track);

    [[nodiscard]] const CounterTrack &track() const { return *m_track; }
    [[nodiscard]] Extremes overall() const { return m_overall; }
    /// Of the values in force at any moment from `span.begin` to `span.end`, both included.
    [[nodiscard]] Extremes within(Span span) const;

private:
    static constexpr std::size_t blockPoints = 128;

    const CounterTrack *m_track;
    std::vector<Extremes> m_blocks;
    Extremes m_overall;
};

} // namespace corelane
