#pragma once

#include "views/panels/rowsview.h"

namespace corelane {

/// A small `Table` beside a larger one, with no controls of its own. A last column of text takes the spare width.
class SideTable final : public RowsView {
public:
    explicit SideTable(QWidget *parent = nullptr);

    /// Shows the page that holds `centralRow`, with that in the middle.
    void setTable(Table table, std::size_t centralRow = 0);
    void markCentralRow() { selectRow(int(m_centralRow % TableModel::pageRows)); }
    [[nodiscard]] const Table &shown() const { return rows().shown(); }

private:
    std::size_t m_centralRow = 0;
};

} // namespace corelane
