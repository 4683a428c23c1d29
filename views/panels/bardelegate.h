#pragma once

#include <QStyledItemDelegate>

namespace corelane {

/// Draws a bar over each cell that has a `TableModel::barRole`.
class BarDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override;
    /// Gives wrapped rows, and those of a tree, the margins that a table's have.
    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override;
};

} // namespace corelane
