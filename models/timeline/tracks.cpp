#include "models/timeline/tracks.h"

#include "core/base/limits.h"
#include "models/selection/selection.h"

#include <unordered_map>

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

std::vector<Lane> lanesOf(std::vector<std::vector<Piece>> rows)
{
    return {std::make_move_iterator(rows.begin()), std::make_move_iterator(rows.end())};
}

std::vector<Lane> stateLanes(const Schedule &schedule, ThreadIndex thread, ColourBy colourBy)
{
    std::vector<std::vector<Piece>> byState(std::size_t(ThreadState::Unknown) + 1);
    const std::vector<StateChange> &changes = schedule.threads[thread];
    for (std::uint32_t index = 0; index < changes.size(); ++index) {
        const StateChange &change = changes[index];
        // The key that stands for none in a lane must not be used for a cause that is not known.
        Piece piece{schedule.stateSpan(thread, index), std::min(change.detail, Columns::noKey - 1), index};
        if (change.state == ThreadState::Running && colourBy == ColourBy::Reason) {
            const Selection run = stateSelection(schedule, thread, index);
            piece.key = std::uint32_t(run.kind == Selection::Kind::Run ? schedule.cores[run.lane].runs[run.index].reason
                                                                       : EndReason::End);
        } else if (change.state == ThreadState::Running) {
            piece.key = thread;
        } else if (piece.span.empty()) {
            continue;
        }
        byState[std::size_t(change.state)].push_back(piece);
    }
    return lanesOf(std::move(byState));
}

std::vector<Lane> sliceLanes(const SliceTrack &track)
{
    std::vector<std::vector<Piece>> byDepth;
    for (std::uint32_t index = 0; index < track.slices.size(); ++index) {
        const Slice &slice = track.slices[index];
        byDepth.resize(std::max<std::size_t>(byDepth.size(), slice.depth + 1));
        byDepth[slice.depth].push_back({slice.span, slice.name, index});
    }
    return lanesOf(std::move(byDepth));
}

} // namespace

const Slices *slicesOnAxis(const Query &query)
{
    return !query.schedule || query.schedule->kind == ScheduleKind::Recorded ? query.trace->slices.get() : nullptr;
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

std::vector<ThreadTracks> buildThreadTracks(const Query &query, const std::vector<ThreadIndex> &threads,
                                            ColourBy colourBy, const Job &job)
{
    const Slices *slices = slicesOnAxis(query);
    std::unordered_map<ThreadIndex, std::size_t> trackOf;
    std::unordered_map<ThreadIndex, std::vector<const CounterTrack *>> countersOf;
    for (std::size_t track = 0; slices && track < slices->tracks.size(); ++track)
        trackOf[slices->tracks[track].thread] = track;
    for (std::size_t counter = 0; slices && counter < slices->counters.size(); ++counter)
        countersOf[slices->counters[counter].thread].push_back(&slices->counters[counter]);

    std::vector<ThreadTracks> result(threads.size());
    parallelFor(job, threads.size(), [&](const Task &task) {
        ThreadTracks &tracks = result[task.index];
        tracks.thread = threads[task.index];
        tracks.label = labelOf(query.trace->threads[tracks.thread]);
        if (query.schedule && !query.schedule->threads[tracks.thread].empty())
            tracks.states = stateLanes(*query.schedule, tracks.thread, colourBy);
        if (const auto track = trackOf.find(tracks.thread); track != trackOf.end()) {
            tracks.sliceTrack = track->second;
            tracks.sliceRows = sliceLanes(slices->tracks[track->second]);
        }
        if (const auto counters = countersOf.find(tracks.thread); counters != countersOf.end()) {
            for (const CounterTrack *counter : counters->second)
                tracks.counters.emplace_back(*counter);
        }
    });
    return result;
}

std::vector<ThreadTracks> buildLooseTracks(const Query &query)
{
    std::vector<ThreadTracks> result;
    const Slices *slices = slicesOnAxis(query);
    if (!slices)
        return result;
    for (std::size_t index = 0; index < slices->tracks.size(); ++index) {
        const SliceTrack &track = slices->tracks[index];
        if (track.thread == noThread && !track.slices.empty())
            result.push_back({.label = track.name, .sliceTrack = index, .sliceRows = sliceLanes(track)});
    }
    ThreadTracks counters;
    for (const CounterTrack &counter : slices->counters) {
        if (counter.thread == noThread)
            counters.counters.emplace_back(counter);
    }
    if (!counters.counters.empty())
        result.push_back(std::move(counters));
    return result;
}

} // namespace corelane
