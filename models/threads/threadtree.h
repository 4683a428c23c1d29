#pragma once

#include "core/query/query.h"

namespace corelane {

/// The jobs, processes and threads of a trace as people want to see them: a process under the one that started
/// it, and pools of like threads and crowds of brief processes each under one node.
struct ThreadTree {
    /// `Rest` holds, unseen, the siblings for which `ThreadRows` has no room.
    enum class Kind : std::uint8_t { Job, Process, Group, Thread, Rest };

    struct Node {
        Kind kind = Kind::Job;
        std::string label;
        ThreadIndex thread = noThread;
        std::uint32_t parent = 0;
        /// Its place among its parent's children.
        std::uint32_t row = 0;
        std::vector<std::uint32_t> children;
    };

    /// The first is the root, which is not shown. A parent comes before its children.
    std::vector<Node> nodes{Node()};

    [[nodiscard]] std::vector<ThreadIndex> threadsBelow(std::uint32_t node) const;
    /// For each node, the sum of its threads' values.
    [[nodiscard]] std::vector<double> summed(const std::vector<double> &threadValues) const;
};

/// "worker" for "worker-12": what the members of a pool share.
[[nodiscard]] std::string poolName(const std::string &name);

/// `work` is what each thread did in the whole trace, in any unit.
[[nodiscard]] ThreadTree buildThreadTree(const Trace &trace, const std::vector<double> &work);

/// What each thread did within the query's range: the part of a core that it used or, without cores, its part of
/// all instructions. All 0 where neither is known.
[[nodiscard]] std::vector<double> threadShares(Query query, const Job &job);

} // namespace corelane
