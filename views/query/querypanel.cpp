#include "core/query/sql/sql.h"
#include "core/query/tablekind.h"
#include "core/trace/slices.h"
#include "models/base/qtext.h"
#include "views/panels/panel.h"
#include "views/panels/tableview.h"
#include "views/query/sqleditor.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>

namespace corelane {
namespace {

constexpr auto sqlHistoryKey = "query/history";

struct SqlExample {
    const char *title;
    const char *statement;
    bool (*suits)(const Query &query);
};

bool hasSlicesToQuery(const Query &query)
{
    return query.trace->slices && !query.trace->slices->tracks.empty();
}

bool hasSamplesToQuery(const Query &query)
{
    return !query.trace->profiles.empty();
}

constexpr std::array sqlExamples{
    SqlExample{
        "The longest waits for a core",
        "SELECT tid, start, duration, state\nFROM state\nWHERE state = 'runnable'\nORDER BY duration DESC LIMIT 50",
        hasCores},
    SqlExample{
        "Each thread's time by state",
        "SELECT state.tid, name, state, sum(duration) AS ns\nFROM state JOIN threads USING (thread)\nGROUP BY thread, "
        "state\nORDER BY ns DESC",
        hasCores},
    SqlExample{"The longest slices", "SELECT name, tid, start, duration\nFROM slice\nORDER BY duration DESC LIMIT 50",
               hasSlicesToQuery},
    SqlExample{"Percentiles of each slice name",
               "SELECT name, count(*) AS calls,\n  percentile(duration, 50) AS median,\n  percentile(duration, 99) AS "
               "p99\nFROM slice\nGROUP BY name ORDER BY p99 DESC",
               hasSlicesToQuery},
    SqlExample{"The arguments that slices have",
               "SELECT key, count(*) AS slices, min(value), max(value)\nFROM arg\nGROUP BY key", hasSlicesToQuery},
    SqlExample{
        "The hottest functions of each thread",
        "SELECT tid, event, function, sum(value) AS value\nFROM sample\nGROUP BY 1, 2, 3\nORDER BY 4 DESC LIMIT 50",
        hasSamplesToQuery},
};

/// A statement and its result, which follows the schedule, range and threads as every table does.
class QueryPanel final : public Panel {
public:
    explicit QueryPanel(Session &owner) : Panel(owner)
    {
        m_editor->setObjectName("statement");
        m_editor->setPlaceholderText(tr("SELECT … FROM slice, state, sample, runs or any other table\nCtrl+Enter runs "
                                        "it, and Ctrl+Space completes a name"));
        m_editor->addWords(sqlWords());
        m_run->setObjectName("run");
        m_pin->setObjectName("pin");
        m_pin->setToolTip(tr("Shows the rows in the timeline. They need the columns start, and duration or end"));
        m_view->watch(m_job);
        layOut();
        connect(m_editor, &SqlEditor::submitted, this, &QueryPanel::submit);
        connect(m_run, &QPushButton::clicked, this, [this] { m_job.isRunning() ? stop() : submit(); });
        connect(m_pin, &QPushButton::clicked, this, [this] { session().viewport().togglePins({track()}); });
        connect(&m_job, &LatestJob::runningChanged, this, &QueryPanel::updateButtons);
        connect(&m_job, &LatestJob::failed, this, [this] { m_statement.clear(); });
        connect(&owner, &Session::timelineChanged, this, &QueryPanel::updateButtons);
        // Its rows name threads and times that may be gone.
        connect(&owner, &Session::dataChanged, this, &QueryPanel::clearRows);
        connect(m_view, &TableView::rowSelected, this, [this](std::size_t row) {
            if (m_view->shown().evidence && m_hasRows)
                session().selection().select(selectionOf(session().query(), m_view->shown().evidence(row)));
        });
        connect(m_view, &TableView::rowActivated, this, [this](std::size_t row) {
            if (m_view->shown().evidence && m_hasRows)
                session().selection().reveal(m_view->shown().evidence(row));
        });
        updateButtons();
    }

private:
    void layOut()
    {
        auto *buttons = new QHBoxLayout;
        buttons->addWidget(m_run);
        buttons->addWidget(menuButton(tr("Examples"), &QueryPanel::listExamples));
        buttons->addWidget(menuButton(tr("History"), &QueryPanel::listHistory));
        buttons->addStretch();
        buttons->addWidget(m_pin);
        auto *left = new QWidget;
        auto *column = new QVBoxLayout(left);
        column->setContentsMargins(4, 2, 0, 2);
        column->setSpacing(2);
        column->addLayout(buttons);
        column->addWidget(m_editor);
        auto *splitter = new QSplitter;
        splitter->addWidget(left);
        splitter->addWidget(m_view);
        splitter->setChildrenCollapsible(false);
        splitter->setSizes({2000, 3000});
        auto *layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(splitter);
        setFocusProxy(m_editor);
    }

    QPushButton *menuButton(const QString &title, void (QueryPanel::*fill)(QMenu &))
    {
        auto *button = new QPushButton(title);
        auto *menu = new QMenu(title, button);
        button->setMenu(menu);
        connect(menu, &QMenu::aboutToShow, this, [this, menu, fill] {
            menu->clear();
            (this->*fill)(*menu);
        });
        return button;
    }

    QAction *addStatement(QMenu &menu, QString title, const QString &statement)
    {
        return menu.addAction(title.replace('&', "&&"), this, [this, statement] {
            m_editor->setPlainText(statement);
            submit();
        });
    }

    void listExamples(QMenu &menu)
    {
        for (const SqlExample &example : sqlExamples)
            addStatement(menu, example.title, example.statement)->setEnabled(example.suits(session().query()));
        QMenu &tables = *menu.addMenu(tr("The first rows of"));
        for (const std::string &name : sqlTableNames())
            addStatement(tables, toQString(name), toQString("SELECT * FROM " + name + " LIMIT 100"));
    }

    void listHistory(QMenu &menu)
    {
        for (const QString &statement : QSettings().value(sqlHistoryKey).toStringList())
            addStatement(
                menu,
                fontMetrics().elidedText(statement.simplified(), Qt::ElideRight, 90 * fontMetrics().averageCharWidth()),
                statement);
        if (menu.isEmpty())
            menu.addAction(tr("No queries yet"))->setEnabled(false);
    }

    static void remember(const QString &statement)
    {
        constexpr qsizetype mostRemembered = 30;
        QSettings settings;
        QStringList history = settings.value(sqlHistoryKey).toStringList();
        history.removeAll(statement);
        history.prepend(statement);
        settings.setValue(sqlHistoryKey, history.mid(0, mostRemembered));
    }

    void submit()
    {
        m_statement = m_editor->toPlainText().trimmed();
        clearRows();
        refresh();
    }

    void stop()
    {
        m_statement.clear();
        clearRows();
    }

    void clearRows()
    {
        m_job.cancel();
        m_hasRows = m_canPin = false;
        m_view->setTable({});
        updateButtons();
    }

    void refresh() override
    {
        if (m_statement.isEmpty())
            return;
        const auto work = [statement = m_statement.toStdString(), query = session().query()](const Job &job) {
            return runSql(statement, query, job);
        };
        m_job.start(work, [this](SqlResult result) {
            remember(m_statement);
            m_editor->addWords(result.sourceColumns);
            m_hasRows = true;
            m_canPin = result.table.findColumn("start")
                && (result.table.findColumn("duration") || result.table.findColumn("end"));
            m_view->setTable(std::move(result.table));
            updateButtons();
        });
    }

    [[nodiscard]] TrackId track() const { return {TrackKind::Result, 0, m_statement.toStdString()}; }

    void updateButtons()
    {
        m_run->setText(m_job.isRunning() ? tr("Cancel") : tr("Run"));
        m_pin->setEnabled(m_canPin);
        m_pin->setText(std::ranges::count(session().viewport().options().pins, track()) > 0 ? tr("Unpin")
                                                                                            : tr("Pin as a track"));
    }

    SqlEditor *m_editor = new SqlEditor;
    QPushButton *m_run = new QPushButton;
    QPushButton *m_pin = new QPushButton;
    TableView *m_view = new TableView;
    /// The one that the rows are of, which the editor may have moved on from.
    QString m_statement;
    bool m_hasRows = false;
    bool m_canPin = false;
    LatestJob m_job;
};

const Registered<PanelKind> queryPanelKind({
    .name = "query",
    .title = "Query",
    .order = 200,
    .whyUnavailable = [](const Query & /*query*/) { return std::string(); },
    .create = [](Session &session) -> Panel * { return new QueryPanel(session); },
    .group = TableGroup::Query,
});

} // namespace
} // namespace corelane
