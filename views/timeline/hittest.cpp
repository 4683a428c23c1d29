#include "views/timeline/hittest.h"

#include "models/base/qtext.h"
#include "models/selection/itemdetails.h"

#include <fmt/format.h>

namespace corelane {
namespace {

constexpr double reachPixels = 2.5;

const Piece *statePieceAt(const ThreadTracks &tracks, Time time, Time reach)
{
    if (tracks.states.empty())
        return nullptr;
    for (const ThreadState state : {ThreadState::Running, ThreadState::Runnable, ThreadState::Blocked,
                                    ThreadState::Uninterruptible, ThreadState::Unknown}) {
        const Piece *piece = tracks.lane(state).pieceNear(time, reach);
        // A wide neighbour is easy to hit by itself, and must not take the clicks of a brief state beside it.
        if (piece && (piece->span.contains(time) || piece->span.length() <= reach))
            return piece;
    }
    return nullptr;
}

ItemDetails describeGap(const Scene &scene, const TimelineRow &row, Time time)
{
    const Schedule &schedule = *scene.query.schedule;
    const CoreLane &core = schedule.cores[row.index];
    Span gap = schedule.span;
    std::string what = schedule.gapsAreIdle ? "Idle" : "Nothing traced";
    const GapLanes &lanes = (*scene.gaps)[row.index];
    for (const auto &[lane, name] : {std::pair(&scene.all->cores[row.index], "Filtered out"),
                                     {&lanes.waits, "Waited for the replay's order"},
                                     {&lanes.unknown, "Unknown"}}) {
        const std::vector<Piece> &pieces = lane->pieces();
        const auto next =
            std::ranges::upper_bound(pieces, time, {}, [](const Piece &piece) { return piece.span.begin; });
        if (next != pieces.begin() && (next - 1)->span.contains(time))
            return {labelOf(core), {{name, formatDuration((next - 1)->span.length(), schedule.axis)}}};
        gap = {next == pieces.begin() ? gap.begin : std::max(gap.begin, (next - 1)->span.end),
               next == pieces.end() ? gap.end : std::min(gap.end, next->span.begin)};
    }
    return gap.contains(time) ? ItemDetails{labelOf(core), {{what, formatDuration(gap.length(), schedule.axis)}}}
                              : ItemDetails();
}

ItemDetails describeStrip(const Scene &scene, Span pixel)
{
    double running = 0;
    Columns column;
    for (const Lane &core : scene.counted().cores) {
        core.bin(pixel, 1, HUGE_VAL, Precision::Quick, column);
        running += column.covered;
    }
    return {"Threads",
            {{"Running", fmt::format("{:.1f}", running)},
             {"Runnable", fmt::format("{:.1f}", scene.runnable->averages(pixel, 1).front())}}};
}

ItemDetails describeCounter(const CounterLane &counter, Time time)
{
    const CounterLane::Extremes value = counter.within({time, time});
    return {counter.track().name,
            {{"Value", value.empty() ? "none yet" : fmt::format("{} {}", value.most, counter.track().unit)}}};
}

ItemDetails describePoint(const TimelineFrame &frame, const TimelineRow &row, const QPoint &point)
{
    const Scene &scene = *row.scene;
    const TimeScale scale = frame.scaleOf(scene);
    const Time time = scale.timeAt(point.x());
    if (const Selection item = itemAt(frame, point); item.isItem())
        return describeItem(scene.query, item);
    if (point.x() < frame.layout.lanes.left())
        return {row.isTitled() ? row.tracks->label : ""};
    if (row.kind == TimelineRow::Kind::Core)
        return describeGap(scene, row, time);
    if (row.kind == TimelineRow::Kind::Strip)
        return describeStrip(scene, {time, std::max(scale.timeAt(point.x() + 1), time + 1)});
    return row.kind == TimelineRow::Kind::Counter ? describeCounter(row.tracks->counters[row.index], time)
                                                  : ItemDetails();
}

} // namespace

Selection itemAt(const TimelineFrame &frame, const QPoint &point)
{
    using Kind = TimelineRow::Kind;
    const TimelineRow *row = frame.layout.rowAt(point.y());
    if (!row)
        return {};
    if (point.x() < frame.layout.lanes.left())
        return row->tracks && row->tracks->thread != noThread ? Selection{.threads = {row->tracks->thread}}
                                                              : Selection();
    const Scene &scene = *row->scene;
    const TimeScale scale = frame.scaleOf(scene);
    const Time time = scale.timeAt(point.x() + 0.5);
    const Time reach = nearestTime(scale.lengthOf(reachPixels));
    if (row->kind == Kind::Core) {
        if (const Piece *piece = scene.counted().cores[row->index].pieceNear(time, reach))
            return runSelection(*scene.query.schedule, row->index, piece->item);
    } else if (row->kind == Kind::Slices) {
        if (const Piece *piece = row->tracks->sliceRows[row->index].pieceNear(time, reach))
            return sliceSelection(*scene.query.trace->slices, row->tracks->sliceTrack, piece->item);
    } else if (row->kind == Kind::States) {
        if (const Piece *piece = statePieceAt(*row->tracks, time, reach))
            return stateSelection(*scene.query.schedule, row->tracks->thread, piece->item);
    } else if (const Piece *piece = row->kind == Kind::Path ? statePieceAt(*row->tracks, time, reach) : nullptr) {
        const Schedule &schedule = *scene.query.schedule;
        const ThreadIndex thread = scene.path[piece->item].thread;
        if (!schedule.threads[thread].empty())
            return stateSelection(
                schedule, thread,
                schedule.stateIndexAt(thread, std::clamp(time, piece->span.begin, piece->span.end - 1)));
    }
    return {};
}

QString tooltipAt(const TimelineFrame &frame, const QPoint &point)
{
    const TimelineRow *row = frame.layout.rowAt(point.y());
    const ItemDetails item = row ? describePoint(frame, *row, point) : ItemDetails();
    if (item.title.empty() && item.details.empty())
        return {};
    QString html = "<qt><b>" + toHtml(item.title) + "</b><table>";
    for (const Detail &detail : item.details)
        html += "<tr><td style='white-space:pre'>" + toHtml(detail.label) + "  </td><td style='white-space:pre'>"
            + toHtml(detail.text) + "</td></tr>";
    return html + "</table></qt>";
}

} // namespace corelane
