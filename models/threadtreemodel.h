#pragma once

#include "models/session.h"
#include "models/threadtree.h"

#include <QAbstractItemModel>

namespace corelane {

/// Presents the session's `ThreadTree`. Its shape follows the trace, and its figures the schedule and range.
class ThreadTreeModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    enum ColumnIndex { Name, Share, ColumnCount };
    /// The exact share, or the label.
    static constexpr int sortRole = Qt::UserRole;

    explicit ThreadTreeModel(Session &session, QObject *parent = nullptr);

    [[nodiscard]] ThreadTree::Kind kindOf(const QModelIndex &index) const
    {
        return m_tree.nodes[index.internalId()].kind;
    }
    [[nodiscard]] std::vector<ThreadIndex> threadsOf(const QModelIndex &index) const;
    [[nodiscard]] QModelIndex indexOf(ThreadIndex thread) const;

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex &index) const override;
    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void refresh();
    void showShares(std::vector<double> shares);
    [[nodiscard]] QModelIndex indexOfNode(std::uint32_t node, int column = Name) const;

    Session &m_session;
    /// What `m_tree` was built from.
    std::shared_ptr<const Trace> m_trace;
    ThreadTree m_tree;
    std::vector<std::uint32_t> m_nodeOfThread;
    std::vector<std::uint32_t> m_ranks;
    /// By node.
    std::vector<double> m_shares{0};
    LatestJob m_job;
};

} // namespace corelane
