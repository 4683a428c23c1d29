#include "views/panels/tableview.h"

#include "core/io/outputfile.h"
#include "core/output/tabletext.h"
#include "core/query/rearrange.h"
#include "models/base/qtext.h"
#include "views/panels/panel.h"
#include "views/panels/rowsview.h"
#include "views/panels/statusline.h"
#include "views/window/appearance.h"
#include "views/window/filedialogs.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QToolButton>

namespace corelane {
namespace {

constexpr int widestColumnLetters = 70;
/// Up to this many rows, long text at the end of a row wraps instead of being cut.
constexpr std::size_t mostWrappedRows = 40;

/// Every table that can be saved is part of a panel.
Session &sessionAround(const QWidget *widget)
{
    while (!qobject_cast<const Panel *>(widget))
        widget = widget->parentWidget();
    return static_cast<const Panel *>(widget)->session();
}

} // namespace

TableView::TableView(QWidget *parent)
    : QWidget(parent), m_view(new RowsView), m_model(m_view->rows()), m_controls(new QHBoxLayout),
      m_filter(new QLineEdit), m_status(new StatusLine), m_page(new QSpinBox), m_notes(makePlainLabel({}))
{
    m_view->setAlternatingRowColors(true);
    m_view->horizontalHeader()->setSortIndicatorClearable(true);
    m_view->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    m_view->setSortingEnabled(true);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_view->addAction(tr("Copy rows"), QKeySequence::Copy, this, &TableView::copySelection)
        ->setShortcutContext(Qt::WidgetShortcut);
    layOut();

    watch(m_model.arranging());
    watch(m_copying);
    connect(m_filter, &QLineEdit::textChanged, &m_model, &TableModel::setFilter);
    connect(m_page, &QSpinBox::valueChanged, this, [this](int page) {
        m_model.setPage(std::size_t(page - 1));
        m_view->scrollToTop();
    });
    // Sizing to contents must be off before a whole page of rows can arrive.
    connect(&m_model, &TableModel::modelAboutToBeReset, this,
            [this] { m_view->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed); });
    connect(&m_model, &TableModel::modelReset, this, &TableView::sizeColumns);
    connect(&m_model, &TableModel::arranged, this, &TableView::showRows);
    connect(m_view, &QTableView::activated, this,
            [this](const QModelIndex &index) { Q_EMIT rowActivated(m_model.shownRow(index.row())); });
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex &index) {
        if (index.isValid())
            Q_EMIT rowSelected(m_model.shownRow(index.row()));
    });
}

void TableView::layOut()
{
    m_filter->setPlaceholderText(tr("Filter rows"));
    m_filter->setClearButtonEnabled(true);
    m_filter->setMaximumWidth(fontMetrics().averageCharWidth() * 32);
    m_page->setPrefix(tr("Page "));
    m_page->setToolTip(tr("Sorting, filtering and saving take the rows of all pages"));
    m_page->setWrapping(true);
    m_page->setKeyboardTracking(false);
    m_page->hide();
    m_notes->setForegroundRole(QPalette::PlaceholderText);
    m_notes->hide();
    auto *save = new QToolButton;
    save->setDefaultAction(m_view->addAction(tr("Save table…"), this, &TableView::saveAs));
    save->setAutoRaise(true);

    m_controls->addWidget(m_filter, 1);
    m_controls->addWidget(m_status, 1);
    m_controls->addWidget(m_page);
    m_controls->addWidget(save);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 2, 4, 0);
    layout->setSpacing(2);
    layout->addLayout(m_controls);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_notes);
}

void TableView::setTable(Table table)
{
    m_model.setTable(std::move(table));
}

void TableView::watch(const LatestJob &job)
{
    m_status->watchProgress(job);
    connect(&job, &LatestJob::failed, this, [this](const QString &message) {
        m_notes->setText(message);
        m_notes->show();
    });
}

void TableView::addControl(QWidget *control)
{
    m_controls->insertWidget(m_controls->indexOf(m_status), control);
}

QWidget &TableView::menuOwner() const
{
    return *m_view;
}

void TableView::showRows()
{
    m_status->setLine(toQString(formatCount(std::int64_t(shown().rowCount), "row")));
    const QSignalBlocker quiet(m_page);
    m_page->setRange(1, int(std::max<std::size_t>(m_model.pageCount(), 1)));
    m_page->setValue(1);
    m_page->setSuffix(tr(" of %1").arg(m_page->maximum()));
    m_page->setVisible(m_page->maximum() > 1);
    QStringList notes;
    for (const std::string &note : shown().notes)
        notes << toQString(note);
    m_notes->setText(notes.join(' '));
    m_notes->setVisible(!notes.isEmpty());
    // Without columns, the notes say why and take the place of the rows.
    const bool hasOnlyNotes = shown().columns.empty() && !notes.isEmpty();
    m_view->setVisible(!hasOnlyNotes);
    m_notes->setAlignment(hasOnlyNotes ? Qt::AlignCenter : Qt::AlignLeft | Qt::AlignVCenter);
    Q_EMIT rowsShown();
}

void TableView::sizeColumns()
{
    m_view->setWordWrap(false);
    m_view->horizontalHeader()->setStretchLastSection(false);
    m_view->horizontalHeader()->setSectionResizeMode(QHeaderView::Interactive);
    // Columns only grow while they are the same ones, so that they hold still as the range changes.
    std::vector<std::string> names;
    for (const Column &column : shown().columns)
        names.push_back(column.name);
    const bool areNew = std::exchange(m_sizedColumns, names) != names;
    const int letter = fontMetrics().averageCharWidth();
    for (int column = 0; column < m_model.columnCount(); ++column) {
        m_view->setColumnHidden(
            column, !m_wantedColumns.empty() && std::ranges::count(m_wantedColumns, names[std::size_t(column)]) == 0);
        const int before = areNew ? 0 : m_view->columnWidth(column);
        m_view->resizeColumnToContents(column);
        const int least = shown().columns[std::size_t(column)].hasBar ? 12 * letter : 0;
        m_view->setColumnWidth(
            column,
            std::max({before, least, std::min(m_view->columnWidth(column) + letter, widestColumnLetters * letter)}));
    }
    const bool endsInText = !names.empty() && shown().columns.back().unit == Unit::Text;
    // A comparison ends in the texts of both sides, which share the room.
    const int end = m_model.columnCount();
    const int first = end - (endsInText && shown().columns.back().side == ColumnSide::B ? 2 : 1);
    bool wraps = false;
    for (int row = 0; endsInText && shown().rowCount <= mostWrappedRows && row < m_model.rowCount(); ++row) {
        for (int column = first; column < end; ++column)
            wraps |= m_view->sizeHintForIndex(m_model.index(row, column)).width() > widestColumnLetters * letter;
    }
    const bool sharesRoom = wraps && end - first > 1;
    for (int column = first; sharesRoom && column < end; ++column)
        m_view->horizontalHeader()->setSectionResizeMode(column, QHeaderView::Stretch);
    // Wrapped in a narrow column, one row would fill the panel.
    wraps =
        wraps && (!sharesRoom || m_view->viewport()->width() - m_view->columnViewportPosition(first) > 100 * letter);
    m_view->setWordWrap(wraps);
    // The column stretches from this to whatever room there is.
    if (wraps && !sharesRoom)
        m_view->setColumnWidth(end - 1, 30 * letter);
    m_view->horizontalHeader()->setStretchLastSection(endsInText && !sharesRoom);
    m_view->verticalHeader()->setSectionResizeMode(wraps ? QHeaderView::ResizeToContents : QHeaderView::Fixed);
    // The rows would keep the heights that they had while wrapped.
    for (int row = 0; sharesRoom && !wraps && row < m_model.rowCount(); ++row)
        m_view->setRowHeight(row, m_view->verticalHeader()->defaultSectionSize());
}

void TableView::copySelection()
{
    std::vector<std::uint32_t> rows;
    for (const QItemSelectionRange &range : m_view->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.push_back(std::uint32_t(m_model.shownRow(row)));
    }
    // The ranges are in the order that they were clicked in, and may overlap.
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    const auto write = [table = withRows(shown(), std::move(rows))](const Job &job) {
        std::string text;
        writeTable(table, TextFormat::Tsv, [&](std::string_view piece) {
            job.checkStop();
            text += piece;
        });
        return QString::fromStdString(text);
    };
    m_copying.start(write, [](const QString &text) { QApplication::clipboard()->setText(text); });
}

void TableView::saveAs()
{
    // Taken first, as this view may be gone when the dialog closes.
    Session &session = sessionAround(this);
    Table table = shown();
    const auto path = askForOutput(*this, tr("Save table"), "table.csv", tr("CSV (*.csv);;JSON (*.json)"));
    if (!path)
        return;
    session.saver().save(*path, [table = std::move(table), path = *path](const Job &job) {
        const bool isJson = toQString(path.string()).endsWith(".json", Qt::CaseInsensitive);
        OutputFile file(path);
        writeTable(table, isJson ? TextFormat::Json : TextFormat::Csv, [&](std::string_view piece) {
            job.checkStop();
            file.write(piece);
        });
        file.commit();
    });
}

} // namespace corelane
