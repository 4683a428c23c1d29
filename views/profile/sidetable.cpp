#include "views/profile/sidetable.h"

#include <QHeaderView>
#include <QScrollBar>

namespace corelane {

SideTable::SideTable(QWidget *parent) : RowsView(parent)
{
    setSelectionMode(SingleSelection);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 3);
    connect(&rows(), &TableModel::arranged, this, [this] {
        rows().setPage(m_centralRow / TableModel::pageRows);
        horizontalHeader()->setStretchLastSection(false);
        updateGeometries();
        scrollTo(rows().index(int(m_centralRow % TableModel::pageRows), 0), PositionAtCenter);
        for (int column = 0; column < rows().columnCount(); ++column) {
            resizeColumnToContents(column);
            setColumnWidth(column, std::min(columnWidth(column), 160 * fontMetrics().averageCharWidth()));
        }
        horizontalScrollBar()->setValue(0);
        horizontalHeader()->setStretchLastSection(!shown().columns.empty()
                                                  && shown().columns.back().unit == Unit::Text);
    });
}

void SideTable::setTable(Table table, std::size_t centralRow)
{
    m_centralRow = centralRow;
    rows().setTable(std::move(table));
}

} // namespace corelane
