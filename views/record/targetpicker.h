#pragma once

#include "models/threads/livetargetmodel.h"

#include <QSortFilterProxyModel>
#include <QTimer>
#include <QWidget>

class QTreeView;

namespace corelane {

/// A filterable tree of what is running, which refreshes while it is shown.
class TargetPicker final : public QWidget {
    Q_OBJECT

public:
    explicit TargetPicker(const SystemRoots &roots, QWidget *parent = nullptr);

    /// Unset while nothing is selected.
    [[nodiscard]] std::optional<RecordTarget> target() const;

Q_SIGNALS:
    void targetChanged();
    /// The selected target has ended, and nothing is selected now.
    void targetEnded(const QString &name);

protected:
    void showEvent(QShowEvent *event) override;
    void hideEvent(QHideEvent *event) override;

private:
    // When the selected row goes, the view selects a neighbour, which nobody meant to record.
    void rememberSelection();
    void dropStrayedSelection();
    void applyFilter(const QString &text);
    void expandJobs(const QModelIndex &parent, int first, int last);

    LiveTargetModel m_model;
    QSortFilterProxyModel m_shown;
    QTreeView *m_tree;
    QTimer m_timer;
    QPersistentModelIndex m_selected;
    QString m_selectedName;
};

} // namespace corelane
