#include "core/symbols/mappingtrees.h"

#include <random>

namespace corelane {

MappingTrees::Tree MappingTrees::with(Tree tree, std::uint64_t start, std::uint64_t end, std::uint32_t mapping)
{
    m_sharedNodes = m_nodes.size();
    const std::uint32_t following = mappingAt(tree, end);
    const auto [below, rest] = splitBefore(tree, start);
    const Tree above = end == UINT64_MAX ? 0 : splitBefore(rest, end + 1).second;
    const Tree first = addNode(start, mapping);
    const Tree last = addNode(end, following);
    return join(join(below, join(first, last)), above);
}

std::uint32_t MappingTrees::mappingAt(Tree tree, std::uint64_t address) const
{
    std::uint32_t mapping = Mapping::none;
    for (Tree index = tree; index != 0;) {
        const Node &node = m_nodes[index];
        if (node.start <= address)
            mapping = node.mapping;
        index = node.start <= address ? node.right : node.left;
    }
    return mapping;
}

MappingTrees::Tree MappingTrees::addNode(std::uint64_t start, std::uint32_t mapping)
{
    // No answer depends on the priorities, and an input that could foresee them could make a tree as deep as a list.
    thread_local std::mt19937 random{std::random_device()()};
    m_nodes.push_back({start, mapping, std::uint32_t(random())});
    return Tree(m_nodes.size() - 1);
}

MappingTrees::Tree MappingTrees::ownCopy(Tree node)
{
    if (node >= m_sharedNodes)
        return node;
    m_nodes.push_back(Node(m_nodes[node]));
    return Tree(m_nodes.size() - 1);
}

std::pair<MappingTrees::Tree, MappingTrees::Tree> MappingTrees::splitBefore(Tree tree, std::uint64_t start)
{
    if (tree == 0)
        return {0, 0};
    const Tree top = ownCopy(tree);
    if (m_nodes[top].start < start) {
        const auto [lower, higher] = splitBefore(m_nodes[top].right, start);
        m_nodes[top].right = lower;
        return {top, higher};
    }
    const auto [lower, higher] = splitBefore(m_nodes[top].left, start);
    m_nodes[top].left = higher;
    return {lower, top};
}

MappingTrees::Tree MappingTrees::join(Tree lower, Tree higher)
{
    if (lower == 0 || higher == 0)
        return lower + higher;
    const bool isLowerOnTop = m_nodes[lower].priority > m_nodes[higher].priority;
    const Tree top = ownCopy(isLowerOnTop ? lower : higher);
    const Tree rest = isLowerOnTop ? join(m_nodes[top].right, higher) : join(lower, m_nodes[top].left);
    (isLowerOnTop ? m_nodes[top].right : m_nodes[top].left) = rest;
    return top;
}

} // namespace corelane
