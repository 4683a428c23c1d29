#include "views/panels/bardelegate.h"

#include "models/base/theme.h"
#include "models/tables/tablemodel.h"

#include <QPainter>

namespace corelane {

void BarDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    QStyledItemDelegate::paint(painter, option, index);
    const double share = index.data(TableModel::barRole).toDouble();
    QRectF bar = option.rect.adjusted(2, 3, -2, -3);
    bar.setWidth(bar.width() * std::abs(share));
    // As in the flame graph, what grew is orange. Only a change has a plus sign.
    const bool grew = share > 0 && index.data().toString().startsWith('+');
    QColor colour = grew ? identityColour(1) : option.palette.color(QPalette::Link);
    colour.setAlphaF(0.25F);
    painter->fillRect(bar, colour);
}

QSize BarDelegate::sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const
{
    return QStyledItemDelegate::sizeHint(option, index) + QSize(0, 6);
}

} // namespace corelane
