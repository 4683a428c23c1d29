#include "core/analysis/profile/functiondetail.h"
#include "core/analysis/profile/queryprofile.h"
#include "core/query/compare.h"
#include "models/base/qtext.h"
#include "models/tables/tablecolumns.h"
#include "views/panels/statusline.h"
#include "views/panels/tableview.h"
#include "views/profile/profilepanel.h"
#include "views/profile/sidetable.h"
#include "views/window/whatifactions.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QSplitter>

namespace corelane {
namespace {

/// Nameless if the rows are modules, threads or processes.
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
                                {"self_a", "self_b", "self_change", "symbol", "function", "name", "line", "file",
                                 "module", "total_a", "total_b", "total_change"});
    return withColumnsFirst(
        makeTable(kind, query, job),
        {"self_share", "total_share", "symbol", "function", "name", "self", "line", "file", "module"});
}

class FunctionsPanel final : public ProfilePanel {
public:
    explicit FunctionsPanel(Session &shared) : ProfilePanel(shared)
    {
        for (const std::string &row :
             std::ranges::find(analysisOptionList(), "--group-by", &AnalysisOption::flag)->choices)
            m_grouping->addItem(tr("By %1").arg(toQString(row)), toQString(row));
        m_table->addControl(m_grouping);
        layOut();

        (new WhatIfActions(shared, m_table->menuOwner()))->followCurrentName();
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
        auto *right = new QWidget;
        auto *rows = new QVBoxLayout(right);
        rows->setContentsMargins(0, 6, 4, 0);
        rows->addWidget(m_about);
        rows->addWidget(neighbours, 1);
        m_about->setForegroundRole(QPalette::WindowText);
        m_about->watch(m_detailing);
        auto *columns = new QSplitter;
        columns->addWidget(m_table);
        columns->addWidget(right);
        columns->setSizes({7200, 2800});

        layOutAboveScope(columns);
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
            m_callers->setTable(detail.callers);
            m_callees->setTable(detail.callees);
            m_about->setLine(detail.occurs ? toQString(name) : QString());
        });
    }

    TableView *m_table = new TableView;
    QComboBox *m_grouping = new QComboBox;
    SideTable *m_callers = new SideTable;
    SideTable *m_callees = new SideTable;
    StatusLine *m_about = new StatusLine;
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
