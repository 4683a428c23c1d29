#include "views/chrome/threadtreeview.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTreeView>
#include <QVBoxLayout>

namespace corelane {

ThreadTreeView::ThreadTreeView(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_model(session), m_view(new QTreeView)
{
    m_sorted.setSourceModel(&m_model);
    m_sorted.setSortRole(ThreadTreeModel::sortRole);
    m_sorted.setRecursiveFilteringEnabled(true);
    m_sorted.setAutoAcceptChildRows(true);
    m_sorted.setFilterCaseSensitivity(Qt::CaseInsensitive);

    auto *filter = new QLineEdit;
    filter->setObjectName("threadFilter");
    filter->setPlaceholderText(tr("Filter threads"));
    filter->setClearButtonEnabled(true);
    m_view->setObjectName("threadTree");
    m_view->setModel(&m_sorted);
    m_view->setUniformRowHeights(true);
    m_view->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_view->setTextElideMode(Qt::ElideMiddle);
    m_view->setIndentation(fontMetrics().height() - 2);
    const int swatch = fontMetrics().height() * 2 / 3;
    m_view->setIconSize({swatch, swatch});
    m_view->setSortingEnabled(true);
    m_view->sortByColumn(ThreadTreeModel::Share, Qt::DescendingOrder);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_view->header()->setStretchLastSection(false);
    m_view->header()->setSectionResizeMode(ThreadTreeModel::Name, QHeaderView::Stretch);
    m_view->header()->resizeSection(ThreadTreeModel::Share, fontMetrics().horizontalAdvance(">99.9%") + 14);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 0, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(filter);
    layout->addWidget(m_view);

    const auto expand = [this, filter] {
        int rowsLeft = 30;
        filter->text().isEmpty() ? expandUseful({}, rowsLeft) : m_view->expandAll();
    };
    connect(&m_sorted, &QAbstractItemModel::modelReset, this, expand);
    connect(filter, &QLineEdit::textChanged, this, [this, expand](const QString &text) {
        const QScopedValueRollback syncing(m_isSyncing, true);
        m_sorted.setFilterFixedString(text);
        m_view->collapseAll();
        expand();
    });
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this, &ThreadTreeView::selectInSession);
    connect(&session, &Session::selectionChanged, this, &ThreadTreeView::showSessionSelection);
    connect(m_view, &QTreeView::activated, this, [this](const QModelIndex &index) {
        if (!m_sorted.hasChildren(index.siblingAtColumn(0)))
            m_session.setPinned(m_model.threadsOf(m_sorted.mapToSource(index)), true);
    });
}

void ThreadTreeView::setMenuActions(const QList<QAction *> &actions)
{
    m_view->addActions(actions);
}

/// Opens jobs and processes from the busiest down until a screenful is shown. Pools and brief crowds stay shut.
void ThreadTreeView::expandUseful(const QModelIndex &parent, int &rowsLeft)
{
    for (int row = 0; row < m_sorted.rowCount(parent) && rowsLeft > 0; ++row) {
        const QModelIndex index = m_sorted.index(row, 0, parent);
        --rowsLeft;
        if (m_model.kindOf(m_sorted.mapToSource(index)) != ThreadTree::Kind::Group && m_sorted.hasChildren(index)) {
            m_view->expand(index);
            expandUseful(index, rowsLeft);
        }
    }
}

void ThreadTreeView::selectInSession()
{
    if (m_isSyncing)
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    std::vector<ThreadIndex> threads;
    for (const QModelIndex &index : m_view->selectionModel()->selectedRows())
        std::ranges::copy(m_model.threadsOf(m_sorted.mapToSource(index)), std::back_inserter(threads));
    std::ranges::sort(threads);
    threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
    m_session.select({.threads = std::move(threads)});
}

void ThreadTreeView::showSessionSelection()
{
    constexpr std::size_t mostShown = 500;
    if (m_isSyncing)
        return;
    const QScopedValueRollback syncing(m_isSyncing, true);
    const std::vector<ThreadIndex> &threads = m_session.selection().threads;
    QItemSelection rows;
    for (std::size_t position = 0; position < std::min(threads.size(), mostShown); ++position) {
        if (const QModelIndex index = m_sorted.mapFromSource(m_model.indexOf(threads[position])); index.isValid())
            rows.select(index, index);
    }
    m_view->selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    if (!rows.isEmpty())
        m_view->scrollTo(rows.front().topLeft());
}

} // namespace corelane
