#include "views/panels/tablepanel.h"

#include "core/query/compare.h"
#include "models/tables/tablecolumns.h"
#include "views/panels/tableview.h"

#include <QVBoxLayout>

namespace corelane {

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
    connect(m_view, &TableView::rowSelected, this, [this, &session](std::size_t row) {
        if (const std::optional<Evidence> evidence = evidenceAt(row)) {
            session.selection().setCurrentName(evidence->name);
            if (!m_kind.rowsAreNames)
                session.selection().select(selectionOf(session.query(), *evidence));
        }
    });
    connect(m_view, &TableView::rowActivated, this, [this, &session](std::size_t row) {
        if (const std::optional<Evidence> evidence = evidenceAt(row))
            session.selection().reveal(*evidence);
    });
}

void TablePanel::refresh()
{
    const auto make = [&kind = m_kind, query = session().query(), against = session().against()](const Job &job) {
        if (!against)
            return makeTable(kind, query, job);
        const Table both = compareTables(kind, query, *against, job);
        return kind.comparedColumns.empty() ? both : withComparedColumns(both, kind.comparedColumns);
    };
    m_job.start(make, [this](Table table) {
        if (m_rows == Rows::Stale)
            m_rows = Rows::BeingArranged;
        m_view->setTable(std::move(table));
    });
}

std::optional<Evidence> TablePanel::evidenceAt(std::size_t row) const
{
    const Table &table = m_view->shown();
    return m_rows == Rows::Current && table.evidence ? std::optional(table.evidence(row)) : std::nullopt;
}

} // namespace corelane
