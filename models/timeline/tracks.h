#pragma once

#include "core/query/query.h"
#include "models/document/viewstate.h"
#include "models/timeline/counterlane.h"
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

/// One thread's own lanes, or those of a track that has no thread.
struct ThreadTracks {
    ThreadIndex thread = noThread;
    std::string label;
    /// Indexed by `ThreadState`, or empty without a schedule. A piece's `item` is the index of its state change.
    /// Running pieces have the keys of a `RunLayer`; the others have the change's `detail`.
    std::vector<Lane> states;
    /// The index in `Slices::tracks`, and a lane for each depth, whose keys are names.
    std::size_t sliceTrack = 0;
    std::vector<Lane> sliceRows;
    std::vector<CounterLane> counters;

    [[nodiscard]] const Lane &lane(ThreadState state) const { return states[std::size_t(state)]; }
};

/// Slices and counters are timed in nanoseconds, so they have no place on an axis of steps that a scheduler made.
[[nodiscard]] const Slices *slicesOnAxis(const Query &query);

[[nodiscard]] RunLayer buildRunLayer(const Schedule &schedule, std::optional<std::vector<ThreadIndex>> threads,
                                     ColourBy colourBy, const Job &job);
[[nodiscard]] std::vector<GapLanes> buildGapLanes(const Schedule &schedule, const Job &job);
/// When the query's threads were runnable.
[[nodiscard]] Occupancy buildRunnable(const Query &query, const Job &job);
/// One for each of `threads`, in that order.
[[nodiscard]] std::vector<ThreadTracks> buildThreadTracks(const Query &query, const std::vector<ThreadIndex> &threads,
                                                          ColourBy colourBy, const Job &job);
/// The slice tracks and counters that belong to no thread.
[[nodiscard]] std::vector<ThreadTracks> buildLooseTracks(const Query &query);

} // namespace corelane
