#pragma once

#include "models/document/session.h"

#include <QButtonGroup>
#include <QWidget>

class QLabel;
class QSlider;
class QSpinBox;

namespace corelane {

/// The Recorded, Replay and Simulated switch and the core count. Changing the count chooses the simulation.
class ScheduleBar final : public QWidget {
    Q_OBJECT

public:
    explicit ScheduleBar(Session &session, QWidget *parent = nullptr);

private:
    void showChoice();
    void showFailure(const QString &message);
    void chooseKind(int kind);
    void chooseCores(int cores);

    Session &m_session;
    QButtonGroup m_kinds;
    QLabel *m_coresLabel;
    QSlider *m_slider;
    QSpinBox *m_count;
    QLabel *m_failure;
};

} // namespace corelane
