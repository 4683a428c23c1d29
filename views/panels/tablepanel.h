#pragma once

#include "core/query/tablekind.h"
#include "views/panels/panel.h"

namespace corelane {

class TableView;

/// A `TableKind` for the session's query or comparison. A click selects a row's evidence, and a double click shows it.
class TablePanel : public Panel {
public:
    TablePanel(Session &session, const TableKind &kind);

protected:
    void refresh() override;
    [[nodiscard]] TableView &view() const { return *m_view; }

private:
    [[nodiscard]] std::optional<Evidence> evidenceAt(std::size_t row) const;

    /// Rows stay on screen while new ones are made, but may then name threads and times that are gone.
    enum class Rows : std::uint8_t { Stale, BeingArranged, Current };

    const TableKind &m_kind;
    TableView *m_view;
    Rows m_rows = Rows::Stale;
    LatestJob m_job;
};

} // namespace corelane
