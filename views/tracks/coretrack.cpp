#include "models/selection/waitdetails.h"
#include "views/timeline/lanepainter.h"

#include <fmt/format.h>

namespace corelane {
namespace {

std::string_view reasonInWords(EndReason reason)
{
    constexpr std::array words{"preempted", "blocked",          "went to sleep", "uninterruptible sleep",
                               "migrated",  "direct switch",    "switched",      "tracing window closed",
                               "exited",    "events were lost", "the trace ends"};
    return words.at(std::size_t(reason));
}

/// The runs of one core. Their lanes are the scene's, since they follow the filter and the selection.
class CoreTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query &query) const override { return labelOf(coreOf(query)); }
    [[nodiscard]] int lineHeight() const override { return 0; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Scene &scene = *row.scene;
        paintGaps(painter, row);
        const Shade countedShade = scene.selected ? Shade::Dimmed : Shade::Full;
        const Columns &runs = paintRuns(painter, row, *scene.all, scene.filtered ? Shade::Grey : countedShade);
        painter.paintWaits((*scene.gaps)[id().index].waits, row, runs);
        const Columns &counted = scene.filtered ? paintRuns(painter, row, *scene.filtered, countedShade) : runs;
        painter.coreSums(scene).add(id().index, counted);
        const double covered = counted.covered;
        if (scene.selected)
            paintRuns(painter, row, *scene.selected, Shade::Full);
        paintInterrupts(painter, row);
        return painter.shareText(row, covered);
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *interrupt =
            point.depth < interruptsPart ? m_interrupts.pieceNear(point.time, point.reach) : nullptr;
        if (interrupt && m_interruptTrack) {
            const Slices &slices = *point.scene.query.events().slices;
            if (const std::uint32_t slice = sliceAround(slices.tracks[*m_interruptTrack].slices, interrupt->span);
                slice != Slice::noParent)
                return sliceSelection(slices, *m_interruptTrack, slice);
        }
        const Piece *piece = point.scene.counted().cores[id().index].pieceNear(point.time, point.reach);
        return piece ? runSelection(*point.scene.query.schedule, id().index, piece->item) : Selection();
    }

    [[nodiscard]] ItemDetails describePoint(const TrackPoint &point) const override
    {
        const Schedule &schedule = *point.scene.query.schedule;
        const auto lasting = [&](const char *what, Span span) {
            return ItemDetails{label(point.scene.query), {{what, formatDuration(span.length(), schedule.axis)}}};
        };
        Span gap = schedule.span;
        const GapLanes &lanes = (*point.scene.gaps)[id().index];
        for (const auto &[lane, name] : {std::pair(&point.scene.all->cores[id().index], "Filtered out"),
                                         {&lanes.waits, "Waited for the replay's order"},
                                         {&lanes.unknown, "Unknown"}}) {
            const std::vector<Piece> &pieces = lane->pieces();
            const auto next =
                std::ranges::upper_bound(pieces, point.time, {}, [](const Piece &piece) { return piece.span.begin; });
            if (next != pieces.begin() && (next - 1)->span.contains(point.time))
                return lasting(name, (next - 1)->span);
            gap = {next == pieces.begin() ? gap.begin : std::max(gap.begin, (next - 1)->span.end),
                   next == pieces.end() ? gap.end : std::min(gap.end, next->span.begin)};
        }
        return gap.contains(point.time) ? lasting(schedule.gapsAreIdle ? "Idle" : "Nothing traced", gap)
                                        : ItemDetails();
    }

    [[nodiscard]] ItemDetails describe(const Query &query, const Selection &item) const override
    {
        const Schedule &schedule = *query.schedule;
        const ThreadIndex thread = item.threads.front();
        const CoreLane &core = coreOf(query);
        ItemDetails result{threadTitle(*query.trace, thread),
                           {{"Ran", formatDuration(item.span.length(), schedule.axis) + " on " + labelOf(core)},
                            whenDetail(query, item.span)}};
        if (schedule.countsInstructions && schedule.axis != Axis::Steps)
            result.details.push_back({"Instructions", formatCount(core.instructions[item.index].count)});
        const std::size_t next = stateIndexOf(schedule, item) + 1;
        const std::string_view cause =
            next < schedule.threads[thread].size() ? causeOf(schedule, schedule.threads[thread][next]) : "";
        const std::string_view reason = reasonInWords(core.runs[item.index].reason);
        const bool addsNothing = cause.empty() || reason.find(cause) != std::string_view::npos;
        result.details.push_back({"Ended", addsNothing ? std::string(reason) : fmt::format("{} in {}", reason, cause)});
        addWaker(query, item, result);
        if (const auto queueing = queueingOf(schedule, item))
            result.details.push_back({"Queued first",
                                      formatDuration(schedule.stateSpan(thread, *queueing).length(), schedule.axis),
                                      stateSelection(schedule, thread, *queueing)});
        return result;
    }

    void describeFurther(const Query &query, const Selection &item, ItemDetails &details,
                         const Job & /*job*/) const override
    {
        addWait(query, item, details);
        addRanInstead(query, item, details);
        addEnclosingSlices(query, item, details);
    }

private:
    /// Interrupts lie over runs and gaps alike, so they take only this much of the lane, at its top.
    static constexpr double interruptsPart = 0.3;

    void buildIndex(const Scene &scene, const Job & /*job*/) override
    {
        std::vector<Piece> pieces;
        for (const Interrupt &interrupt : coreOf(scene.query).interrupts)
            pieces.push_back({interrupt.span, std::uint32_t(interrupt.isSoft)});
        m_interrupts = Lane(std::move(pieces));
        for (const TrackNode *child : scene.outline->find(id())->children) {
            if (child->id.kind == TrackKind::Slices
                && scene.query.events().slices->tracks[child->id.index].kind == SliceKind::Interrupts)
                m_interruptTrack = child->id.index;
        }
    }

    void paintInterrupts(LanePainter &painter, TimelineRow row) const
    {
        if (m_interrupts.pieces().empty())
            return;
        row.height = std::max(int(row.height * interruptsPart), 1);
        const std::vector colours{interruptColour(painter.theme(), false).rgb(),
                                  interruptColour(painter.theme(), true).rgb()};
        painter.paintBlocks(
            m_interrupts, row, {colours, colours}, [](const Piece & /*piece*/) { return ""; }, true);
    }

    [[nodiscard]] const CoreLane &coreOf(const Query &query) const { return query.schedule->cores[id().index]; }

    void paintGaps(LanePainter &painter, const TimelineRow &row) const
    {
        const Schedule &schedule = *row.scene->query.schedule;
        const Theme &theme = painter.theme();
        Canvas &canvas = painter.canvas();
        const TimeScale scale = painter.scaleOf(row);
        const QRect band = columnsOf(painter.bandOf(row), qRound(scale.visibleXOf(schedule.span.begin)),
                                     qRound(scale.visibleXOf(schedule.span.end)));
        if (!schedule.gapsAreIdle) {
            canvas.dots(band, theme.faded(theme.mark, 0.75).rgb());
            return;
        }
        const QRect floor(band.left(), band.bottom() + 1 - canvas.pixels(1), band.width(), canvas.pixels(1));
        canvas.fill(floor, theme.faded(theme.mark, row.height < LanePainter::plainBelowPixels ? 0.25 : 0.8).rgb());
        painter.forEachStretch((*row.scene->gaps)[id().index].unknown, row, [&](int left, int right) {
            canvas.fill(columnsOf(floor, left, right), theme.background.rgb());
            canvas.dots(columnsOf(band, left, right), theme.mark.rgb());
        });
    }

    const Columns &paintRuns(LanePainter &painter, const TimelineRow &row, const RunLayer &layer, Shade shade) const
    {
        const Query &query = row.scene->query;
        // A run that the selected layer covers is named by that layer alone.
        const auto name = [&](const Piece &piece) {
            const ThreadIndex thread = coreOf(query).runs[piece.item].thread;
            const Thread &named = query.trace->threads[thread];
            if (shade == Shade::Grey || (shade == Shade::Dimmed && row.scene->isSelected(thread)))
                return std::string();
            return named.name.empty() ? std::to_string(named.tid) : named.name;
        };
        return painter.paintBlocks(layer.cores[id().index], row, painter.palettes().of(row.scene->runColours, shade),
                                   name);
    }

    Lane m_interrupts;
    /// The slice track that names them.
    std::optional<std::uint32_t> m_interruptTrack;
};

const Registered<TrackRenderer> coreRenderer(TrackRenderer::of<CoreTrack>(TrackKind::Core));

} // namespace
} // namespace corelane
