#include "models/timeline/scene.h"

#include "core/query/compare.h"
#include "core/query/tablekind.h"
#include "models/base/theme.h"

#include <numeric>
#include <unordered_map>

namespace corelane {
namespace {

std::vector<QRgb> coloursOfThreads(const Trace &trace, const std::vector<std::uint32_t> &ranks, ColourBy colourBy)
{
    std::vector<ThreadIndex> busiestFirst(ranks.size());
    for (ThreadIndex thread = 0; thread < ranks.size(); ++thread)
        busiestFirst[ranks[thread]] = thread;
    std::map<std::pair<std::vector<TargetId>, TargetId>, std::size_t> processRanks;
    std::vector<QRgb> colours(ranks.size());
    for (const ThreadIndex index : busiestFirst) {
        const Thread &thread = trace.threads[index];
        std::size_t rank = ranks[index];
        if (colourBy == ColourBy::Process)
            rank = processRanks.try_emplace({thread.job, thread.pid.value_or(thread.tid)}, processRanks.size())
                       .first->second;
        colours[index] = identityColour(rank).rgb();
    }
    return colours;
}

std::vector<QRgb> coloursOfSlices(const Trace &trace)
{
    std::vector<QRgb> colours;
    for (std::size_t name = 0; trace.slices && name < trace.slices->names.size(); ++name)
        colours.push_back(colourOfName(trace.slices->names[name]).rgb());
    return colours;
}

void chooseRunColours(Scene &scene)
{
    scene.runColours = scene.threadColours;
    if (scene.colourBy != ColourBy::Reason)
        return;
    scene.runColours.clear();
    for (int reason = 0; reason <= int(EndReason::End); ++reason)
        scene.runColours.push_back(colourOf(EndReason(reason)));
}

std::vector<float> buildOverview(const Scene &scene)
{
    constexpr int bins = 4096;
    std::vector<float> heights(bins);
    Columns columns;
    const auto add = [&](const Lane &lane) {
        lane.bin(scene.query.extent(), bins, HUGE_VAL, Precision::Quick, columns);
        for (int bin = 0; bin < bins && columns.hasNarrow; ++bin)
            heights[bin] += columns.shares[bin];
    };
    if (scene.all) {
        std::ranges::for_each(scene.all->cores, add);
    } else {
        for (const auto &tracks : scene.tracks)
            std::ranges::for_each(tracks->sliceRows, add);
    }
    const float full = std::max(std::ranges::max(heights), 1e-9F);
    for (float &height : heights)
        height /= full;
    return heights;
}

void addRunLayers(Scene &scene, const std::vector<ThreadIndex> &selected, const Scene *before, const Job &job)
{
    const Schedule &schedule = *scene.query.schedule;
    const auto layerOf = [&](const std::optional<std::vector<ThreadIndex>> &threads) {
        if (before) {
            for (const auto &layer : {before->all, before->filtered, before->selected}) {
                if (layer && layer->threads == threads)
                    return layer;
            }
        }
        return std::make_shared<const RunLayer>(buildRunLayer(schedule, threads, scene.colourBy, job));
    };
    scene.all = layerOf(std::nullopt);
    if (scene.query.threads)
        scene.filtered = layerOf(scene.query.threads);
    if (!selected.empty())
        scene.selected = layerOf(selected);
    scene.gaps = before ? before->gaps : std::make_shared<const std::vector<GapLanes>>(buildGapLanes(schedule, job));
    const bool sameThreads = before && before->query.threads == scene.query.threads;
    scene.runnable =
        sameThreads ? before->runnable : std::make_shared<const Occupancy>(buildRunnable(scene.query, job));
}

void addTracks(Scene &scene, const std::vector<ThreadIndex> &threads, const Scene *before, const Job &job)
{
    std::unordered_map<ThreadIndex, std::shared_ptr<const ThreadTracks>> built;
    std::vector<std::shared_ptr<const ThreadTracks>> loose;
    if (before) {
        for (const auto &tracks : before->tracks)
            (tracks->thread == noThread ? loose.emplace_back() : built[tracks->thread]) = tracks;
    } else {
        for (ThreadTracks &tracks : buildLooseTracks(scene.query))
            loose.push_back(std::make_shared<const ThreadTracks>(std::move(tracks)));
    }
    std::vector<ThreadIndex> missing;
    std::ranges::copy_if(threads, std::back_inserter(missing),
                         [&](ThreadIndex thread) { return !built.contains(thread); });
    for (ThreadTracks &tracks : buildThreadTracks(scene.query, missing, scene.colourBy, job)) {
        const ThreadIndex thread = tracks.thread;
        built[thread] = std::make_shared<const ThreadTracks>(std::move(tracks));
    }
    for (const ThreadIndex thread : threads)
        scene.tracks.push_back(built[thread]);
    scene.tracks.insert(scene.tracks.end(), loose.begin(), loose.end());
}

void addCriticalPath(Scene &scene, const Job &job)
{
    scene.path = criticalPathOf(scene.query, job);
    std::vector<std::vector<Piece>> byState(std::size_t(ThreadState::Unknown) + 1);
    for (std::uint32_t index = 0; index < scene.path.size(); ++index)
        byState[std::size_t(scene.path[index].state)].push_back(
            {scene.path[index].span, scene.path[index].thread, index});
    scene.pathTracks.label = "Critical path";
    for (std::vector<Piece> &pieces : byState)
        scene.pathTracks.states.emplace_back(std::move(pieces));
}

std::vector<ThreadIndex> automaticPins(const Query &query, const std::vector<std::uint32_t> &ranks)
{
    std::vector<ThreadIndex> pins;
    if (!hasCores(query)) {
        if (const Slices *slices = slicesOnAxis(query)) {
            for (const SliceTrack &track : slices->tracks)
                pins.push_back(track.slices.empty() ? noThread : track.thread);
            for (const CounterTrack &counter : slices->counters)
                pins.push_back(counter.thread);
        }
        std::ranges::sort(pins);
        pins.erase(std::unique(pins.begin(), pins.end()), pins.end());
        std::erase(pins, noThread);
        return pins;
    }
    // With many cores, their lanes need all the room, unless the user has singled threads out.
    constexpr std::size_t manyCores = 24;
    constexpr std::size_t mostPins = 12;
    if (query.schedule->cores.size() > manyCores && !query.threads)
        return pins;
    for (ThreadIndex thread = 0; thread < ranks.size(); ++thread) {
        if (query.includes(thread) && !query.schedule->threads[thread].empty())
            pins.push_back(thread);
    }
    std::ranges::sort(pins, {}, [&](ThreadIndex thread) { return ranks[thread]; });
    pins.resize(pins.size() <= mostPins ? pins.size() : mostPins / 2);
    return pins;
}

/// The pins that the filter lets through, then the selected threads that are not among them.
std::vector<ThreadIndex> threadsWithLanes(const Query &query, std::vector<ThreadIndex> pins,
                                          const std::vector<ThreadIndex> &selected)
{
    constexpr std::size_t mostSelectedLanes = 8;
    std::erase_if(pins, [&](ThreadIndex thread) { return !query.includes(thread); });
    for (std::size_t index = 0; index < selected.size() && selected.size() <= mostSelectedLanes; ++index) {
        if (std::ranges::find(pins, selected[index]) == pins.end())
            pins.push_back(selected[index]);
    }
    return pins;
}

Scene startScene(const Query &query, ColourBy colourBy, const Scene *previous)
{
    Scene scene{.query = query, .colourBy = colourBy};
    const bool sameTrace = previous && previous->query.trace == query.trace;
    scene.ranks =
        sameTrace ? previous->ranks : std::make_shared<const std::vector<std::uint32_t>>(threadRanks(*query.trace));
    scene.sliceColours =
        sameTrace ? previous->sliceColours : std::make_shared<const std::vector<QRgb>>(coloursOfSlices(*query.trace));
    scene.threadColours = coloursOfThreads(*query.trace, *scene.ranks, colourBy);
    return scene;
}

void fillScene(Scene &scene, const std::vector<ThreadIndex> &lanes, const std::vector<ThreadIndex> &selected,
               bool withPath, const Scene *previous, const Job &job)
{
    const bool sameData = previous && previous->query.trace == scene.query.trace
        && previous->query.schedule == scene.query.schedule && previous->colourBy == scene.colourBy;
    const Scene *before = sameData ? previous : nullptr;
    chooseRunColours(scene);
    if (hasCores(scene.query))
        addRunLayers(scene, selected, before, job);
    addTracks(scene, lanes, before, job);
    if (withPath && hasCores(scene.query))
        addCriticalPath(scene, job);
    scene.overview = before ? before->overview : std::make_shared<const std::vector<float>>(buildOverview(scene));
}

} // namespace

Span Scene::ownSpan(Span drawn) const
{
    const auto own = [this](Time time) {
        const WideTime sinceStart = time - shift - query.extent().begin;
        return nearestTime(query.extent().begin + (stretch == 1 ? sinceStart : WideTime(double(sinceStart) * stretch)));
    };
    return {own(drawn.begin), std::max(own(drawn.end), own(drawn.begin) + 1)};
}

std::vector<Scene> buildScenes(const SceneRequest &request, const std::vector<Scene> &previous, const Job &job)
{
    const auto previousAt = [&](std::size_t index) { return index < previous.size() ? &previous[index] : nullptr; };
    const TimelineOptions &options = request.options;
    std::vector<Scene> scenes{startScene(request.query, options.colourBy, previousAt(0))};
    scenes[0].pins = options.pins ? *options.pins : automaticPins(request.query, *scenes[0].ranks);
    // Two sets of cores need the room.
    if (request.against && !options.pins && hasCores(request.query))
        scenes[0].pins.clear();
    const std::vector<ThreadIndex> lanes = threadsWithLanes(request.query, scenes[0].pins, request.selected);
    fillScene(scenes[0], lanes, request.selected, options.showsCriticalPath, previousAt(0), job);
    if (!request.against)
        return scenes;

    Scene other = startScene(*request.against, options.colourBy, previousAt(1));
    other.shift = WideTime(request.query.extent().begin) - request.against->extent().begin + options.compareOffset;
    if (request.against->axis() != request.query.axis())
        other.stretch =
            double(request.against->extent().length()) / double(std::max<Time>(request.query.extent().length(), 1));
    other.matches = matchThreads(*request.query.trace, *request.against->trace);
    const std::vector<ThreadIndex> &inFirst = other.matches;
    std::vector<ThreadIndex> inOther(request.query.trace->threads.size(), noThread);
    for (ThreadIndex thread = 0; thread < inFirst.size(); ++thread) {
        if (inFirst[thread] != noThread) {
            other.threadColours[thread] = scenes[0].threadColours[inFirst[thread]];
            inOther[inFirst[thread]] = thread;
        }
    }
    const auto counterparts = [&](std::vector<ThreadIndex> threads) {
        for (ThreadIndex &thread : threads)
            thread = inOther[thread];
        std::erase(threads, noThread);
        return threads;
    };
    fillScene(other, counterparts(lanes), counterparts(request.selected), options.showsCriticalPath, previousAt(1),
              job);
    scenes.push_back(std::move(other));
    return scenes;
}

Span drawnExtent(const Query &a, const std::optional<Query> &b, const TimelineOptions &options)
{
    Span extent = a.extent();
    if (b) {
        const WideTime begin = WideTime(extent.begin) + options.compareOffset;
        const WideTime end = begin + (a.axis() == b->axis() ? b->extent() : extent).length();
        extent = {std::min(extent.begin, nearestTime(begin)), std::max(extent.end, nearestTime(end))};
    }
    return {extent.begin, std::max(extent.end, extent.begin + 1)};
}

QRgb colourOf(EndReason reason)
{
    switch (reason) {
    case EndReason::Block:
    case EndReason::Sleep:
        return identityColour(0).rgb();
    case EndReason::Preempt:
        return identityColour(1).rgb();
    case EndReason::Exit:
        return identityColour(2).rgb();
    case EndReason::Migrate:
        return identityColour(3).rgb();
    case EndReason::Direct:
    case EndReason::Switch:
        return identityColour(4).rgb();
    case EndReason::Uninterruptible:
        return identityColour(5).rgb();
    case EndReason::Window:
    case EndReason::Lost:
    case EndReason::End:
        break;
    }
    return identityColour(6).rgb();
}

} // namespace corelane
