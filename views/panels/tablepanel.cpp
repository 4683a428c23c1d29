#include "views/panels/tablepanel.h"

#include "core/query/compare.h"
#include "models/tables/tablecolumns.h"
#include "views/panels/tableview.h"
#include "views/window/whatifactions.h"

#include <QVBoxLayout>

namespace corelane {

/// That table shows the same path as the timeline does.
constexpr std::string_view criticalPathName = "critical-path";

TablePanel::TablePanel(Session &session, const TableKind &kind) : Panel(session), m_kind(kind), m_view(new TableView)
{
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_view);
    m_view->watch(m_job);
    connect(&session, &Session::dataChanged, this, [this] {
        m_job.cancel();
        m_rows = Rows::Stale;
    });
    connect(m_view, &TableView::rowsShown, this, [this] {
        if (m_rows == Rows::BeingArranged)
            m_rows = Rows::Current;
    });
    auto *whatIf = new WhatIfActions(session, m_view->menuOwner());
    connect(m_view, &TableView::rowsShown, whatIf, [whatIf] { whatIf->setSubject({}); });
    connect(m_view, &TableView::rowSelected, whatIf,
            [this, whatIf](std::size_t row) { whatIf->setSubject(evidenceAt(row).value_or(Evidence())); });
    connect(m_view, &TableView::rowSelected, this, [this, &session](std::size_t row) {
        if (const std::optional<Evidence> evidence = evidenceAt(row)) {
            session.selection().setCurrentName(evidence->name, evidence->place);
            if (!m_kind.rowsAreNames)
                session.selection().select(selectionOf(session.query(), *evidence));
        }
    });
    connect(m_view, &TableView::rowActivated, this, [this, &session](std::size_t row) {
        const std::optional<Evidence> evidence = evidenceAt(row);
        // A row without a time, such as a process, cannot be zoomed to, so it is singled out instead.
        if (evidence && !evidence->span && evidence->name.empty() && !evidence->threads.empty()) {
            session.selection().select({});
            session.setThreadFilter(evidence->threads);
        } else if (evidence) {
            session.selection().reveal(*evidence);
        }
    });
    if (kind.name == criticalPathName)
        connect(&session, &Session::timelineChanged, this, &TablePanel::markStale);
}

void TablePanel::refresh()
{
    const TimelineOptions &options = session().viewport().options();
    const bool hasTarget = m_kind.name == criticalPathName && options.pathTarget;
    const auto make = [&kind = m_kind,
                       query = hasTarget ? criticalPathQuery(session().query(), options) : session().query(),
                       against = hasTarget ? std::nullopt : session().against()](const Job &job) {
        if (!against)
            return makeTable(kind, query, job);
        const Table both = compareTables(kind, query, *against, job);
        return kind.comparedColumns.empty() ? both : withOnlyColumns(both, kind.comparedColumns);
    };
    m_job.start(make, [this](Table table) {
        if (m_rows == Rows::Stale)
            m_rows = Rows::BeingArranged;
        m_view->showOnly(session().against() ? std::vector<std::string>() : m_kind.tabColumns);
        table.notes = withoutCaveats(std::move(table.notes));
        m_view->setTable(std::move(table));
    });
}

std::optional<Evidence> TablePanel::evidenceAt(std::size_t row) const
{
    const Table &table = m_view->shown();
    return m_rows == Rows::Current && table.evidence ? std::optional(table.evidence(row)) : std::nullopt;
}

} // namespace corelane
