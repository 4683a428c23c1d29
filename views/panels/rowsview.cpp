#include "views/panels/rowsview.h"

#include "views/panels/bardelegate.h"

#include <QHeaderView>

namespace corelane {

RowsView::RowsView(QWidget *parent) : QTableView(parent), m_rows(new TableModel(this))
{
    QTableView::setModel(m_rows);
    setItemDelegate(new BarDelegate(this));
    setSelectionBehavior(SelectRows);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    // To draw a heading, the header would ask whether each of the column's rows is selected.
    horizontalHeader()->setSelectionModel(new QItemSelectionModel(m_rows, this));
    horizontalHeader()->setResizeContentsPrecision(100);
}

} // namespace corelane
