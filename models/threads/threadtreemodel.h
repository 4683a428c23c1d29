#pragma once

#include "models/document/session.h"
#include "models/threads/threadrows.h"

#include <QAbstractItemModel>

namespace corelane {

/// Presents the session's `ThreadTree`. Its shape follows the trace, and its figures the schedule and range.
/// Sorting and filtering happen on a worker.
class ThreadTreeModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    enum ColumnIndex { Name, Share, ColumnCount };

    explicit ThreadTreeModel(Session &session, QObject *parent = nullptr);

    void setFilter(const QString &text);
    void sort(int column, Qt::SortOrder order) override;

    /// False if the input does not say what its threads did.
    [[nodiscard]] bool hasShares() const { return m_hasShares; }
    [[nodiscard]] ThreadTree::Kind kindOf(const QModelIndex &index) const { return nodeOf(index).kind; }
    [[nodiscard]] std::vector<ThreadIndex> threadsOf(const QModelIndex &index) const;
    /// Invalid if the thread has no row.
    [[nodiscard]] QModelIndex indexOf(ThreadIndex thread) const;

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex &parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex &index) const override;
    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    /// What depends on the trace alone.
    struct Outline {
        ThreadTree tree;
        std::vector<std::uint32_t> ranks;
    };

    void refresh();
    void resetRows(std::shared_ptr<const ThreadRows> rows);
    /// Keeps what is selected and open.
    void moveRows(std::shared_ptr<const ThreadRows> rows);
    [[nodiscard]] const ThreadTree::Node &nodeOf(const QModelIndex &index) const
    {
        return m_rows->tree.nodes[index.internalId()];
    }
    [[nodiscard]] QModelIndex indexOfNode(std::uint32_t node, int column = Name) const;

    Session &m_session;
    std::shared_ptr<const Trace> m_trace;
    /// Null until it has been built for `m_trace`.
    std::shared_ptr<const Outline> m_outline;
    std::shared_ptr<const ThreadRows> m_rows = std::make_shared<ThreadRows>();
    ThreadOrder m_order;
    bool m_hasNewFilter = false;
    bool m_hasShares = false;
    LatestJob m_job;
};

} // namespace corelane
