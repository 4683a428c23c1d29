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

    horizontalHeader()->setResizeContentsPrecision(200);
    connect(m_model, &TableModel::modelReset, this, [this] {
        horizontalHeader()->setStretchLastSection(false);
        updateGeometries();
        scrollTo(m_model->index(int(m_centralRow), 0), PositionAtCenter);
        for (int column = 0; column < m_model->columnCount(); ++column) {
            resizeColumnToContents(column);
            setColumnWidth(column, std::min(columnWidth(column) + 8, 160 * fontMetrics().averageCharWidth()));
        }
        horizontalHeader()->setStretchLastSection(!shown().columns.empty()
                                                  && shown().columns.back().unit == Unit::Text);
    });
}

void SideTable::setTable(Table table, std::size_t centralRow)
{
    m_centralRow = centralRow;
    m_model->setTable(std::move(table));
}

} // namespace corelane
