#include "views/window/threadtreeview.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTreeView>
#include <QVBoxLayout>

namespace corelane {

ThreadTreeView::ThreadTreeView(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_model(session), m_view(new QTreeView)
{
    auto *filter = new QLineEdit;
    filter->setObjectName("threadFilter");
    filter->setPlaceholderText(tr("Filter threads"));
    filter->setClearButtonEnabled(true);
    m_view->setObjectName("threadTree");
    m_view->setModel(&m_model);
    m_view->setUniformRowHeights(true);
    m_view->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_view->setTextElideMode(Qt::ElideMiddle);
    m_view->setIndentation(fontMetrics().height() * 3 / 4);
    const int swatch = fontMetrics().height() * 2 / 3;
    m_view->setIconSize({swatch, swatch});
    m_view->setSortingEnabled(true);
    m_view->sortByColumn(ThreadTreeModel::Share, Qt::DescendingOrder);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_view->header()->setStretchLastSection(false);
    m_view->header()->setSectionResizeMode(ThreadTreeModel::Name, QHeaderView::Stretch);
    m_view->header()->resizeSection(ThreadTreeModel::Share, fontMetrics().horizontalAdvance(">99.9%") + 18);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 0, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(filter);
    layout->addWidget(m_view);

    connect(&m_model, &QAbstractItemModel::modelReset, this, [this, filter] {
        const bool isFiltered = !filter->text().isEmpty();
        int rowsLeft = isFiltered ? 1000 : 30;
        expandUseful({}, isFiltered, rowsLeft);
        showSessionSelection();
    });
    const auto showShares = [this] { m_view->setColumnHidden(ThreadTreeModel::Share, !m_model.hasShares()); };
    connect(&m_model, &QAbstractItemModel::modelReset, this, showShares);
    connect(&m_model, &QAbstractItemModel::layoutChanged, this, showShares);
    connect(&m_model, &QAbstractItemModel::layoutChanged, this, &ThreadTreeView::restoreHighlight);
    connect(filter, &QLineEdit::textChanged, &m_model, &ThreadTreeModel::setFilter);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this, &ThreadTreeView::selectInSession);
    connect(&session, &Session::selectionChanged, this, &ThreadTreeView::showSessionSelection);
    connect(m_view, &QTreeView::activated, this, [this](const QModelIndex &index) {
        if (m_model.kindOf(index) == ThreadTree::Kind::Thread)
            m_session.viewport().togglePins(tracksOfThreads(m_model.threadsOf(index)));
    });
}

void ThreadTreeView::setMenuActions(const QList<QAction *> &actions)
{
    m_view->addActions(actions);
}

/// Opens nodes from the top down until that many rows are shown. Groups are pools and crowds of brief processes.
void ThreadTreeView::expandUseful(const QModelIndex &parent, bool opensGroups, int &rowsLeft)
{
    for (int row = 0; row < m_model.rowCount(parent) && rowsLeft > 0; ++row) {
        const QModelIndex index = m_model.index(row, 0, parent);
        --rowsLeft;
        if ((opensGroups || m_model.kindOf(index) != ThreadTree::Kind::Group) && m_model.hasChildren(index)) {
            m_view->expand(index);
            expandUseful(index, opensGroups, rowsLeft);
        }
    }
}

void ThreadTreeView::selectInSession()
{
    if (m_isSyncing)
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    std::vector<ThreadIndex> threads;
    // `selectedRows` would search all the ranges for each row.
    for (const QItemSelectionRange &range : m_view->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            std::ranges::copy(m_model.threadsOf(m_model.index(row, 0, range.parent())), std::back_inserter(threads));
    }
    std::ranges::sort(threads);
    threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
    m_session.selection().select({.threads = std::move(threads)});
}

QItemSelection ThreadTreeView::rowsOfSelectedThreads() const
{
    constexpr std::size_t mostShown = 500;
    const std::vector<ThreadIndex> &threads = m_session.selection().current().threads;
    QItemSelection rows;
    for (std::size_t position = 0; position < std::min(threads.size(), mostShown); ++position) {
        if (const QModelIndex index = m_model.indexOf(threads[position]); index.isValid())
            rows.select(index, index);
    }
    return rows;
}

void ThreadTreeView::showSessionSelection()
{
    if (m_isSyncing)
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    const QItemSelection rows = rowsOfSelectedThreads();
    m_view->selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    if (!rows.isEmpty())
        m_view->scrollTo(rows.front().topLeft());
}

/// A thread loses its highlight while it shares a row with the rest of its siblings.
void ThreadTreeView::restoreHighlight()
{
    if (m_view->selectionModel()->hasSelection())
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    m_view->selectionModel()->select(rowsOfSelectedThreads(), QItemSelectionModel::Select | QItemSelectionModel::Rows);
}

} // namespace corelane
