#pragma once

#include "core/analysis/calltree.h"

#include <QAbstractItemModel>

namespace corelane {

/// Presents a `CallTree` in place: an index's id is its node, so a row costs nothing until it is shown.
class CallTreeModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    using QAbstractItemModel::QAbstractItemModel;

    void setTree(std::shared_ptr<const CallTree> tree);
    [[nodiscard]] const std::shared_ptr<const CallTree> &tree() const { return m_tree; }
    /// It follows the numbers, so that they stay beside a name however deep it is.
    [[nodiscard]] int functionColumn() const;
    /// The root, node 0, has the invalid index.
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

    [[nodiscard]] std::string textOf(std::uint32_t node, Part part) const;
    [[nodiscard]] QVariant barOf(const CallNode &node, Part part) const;

    std::shared_ptr<const CallTree> m_tree = std::make_shared<CallTree>();
    std::vector<Part> m_columns;
};

} // namespace corelane
