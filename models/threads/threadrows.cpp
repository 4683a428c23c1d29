#include "models/threads/threadrows.h"

#include "core/base/text.h"

#include <algorithm>

namespace corelane {
namespace {

std::vector<bool> nodesMatching(const ThreadTree &tree, const QString &filter)
{
    std::vector<bool> kept(tree.nodes.size(), filter.isEmpty());
    for (std::size_t node = 1; node < kept.size(); ++node)
        kept[node] = kept[tree.nodes[node].parent]
            || QString::fromStdString(tree.nodes[node].label).contains(filter, Qt::CaseInsensitive);
    for (std::size_t node = kept.size(); node-- > 1;) {
        if (kept[node])
            kept[tree.nodes[node].parent] = true;
    }
    return kept;
}

void sortSiblings(std::vector<std::uint32_t> &siblings, const ThreadRows &rows, const ThreadOrder &order)
{
    if (order.by == ThreadOrder::By::Nothing)
        return;
    std::ranges::stable_sort(siblings, [&](std::uint32_t left, std::uint32_t right) {
        if (order.isDescending)
            std::swap(left, right);
        return order.by == ThreadOrder::By::Share ? rows.shares[left] < rows.shares[right]
                                                  : rows.tree.nodes[left].label < rows.tree.nodes[right].label;
    });
}

void foldRest(ThreadRows &rows, std::uint32_t parent)
{
    std::vector<std::uint32_t> &children = rows.tree.nodes[parent].children;
    ThreadTree::Node rest{.kind = ThreadTree::Kind::Rest,
                          .parent = parent,
                          .children = {children.begin() + ThreadRows::mostSiblings, children.end()}};
    rest.label = formatCount(std::ssize(rest.children)) + " more: filter or sort to see them";
    double share = 0;
    for (const std::uint32_t child : rest.children)
        share += rows.shares[child];
    children.resize(ThreadRows::mostSiblings);
    children.push_back(std::uint32_t(rows.tree.nodes.size()));
    rows.shares.push_back(share);
    rows.tree.nodes.push_back(std::move(rest));
}

} // namespace

ThreadRows arrangeThreads(const ThreadTree &tree, const std::vector<double> &threadShares, const ThreadOrder &order)
{
    ThreadRows rows{tree, tree.summed(threadShares), std::vector<std::uint32_t>(threadShares.size())};
    std::vector<ThreadTree::Node> &nodes = rows.tree.nodes;
    const std::vector<bool> kept = nodesMatching(tree, order.filter);
    for (ThreadTree::Node &node : std::span(nodes).subspan(1))
        node.row = ThreadRows::notShown;
    for (std::uint32_t node = 0; node < tree.nodes.size(); ++node) {
        if (nodes[node].thread != noThread)
            rows.nodeOfThread[nodes[node].thread] = node;
        std::erase_if(nodes[node].children, [&](std::uint32_t child) { return !kept[child]; });
        if (nodes[node].row == ThreadRows::notShown)
            continue;
        sortSiblings(nodes[node].children, rows, order);
        if (nodes[node].children.size() > ThreadRows::mostSiblings + 1)
            foldRest(rows, node);
        for (std::uint32_t row = 0; row < nodes[node].children.size(); ++row)
            nodes[nodes[node].children[row]].row = row;
    }
    return rows;
}

} // namespace corelane
