#pragma once

#include "models/tables/tablemodel.h"

#include <QTableView>

namespace corelane {

/// A `TableModel` and its view, set up as every table in the window is.
class RowsView : public QTableView {
public:
    explicit RowsView(QWidget *parent = nullptr);

    [[nodiscard]] TableModel &rows() const { return *m_rows; }

private:
    TableModel *m_rows;
};

} // namespace corelane
