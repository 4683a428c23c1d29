#pragma once

#include "models/tables/tablemodel.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace corelane {

class RowsView;
class StatusLine;

/// A `Table` with a filter box, sorting, bars, pages, its notes, Copy and Save.
class TableView final : public QWidget {
    Q_OBJECT

public:
    explicit TableView(QWidget *parent = nullptr);

    void setTable(Table table);
    /// Shows the job's progress above the rows, and its failure below them.
    void watch(const LatestJob &job);
    /// Hides the columns with other names from the next table on. None means all.
    void showOnly(std::vector<std::string> columns) { m_wantedColumns = std::move(columns); }
    /// Puts a control beside the filter box.
    void addControl(QWidget *control);
    /// The widget whose actions are the rows' menu.
    [[nodiscard]] QWidget &menuOwner() const;
    [[nodiscard]] const Table &shown() const { return m_model.shown(); }

Q_SIGNALS:
    /// `shown()` has changed.
    void rowsShown();
    /// Both give a row of `shown()`.
    void rowSelected(std::size_t row);
    void rowActivated(std::size_t row);

private:
    void layOut();
    void showRows();
    void sizeColumns();
    void copySelection();
    void saveAs();

    RowsView *m_view;
    TableModel &m_model;
    QHBoxLayout *m_controls;
    QLineEdit *m_filter;
    StatusLine *m_status;
    QSpinBox *m_page;
    QLabel *m_notes;
    std::vector<std::string> m_sizedColumns;
    std::vector<std::string> m_wantedColumns;
    LatestJob m_copying;
};

} // namespace corelane
