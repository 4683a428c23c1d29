#include "core/analysis/profile/functiondetail.h"
#include "core/analysis/profile/queryprofile.h"
#include "core/query/compare.h"
#include "models/base/qtext.h"
#include "models/tables/tablecolumns.h"
#include "views/panels/statusline.h"
#include "views/panels/tableview.h"
#include "views/profile/profilepanel.h"
#include "views/profile/sidetable.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFontDatabase>
#include <QSplitter>

namespace corelane {
namespace {

/// Nameless if the rows are modules.
Function functionInRow(const Table &table, std::size_t row)
{
    const auto text = [&](std::string_view name) {
        const std::optional<std::size_t> column = table.findColumn(name);
        const Cell cell = column && row < table.rowCount ? table.cell(row, *column) : Cell();
        return std::holds_alternative<std::string>(cell) ? std::get<std::string>(cell) : std::string();
    };
    return {text("function"), text("module")};
}

/// The numbers come first, since a C++ name can be as wide as the window.
Table functionsToShow(const Query &query, const std::optional<Query> &against, const Job &job)
{
    const TableKind &kind = *Registered<TableKind>::find("functions");
    if (against)
        return withColumnsFirst(compareTables(kind, query, *against, job),
                                {"self_a", "self_b", "self_change", "function", "line", "file", "module", "total_a",
                                 "total_b", "total_change"});
    return withColumnsFirst(makeTable(kind, query, job),
                            {"self", "self_share", "total", "function", "line", "file", "module"});
}

QString noteOnCutTables(const FunctionDetail &detail)
{
    QString note;
    for (const auto &[table, what] : {std::pair(&detail.callers, "caller"), std::pair(&detail.callees, "callee"),
                                      std::pair(&detail.lines, "line")}) {
        if (table->rowCount > TableModel::pageRows)
            note += QObject::tr("At most %1 of its %2 are shown. ")
                        .arg(toQString(formatCount(TableModel::pageRows)),
                             toQString(formatCount(std::int64_t(table->rowCount), what)));
    }
    return note;
}

class FunctionsPanel final : public ProfilePanel {
public:
    explicit FunctionsPanel(Session &shared) : ProfilePanel(shared)
    {
        for (const char *row : {"function", "module", "line"})
            m_grouping->addItem(tr("By %1").arg(row), row);
        m_table->addControl(m_grouping);
        m_source->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        m_about->watch(m_detailing);
        layOut();

        connect(m_grouping, &QComboBox::activated, this,
                [this] { setOption(&AnalysisOptions::groupBy, m_grouping->currentData().toString().toStdString()); });
        connect(m_table, &TableView::rowSelected, this,
                [this](std::size_t row) { choose(functionInRow(m_table->shown(), row)); });
        for (SideTable *neighbours : {m_callers, m_callees}) {
            neighbours->setToolTip(tr("Double-click a function to go to it"));
            connect(neighbours, &SideTable::activated, this, [this, neighbours](const QModelIndex &index) {
                choose(functionInRow(neighbours->shown(), neighbours->rows().shownRow(index.row())));
            });
        }
        connect(&shared, &Session::currentNameChanged, this, &FunctionsPanel::markStale);
        connect(&job(), &LatestJob::failed, this, [this] { m_table->setTable({}); });
    }

protected:
    void refresh() override
    {
        ProfilePanel::refresh();
        if (m_chosen.name != session().selection().currentName()) {
            m_chosen = {session().selection().currentName()};
            if (!job().isRunning())
                describe();
        }
    }

    void compute(const Query &query, const std::optional<Query> &against) override
    {
        m_grouping->setCurrentIndex(m_grouping->findData(toQString(query.options.groupBy)));
        job().start([=](const Job &work) { return functionsToShow(query, against, work); },
                    [this](Table table) {
                        m_heaviest = functionInRow(table, 0);
                        m_table->setTable(std::move(table));
                        describe();
                    });
    }

private:
    void layOut()
    {
        auto *neighbours = new QSplitter(Qt::Vertical);
        neighbours->addWidget(m_callers);
        neighbours->addWidget(m_callees);
        auto *details = new QSplitter;
        details->addWidget(neighbours);
        details->addWidget(m_source);
        details->setSizes({1500, 4300});
        auto *right = new QWidget;
        auto *rightRows = new QVBoxLayout(right);
        rightRows->setContentsMargins(0, 4, 4, 2);
        rightRows->setSpacing(4);
        rightRows->addWidget(m_about);
        rightRows->addWidget(details, 1);
        m_about->setForegroundRole(QPalette::WindowText);
        auto *halves = new QSplitter;
        halves->addWidget(m_table);
        halves->addWidget(right);
        halves->setSizes({4200, 5800});

        layOutAboveScope(halves);
    }

    void choose(const Function &function)
    {
        m_chosen = function;
        session().selection().setCurrentName(function.name);
        describe();
    }

    /// Shows the chosen function or, if the scope has none such, the one with the largest self value.
    void describe()
    {
        const auto work = [query = scope(), chosen = m_chosen, heaviest = m_heaviest](const Job &running) {
            const std::shared_ptr<const Profile> profile = profileOf(query, running);
            FunctionDetail detail = functionDetail(*profile, chosen, query.trace->paths, running);
            if (detail.occurs)
                return std::pair(chosen.name, detail);
            return std::pair(heaviest.name, functionDetail(*profile, heaviest, query.trace->paths, running));
        };
        if (!session().query().trace || !whyNoProfile(session().query()).empty())
            return;
        m_detailing.start(work, [this](const std::pair<std::string, FunctionDetail> &result) {
            const auto &[name, detail] = result;
            const QString shortName = fontMetrics().elidedText(toQString(name), Qt::ElideRight, m_about->width() / 2);
            m_about->setLine(detail.occurs
                                 ? shortName + "  ·  " + noteOnCutTables(detail) + toQString(detail.aboutSource)
                                 : tr("Select a function to see its callers, callees and source."));
            m_callers->setTable(detail.callers);
            m_callees->setTable(detail.callees);
            m_source->setVisible(detail.lines.rowCount > 0);
            m_source->setTable(detail.lines, detail.hottestRow);
        });
    }

    TableView *m_table = new TableView;
    QComboBox *m_grouping = new QComboBox;
    StatusLine *m_about = new StatusLine;
    SideTable *m_callers = new SideTable;
    SideTable *m_callees = new SideTable;
    SideTable *m_source = new SideTable;
    Function m_chosen;
    Function m_heaviest;
    LatestJob m_detailing;
};

const Registered<PanelKind> functionsPanelKind({
    .name = "functions",
    .title = "Functions",
    .order = 50,
    .whyUnavailable = whyNoProfile,
    .create = [](Session &session) -> Panel * { return new FunctionsPanel(session); },
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
