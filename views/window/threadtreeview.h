#pragma once

#include "models/threads/threadtreemodel.h"

#include <QItemSelection>
#include <QWidget>

class QTreeView;

namespace corelane {

/// The thread tree with its filter box. Its selection is the session's.
class ThreadTreeView final : public QWidget {
    Q_OBJECT

public:
    explicit ThreadTreeView(Session &session, QWidget *parent = nullptr);

    /// What a right click offers for the selected threads.
    void setMenuActions(const QList<QAction *> &actions);

private:
    void expandUseful(const QModelIndex &parent, bool opensGroups, int &rowsLeft);
    void selectInSession();
    [[nodiscard]] QItemSelection rowsOfSelectedThreads() const;
    void showSessionSelection();
    void restoreHighlight();

    Session &m_session;
    ThreadTreeModel m_model;
    QTreeView *m_view;
    bool m_isSyncing = false;
};

} // namespace corelane
