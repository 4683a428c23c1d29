#pragma once

#include "core/analysis/schedule/criticalpath.h"
#include "models/timeline/lanes.h"
#include "models/timeline/widetime.h"
#include "views/timeline/outline.h"

#include <QRgb>

#include <unordered_map>

namespace corelane {

/// One line of a track that is not folded away.
struct SceneRow {
    const TrackNode *node = nullptr;
    std::uint32_t line = 0;
    std::uint16_t indent = 0;
    bool isFolded = false;
};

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

    /// Sorted.
    std::vector<ThreadIndex> selectedThreads;
    /// Those of the selected item.
    std::vector<Arrow> arrows;
    /// The flows to and from the one selected thread, for when the item has no arrows of its own.
    std::vector<Arrow> threadFlows;
    /// Empty unless asked for.
    std::vector<PathStretch> path;

    std::shared_ptr<const Outline> outline;
    /// The tracks that are not in the outline, such as the critical path.
    std::vector<std::shared_ptr<const TrackNode>> extraNodes;
    /// From top to bottom.
    std::vector<SceneRow> rows;
    /// How many of them reach to the last core, and to the last pinned track.
    std::size_t coreRows = 0;
    std::size_t pinnedRows = 0;
    std::unordered_map<const TrackNode *, std::size_t> firstRows;

    /// Running threads (without cores: threads in a slice) in equal parts of the whole extent, with the largest as 1.
    std::shared_ptr<const std::vector<float>> overview;

    /// A span under the ruler, in this scene's own times. It is never empty.
    [[nodiscard]] Span ownSpan(Span drawn) const;
    [[nodiscard]] const RunLayer &counted() const { return filtered ? *filtered : *all; }
    [[nodiscard]] bool isSelected(ThreadIndex thread) const
    {
        return std::ranges::binary_search(selectedThreads, thread);
    }
    [[nodiscard]] bool hasStates(ThreadIndex thread) const
    {
        return query.schedule && !query.schedule->threads[thread].empty();
    }
    /// Null if there is no such track.
    [[nodiscard]] const TrackNode *nodeOf(const TrackId &track) const;
    /// The position in `rows` of a track's line or, if that is folded away, of the row that stands for it.
    [[nodiscard]] std::optional<std::size_t> rowOf(const TrackId &track, std::size_t line = 0) const;
};

struct SceneRequest {
    Query query;
    std::optional<Query> against;
    TimelineOptions options;
    Selection selection;
};

/// The query's scene and, in a comparison, the other's. `previous` only saves work.
[[nodiscard]] std::vector<Scene> buildScenes(const SceneRequest &request, const std::vector<Scene> &previous,
                                             const Job &job);

[[nodiscard]] QRgb colourOf(EndReason reason);

} // namespace corelane
