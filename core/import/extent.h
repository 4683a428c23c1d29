#pragma once

#include "core/trace/span.h"

namespace corelane {

/// The earliest and the latest of some times.
struct Extent {
    Time first = INT64_MAX;
    Time last = INT64_MIN;

    [[nodiscard]] bool empty() const { return last < first; }
    [[nodiscard]] Span span() const { return empty() ? Span() : Span{first, last}; }

    void add(Time time)
    {
        first = std::min(first, time);
        last = std::max(last, time);
    }

    void add(const Extent &other)
    {
        first = std::min(first, other.first);
        last = std::max(last, other.last);
    }
};

} // namespace corelane
