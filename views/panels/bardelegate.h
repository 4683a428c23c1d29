#pragma once

#include <QStyledItemDelegate>

namespace corelane {

/// Draws a bar over each cell that has a `TableModel::barRole`.
class BarDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const override;
    /// Gives the rows of a tree the height that those of tables have.
    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override;
};

} // namespace corelane
