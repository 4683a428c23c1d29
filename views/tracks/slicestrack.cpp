#include "views/timeline/lanepainter.h"

namespace corelane {
namespace {

/// One track of slices, with a line for each depth. A piece's key is the slice's name.
class SlicesTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query &query) const override
    {
        return thread(query) == noThread ? trackOf(query).name : "";
    }
    [[nodiscard]] ThreadIndex thread(const Query &query) const override { return trackOf(query).thread; }
    [[nodiscard]] int lineHeight() const override { return 17; }

    [[nodiscard]] std::size_t lineCount(const Query &query) const override
    {
        return std::ranges::max(trackOf(query).slices, {}, &Slice::depth).depth + std::size_t(1);
    }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const std::vector<std::string> &names = row.scene->query.trace->slices->names;
        painter.paintBlocks(m_lines[row.line], row, painter.palettes().ofSlices(*row.scene),
                            [&](const Piece &piece) { return names[piece.key]; });
        return {};
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *piece = m_lines[point.line].pieceNear(point.time, point.reach);
        return piece ? sliceSelection(*point.scene.query.trace->slices, id().index, piece->item) : Selection();
    }

    [[nodiscard]] std::optional<std::size_t> lineOf(const Query &query, const Selection &item) const override
    {
        return item.track == id() ? std::optional<std::size_t>(trackOf(query).slices[item.index].depth) : std::nullopt;
    }

    [[nodiscard]] ItemDetails describe(const Query &query, const Selection &item) const override
    {
        return {item.name,
                {{"Lasted", formatNanoseconds(item.span.length())},
                 whenDetail(query, item.span),
                 {"On", item.threads.empty() ? label(query) : labelOf(query.trace->threads[item.threads.front()])}}};
    }

    [[nodiscard]] std::optional<Selection> adjacentItem(const Query &query, const Selection &item,
                                                        Direction direction) const override
    {
        const std::vector<Slice> &slices = trackOf(query).slices;
        const auto found = seekFrom(slices, item.index + std::size_t(direction), direction,
                                    [&](const Slice &slice) { return slice.depth == slices[item.index].depth; });
        return found ? std::optional(sliceSelection(*query.trace->slices, id().index, *found)) : std::nullopt;
    }

private:
    [[nodiscard]] const SliceTrack &trackOf(const Query &query) const
    {
        return query.trace->slices->tracks[id().index];
    }

    void buildIndex(const Scene &scene, const Job & /*job*/) override { m_lines = sliceLanes(trackOf(scene.query)); }

    std::vector<Lane> m_lines;
};

const Registered<TrackRenderer> slicesRenderer(TrackRenderer::of<SlicesTrack>(TrackKind::Slices));

} // namespace
} // namespace corelane
