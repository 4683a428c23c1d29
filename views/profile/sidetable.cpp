#include "views/profile/sidetable.h"

#include "views/panels/bardelegate.h"

#include <QHeaderView>

namespace corelane {

SideTable::SideTable(QWidget *parent) : QTableView(parent), m_model(new TableModel(this))
{
    setModel(m_model);
    setItemDelegate(new BarDelegate(this));
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 3);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setResizeContentsPrecision(200);
    connect(m_model, &TableModel::modelReset, this, [this] {
        const QModelIndex central = m_model->index(int(m_centralRow), 0);
        updateGeometries();
        scrollTo(central, PositionAtCenter);
        for (int column = 0; column + 1 < m_model->columnCount(); ++column) {
            resizeColumnToContents(column);
            setColumnWidth(column, std::min(columnWidth(column) + 8, 40 * fontMetrics().averageCharWidth()));
        }
    });
}

void SideTable::setTable(Table table, std::size_t centralRow)
{
    m_centralRow = centralRow;
    m_model->setTable(std::move(table));
}

} // namespace corelane
