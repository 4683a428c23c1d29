#pragma once

#include "core/base/idmap.h"
#include "core/trace/profile.h"

namespace corelane {

/// A time, and a record's place in its file, which settles ties. Without a `serial` it follows all else of its time.
struct Moment {
    std::uint64_t time = 0;
    std::uint64_t serial = UINT64_MAX;

    auto operator<=>(const Moment &) const = default;
};

/// The mappings of every process at every moment. Changes must come in time order. Questions may come in any order,
/// and from several threads at once.
///
/// Each state is a tree that shares all unchanged nodes with the state before it, and a child shares its parent's. So
/// a fork takes constant memory, and a new mapping takes memory in the logarithm of those already there.
class AddressHistory {
public:
    static constexpr std::int32_t kernelPid = -1;

    /// One process at one moment. Equal snapshots have equal mappings.
    struct Snapshot {
        /// 0 if nothing is mapped.
        std::uint32_t root = 0;
        /// The first mapping since the exec.
        std::uint32_t executable = Mapping::none;
    };

    /// The mapping covers whatever it overlaps.
    void map(Moment moment, std::int32_t pid, Mapping mapping);
    void fork(Moment moment, std::int32_t pid, std::int32_t parent);
    void exec(Moment moment, std::int32_t pid);

    [[nodiscard]] Snapshot at(std::int32_t pid, Moment moment) const;
    /// An index in `mappings`, or `Mapping::none`.
    [[nodiscard]] std::uint32_t mappingAt(Snapshot snapshot, std::uint64_t address) const;
    [[nodiscard]] const std::vector<Mapping> &mappings() const { return m_mappings; }

private:
    /// Of a treap. `mapping` holds the addresses from `start` up to the next node's.
    struct Node {
        std::uint64_t start = 0;
        std::uint32_t mapping = Mapping::none;
        std::uint32_t priority = 0;
        std::uint32_t left = 0;
        std::uint32_t right = 0;
    };

    struct State {
        Moment since;
        Snapshot snapshot;
    };

    std::uint32_t addNode(std::uint64_t start, std::uint32_t mapping);
    std::uint32_t ownCopy(std::uint32_t node);
    std::pair<std::uint32_t, std::uint32_t> splitBefore(std::uint32_t tree, std::uint64_t start);
    std::uint32_t join(std::uint32_t lower, std::uint32_t higher);

    std::vector<Mapping> m_mappings;
    /// The first stands for no node. Those before `m_sharedNodes` belong to a snapshot, and never change again.
    std::vector<Node> m_nodes{Node()};
    std::size_t m_sharedNodes = 1;
    IdMap<std::vector<State>> m_statesByPid;
};

} // namespace corelane
