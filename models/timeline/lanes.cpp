#include "models/timeline/lanes.h"

#include "core/base/limits.h"

namespace corelane {
namespace {

static_assert(limits::threads < Sketch::keyLimit);

/// With few cores, a frame has few enough columns to bin them without.
void addSketchesIfCrowded(Lane &lane, const Schedule &schedule)
{
    constexpr std::size_t mostCoresWithout = 24;
    if (schedule.cores.size() > mostCoresWithout)
        lane.addSketches();
}

Lane laneOfSpans(const std::vector<Span> &spans)
{
    std::vector<Piece> pieces;
    pieces.reserve(spans.size());
    for (const Span span : spans)
        pieces.push_back({span});
    return Lane(std::move(pieces));
}

} // namespace

const Slices *slicesOnAxis(const Query &query)
{
    return !query.schedule || query.schedule->kind == ScheduleKind::Recorded || query.schedule->prediction
        ? query.events().slices.get()
        : nullptr;
}

RunLayer buildRunLayer(const Schedule &schedule, std::optional<std::vector<ThreadIndex>> threads, ColourBy colourBy,
                       const Job &job)
{
    std::vector<char> isWanted(schedule.threads.size(), char(!threads));
    for (const ThreadIndex thread : threads.value_or(std::vector<ThreadIndex>()))
        isWanted[thread] = 1;
    RunLayer layer{std::move(threads), std::vector<Lane>(schedule.cores.size())};
    parallelFor(job, schedule.cores.size(), [&](const Task &task) {
        const std::vector<Run> &runs = schedule.cores[task.index].runs;
        std::vector<Piece> pieces;
        pieces.reserve(layer.threads ? 0 : runs.size());
        for (std::uint32_t index = 0; index < runs.size(); ++index) {
            const Run &run = runs[index];
            if (isWanted[run.thread] != 0)
                pieces.push_back(
                    {run.span, colourBy == ColourBy::Reason ? std::uint32_t(run.reason) : run.thread, index});
        }
        layer.cores[task.index] = Lane(std::move(pieces));
        addSketchesIfCrowded(layer.cores[task.index], schedule);
    });
    return layer;
}

std::vector<GapLanes> buildGapLanes(const Schedule &schedule, const Job &job)
{
    std::vector<GapLanes> lanes(schedule.cores.size());
    parallelFor(job, lanes.size(), [&](const Task &task) {
        const CoreLane &core = schedule.cores[task.index];
        lanes[task.index] = {laneOfSpans(core.waits), laneOfSpans(core.unknown)};
        addSketchesIfCrowded(lanes[task.index].waits, schedule);
    });
    return lanes;
}

Occupancy buildRunnable(const Query &query, const Job &job)
{
    const Schedule &schedule = *query.schedule;
    std::vector<Time> begins;
    std::vector<Time> ends;
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        job.checkStop();
        for (std::size_t index = 0; query.includes(thread) && index < schedule.threads[thread].size(); ++index) {
            const Span span = schedule.stateSpan(thread, index);
            if (schedule.threads[thread][index].state == ThreadState::Runnable && !span.empty()) {
                begins.push_back(span.begin);
                ends.push_back(span.end);
            }
        }
    }
    return {std::move(begins), std::move(ends), job};
}

std::vector<Lane> lanesOf(std::vector<std::vector<Piece>> rows)
{
    return {std::make_move_iterator(rows.begin()), std::make_move_iterator(rows.end())};
}

std::vector<Lane> sliceLanes(const SliceTrack &track, bool ofInstants)
{
    std::vector<std::vector<Piece>> byDepth;
    for (std::uint32_t index = 0; index < track.slices.size(); ++index) {
        const Slice &slice = track.slices[index];
        byDepth.resize(std::max<std::size_t>(byDepth.size(), slice.depth + 1));
        if (slice.isInstant == ofInstants)
            byDepth[slice.depth].push_back({slice.span, slice.name, index});
    }
    return lanesOf(std::move(byDepth));
}

} // namespace corelane
