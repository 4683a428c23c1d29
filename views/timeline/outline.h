#pragma once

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
    ThreadIndex thread = noThread;
    const TrackNode *parent = nullptr;
    std::vector<const TrackNode *> children;
    bool startsFolded = false;

    [[nodiscard]] bool canFold() const { return lines > 1 || !children.empty(); }
};

/// Every track of one trace and schedule as a tree, in the order of the timeline. It does not depend on the range, the
/// filter or the selection.
class Outline {
public:
    Outline(const Query &query, const std::vector<std::uint32_t> &ranks, const Job &job);

    /// Null if there is no such track.
    [[nodiscard]] const TrackNode *find(const TrackId &id) const;

    /// The count of running threads and the cores; then all other tracks.
    std::vector<const TrackNode *> cores;
    std::vector<const TrackNode *> others;
    /// For the legend: the `ThreadState`s that last for some time.
    std::bitset<8> states;

private:
    friend class OutlineBuilder;

    std::deque<TrackNode> m_nodes;
    std::map<TrackId, const TrackNode *> m_byId;
};

/// A node outside any outline.
[[nodiscard]] TrackNode makeNode(const Query &query, const TrackId &id);

} // namespace corelane
