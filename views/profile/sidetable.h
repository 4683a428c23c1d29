#pragma once

#include "models/tablemodel.h"

#include <QTableView>

namespace corelane {

/// A small `Table` beside a larger one, with no controls of its own. A last column of text takes the spare width.
class SideTable final : public QTableView {
public:
    explicit SideTable(QWidget *parent = nullptr);

    /// Scrolls so that `centralRow` is in the middle.
    void setTable(Table table, std::size_t centralRow = 0);
    [[nodiscard]] const Table &shown() const { return m_model->shown(); }

private:
    TableModel *m_model;
    std::size_t m_centralRow = 0;
};

} // namespace corelane
