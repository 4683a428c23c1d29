#pragma once

#include "core/query/chart.h"

namespace corelane {

/// Something that lasted: a run or a slice.
struct Lasting {
    Span span;
    ThreadIndex thread = noThread;
    /// An index in `Histogram::series`.
    std::size_t series = 0;
};

struct Histogram {
    /// What is counted, such as "run".
    std::string noun;
    Axis axis = Axis::Nanoseconds;
    /// With no values yet.
    std::vector<ChartSeries> series;
    /// The slice that the examples name, if any.
    std::string name;
    /// Visits the same items each time that it is called.
    std::function<void(const std::function<void(const Lasting &)> &visit)> forEach;
};

/// Counts by length, on a logarithmic scale if the lengths differ widely. A bar's evidence is its longest item.
[[nodiscard]] Chart histogramChart(const Histogram &histogram);

} // namespace corelane
