#pragma once

#include "core/analysis/profile/calltree.h"

#include <QAbstractItemModel>

#include <unordered_map>

namespace corelane {

/// Presents a `CallTree` in place: an index's id is its node, so a row costs nothing until it is shown.
class CallTreeModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    /// A node lists only this many of its children, the heaviest, since a view lays out all that are listed.
    static constexpr std::uint32_t mostChildren = 5'000;

    using QAbstractItemModel::QAbstractItemModel;

    void setTree(std::shared_ptr<const CallTree> tree);
    /// Orders every node's children. With no column, the heaviest come first.
    void sort(int column, Qt::SortOrder order) override;
    [[nodiscard]] const std::shared_ptr<const CallTree> &tree() const { return m_tree; }
    /// It follows the numbers, so that they stay beside a name however deep it is.
    [[nodiscard]] int functionColumn() const;
    /// The root, node 0, has the invalid index, as do the nodes that are not listed.
    [[nodiscard]] QModelIndex indexOf(std::uint32_t node) const;
    [[nodiscard]] static std::uint32_t nodeOf(const QModelIndex &index) { return std::uint32_t(index.internalId()); }

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex &child) const override;
    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    enum class Part : std::uint8_t { Function, Total, Share, Self, TotalB, Change, Module };

    /// Both hold offsets from the parent's first child.
    struct Siblings {
        std::vector<std::uint32_t> byRow;
        std::vector<std::uint32_t> rowOf;
    };

    [[nodiscard]] const Siblings &childrenOf(std::uint32_t parent) const;
    [[nodiscard]] bool isLess(std::uint32_t left, std::uint32_t right, Part part) const;
    [[nodiscard]] QModelIndex indexOfListed(std::uint32_t node, int column) const;
    [[nodiscard]] std::string textOf(std::uint32_t node, Part part) const;
    [[nodiscard]] QVariant barOf(const CallNode &node, Part part) const;

    std::shared_ptr<const CallTree> m_tree = std::make_shared<CallTree>();
    std::vector<Part> m_columns;
    int m_sortColumn = -1;
    Qt::SortOrder m_sortOrder = Qt::DescendingOrder;
    /// By parent; each is sorted when it is first asked for.
    mutable std::unordered_map<std::uint32_t, Siblings> m_siblings;
};

} // namespace corelane
