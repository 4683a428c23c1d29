#include "models/selection/waitdetails.h"
#include "views/tracks/statelanes.h"

namespace corelane {
namespace {

/// The states of one thread. A piece's `item` is the index of its state change.
class ThreadTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query &query) const override
    {
        return labelOf(query.trace->threads[id().index]);
    }
    [[nodiscard]] std::vector<ThreadIndex> threads(const Query & /*query*/) const override { return {id().index}; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Scene &scene = *row.scene;
        if (!scene.hasStates(id().index))
            return {};
        const Schedule &schedule = *scene.query.schedule;
        const std::vector<StateChange> &changes = schedule.threads[id().index];
        const Shade shade = scene.selected && !scene.isSelected(id().index) ? Shade::Dimmed : Shade::Full;
        const Palette &ofThreads = painter.palettes().of(scene.threadColours, shade);
        m_states.paintWaiting(painter, row, (painter.theme().isDark ? ofThreads.fills : ofThreads.edges)[id().index],
                              [&](const Piece &piece) { return waitedFor(scene.query, piece.item); });
        const auto coreName = [&](const Piece &piece) {
            const std::uint32_t core = changes[piece.item].core();
            return core < schedule.cores.size() ? labelOf(schedule.cores[core]) : "";
        };
        const Palette &palette = painter.palettes().of(scene.runColours, shade);
        return painter.shareText(
            row, painter.paintBlocks(m_states.of(ThreadState::Running), row, palette, coreName).covered);
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *piece = m_states.pieceAt(point);
        return piece ? stateSelection(*point.scene.query.schedule, id().index, piece->item) : Selection();
    }

    [[nodiscard]] std::optional<std::size_t> lineOf(const Query & /*query*/, const Selection &item) const override
    {
        return item.isRunOrState() && item.threads.front() == id().index ? std::optional<std::size_t>(0) : std::nullopt;
    }

    [[nodiscard]] ItemDetails describe(const Query &query, const Selection &item) const override
    {
        const StateChange &change = query.schedule->threads[id().index][item.index];
        std::string state(nameOf(change.state));
        state.front() = char(std::toupper(state.front()));
        ItemDetails result{threadTitle(*query.trace, id().index),
                           {{state, formatDuration(item.span.length(), query.axis())}, whenDetail(query, item.span)}};
        if (const std::string_view cause = causeOf(*query.schedule, change); !cause.empty())
            result.details.push_back({"In", std::string(cause)});
        if (change.state == ThreadState::Runnable)
            result.details.push_back({"After", change.woken ? "a wake-up" : "a preemption"});
        addWaker(query, item, result);
        return result;
    }

    void describeFurther(const Query &query, const Selection &item, ItemDetails &details,
                         const Job & /*job*/) const override
    {
        addWait(query, item, details);
        addRanInstead(query, item, details);
        addEnclosingSlices(query, item, details);
    }

    [[nodiscard]] std::vector<Arrow> arrowsOf(const Query &query, const Selection &item,
                                              const Job & /*job*/) const override
    {
        const Wait *wait = waitOf(query, item);
        const std::optional<Release> release = wait ? releaseOf(query, *wait, item.span) : std::nullopt;
        if (!release)
            return {};
        return {{{{TrackKind::Thread, release->thread}, 0, release->time}, {id(), 0, item.span.end}}};
    }

private:
    /// The lock or the kind of call, or else the kernel's reason, unless that is only "sleep", which the line itself
    /// says.
    [[nodiscard]] std::string waitedFor(const Query &query, std::size_t state) const
    {
        const Wait *wait = waitOf(query, stateSelection(*query.schedule, id().index, state));
        if (wait && wait->kind != WaitKind::Other)
            return std::string(synchronizationOnAxis(query)->labelOf(*wait));
        const std::string_view cause = causeOf(*query.schedule, query.schedule->threads[id().index][state]);
        return std::string(cause == "sleep" || cause == "other" ? "" : cause);
    }

    void buildIndex(const Scene &scene, const Job & /*job*/) override
    {
        const Schedule *schedule = scene.query.schedule.get();
        for (std::uint32_t index = 0; schedule && index < schedule->threads[id().index].size(); ++index) {
            const ThreadState state = schedule->threads[id().index][index].state;
            Piece piece{schedule->stateSpan(id().index, index), id().index, index};
            if (state == ThreadState::Running && scene.colourBy == ColourBy::Reason) {
                const Selection run = stateSelection(*schedule, id().index, index);
                piece.key = std::uint32_t(run.isRun() ? schedule->cores[run.track.index].runs[run.index].reason
                                                      : EndReason::End);
            }
            if (state == ThreadState::Running || !piece.span.empty())
                m_states.add(state, piece);
        }
        m_states.finish();
    }

    StateLanes m_states;
};

const Registered<TrackRenderer> threadRenderer(TrackRenderer::of<ThreadTrack>(TrackKind::Thread));

} // namespace
} // namespace corelane
