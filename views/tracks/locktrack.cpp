#include "core/analysis/waits/waitsites.h"
#include "models/selection/waitdetails.h"
#include "views/timeline/lanepainter.h"

#include <fmt/format.h>

namespace corelane {
namespace {

/// All locks of one name: who held one, and under that how many threads queued. A piece's key is the holder, and its
/// `item` the index in `Synchronization::holds`.
class LockTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query & /*query*/) const override { return id().name; }
    [[nodiscard]] std::size_t lineCount(const Query & /*query*/) const override { return 2; }
    [[nodiscard]] int lineHeight() const override { return 18; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Scene &scene = *row.scene;
        const Span view = painter.scaleOf(row).view;
        if (row.line == 0) {
            const auto holder = [&](const Piece &piece) {
                const Thread &thread = scene.query.trace->threads[piece.key];
                return thread.name.empty() ? labelOf(thread) : thread.name;
            };
            const Palette &palette = painter.palettes().of(scene.threadColours, Shade::Full);
            return "held " + painter.shareText(row, painter.paintBlocks(m_holds, row, palette, holder).covered);
        }
        painter.canvas().fill(painter.bandOf(row), painter.theme().panel.rgb());
        painter.paintCounts(painter.bandOf(row), m_queued.averages(view, painter.canvas().width()), m_longestQueue,
                            runnableCountColour(painter.theme()));
        return fmt::format("{:.1f} queued", painter.averageOverTrace(row, m_queued.averages(view, 1).front()));
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *piece = point.line == 0 ? m_holds.pieceNear(point.time, point.reach) : nullptr;
        return piece ? selectionOfHold(point.scene.query, piece->item) : Selection();
    }

    [[nodiscard]] ItemDetails describePoint(const TrackPoint &point) const override
    {
        return {
            id().name,
            {{"Queued", fmt::format("{:.1f}", m_queued.averages({point.time, point.time + point.pixel}, 1).front())}}};
    }

    [[nodiscard]] ItemDetails describe(const Query &query, const Selection &item) const override
    {
        const Hold &hold = synchronizationOnAxis(query)->holds[item.index];
        return {id().name,
                {{hold.isShared ? "Shared for" : "Held for", formatNanoseconds(item.span.length())},
                 whenDetail(query, item.span),
                 {"By", labelOf(query.trace->threads[hold.thread]), Selection{.threads = {hold.thread}}}}};
    }

    void describeFurther(const Query &query, const Selection &item, ItemDetails &result,
                         const Job & /*job*/) const override
    {
        const QueryWaits waits(query);
        const Hold &hold = waits.all().holds[item.index];
        if (const CodePlace &place = waits.placeOf(hold.stack); !place.function.empty())
            result.details.push_back({"In", place.text()});
        DetailSection queued{"Queued behind it"};
        for (const Wait &wait : waits.all().waits) {
            if (const Span common = wait.span.clippedTo(hold.span);
                wait.object == hold.object && wait.waited() > 0 && !common.empty())
                queued.details.push_back({formatNanoseconds(common.length()),
                                          labelOf(query.trace->threads[wait.thread]),
                                          selectionOf(query, {wait.span, {wait.thread}})});
        }
        result.sections = {std::move(queued), stackSection("Where it was taken", waits.all().stacks, hold.stack)};
        result.subject = {.name = waits.placeOf(hold.stack).function, .lock = id().name};
    }

    [[nodiscard]] std::optional<Selection> adjacentItem(const Query &query, const Selection &item,
                                                        Direction direction) const override
    {
        const std::vector<Hold> &holds = synchronizationOnAxis(query)->holds;
        const std::size_t next = item.index + std::size_t(direction);
        return next < holds.size() && holds[next].object == holds[item.index].object
            ? std::optional(selectionOfHold(query, next))
            : std::nullopt;
    }

private:
    [[nodiscard]] Selection selectionOfHold(const Query &query, std::size_t index) const
    {
        const Hold &hold = synchronizationOnAxis(query)->holds[index];
        return {{hold.thread}, id(), index, hold.span};
    }

    void buildIndex(const Scene &scene, const Job &job) override
    {
        if (!scene.query.schedule || scene.query.axis() != Axis::Nanoseconds)
            return;
        const std::shared_ptr<const Synchronization> all =
            synchronizationOf(scene.query.events(), *scene.query.schedule);
        std::vector<bool> isOwn;
        isOwn.reserve(all->objects.size());
        for (const SyncObject &object : all->objects)
            isOwn.push_back(object.isLock && object.name == id().name);
        std::vector<Piece> pieces;
        for (std::uint32_t index = 0; index < all->holds.size(); ++index) {
            if (isOwn[all->holds[index].object])
                pieces.push_back({all->holds[index].span, all->holds[index].thread, index});
        }
        // Shared holds, and those of locks named alike, overlap. The earlier one keeps the time that they have in
        // common.
        std::ranges::stable_sort(pieces, {}, [](const Piece &piece) { return piece.span.begin; });
        Time covered = INT64_MIN;
        for (Piece &piece : pieces) {
            piece.span = {std::max(piece.span.begin, covered), std::max(piece.span.end, covered)};
            covered = piece.span.end;
        }
        m_holds = Lane(std::move(pieces));

        std::vector<Time> begins;
        std::vector<Time> ends;
        for (const Wait &wait : all->waits) {
            if (wait.object != noIndex && isOwn[wait.object] && wait.waited() > 0) {
                begins.push_back(wait.span.begin);
                // Once it is let go, a thread waits for a core and no longer for the lock.
                const bool wasLetGo = wait.ending == WaitEnding::Acquired && wait.span.contains(wait.released);
                ends.push_back(wasLetGo ? wait.released : wait.span.end);
            }
        }
        m_queued = Occupancy(std::move(begins), std::move(ends), job);
        constexpr int samples = 2048;
        m_longestQueue = std::max(1.0F, std::ceil(std::ranges::max(m_queued.averages(scene.query.extent(), samples))));
    }

    Lane m_holds;
    Occupancy m_queued;
    float m_longestQueue = 1;
};

const Registered<TrackRenderer> lockRenderer(TrackRenderer::of<LockTrack>(TrackKind::Lock));

} // namespace
} // namespace corelane
