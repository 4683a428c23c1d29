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

private:
    Session &m_session;
    QLineEdit *m_text;
    QLabel *m_count;
    LatestJob m_job;
};

} // namespace corelane
