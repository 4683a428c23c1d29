#pragma once

#include "core/trace/profile.h"

namespace corelane {

/// Maps from addresses to the numbers of mappings. A change gives a new tree and leaves the old one as it was. The two
/// share all but a logarithmic number of their nodes.
class MappingTrees {
public:
    /// Tree 0 is empty.
    using Tree = std::uint32_t;

    /// Of a treap. `mapping` holds the addresses from `start` up to the next node's.
    struct Node {
        std::uint64_t start = 0;
        std::uint32_t mapping = Mapping::none;
        std::uint32_t priority = 0;
        Tree left = 0;
        Tree right = 0;
    };

    MappingTrees() : m_nodes(1) {}
    explicit MappingTrees(std::vector<Node> nodes) : m_nodes(std::move(nodes)) {}

    /// `tree` with [start, end) given to `mapping`.
    [[nodiscard]] Tree with(Tree tree, std::uint64_t start, std::uint64_t end, std::uint32_t mapping);
    /// `Mapping::none` outside all of them.
    [[nodiscard]] std::uint32_t mappingAt(Tree tree, std::uint64_t address) const;
    [[nodiscard]] const std::vector<Node> &nodes() const { return m_nodes; }

private:
    Tree addNode(std::uint64_t start, std::uint32_t mapping);
    Tree ownCopy(Tree node);
    std::pair<Tree, Tree> splitBefore(Tree tree, std::uint64_t start);
    Tree join(Tree lower, Tree higher);

    std::vector<Node> m_nodes;
    /// The nodes before this one belong to finished trees, and never change again.
    std::size_t m_sharedNodes = 0;
};

} // namespace corelane
