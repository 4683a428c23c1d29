#pragma once

#include "core/analysis/schedule/criticalpath.h"
#include "models/timeline/tracks.h"
#include "models/timeline/widetime.h"

#include <QRgb>

namespace corelane {

/// One trace and schedule, indexed for drawing. The heavy parts are shared with the scene before, where they still
/// hold.
struct Scene {
    Query query;
    ColourBy colourBy = ColourBy::Thread;
    /// Added to this scene's times to place them under the first scene's ruler.
    WideTime shift = 0;
    /// This scene's times to one of the ruler's. It is 1 unless the axes differ, when both are drawn equally long.
    double stretch = 1;
    /// In the second scene, the first one's thread for each of its own, or `noThread`.
    std::vector<ThreadIndex> matches;
    /// By thread, and by the key of a running piece.
    std::vector<QRgb> threadColours;
    std::vector<QRgb> runColours;
    std::shared_ptr<const std::vector<std::uint32_t>> ranks;
    /// By slice name.
    std::shared_ptr<const std::vector<QRgb>> sliceColours;

    /// All null without cores. `filtered` and `selected` are also null while there is no such set of threads.
    std::shared_ptr<const RunLayer> all;
    std::shared_ptr<const RunLayer> filtered;
    std::shared_ptr<const RunLayer> selected;
    std::shared_ptr<const std::vector<GapLanes>> gaps;
    std::shared_ptr<const Occupancy> runnable;

    /// The threads that were asked for, or chosen in place of that: those with slices if there are no cores, else the
    /// busiest few.
    std::vector<ThreadIndex> pins;
    /// Threads first, then the tracks of no thread.
    std::vector<std::shared_ptr<const ThreadTracks>> tracks;

    /// Empty unless asked for. The lanes' `item`s are indexes in `path`.
    std::vector<PathStretch> path;
    ThreadTracks pathTracks;

    /// Running threads (without cores: threads in a slice) in equal parts of the whole extent, with the largest as 1.
    std::shared_ptr<const std::vector<float>> overview;

    /// A span under the ruler, in this scene's own times. It is never empty.
    [[nodiscard]] Span ownSpan(Span drawn) const;
    [[nodiscard]] const RunLayer &counted() const { return filtered ? *filtered : *all; }
};

struct SceneRequest {
    Query query;
    std::optional<Query> against;
    TimelineOptions options;
    /// Sorted.
    std::vector<ThreadIndex> selected;
};

/// The query's scene and, in a comparison, the other's. `previous` only saves work.
[[nodiscard]] std::vector<Scene> buildScenes(const SceneRequest &request, const std::vector<Scene> &previous,
                                             const Job &job);

/// The time that both cover, under A's ruler. It is never empty.
[[nodiscard]] Span drawnExtent(const Query &a, const std::optional<Query> &b, const TimelineOptions &options);

[[nodiscard]] QRgb colourOf(EndReason reason);

} // namespace corelane
