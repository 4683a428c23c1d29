#pragma once

#include "core/record/request.h"
#include "core/record/targetuse.h"
#include "models/base/latestjob.h"

#include <QStandardItemModel>

namespace corelane {

/// The running jobs, processes and threads. A refresh changes rows in place, so selection and expansion last.
class LiveTargetModel final : public QStandardItemModel {
    Q_OBJECT

public:
    enum Column { Name, Id, Cpu, Detail, ColumnCount };
    /// All but `SortRole` are in the first column. `FilterRole` is all the text that a row can be found by.
    enum Role { SortRole = Qt::UserRole, FilterRole, KindRole, IdRole, FolderRole };

    explicit LiveTargetModel(SystemRoots roots, QObject *parent = nullptr);

    /// Takes a snapshot off this thread, unless one is under way.
    void refresh();

    /// What to record for a row of this model or a proxy of it. A thread stands for its process.
    [[nodiscard]] static RecordTarget targetAt(const QModelIndex &index);

Q_SIGNALS:
    void aboutToRefresh();
    void refreshed();

private:
    SystemRoots m_roots;
    std::shared_ptr<const Snapshot> m_previous;
    LatestJob m_job;
};

} // namespace corelane
