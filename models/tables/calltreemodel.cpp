#include "models/tables/calltreemodel.h"

#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"
#include "models/tables/tablemodel.h"

#include <numeric>

namespace corelane {

void CallTreeModel::setTree(std::shared_ptr<const CallTree> tree)
{
    beginResetModel();
    m_tree = freedByWorker(std::move(tree));
    m_siblings.clear();
    if (m_tree->isComparison)
        m_columns = {Part::Total, Part::TotalB, Part::Change, Part::Function, Part::Module};
    else if (m_tree->direction == CallDirection::TopDown)
        m_columns = {Part::Share, Part::Total, Part::Self, Part::Function, Part::Module};
    else
        m_columns = {Part::Share, Part::Total, Part::Function, Part::Module};
    endResetModel();
}

int CallTreeModel::functionColumn() const
{
    return int(std::ranges::find(m_columns, Part::Function) - m_columns.begin());
}

void CallTreeModel::sort(int column, Qt::SortOrder order)
{
    Q_EMIT layoutAboutToBeChanged();
    m_sortColumn = column;
    m_sortOrder = order;
    m_siblings.clear();
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex &index : before)
        after << indexOfListed(nodeOf(index), index.column());
    changePersistentIndexList(before, after);
    Q_EMIT layoutChanged();
}

bool CallTreeModel::isLess(std::uint32_t left, std::uint32_t right, Part part) const
{
    const CallNode &one = m_tree->nodes[left];
    const CallNode &other = m_tree->nodes[right];
    switch (part) {
    case Part::Function:
        return m_tree->functionOf(left).name < m_tree->functionOf(right).name;
    case Part::Module:
        return m_tree->functionOf(left).module < m_tree->functionOf(right).module;
    case Part::Total:
    case Part::Share:
        return one.total.a < other.total.a;
    case Part::Self:
        return one.self.a < other.self.a;
    case Part::TotalB:
        return one.total.b < other.total.b;
    case Part::Change:
        return one.total.b - one.total.a < other.total.b - other.total.a;
    }
    return false;
}

const CallTreeModel::Siblings &CallTreeModel::childrenOf(std::uint32_t parent) const
{
    const auto [entry, isNew] = m_siblings.try_emplace(parent);
    Siblings &siblings = entry->second;
    if (!isNew)
        return siblings;
    const CallNode &node = m_tree->nodes[parent];
    siblings.byRow.resize(std::min(node.childCount, mostChildren));
    std::iota(siblings.byRow.begin(), siblings.byRow.end(), 0);
    if (m_sortColumn >= 0 && m_sortColumn < columnCount()) {
        std::ranges::stable_sort(siblings.byRow, [&](std::uint32_t left, std::uint32_t right) {
            if (m_sortOrder == Qt::DescendingOrder)
                std::swap(left, right);
            return isLess(node.firstChild + left, node.firstChild + right, m_columns[std::size_t(m_sortColumn)]);
        });
    }
    siblings.rowOf.resize(siblings.byRow.size());
    for (std::uint32_t row = 0; row < siblings.byRow.size(); ++row)
        siblings.rowOf[siblings.byRow[row]] = row;
    return siblings;
}

QModelIndex CallTreeModel::indexOf(std::uint32_t node) const
{
    for (std::uint32_t above = node; above != 0; above = m_tree->nodes[above].parent) {
        if (above - m_tree->nodes[m_tree->nodes[above].parent].firstChild >= mostChildren)
            return {};
    }
    return indexOfListed(node, 0);
}

QModelIndex CallTreeModel::indexOfListed(std::uint32_t node, int column) const
{
    if (node == 0)
        return {};
    const std::uint32_t parent = m_tree->nodes[node].parent;
    return createIndex(int(childrenOf(parent).rowOf[node - m_tree->nodes[parent].firstChild]), column, node);
}

QModelIndex CallTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    if (!hasIndex(row, column, parent))
        return {};
    return createIndex(row, column,
                       m_tree->nodes[nodeOf(parent)].firstChild + childrenOf(nodeOf(parent)).byRow[std::size_t(row)]);
}

QModelIndex CallTreeModel::parent(const QModelIndex &child) const
{
    return indexOfListed(m_tree->nodes[nodeOf(child)].parent, 0);
}

int CallTreeModel::rowCount(const QModelIndex &parent) const
{
    return parent.column() > 0 ? 0 : int(std::min(m_tree->nodes[nodeOf(parent)].childCount, mostChildren));
}

int CallTreeModel::columnCount(const QModelIndex & /*parent*/) const
{
    return int(m_columns.size());
}

std::string CallTreeModel::textOf(std::uint32_t node, Part part) const
{
    const CallValue total = m_tree->nodes[node].total;
    const auto amount = [&unit = m_tree->unit](std::int64_t value) {
        return unit == "bytes" || unit == "nanoseconds" ? formatAmount(value, unit) : formatCount(value);
    };
    switch (part) {
    case Part::Function:
        return m_tree->functionOf(node).name;
    case Part::Total:
        return amount(total.a);
    case Part::Share:
        return formatShare(m_tree->shareOf(total));
    case Part::Self:
        return m_tree->nodes[node].self.a == 0 ? "" : amount(m_tree->nodes[node].self.a);
    case Part::TotalB:
        return amount(total.b);
    case Part::Change:
        if (total.a == total.b)
            return formatChange(total);
        return (total.b > total.a ? "+" : "−") + amount(std::abs(total.b - total.a)) + " (" + formatChange(total) + ')';
    case Part::Module:
        return m_tree->functionOf(node).module;
    }
    return {};
}

QVariant CallTreeModel::barOf(const CallNode &node, Part part) const
{
    const CallValue all = m_tree->nodes.front().total;
    if (part == Part::Change)
        return double(node.total.b - node.total.a) / double(std::max(all.a, all.b));
    if (part == Part::Share || part == Part::Self)
        return m_tree->shareOf(part == Part::Self ? node.self : node.total);
    return {};
}

QVariant CallTreeModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const Part part = m_columns[std::size_t(index.column())];
    switch (role) {
    case Qt::DisplayRole:
        return toQString(textOf(nodeOf(index), part));
    case Qt::ToolTipRole:
        return QString("<qt>" + toHtml(textOf(nodeOf(index), Part::Function)) + "</qt>");
    case Qt::TextAlignmentRole:
        return headerData(index.column(), Qt::Horizontal, role);
    case TableModel::barRole:
        return barOf(m_tree->nodes[nodeOf(index)], part);
    default:
        return {};
    }
}

QVariant CallTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const Part part = m_columns[std::size_t(section)];
    if (role == Qt::TextAlignmentRole)
        return int((part == Part::Function || part == Part::Module ? Qt::AlignLeft : Qt::AlignRight)
                   | Qt::AlignVCenter);
    if (role == Qt::InitialSortOrderRole)
        return part == Part::Function || part == Part::Module ? Qt::AscendingOrder : Qt::DescendingOrder;
    if (role != Qt::DisplayRole)
        return {};
    const bool isTopDown = m_tree->direction == CallDirection::TopDown;
    const QString value = isTopDown ? tr("Total") : tr("Self");
    const std::array titles{isTopDown ? tr("Function, then what it calls") : tr("Function, then its callers"),
                            m_tree->isComparison ? value + " A" : value,
                            tr("Share"),
                            tr("Self"),
                            QString(value + " B"),
                            tr("Change"),
                            tr("Module")};
    return titles.at(std::size_t(part));
}

} // namespace corelane
