#pragma once

#include "models/threads/lanegroups.h"
#include "views/timeline/track.h"

#include <bitset>
#include <deque>
#include <map>

namespace corelane {

/// A place in the list of lanes.
struct TrackNode {
    /// What pins and folds name it by. It is the track's own id, unless the track stands in for a thread.
    TrackId id;
    /// Empty if the parent's label is enough.
    std::string label;
    std::unique_ptr<Track> track;
    std::size_t lines = 1;
    /// Sorted. A click on the label selects them, and a filter that has none of them hides the node.
    std::vector<ThreadIndex> threads;
    LaneGroup::Role role = LaneGroup::Role::Track;
    const TrackNode *parent = nullptr;
    std::vector<TrackNode *> children;
    bool startsFolded = false;

    [[nodiscard]] bool canFold() const { return lines > 1 || !children.empty(); }
};

/// Every track of one trace and schedule as a tree, in the order of the timeline. It does not depend on the range, the
/// filter or the selection.
class Outline {
public:
    Outline(const Query &query, const Job &job);

    /// Null if there is no such track.
    [[nodiscard]] const TrackNode *find(const TrackId &id) const;
    /// The index in `Slices::tracks`.
    [[nodiscard]] std::optional<std::uint32_t> sliceTrackOf(ThreadIndex thread) const;

    /// The count of running threads and the cores; then all other tracks.
    std::vector<TrackNode *> cores;
    std::vector<TrackNode *> others;
    /// For the legend: the `ThreadState`s that last for some time.
    std::bitset<8> states;

private:
    TrackNode *add(const Query &query, const LaneGroup &group, const TrackNode *parent);
    void unfoldWhatFits();

    std::deque<TrackNode> m_nodes;
    std::map<TrackId, const TrackNode *> m_byId;
};

/// A node outside any outline.
[[nodiscard]] TrackNode makeNode(const Query &query, std::unique_ptr<Track> track);

} // namespace corelane
