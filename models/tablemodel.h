#pragma once

#include "core/analysis/table.h"
#include "models/latestjob.h"

#include <QAbstractTableModel>

namespace corelane {

/// Presents a `Table`. Cells are made when they are shown; sorting and filtering happen on a worker.
class TableModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    /// From 0 to 1 in a column that has a bar.
    static constexpr int barRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    /// The sort order and the filter stay.
    void setTable(Table table);
    /// Keeps the rows in which a name or id holds `text`, in any letter case.
    void setFilter(const QString &text);
    void sort(int column, Qt::SortOrder order) override;

    /// The rows as they are shown, for saving, copying and their evidence.
    [[nodiscard]] const Table &shown() const { return m_shown; }

    [[nodiscard]] int rowCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex &parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex &index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void rearrange();

    Table m_source;
    std::string m_sortColumn;
    Qt::SortOrder m_sortOrder = Qt::AscendingOrder;
    QString m_filter;
    Table m_shown;
    /// The largest magnitude in each column that has a bar.
    std::vector<double> m_largest;
    LatestJob m_arranging;
};

} // namespace corelane
