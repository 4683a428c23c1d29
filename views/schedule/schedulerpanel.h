#pragma once

#include "core/scheduler/optionlist.h"
#include "models/document/session.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace corelane {

/// Every option of the simulation but the core count. Changing one chooses the simulation.
class SchedulerPanel final : public QWidget {
    Q_OBJECT

public:
    explicit SchedulerPanel(Session &session, QWidget *parent = nullptr);

private:
    [[nodiscard]] QWidget *makeForm();
    [[nodiscard]] QWidget *makeEditor(const SchedulerOption &option);
    void showOptions();
    void change(const SchedulerOption &option, double value);
    [[nodiscard]] SchedulerOptions defaults() const;

    Session &m_session;
    /// One for each of `schedulerOptionList`, named by its flag.
    std::vector<QWidget *> m_editors;
    QLabel *m_status;
    QWidget *m_form;
    QPushButton *m_reset;
};

} // namespace corelane
