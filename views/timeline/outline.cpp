#include "views/timeline/outline.h"

#include "views/tracks/grouptrack.h"

namespace corelane {
namespace {

void collectThreads(const LaneGroup &group, std::vector<ThreadIndex> &threads)
{
    if (group.id.kind == TrackKind::Thread)
        threads.push_back(group.id.index);
    for (const LaneGroup &child : group.children)
        collectThreads(child, threads);
}

/// The lines that it takes with its present folds.
std::size_t linesOf(const TrackNode &node)
{
    std::size_t lines = node.startsFolded ? 1 : node.lines;
    for (std::size_t child = 0; child < node.children.size() && !node.startsFolded; ++child)
        lines += linesOf(*node.children[child]);
    return lines;
}

} // namespace

Outline::Outline(const Query &query, const Job &job)
{
    const LaneGroups groups = groupLanes(query, job);
    if (!groups.cores.empty())
        cores.push_back(add(query, {.id = {TrackKind::Running}}, nullptr));
    for (const LaneGroup &core : groups.cores)
        cores.emplace_back(add(query, core, nullptr))->startsFolded = true;
    for (const LaneGroup &group : groups.others)
        others.push_back(add(query, group, nullptr));
    // Without cores the slices are all that there is to see, so everything stays open.
    if (!cores.empty())
        unfoldWhatFits();
    for (ThreadIndex thread = 0; query.schedule && thread < query.schedule->threads.size(); ++thread) {
        job.checkStop();
        const std::vector<StateChange> &changes = query.schedule->threads[thread];
        for (std::size_t index = 0; index < changes.size(); ++index) {
            if (!query.schedule->stateSpan(thread, index).empty())
                states[std::size_t(changes[index].state)] = true;
        }
    }
}

TrackNode *Outline::add(const Query &query, const LaneGroup &group, const TrackNode *parent)
{
    std::unique_ptr<Track> track;
    if (group.id.kind == TrackKind::Group) {
        std::vector<ThreadIndex> threads;
        collectThreads(group, threads);
        std::ranges::sort(threads);
        track = std::make_unique<GroupTrack>(group.id, group.label, std::move(threads));
    }
    TrackNode &node = m_nodes.emplace_back(makeNode(query, track ? std::move(track) : makeTrack(group.id)));
    node.label = group.label.empty() ? node.label : group.label;
    node.role = group.role;
    node.parent = parent;
    node.startsFolded = group.role == LaneGroup::Role::Minor || (group.role == LaneGroup::Role::Pool && !cores.empty());
    m_byId[group.id] = &node;
    std::span<const LaneGroup> children = group.children;
    // A thread without states would have an empty lane, so its slices take that place.
    if (group.id.kind == TrackKind::Thread && (!query.schedule || query.schedule->threads[group.id.index].empty())
        && !children.empty() && children.front().id.kind == TrackKind::Slices) {
        node.track = makeTrack(children.front().id);
        node.lines = node.track->lineCount(query);
        m_byId[children.front().id] = &node;
        children = children.subspan(1);
    }
    for (const LaneGroup &child : children)
        node.children.push_back(add(query, child, &node));
    return &node;
}

/// Among many processes all start folded, so that each can be seen. A few open, busiest first, as far as about a
/// screenful reaches, and so do their pools.
void Outline::unfoldWhatFits()
{
    constexpr std::ptrdiff_t screenful = 32;
    constexpr std::ptrdiff_t fewProcesses = 8;
    const auto isMajor = [](const TrackNode *node) { return node->role != LaneGroup::Role::Minor; };
    const std::ptrdiff_t major = std::ranges::count_if(others, isMajor);
    std::ptrdiff_t room = major > fewProcesses ? 0 : screenful - std::ssize(others);
    const auto unfoldIfItFits = [&](TrackNode &node, bool always) {
        node.startsFolded = false;
        const auto more = std::ptrdiff_t(linesOf(node)) - 1;
        node.startsFolded = !always && more > room;
        room -= node.startsFolded ? 0 : more;
    };
    for (TrackNode *node : others) {
        if (isMajor(node))
            unfoldIfItFits(*node,
                           node == others.front() && major <= fewProcesses && node->role != LaneGroup::Role::Pool);
        for (TrackNode *child : node->children) {
            if (child->role == LaneGroup::Role::Pool && !node->startsFolded)
                unfoldIfItFits(*child, false);
            else if (node->role != LaneGroup::Role::Process && node->id.kind == TrackKind::Group)
                child->startsFolded = child->id.kind == TrackKind::Group;
        }
    }
}

const TrackNode *Outline::find(const TrackId &id) const
{
    const auto found = m_byId.find(id);
    return found == m_byId.end() ? nullptr : found->second;
}

std::optional<std::uint32_t> Outline::sliceTrackOf(ThreadIndex thread) const
{
    const TrackNode &node = *find({TrackKind::Thread, thread});
    const TrackId &id =
        node.track->id() == node.id && !node.children.empty() ? node.children.front()->id : node.track->id();
    return id.kind == TrackKind::Slices ? std::optional(id.index) : std::nullopt;
}

TrackNode makeNode(const Query &query, std::unique_ptr<Track> track)
{
    TrackNode node{.id = track->id(),
                   .label = track->label(query),
                   .lines = track->lineCount(query),
                   .threads = track->threads(query)};
    node.track = std::move(track);
    return node;
}

} // namespace corelane
