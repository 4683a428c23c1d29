#include "views/record/targetpicker.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QTreeView>
#include <QVBoxLayout>

namespace corelane {

TargetPicker::TargetPicker(const SystemRoots &roots, QWidget *parent)
    : QWidget(parent), m_model(roots), m_tree(new QTreeView)
{
    m_shown.setSourceModel(&m_model);
    m_shown.setSortRole(LiveTargetModel::SortRole);
    m_shown.setFilterRole(LiveTargetModel::FilterRole);
    m_shown.setFilterCaseSensitivity(Qt::CaseInsensitive);
    m_shown.setRecursiveFilteringEnabled(true);
    m_shown.setAutoAcceptChildRows(true);

    auto *filter = new QLineEdit;
    filter->setObjectName("filter");
    filter->setPlaceholderText("Filter by name, ID or command");
    filter->setClearButtonEnabled(true);
    m_tree->setModel(&m_shown);
    m_tree->setUniformRowHeights(true);
    m_tree->setAllColumnsShowFocus(true);
    m_tree->setSortingEnabled(true);
    m_tree->sortByColumn(LiveTargetModel::Cpu, Qt::DescendingOrder);
    const int digit = fontMetrics().horizontalAdvance('0');
    m_tree->setColumnWidth(LiveTargetModel::Name, 32 * digit);
    m_tree->setColumnWidth(LiveTargetModel::Id, 9 * digit);
    m_tree->setColumnWidth(LiveTargetModel::Cpu, 8 * digit);
    auto *layout = new QVBoxLayout(this);
    layout->addWidget(filter);
    layout->addWidget(m_tree);
    setFocusProxy(filter);

    m_timer.setInterval(std::chrono::seconds(1));
    connect(&m_timer, &QTimer::timeout, &m_model, &LiveTargetModel::refresh);
    connect(filter, &QLineEdit::textChanged, this, &TargetPicker::applyFilter);
    connect(&m_shown, &QAbstractItemModel::rowsInserted, this, &TargetPicker::expandJobs);
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this, &TargetPicker::targetChanged);
    connect(&m_model, &LiveTargetModel::aboutToRefresh, this, [this] {
        rememberSelection();
        m_shown.setDynamicSortFilter(false);
    });
    connect(&m_model, &LiveTargetModel::refreshed, this, [this] {
        dropStrayedSelection();
        if (!m_selectedName.isNull() && !m_selected.isValid())
            Q_EMIT targetEnded(m_selectedName);
        // Rows must not move from under the pointer. Turning this on sorts them.
        m_shown.setDynamicSortFilter(!m_tree->viewport()->underMouse());
    });
}

std::optional<RecordTarget> TargetPicker::target() const
{
    const QModelIndexList rows = m_tree->selectionModel()->selectedRows();
    return rows.isEmpty() ? std::nullopt : std::optional(LiveTargetModel::targetAt(rows.front()));
}

void TargetPicker::showEvent(QShowEvent * /*event*/)
{
    m_model.refresh();
    m_timer.start();
}

void TargetPicker::hideEvent(QHideEvent * /*event*/)
{
    m_timer.stop();
}

void TargetPicker::rememberSelection()
{
    m_selected = m_shown.mapToSource(m_tree->selectionModel()->selectedRows().value(0));
    m_selectedName = m_selected.data().toString();
}

void TargetPicker::dropStrayedSelection()
{
    if (!m_shown.mapFromSource(m_selected).isValid())
        m_tree->clearSelection();
}

void TargetPicker::applyFilter(const QString &text)
{
    rememberSelection();
    m_shown.setFilterFixedString(text.trimmed());
    dropStrayedSelection();
    expandJobs({}, 0, m_shown.rowCount() - 1);
}

void TargetPicker::expandJobs(const QModelIndex &parent, int first, int last)
{
    for (int row = first; row <= last; ++row) {
        const QModelIndex index = m_shown.index(row, 0, parent);
        if (TargetKind(index.data(LiveTargetModel::KindRole).toInt()) != TargetKind::Job)
            continue;
        m_tree->expand(index);
        expandJobs(index, 0, m_shown.rowCount(index) - 1);
    }
}

} // namespace corelane
