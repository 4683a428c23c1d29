#pragma once

#include "models/document/session.h"

#include <QDialog>

class QLineEdit;
class QListWidget;

namespace corelane {

/// Finds an action, table, finding, process or thread by a few letters of each word, and goes to it.
class CommandPalette final : public QDialog {
    Q_OBJECT

public:
    struct Command {
        /// Such as "View" or "Thread".
        QString kind;
        QString text;
        /// The key, or a figure.
        QString hint;
        std::function<void()> run;
    };

    /// It adds what the session's trace has to `commands`, and deletes itself when it closes.
    CommandPalette(Session &session, std::vector<Command> commands, QWidget *parent);

protected:
    void paintEvent(QPaintEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    void search();
    void runCurrent();

    QLineEdit *m_text;
    QListWidget *m_list;
    std::shared_ptr<const std::vector<Command>> m_commands;
    /// What the list shows.
    std::vector<Command> m_matches;
    /// Enter came before the matches of what was typed.
    bool m_runsWhenFound = false;
    LatestJob m_listing;
    LatestJob m_searching;
};

} // namespace corelane
