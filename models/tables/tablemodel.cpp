#include "models/tables/tablemodel.h"

#include "core/output/tabletext.h"
#include "core/query/rearrange.h"
#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"

namespace corelane {
namespace {

std::vector<double> largestMagnitudes(const Table &table, const Job &job)
{
    std::vector<double> largest(table.columns.size());
    for (std::size_t column = 0; column < largest.size(); ++column) {
        for (std::size_t row = 0; table.columns[column].hasBar && row < table.rowCount; ++row) {
            if (row % 65536 == 0)
                job.checkStop();
            largest[column] = std::max(largest[column], std::abs(double(table.cell(row, column).number().value_or(0))));
        }
    }
    return largest;
}

QVariant alignmentOf(const Column &column)
{
    return int((column.unit == Unit::Text ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
}

} // namespace

void TableModel::setTable(Table table)
{
    m_source = freedByWorker(std::make_shared<Table>(std::move(table)));
    rearrange();
}

void TableModel::setFilter(const QString &text)
{
    m_filter = text.trimmed();
    rearrange();
}

void TableModel::sort(int column, Qt::SortOrder order)
{
    m_sortColumn = column >= 0 && column < columnCount() ? shown().columns[std::size_t(column)].name : "";
    m_sortOrder = order;
    rearrange();
}

void TableModel::rearrange()
{
    const auto arrange = [source = m_source, filter = m_filter.toStdString(),
                          column = m_source->findColumn(m_sortColumn),
                          descending = m_sortOrder == Qt::DescendingOrder](const Job &job) {
        Table table = filter.empty() ? *source : filteredBy(*source, filter, job);
        if (column)
            table = sortedBy(table, *column, descending, job);
        return std::pair(freedByWorker(std::make_shared<Table>(std::move(table))), largestMagnitudes(*source, job));
    };
    m_arranging.start(arrange, [this](std::pair<std::shared_ptr<const Table>, std::vector<double>> rows) {
        beginResetModel();
        std::tie(m_shown, m_largest) = std::move(rows);
        m_page = 0;
        endResetModel();
        Q_EMIT arranged();
    });
}

void TableModel::setPage(std::size_t page)
{
    if (page == m_page || page >= pageCount())
        return;
    beginResetModel();
    m_page = page;
    endResetModel();
}

int TableModel::rowCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : int(std::min(shown().rowCount - shownRow(0), pageRows));
}

int TableModel::columnCount(const QModelIndex &parent) const
{
    return parent.isValid() ? 0 : int(shown().columns.size());
}

QVariant TableModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const auto column = std::size_t(index.column());
    const auto cell = [&] { return shown().cell(shownRow(index.row()), column); };
    switch (role) {
    case Qt::DisplayRole:
        return QString::fromStdString(displayText(shown(), column, cell()));
    case Qt::ToolTipRole:
        return QString("<qt>" + toHtml(cell().number() ? jsonText(cell()) : displayText(shown(), column, cell()))
                       + "</qt>");
    case Qt::TextAlignmentRole:
        return alignmentOf(shown().columns[column]);
    case barRole:
        return m_largest[column] > 0 ? QVariant(double(cell().number().value_or(0)) / m_largest[column]) : QVariant();
    default:
        return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const Column &column = shown().columns[std::size_t(section)];
    if (role == Qt::DisplayRole)
        return toQString(column.title);
    if (role == Qt::ToolTipRole)
        return toQString(column.name);
    if (role == Qt::InitialSortOrderRole)
        return column.unit == Unit::Text || column.unit == Unit::Id || column.unit == Unit::Instant
            ? Qt::AscendingOrder
            : Qt::DescendingOrder;
    return role == Qt::TextAlignmentRole ? alignmentOf(column) : QVariant();
}

} // namespace corelane
