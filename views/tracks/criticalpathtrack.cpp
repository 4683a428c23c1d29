#include "views/tracks/statelanes.h"

namespace corelane {
namespace {

/// The scene's critical path as one lane. A piece's key is its thread.
class CriticalPathTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query & /*query*/) const override { return "Critical path"; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const auto name = [&](const Piece &piece) { return labelOf(row.scene->query.trace->threads[piece.key]); };
        m_states.paintWaiting(painter, row, painter.theme().mark.rgb(), name);
        const Palette &palette = painter.palettes().of(row.scene->threadColours, Shade::Full);
        return painter.shareText(row,
                                 painter.paintBlocks(m_states.of(ThreadState::Running), row, palette, name).covered);
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *piece = m_states.pieceAt(point);
        if (!piece || !point.scene.hasStates(piece->key))
            return {};
        const Schedule &schedule = *point.scene.query.schedule;
        const Time time = std::clamp(point.time, piece->span.begin, piece->span.end - 1);
        return stateSelection(schedule, piece->key, schedule.stateIndexAt(piece->key, time));
    }

private:
    void buildIndex(const Scene &scene, const Job & /*job*/) override
    {
        for (const PathStretch &stretch : scene.path)
            m_states.add(stretch.state, {stretch.span, stretch.thread});
        m_states.finish();
    }

    StateLanes m_states;
};

const Registered<TrackRenderer> criticalPathRenderer(TrackRenderer::of<CriticalPathTrack>(TrackKind::CriticalPath));

} // namespace
} // namespace corelane
