#pragma once

#include "models/threads/threadtree.h"

#include <QString>

namespace corelane {

struct ThreadOrder {
    enum class By : std::uint8_t { Nothing, Name, Share };

    By by = By::Nothing;
    bool isDescending = false;
    /// Keeps the nodes whose label holds it in any letter case, with all that is above and below them.
    QString filter;
};

/// A `ThreadTree` sorted and filtered for a view. Its nodes keep their numbers, and those of kind `Rest` follow them.
struct ThreadRows {
    /// A tree view lays out every child of an open node.
    static constexpr std::size_t mostSiblings = 2'500;
    /// The `row` of a node that is filtered out, or in a `Rest`.
    static constexpr std::uint32_t notShown = UINT32_MAX;

    ThreadTree tree;
    /// By node.
    std::vector<double> shares{0};
    std::vector<std::uint32_t> nodeOfThread;
};

[[nodiscard]] ThreadRows arrangeThreads(const ThreadTree &tree, const std::vector<double> &threadShares,
                                        const ThreadOrder &order);

} // namespace corelane
