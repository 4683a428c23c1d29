#include "views/panels/tableview.h"

#include "core/analysis/rearrange.h"
#include "core/io/outputfile.h"
#include "core/output/tabletext.h"
#include "models/qtext.h"
#include "views/chrome/appearance.h"
#include "views/panels/bardelegate.h"
#include "views/panels/panel.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QProxyStyle>
#include <QTableView>
#include <QToolButton>

namespace corelane {
namespace {

constexpr int widestColumnLetters = 70;
/// Up to this many rows, long text in the last column wraps instead of being cut.
constexpr std::size_t mostWrappedRows = 40;

/// Keeps a right-aligned number clear of left-aligned text in the next column.
class RoomyCellStyle final : public QProxyStyle {
public:
    RoomyCellStyle() : QProxyStyle("Fusion") {}

    int pixelMetric(PixelMetric metric, const QStyleOption *option, const QWidget *widget) const override
    {
        if (metric == PM_FocusFrameHMargin || metric == PM_HeaderMargin)
            return 5;
        return QProxyStyle::pixelMetric(metric, option, widget);
    }
};

/// Every table is part of a panel, which knows the open inputs.
std::function<void(const std::filesystem::path &)> overwriteGuardAround(const QWidget *widget)
{
    while (!qobject_cast<const Panel *>(widget))
        widget = widget->parentWidget();
    return static_cast<const Panel *>(widget)->session().overwriteGuard();
}

} // namespace

TableView::TableView(QWidget *parent)
    : QWidget(parent), m_controls(new QHBoxLayout), m_filter(new QLineEdit), m_status(makePlainLabel({})),
      m_view(new QTableView), m_notes(makePlainLabel({}))
{
    m_filter->setPlaceholderText(tr("Filter rows"));
    m_filter->setClearButtonEnabled(true);
    m_filter->setMaximumWidth(fontMetrics().averageCharWidth() * 32);
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_status->setWordWrap(false);
    for (QLabel *label : {m_status, m_notes})
        label->setForegroundRole(QPalette::PlaceholderText);
    m_notes->hide();

    auto *roomy = new RoomyCellStyle;
    roomy->setParent(m_view);
    m_view->setStyle(roomy);
    m_view->horizontalHeader()->setStyle(roomy);
    m_view->setModel(&m_model);
    m_view->setItemDelegate(new BarDelegate(m_view));
    m_view->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_view->setAlternatingRowColors(true);
    m_view->setShowGrid(false);
    m_view->setWordWrap(false);
    m_view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->verticalHeader()->hide();
    m_view->verticalHeader()->setMinimumSectionSize(1);
    m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    // To highlight a section, the header would ask whether each of millions of rows is selected.
    m_view->horizontalHeader()->setHighlightSections(false);
    m_view->horizontalHeader()->setResizeContentsPrecision(100);
    m_view->horizontalHeader()->setSortIndicatorClearable(true);
    m_view->horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    m_view->setSortingEnabled(true);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_view->addAction(tr("Copy rows"), QKeySequence::Copy, this, &TableView::copySelection)
        ->setShortcutContext(Qt::WidgetShortcut);
    auto *save = new QToolButton;
    save->setDefaultAction(m_view->addAction(tr("Save table…"), this, &TableView::saveAs));
    save->setAutoRaise(true);

    m_controls->addWidget(m_filter, 1);
    m_controls->addWidget(m_status, 1);
    m_controls->addWidget(save);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 4, 4, 2);
    layout->setSpacing(4);
    layout->addLayout(m_controls);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_notes);

    watch(m_writing);
    connect(m_filter, &QLineEdit::textChanged, &m_model, &TableModel::setFilter);
    // Sizing to contents must be off before millions of rows can arrive.
    connect(&m_model, &TableModel::modelAboutToBeReset, this,
            [this] { m_view->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed); });
    connect(&m_model, &TableModel::modelReset, this, &TableView::showRows);
    connect(&m_model, &TableModel::modelReset, this, &TableView::rowsShown);
    connect(m_view, &QTableView::activated, this,
            [this](const QModelIndex &index) { Q_EMIT rowActivated(std::size_t(index.row())); });
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex &index) {
        if (index.isValid())
            Q_EMIT rowSelected(std::size_t(index.row()));
    });
}

void TableView::setTable(Table table)
{
    m_model.setTable(std::move(table));
}

void TableView::watch(const LatestJob &job)
{
    connect(&job, &LatestJob::runningChanged, this, [this](bool running) {
        m_status->setText(running ? tr("Working…") : toQString(formatCount(std::int64_t(shown().rowCount), "row")));
    });
    connect(&job, &LatestJob::progressed, this, [this](const QString &activity, double fraction) {
        m_status->setText(tr("%1 %2%").arg(activity, QString::number(int(fraction * 100))));
    });
    connect(&job, &LatestJob::failed, this, [this](const QString &message) {
        m_notes->setText(message);
        m_notes->show();
    });
}

void TableView::addControl(QWidget *control)
{
    m_controls->insertWidget(m_controls->indexOf(m_status), control);
}

void TableView::showRows()
{
    m_view->setWordWrap(false);
    m_view->horizontalHeader()->setStretchLastSection(false);
    m_status->setText(toQString(formatCount(std::int64_t(shown().rowCount), "row")));
    QStringList notes;
    for (const std::string &note : shown().notes)
        notes << toQString(note);
    m_notes->setText(notes.join(' '));
    m_notes->setVisible(!notes.isEmpty());

    // Columns only grow while they are the same ones, so that they hold still as the range changes.
    std::vector<std::string> names;
    for (const Column &column : shown().columns)
        names.push_back(column.name);
    const bool areNew = std::exchange(m_sizedColumns, names) != names;
    const int letter = fontMetrics().averageCharWidth();
    for (int column = 0; column < m_model.columnCount(); ++column) {
        const int before = areNew ? 0 : m_view->columnWidth(column);
        m_view->resizeColumnToContents(column);
        const int least = shown().columns[std::size_t(column)].hasBar ? 18 * letter : 0;
        m_view->setColumnWidth(
            column,
            std::max({before, least, std::min(m_view->columnWidth(column) + letter, widestColumnLetters * letter)}));
    }
    const bool endsInText = !names.empty() && shown().columns.back().unit == Unit::Text;

    const bool wraps = endsInText && shown().rowCount <= mostWrappedRows
        && m_view->sizeHintForIndex(m_model.index(0, m_model.columnCount() - 1)).width() > widestColumnLetters * letter;
    m_view->setWordWrap(wraps);
    // The column stretches from this to whatever room there is.
    if (wraps)
        m_view->setColumnWidth(m_model.columnCount() - 1, 30 * letter);
    m_view->horizontalHeader()->setStretchLastSection(endsInText);
    m_view->verticalHeader()->setSectionResizeMode(wraps ? QHeaderView::ResizeToContents : QHeaderView::Fixed);
}

void TableView::copySelection()
{
    std::vector<std::uint32_t> rows;
    for (const QItemSelectionRange &range : m_view->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.push_back(std::uint32_t(row));
    }
    const auto write = [table = withRows(shown(), std::move(rows))](const Job &job) {
        std::string text;
        writeTable(table, TextFormat::Tsv, [&](std::string_view piece) {
            job.checkStop();
            text += piece;
        });
        return QString::fromStdString(text);
    };
    m_writing.start(write, [](const QString &text) { QApplication::clipboard()->setText(text); });
}

void TableView::saveAs()
{
    QFileDialog dialog(this, tr("Save table"), {}, tr("CSV (*.csv);;JSON (*.json)"));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("csv");
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&dialog](const QString &filter) { dialog.setDefaultSuffix(filter.contains("json") ? "json" : "csv"); });
    if (dialog.exec() != QDialog::Accepted)
        return;
    const auto write = [table = shown(), name = dialog.selectedFiles().front(),
                        guard = overwriteGuardAround(this)](const Job &job) {
        guard(name.toStdString());
        OutputFile file(name.toStdString());
        writeTable(table, name.endsWith(".json", Qt::CaseInsensitive) ? TextFormat::Json : TextFormat::Csv,
                   [&](std::string_view piece) {
                       job.checkStop();
                       file.write(piece);
                   });
        file.commit();
        return name;
    };
    m_writing.start(write, [this](const QString &name) { m_status->setText(tr("Saved %1").arg(name)); });
}

} // namespace corelane
