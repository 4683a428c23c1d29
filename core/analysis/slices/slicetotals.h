#pragma once

#include "core/query/query.h"
#include "core/trace/slices.h"

namespace corelane {

/// `TableKind::whyUnavailable` for whatever needs slices.
[[nodiscard]] std::string whyNoSlices(const Query &query);

/// Slices are on the trace's own clock. On an axis of steps they have no place, and a range does not apply to them.
[[nodiscard]] inline bool slicesAreOnAxis(const Query &query)
{
    return query.axis() == Axis::Nanoseconds;
}

/// Says so if the query has a range that does not apply; else empty.
[[nodiscard]] std::string sliceRangeNote(const Query &query);

/// Where one slice is. `span` is all of it, also where it reaches out of the range.
struct SlicePlace {
    Span span;
    /// `noThread` on a track that belongs to none.
    ThreadIndex thread = noThread;
    /// Indexes in `Slices::tracks` and in that track's `slices`.
    std::uint32_t track = 0;
    std::uint32_t index = 0;
};

/// The slices of one name that touch the range, summed over the query's threads. Times are clipped to the range.
struct SliceTotals {
    /// An index in `Slices::names`.
    std::uint32_t name = 0;
    std::int64_t calls = 0;
    /// Of those that are inside no other of the name, so recursion counts once.
    Time total = 0;
    /// Their lengths less those of their children, or as `SliceTrack::newestOwnsTime` says.
    Time self = 0;
    SlicePlace longest;
    std::int64_t unended = 0;
};

/// One for each name with a call, the largest total first.
[[nodiscard]] std::vector<SliceTotals> sliceTotals(const Query &query, const Job &job);

/// The slices that `sliceTotals` counts as calls of `name`, in order of their begin.
[[nodiscard]] std::vector<SlicePlace> slicesNamed(const Query &query, std::string_view name, const Job &job);

} // namespace corelane
