#include "models/threads/threadtreemodel.h"

#include "core/query/tablekind.h"
#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"

namespace corelane {

ThreadTreeModel::ThreadTreeModel(Session &session, QObject *parent) : QAbstractItemModel(parent), m_session(session)
{
    connect(&session, &Session::queryChanged, this, &ThreadTreeModel::refresh);
    refresh();
}

void ThreadTreeModel::setFilter(const QString &text)
{
    m_order.filter = text.trimmed();
    m_hasNewFilter = true;
    refresh();
}

void ThreadTreeModel::sort(int column, Qt::SortOrder order)
{
    m_order.by = column == Name ? ThreadOrder::By::Name : ThreadOrder::By::Share;
    m_order.isDescending = order == Qt::DescendingOrder;
    refresh();
}

void ThreadTreeModel::refresh()
{
    const Query query = m_session.query();
    // The old rows name threads by indexes that the new trace may not have.
    if (std::exchange(m_trace, query.trace) != query.trace) {
        m_job.cancel();
        m_outline.reset();
        resetRows(std::make_shared<ThreadRows>());
    }
    if (!query.trace)
        return;
    const auto arrange = [query, known = m_outline, order = m_order](const Job &job) {
        std::shared_ptr<const Outline> outline = known;
        if (!outline) {
            const Query whole{query.trace, query.choice, query.schedule};
            const std::vector<double> work = threadShares(whole, job);
            outline = freedByWorker(
                std::make_shared<Outline>(Outline{buildThreadTree(*query.trace, work), threadRanks(*query.trace)}));
        }
        return std::pair(outline,
                         freedByWorker(std::make_shared<ThreadRows>(
                             arrangeThreads(outline->tree, threadShares(query, job), order))));
    };
    m_job.start(arrange, [this](const auto &arranged) {
        const bool isFirst = !std::exchange(m_outline, arranged.first);
        m_hasShares = hasCores(m_session.query()) || arranged.second->shares.front() > 0;
        if (std::exchange(m_hasNewFilter, false) || isFirst)
            resetRows(arranged.second);
        else
            moveRows(arranged.second);
    });
}

void ThreadTreeModel::resetRows(std::shared_ptr<const ThreadRows> rows)
{
    beginResetModel();
    m_rows = std::move(rows);
    endResetModel();
}

void ThreadTreeModel::moveRows(std::shared_ptr<const ThreadRows> rows)
{
    Q_EMIT layoutAboutToBeChanged();
    m_rows = std::move(rows);
    const QModelIndexList before = persistentIndexList();
    QModelIndexList after;
    for (const QModelIndex &index : before) {
        // A `Rest` holds other threads now.
        const bool isKept = index.internalId() < m_outline->tree.nodes.size();
        after << (isKept ? indexOfNode(std::uint32_t(index.internalId()), index.column()) : QModelIndex());
    }
    changePersistentIndexList(before, after);
    Q_EMIT layoutChanged();
}

std::vector<ThreadIndex> ThreadTreeModel::threadsOf(const QModelIndex &index) const
{
    return m_rows->tree.threadsBelow(std::uint32_t(index.internalId()));
}

QModelIndex ThreadTreeModel::indexOf(ThreadIndex thread) const
{
    return thread < m_rows->nodeOfThread.size() ? indexOfNode(m_rows->nodeOfThread[thread]) : QModelIndex();
}

QModelIndex ThreadTreeModel::indexOfNode(std::uint32_t node, int column) const
{
    const std::uint32_t row = m_rows->tree.nodes[node].row;
    return node == 0 || row == ThreadRows::notShown ? QModelIndex() : createIndex(int(row), column, quintptr(node));
}

QModelIndex ThreadTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent) ? indexOfNode(nodeOf(parent).children[std::size_t(row)], column)
                                         : QModelIndex();
}

QModelIndex ThreadTreeModel::parent(const QModelIndex &index) const
{
    return indexOfNode(nodeOf(index).parent);
}

int ThreadTreeModel::rowCount(const QModelIndex &parent) const
{
    return parent.column() > 0 || kindOf(parent) == ThreadTree::Kind::Rest ? 0 : int(nodeOf(parent).children.size());
}

int ThreadTreeModel::columnCount(const QModelIndex & /*parent*/) const
{
    return ColumnCount;
}

QVariant ThreadTreeModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const ThreadTree::Node &node = nodeOf(index);
    if (index.column() == Share) {
        if (role == Qt::TextAlignmentRole)
            return int(Qt::AlignRight | Qt::AlignVCenter);
        return role == Qt::DisplayRole ? toQString(formatShare(m_rows->shares[index.internalId()])) : QVariant();
    }
    if (role == Qt::DisplayRole)
        return toQString(node.label);
    if (role == Qt::ToolTipRole)
        return QString("<qt>" + toHtml(node.label) + "</qt>");
    if (role == Qt::DecorationRole && node.thread != noThread && m_hasShares)
        return identityColour(m_outline->ranks[node.thread]);
    return {};
}

QVariant ThreadTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    const bool isCpu = hasCores(m_session.query());
    if (role == Qt::DisplayRole)
        return section == Name ? tr("Thread") : (isCpu ? tr("CPU") : tr("Work"));
    if (role == Qt::InitialSortOrderRole)
        return section == Name ? Qt::AscendingOrder : Qt::DescendingOrder;
    if (role == Qt::ToolTipRole && section == Share)
        return isCpu ? tr("The part of one core that was used in the range") : tr("The part of all instructions");
    return {};
}

} // namespace corelane
