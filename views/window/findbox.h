#pragma once

#include "models/document/session.h"

#include <QWidget>

class QLabel;
class QLineEdit;

namespace corelane {

/// Steps through the slices of a name, or the runs of a thread.
class FindBox final : public QWidget {
    Q_OBJECT

public:
    explicit FindBox(Session &session, QWidget *parent = nullptr);

    /// Takes the keyboard, with the old text selected.
    void begin();
    void step(Direction direction);

Q_SIGNALS:
    /// The user wants the keyboard back on the timeline.
    void finished();

protected:
    bool eventFilter(QObject *target, QEvent *event) override;

private:
    Session &m_session;
    QLineEdit *m_text;
    QLabel *m_count;
    LatestJob m_job;
};

} // namespace corelane
