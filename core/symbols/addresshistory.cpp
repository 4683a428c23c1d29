#include "core/symbols/addresshistory.h"

#include <algorithm>
#include <random>

namespace corelane {

void AddressHistory::map(Moment moment, std::int32_t pid, Mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    Snapshot snapshot = at(pid, moment);
    const auto index = std::uint32_t(m_mappings.size());
    const std::uint32_t following = mappingAt(snapshot, mapping.end);
    const auto [below, rest] = splitBefore(snapshot.root, mapping.start);
    const std::uint32_t above = mapping.end == UINT64_MAX ? 0 : splitBefore(rest, mapping.end + 1).second;
    const std::uint32_t first = addNode(mapping.start, index);
    const std::uint32_t last = addNode(mapping.end, following);
    snapshot.root = join(join(below, join(first, last)), above);
    if (snapshot.executable == Mapping::none)
        snapshot.executable = index;
    m_sharedNodes = m_nodes.size();
    m_mappings.push_back(std::move(mapping));
    m_statesByPid[std::uint64_t(pid)].push_back({moment, snapshot});
}

void AddressHistory::fork(Moment moment, std::int32_t pid, std::int32_t parent)
{
    const Snapshot inherited = at(parent, moment);
    m_statesByPid[std::uint64_t(pid)].push_back({moment, inherited});
}

void AddressHistory::exec(Moment moment, std::int32_t pid)
{
    m_statesByPid[std::uint64_t(pid)].push_back({moment, {}});
}

AddressHistory::Snapshot AddressHistory::at(std::int32_t pid, Moment moment) const
{
    const auto found = m_statesByPid.find(std::uint64_t(pid));
    if (found == m_statesByPid.end())
        return {};
    const auto next = std::ranges::upper_bound(found->second, moment, {}, &State::since);
    return next == found->second.begin() ? Snapshot() : std::prev(next)->snapshot;
}

std::uint32_t AddressHistory::mappingAt(Snapshot snapshot, std::uint64_t address) const
{
    std::uint32_t mapping = Mapping::none;
    for (std::uint32_t index = snapshot.root; index != 0;) {
        const Node &node = m_nodes[index];
        if (node.start <= address)
            mapping = node.mapping;
        index = node.start <= address ? node.right : node.left;
    }
    return mapping;
}

std::uint32_t AddressHistory::addNode(std::uint64_t start, std::uint32_t mapping)
{
    // No answer depends on the priorities, and an input that could foresee them could make a tree as deep as a list.
    thread_local std::mt19937 random{std::random_device()()};
    m_nodes.push_back({start, mapping, std::uint32_t(random())});
    return std::uint32_t(m_nodes.size() - 1);
}

std::uint32_t AddressHistory::ownCopy(std::uint32_t node)
{
    if (node >= m_sharedNodes)
        return node;
    m_nodes.push_back(Node(m_nodes[node]));
    return std::uint32_t(m_nodes.size() - 1);
}

std::pair<std::uint32_t, std::uint32_t> AddressHistory::splitBefore(std::uint32_t tree, std::uint64_t start)
{
    if (tree == 0)
        return {0, 0};
    const std::uint32_t top = ownCopy(tree);
    if (m_nodes[top].start < start) {
        const auto [lower, higher] = splitBefore(m_nodes[top].right, start);
        m_nodes[top].right = lower;
        return {top, higher};
    }
    const auto [lower, higher] = splitBefore(m_nodes[top].left, start);
    m_nodes[top].left = higher;
    return {lower, top};
}

std::uint32_t AddressHistory::join(std::uint32_t lower, std::uint32_t higher)
{
    if (lower == 0 || higher == 0)
        return lower + higher;
    const bool isLowerOnTop = m_nodes[lower].priority > m_nodes[higher].priority;
    const std::uint32_t top = ownCopy(isLowerOnTop ? lower : higher);
    const std::uint32_t rest = isLowerOnTop ? join(m_nodes[top].right, higher) : join(lower, m_nodes[top].left);
    (isLowerOnTop ? m_nodes[top].right : m_nodes[top].left) = rest;
    return top;
}

} // namespace corelane
