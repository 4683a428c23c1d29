#include "models/threadtreemodel.h"

#include "core/analysis/tablekind.h"
#include "models/qtext.h"

namespace corelane {
namespace {

struct BuiltThreadTree {
    ThreadTree tree;
    std::vector<std::uint32_t> ranks;
    std::vector<double> shares;
};

} // namespace

ThreadTreeModel::ThreadTreeModel(Session &session, QObject *parent) : QAbstractItemModel(parent), m_session(session)
{
    connect(&session, &Session::queryChanged, this, &ThreadTreeModel::refresh);
    refresh();
}

void ThreadTreeModel::refresh()
{
    const Query query = m_session.query();
    if (query.trace && query.trace == m_trace) {
        m_job.start([query](const Job &job) { return threadShares(query, job); },
                    [this](const std::vector<double> &shares) { showShares(m_tree.summed(shares)); });
        return;
    }
    const auto show = [this](std::shared_ptr<const Trace> trace, BuiltThreadTree built) {
        beginResetModel();
        m_trace = std::move(trace);
        m_tree = std::move(built.tree);
        m_ranks = std::move(built.ranks);
        m_shares = m_tree.summed(built.shares);
        m_nodeOfThread.assign(m_ranks.size(), 0);
        for (std::uint32_t node = 0; node < m_tree.nodes.size(); ++node) {
            if (m_tree.nodes[node].thread != noThread)
                m_nodeOfThread[m_tree.nodes[node].thread] = node;
        }
        endResetModel();
    };
    // The old rows name threads by indexes that the new trace may not have.
    m_job.cancel();
    show(nullptr, {});
    if (!query.trace)
        return;
    const auto build = [query](const Job &job) {
        const Query whole{.trace = query.trace, .schedule = query.schedule};
        return BuiltThreadTree{buildThreadTree(*query.trace, threadShares(whole, job)), threadRanks(*query.trace),
                               threadShares(query, job)};
    };
    m_job.start(build, [show, trace = query.trace](BuiltThreadTree built) { show(trace, std::move(built)); });
}

void ThreadTreeModel::showShares(std::vector<double> shares)
{
    if (shares == m_shares)
        return;
    // One signal for the whole tree, after which a sorting proxy sorts once.
    Q_EMIT layoutAboutToBeChanged();
    m_shares = std::move(shares);
    Q_EMIT layoutChanged();
}

std::vector<ThreadIndex> ThreadTreeModel::threadsOf(const QModelIndex &index) const
{
    return m_tree.threadsBelow(std::uint32_t(index.internalId()));
}

QModelIndex ThreadTreeModel::indexOf(ThreadIndex thread) const
{
    return thread < m_nodeOfThread.size() ? indexOfNode(m_nodeOfThread[thread]) : QModelIndex();
}

QModelIndex ThreadTreeModel::indexOfNode(std::uint32_t node, int column) const
{
    return node == 0 ? QModelIndex() : createIndex(int(m_tree.nodes[node].row), column, quintptr(node));
}

QModelIndex ThreadTreeModel::index(int row, int column, const QModelIndex &parent) const
{
    return hasIndex(row, column, parent)
        ? indexOfNode(m_tree.nodes[parent.internalId()].children[std::size_t(row)], column)
        : QModelIndex();
}

QModelIndex ThreadTreeModel::parent(const QModelIndex &index) const
{
    return indexOfNode(m_tree.nodes[index.internalId()].parent);
}

int ThreadTreeModel::rowCount(const QModelIndex &parent) const
{
    return parent.column() > 0 ? 0 : int(m_tree.nodes[parent.internalId()].children.size());
}

int ThreadTreeModel::columnCount(const QModelIndex & /*parent*/) const
{
    return ColumnCount;
}

QVariant ThreadTreeModel::data(const QModelIndex &index, int role) const
{
    if (!index.isValid())
        return {};
    const ThreadTree::Node &node = m_tree.nodes[index.internalId()];
    const double share = m_shares[index.internalId()];
    if (index.column() == Share) {
        if (role == Qt::TextAlignmentRole)
            return int(Qt::AlignRight | Qt::AlignVCenter);
        if (role == Qt::DisplayRole && m_shares.front() > 0)
            return toQString(formatShare(share));
        return role == sortRole ? share : QVariant();
    }
    if (role == Qt::DisplayRole || role == sortRole)
        return toQString(node.label);
    if (role == Qt::ToolTipRole)
        return QString("<qt>" + toHtml(node.label) + "</qt>");
    if (role == Qt::DecorationRole && node.thread != noThread && m_shares.front() > 0)
        return identityColour(m_ranks[node.thread]);
    return {};
}

QVariant ThreadTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    const bool isCpu = hasCores(m_session.query());
    if (role == Qt::DisplayRole)
        return section == Name ? tr("Thread") : (isCpu ? tr("CPU") : (m_shares.front() > 0 ? tr("Work") : QString()));
    if (role == Qt::ToolTipRole && section == Share)
        return isCpu ? tr("The part of one core that was used in the range") : tr("The part of all instructions");
    return {};
}

} // namespace corelane
