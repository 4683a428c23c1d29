#include "views/timeline/outline.h"

#include "core/query/tablekind.h"
#include "models/timeline/lanes.h"

namespace corelane {

class OutlineBuilder {
public:
    OutlineBuilder(Outline &outline, const Query &query) : m_outline(outline), m_query(query)
    {
        const Slices *slices = slicesOnAxis(query);
        for (std::uint32_t track = 0; slices && track < slices->tracks.size(); ++track) {
            if (!slices->tracks[track].slices.empty())
                m_owned[slices->tracks[track].thread].push_back({TrackKind::Slices, track});
        }
        for (std::uint32_t counter = 0; slices && counter < slices->counters.size(); ++counter)
            m_owned[slices->counters[counter].thread].push_back({TrackKind::Counter, counter});
    }

    void addCores()
    {
        m_outline.cores.push_back(&add(nullptr, {TrackKind::Running}));
        for (std::uint32_t core = 0; core < m_query.schedule->cores.size(); ++core)
            m_outline.cores.push_back(&add(nullptr, {TrackKind::Core, core}));
    }

    void addThread(ThreadIndex thread)
    {
        std::span<const TrackId> owned = m_owned[thread];
        const bool hasStates = m_query.schedule && !m_query.schedule->threads[thread].empty();
        if (!hasStates && owned.empty())
            return;
        TrackNode &node = add(nullptr, {TrackKind::Thread, thread});
        m_outline.others.push_back(&node);
        // Without states the thread's own lane would be empty, so its slices take that place.
        if (!hasStates && owned.front().kind == TrackKind::Slices) {
            node.track = makeTrack(owned.front());
            node.lines = node.track->lineCount(m_query);
            m_outline.m_byId[owned.front()] = &node;
            owned = owned.subspan(1);
        }
        for (const TrackId &id : owned)
            add(&node, id);
    }

    void addLooseTracks()
    {
        for (const TrackId &id : m_owned[noThread])
            m_outline.others.push_back(&add(nullptr, id));
    }

private:
    TrackNode &add(TrackNode *parent, const TrackId &id)
    {
        TrackNode &node = m_outline.m_nodes.emplace_back(makeNode(m_query, id));
        node.parent = parent;
        if (parent)
            parent->children.push_back(&node);
        m_outline.m_byId[id] = &node;
        return node;
    }

    Outline &m_outline;
    const Query &m_query;
    /// The slice tracks and counters of each thread, and of `noThread`.
    std::map<ThreadIndex, std::vector<TrackId>> m_owned;
};

Outline::Outline(const Query &query, const std::vector<std::uint32_t> &ranks, const Job &job)
{
    OutlineBuilder builder(*this, query);
    if (hasCores(query))
        builder.addCores();
    std::vector<ThreadIndex> busiestFirst(ranks.size());
    for (ThreadIndex thread = 0; thread < ranks.size(); ++thread)
        busiestFirst[ranks[thread]] = thread;
    for (const ThreadIndex thread : busiestFirst)
        builder.addThread(thread);
    builder.addLooseTracks();
    for (ThreadIndex thread = 0; query.schedule && thread < query.schedule->threads.size(); ++thread) {
        job.checkStop();
        const std::vector<StateChange> &changes = query.schedule->threads[thread];
        for (std::size_t index = 0; index < changes.size(); ++index) {
            if (!query.schedule->stateSpan(thread, index).empty())
                states[std::size_t(changes[index].state)] = true;
        }
    }
}

const TrackNode *Outline::find(const TrackId &id) const
{
    const auto found = m_byId.find(id);
    return found == m_byId.end() ? nullptr : found->second;
}

TrackNode makeNode(const Query &query, const TrackId &id)
{
    std::unique_ptr<Track> track = makeTrack(id);
    TrackNode node{
        .id = id, .label = track->label(query), .lines = track->lineCount(query), .thread = track->thread(query)};
    node.track = std::move(track);
    return node;
}

} // namespace corelane
