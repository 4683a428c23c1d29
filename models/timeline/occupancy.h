#pragma once

#include "core/base/job.h"
#include "core/trace/span.h"

#include <span>
#include <vector>

namespace corelane {

/// How many of a set of overlapping spans are open, on average, in any stretch of time.
class Occupancy {
public:
    Occupancy() = default;
    Occupancy(std::vector<Time> begins, std::vector<Time> ends, const Job &job);

    [[nodiscard]] bool empty() const { return m_begins.times.empty(); }
    /// The exact average in each of `width` equal parts of `view`.
    [[nodiscard]] std::vector<float> averages(Span view, int width) const;

private:
    /// Sorted times, with the sum of those before every `stride`th. Sums wrap around; their differences are exact
    /// while a column holds less than 2^64 of open time, which is 584 years.
    struct Edges {
        static constexpr std::size_t stride = 16;

        Edges() = default;
        explicit Edges(std::vector<Time> unsorted);

        struct Passed {
            std::size_t count = 0;
            /// The sum of their distances from the time asked about.
            std::uint64_t distance = 0;
        };
        /// For each of `asked`, which are sorted.
        [[nodiscard]] std::vector<Passed> upTo(std::span<const Time> asked) const;

        std::vector<Time> times;
        std::vector<Time> strideStarts;
        std::vector<std::uint64_t> sums;
    };

    Edges m_begins;
    Edges m_ends;
};

} // namespace corelane
