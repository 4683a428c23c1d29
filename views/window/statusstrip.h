#pragma once

#include "models/document/session.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QToolButton;

namespace corelane {

/// The visible time, a removable chip for each filter and predicted change, and the progress of long work with its
/// Cancel.
class StatusStrip final : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusStrip(Session &session, QWidget *parent = nullptr);

private:
    void showScope();
    void showChanges();
    void showProgress(const QString &activity, double fraction);
    void showWhetherBusy();
    QToolButton *addChip(const QString &name, const std::function<void()> &remove);

    Session &m_session;
    QLabel *m_visible;
    QToolButton *m_rangeChip = nullptr;
    QToolButton *m_threadsChip = nullptr;
    std::vector<QToolButton *> m_changeChips;
    QProgressBar *m_progress;
    QToolButton *m_cancel;
};

} // namespace corelane
