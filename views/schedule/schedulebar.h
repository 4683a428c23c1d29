#pragma once

#include "models/document/session.h"

#include <QButtonGroup>
#include <QWidget>

class QLabel;
class QSlider;
class QSpinBox;

namespace corelane {

/// The switch between schedules, the core count, and the predicted length and speed-up.
class ScheduleBar final : public QWidget {
    Q_OBJECT

public:
    explicit ScheduleBar(Session &session, QWidget *parent = nullptr);

private:
    /// What a change of the core count makes: a prediction, unless the simulation is chosen or is all that the trace
    /// allows.
    [[nodiscard]] ScheduleKind slidingKind() const;
    void showChoice();
    void showFailure(const QString &message);
    void chooseKind(int kind);
    void chooseCores(int cores);

    Session &m_session;
    QButtonGroup m_kinds;
    QLabel *m_coresLabel;
    QSlider *m_slider;
    QSpinBox *m_count;
    QLabel *m_result;
    QLabel *m_failure;
};

} // namespace corelane
