#pragma once

#include "core/query/query.h"
#include "core/trace/slices.h"
#include "models/document/viewstate.h"
#include "models/timeline/lane.h"
#include "models/timeline/occupancy.h"

namespace corelane {

/// The runs of some threads, a lane for each core. A piece's `item` is the run's index, and its key is the thread
/// or, when colouring by reason, that.
struct RunLayer {
    /// Sorted. Unset means all.
    std::optional<std::vector<ThreadIndex>> threads;
    std::vector<Lane> cores;
};

struct GapLanes {
    Lane waits;
    Lane unknown;
};

/// A lane for each row of pieces.
[[nodiscard]] std::vector<Lane> lanesOf(std::vector<std::vector<Piece>> rows);

/// A lane for each depth, of the instants or of the other slices. A piece's key is the slice's name, and its `item` the
/// slice's index.
[[nodiscard]] std::vector<Lane> sliceLanes(const SliceTrack &track, bool ofInstants);

/// Slices and counters are timed in nanoseconds, so they have no place on an axis of steps that a scheduler made.
[[nodiscard]] const Slices *slicesOnAxis(const Query &query);

[[nodiscard]] RunLayer buildRunLayer(const Schedule &schedule, std::optional<std::vector<ThreadIndex>> threads,
                                     ColourBy colourBy, const Job &job);
[[nodiscard]] std::vector<GapLanes> buildGapLanes(const Schedule &schedule, const Job &job);
/// When the query's threads were runnable.
[[nodiscard]] Occupancy buildRunnable(const Query &query, const Job &job);

} // namespace corelane
