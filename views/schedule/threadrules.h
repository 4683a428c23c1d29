#pragma once

#include "models/document/session.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QTableWidget;

namespace corelane {

/// Edits the simulation's priorities and bindings: a row for each thread that has either.
class ThreadRules final : public QWidget {
    Q_OBJECT

public:
    explicit ThreadRules(Session &session, QWidget *parent = nullptr);

private:
    void listThreads();
    void followSelection();
    void showRules();
    void addRule();
    void removeRule();
    void editRule(int row);
    [[nodiscard]] TargetId tidAt(int row) const;

    Session &m_session;
    std::weak_ptr<const Trace> m_listed;
    QComboBox *m_threads;
    QTableWidget *m_rules;
    QPushButton *m_remove;
    QLabel *m_problem;
};

} // namespace corelane
