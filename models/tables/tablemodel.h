#pragma once

#include "core/query/table.h"
#include "models/base/latestjob.h"

#include <QAbstractTableModel>

namespace corelane {

/// Presents a `Table`. Cells are made when they are shown; sorting and filtering happen on a worker.
/// Qt's views store and sum a height for every row, so the model's rows are one page of the table's.
class TableModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    /// From 0 to 1 in a column that has a bar.
    static constexpr int barRole = Qt::UserRole;

    static constexpr std::size_t pageRows = 250'000;

    using QAbstractTableModel::QAbstractTableModel;

    /// The sort order and the filter stay.
    void setTable(Table table);
    /// Keeps the rows in which a name or id holds `text`, in any letter case.
    void setFilter(const QString &text);
    void sort(int column, Qt::SortOrder order) override;

    /// The rows of all pages as they are shown, for saving, copying and their evidence.
    [[nodiscard]] const Table &shown() const { return *m_shown; }
    [[nodiscard]] const LatestJob &arranging() const { return m_arranging; }

    /// From 0, which new rows start on.
    void setPage(std::size_t page);
    [[nodiscard]] std::size_t pageCount() const { return (shown().rowCount + pageRows - 1) / pageRows; }
    /// The place in `shown()` of one of the model's rows.
    [[nodiscard]] std::size_t shownRow(int row) const { return m_page * pageRows + std::size_t(row); }

    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

Q_SIGNALS:
    /// `shown()` has changed.
    void arranged();

private:
    void rearrange();

    std::shared_ptr<const Table> m_source = std::make_shared<Table>();
    std::string m_sortColumn;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    QString m_filter;
    std::shared_ptr<const Table> m_shown = m_source;
    std::size_t m_page = 0;
    /// The largest magnitude in each column that has a bar.
    std::vector<double> m_largest;
    LatestJob m_arranging;
};

} // namespace corelane
