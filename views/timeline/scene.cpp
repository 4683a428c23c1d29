#include "views/timeline/scene.h"

#include "core/query/compare.h"
#include "core/query/tablekind.h"
#include "models/base/theme.h"
#include "models/timeline/viewport.h"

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
    } else if (const Slices *slices = slicesOnAxis(scene.query)) {
        for (const SliceTrack &track : slices->tracks)
            std::ranges::for_each(sliceLanes(track, false), add);
    }
    const float full = std::max(std::ranges::max(heights), 1e-9F);
    for (float &height : heights)
        height /= full;
    return heights;
}

void addRunLayers(Scene &scene, const Scene *before, const Job &job)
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
    if (!scene.selectedThreads.empty())
        scene.selected = layerOf(scene.selectedThreads);
    scene.gaps = before ? before->gaps : std::make_shared<const std::vector<GapLanes>>(buildGapLanes(schedule, job));
    const bool sameThreads = before && before->query.threads == scene.query.threads;
    scene.runnable =
        sameThreads ? before->runnable : std::make_shared<const Occupancy>(buildRunnable(scene.query, job));
}

/// Lists the lines that the pins, the folds and the thread filter leave. A selected waker is shown all the same.
class RowLister {
public:
    RowLister(Scene &scene, const TimelineOptions &options) : m_scene(scene), m_options(options) {}

    void add(const TrackNode &node, std::uint16_t indent = 0)
    {
        const Query &query = m_scene.query;
        const bool isFilteredOut =
            query.threads && !node.threads.empty() && std::ranges::none_of(node.threads, [&](ThreadIndex thread) {
                return query.includes(thread) || std::ranges::count(m_scene.selectedThreads, thread) > 0;
            });
        if (isFilteredOut)
            return;
        // A pinned track is in its usual place too, but arrows and scrolling go to the pin.
        m_scene.firstRows.emplace(&node, m_scene.rows.size());
        const bool isFolded = foldOf(node);
        for (std::uint32_t line = 0; line < (isFolded ? 1 : node.lines); ++line)
            m_scene.rows.push_back({&node, line, indent, isFolded});
        for (std::size_t child = 0; child < node.children.size() && !isFolded; ++child)
            add(*node.children[child], std::uint16_t(indent + 1));
    }

    /// It takes the node from `before`, if that has one, with the index that it has built.
    void addExtra(const TrackId &id, const Scene *before = nullptr)
    {
        std::shared_ptr<const TrackNode> node;
        for (std::size_t index = 0; before && index < before->extraNodes.size(); ++index)
            node = before->extraNodes[index]->id == id ? before->extraNodes[index] : node;
        add(*m_scene.extraNodes.emplace_back(
            node ? node : std::make_shared<const TrackNode>(makeNode(m_scene.query, makeTrack(id)))));
    }

    /// It must run before its height is known, and need not run again while the schedule stays.
    void addResult(const TrackId &id, const Scene *before, const Job &job)
    {
        for (std::size_t index = 0; before && index < before->extraNodes.size(); ++index) {
            if (before->extraNodes[index]->id == id && before->query.options == m_scene.query.options)
                return add(*m_scene.extraNodes.emplace_back(before->extraNodes[index]));
        }
        std::unique_ptr<Track> track = makeTrack(id);
        track->prepare(m_scene, job);
        add(*m_scene.extraNodes.emplace_back(
            std::make_shared<const TrackNode>(makeNode(m_scene.query, std::move(track)))));
    }

private:
    [[nodiscard]] bool foldOf(const TrackNode &node) const
    {
        if (const auto chosen = m_options.folds.find(node.id); chosen != m_options.folds.end())
            return chosen->second;
        if (node.id.kind == TrackKind::Thread && m_options.foldsThreads)
            return true;
        // A filter leaves room for the processes that it keeps and, if it is narrow, for all that leads to its threads.
        constexpr std::size_t fewThreads = 8;
        const std::optional<std::vector<ThreadIndex>> &kept = m_scene.query.threads;
        const bool isOpened = kept && !node.threads.empty()
            && (kept->size() <= fewThreads || !node.parent || node.role == LaneGroup::Role::Process);
        return node.startsFolded && !isOpened;
    }

    Scene &m_scene;
    const TimelineOptions &m_options;
};

void listRows(Scene &scene, const TimelineOptions &options, std::optional<std::uint32_t> side, const Scene *before,
              const Job &job)
{
    RowLister lister(scene, options);
    if (side)
        lister.addExtra({TrackKind::Heading, *side});
    for (const TrackNode *node : scene.outline->cores)
        lister.add(*node);
    scene.coreRows = scene.rows.size();
    if (!scene.path.empty())
        lister.addExtra({TrackKind::CriticalPath});
    for (const TrackId &pin : options.pins) {
        if (pin.kind == TrackKind::Result)
            lister.addResult(pin, before, job);
        else if (const TrackNode *node = scene.outline->find(pin))
            lister.add(*node);
        else if (pin.kind >= TrackKind::Lock)
            lister.addExtra(pin, before);
    }
    scene.pinnedRows = scene.rows.size();
    for (std::size_t index = 0; index < scene.outline->others.size() && !options.showsOnlyPins; ++index)
        lister.add(*scene.outline->others[index]);
}

std::vector<Arrow> flowsOfThread(const Slices &slices, ThreadIndex thread, std::optional<Span> within)
{
    const auto isAsked = [&](SliceRef end) {
        const Span span = slices[end].span;
        return slices.tracks[end.track].thread == thread
            && (!within || (span.begin >= within->begin && span.end <= within->end));
    };
    std::vector<Arrow> arrows;
    for (const Flow &flow : slices.flows) {
        if (isAsked(flow.source) || isAsked(flow.target))
            arrows.push_back(arrowOf(slices, flow));
    }
    return arrows;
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

/// `side` is 0 or 1 in a comparison.
void fillScene(Scene &scene, const TimelineOptions &options, std::optional<std::uint32_t> side, const Scene *previous,
               const Job &job)
{
    const bool sameData = previous && previous->query.trace == scene.query.trace
        && previous->query.schedule == scene.query.schedule && previous->colourBy == scene.colourBy;
    const Scene *before = sameData ? previous : nullptr;
    chooseRunColours(scene);
    if (hasCores(scene.query))
        addRunLayers(scene, before, job);
    if (options.showsCriticalPath && hasCores(scene.query))
        scene.path = criticalPathOf(criticalPathQuery(scene.query, options), job);
    scene.overview = before ? before->overview : std::make_shared<const std::vector<float>>(buildOverview(scene));
    scene.outline = before ? before->outline : std::make_shared<const Outline>(scene.query, job);
    listRows(scene, options, side, before, job);
    // About a screenful, so that the first picture is whole, unless the cores would then wait long for it. The window
    // prepares the others as they come into view.
    constexpr std::size_t screenful = 80;
    constexpr std::size_t manyRuns = 500'000;
    std::size_t runs = 0;
    for (std::size_t core = 0; scene.all && core < scene.all->cores.size(); ++core)
        runs += scene.all->cores[core].pieces().size();
    parallelFor(job, std::min(scene.rows.size(), scene.coreRows + (runs < manyRuns ? screenful : 0)),
                [&](const Task &task) { scene.rows[task.index].node->track->prepare(scene, job); });
}

/// A's pins and folds, for the matching tracks of B.
TimelineOptions optionsForB(TimelineOptions options, const std::vector<ThreadIndex> &threadsInB)
{
    const auto inB = [&](const TrackId &id) {
        if (id.kind == TrackKind::Slices || id.kind == TrackKind::Counter)
            return TrackId();
        return id.kind == TrackKind::Thread ? TrackId{id.kind, threadsInB[id.index]} : id;
    };
    options.showsCriticalPath = options.showsCriticalPath && !options.pathTarget;
    std::ranges::transform(options.pins, options.pins.begin(), inB);
    for (const auto &[id, isFolded] : std::exchange(options.folds, {}))
        options.folds[inB(id)] = isFolded;
    return options;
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

const TrackNode *Scene::nodeOf(const TrackId &track) const
{
    const auto extra = std::ranges::find(extraNodes, track, [](const auto &node) { return node->id; });
    return extra == extraNodes.end() ? outline->find(track) : extra->get();
}

std::optional<std::size_t> Scene::rowOf(const TrackId &track, std::size_t line) const
{
    const TrackNode *const own = nodeOf(track);
    for (const TrackNode *node = own; node; node = node->parent) {
        if (const auto first = firstRows.find(node); first != firstRows.end())
            return first->second + (node == own && !rows[first->second].isFolded ? line : 0);
    }
    return std::nullopt;
}

std::vector<Scene> buildScenes(const SceneRequest &request, const std::vector<Scene> &previous, const Job &job)
{
    const auto previousAt = [&](std::size_t index) { return index < previous.size() ? &previous[index] : nullptr; };
    const TimelineOptions &options = request.options;
    std::vector<Scene> scenes{startScene(request.query, options.colourBy, previousAt(0))};
    scenes[0].selectedThreads = request.selection.threads;
    if (request.selection.isItem())
        scenes[0].arrows = makeTrack(request.selection.track)->arrowsOf(request.query, request.selection, job);
    if (const Selection &selected = request.selection;
        scenes[0].arrows.empty() && selected.threads.size() == 1 && slicesOnAxis(request.query))
        scenes[0].threadFlows = flowsOfThread(*slicesOnAxis(request.query), selected.threads.front(),
                                              selected.isItem() ? std::optional(selected.span) : std::nullopt);
    fillScene(scenes[0], options, request.against ? std::optional(0U) : std::nullopt, previousAt(0), job);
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
    for (const ThreadIndex thread : request.selection.threads) {
        if (inOther[thread] != noThread)
            other.selectedThreads.push_back(inOther[thread]);
    }
    std::ranges::sort(other.selectedThreads);
    fillScene(other, optionsForB(options, inOther), 1, previousAt(1), job);
    scenes.push_back(std::move(other));
    return scenes;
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
