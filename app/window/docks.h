#pragma once

#include "models/document/session.h"

#include <QMainWindow>

namespace corelane {

/// The docks around the timeline: which are shown, how large they start, and what is stored of them.
class Docks final : public QObject {
    Q_OBJECT

public:
    struct Contents {
        QWidget *threads = nullptr;
        QWidget *tables = nullptr;
        QWidget *selection = nullptr;
        QWidget *scheduler = nullptr;
    };

    Docks(Session &session, QMainWindow &window, const Contents &contents);

    /// Checked while the user wants that dock: "threads", "tables", "selection" or "scheduler".
    [[nodiscard]] QAction *action(const QString &name) const;
    /// Shows the docks that are wanted and that the input has something for.
    void update();
    /// Gives the tables the height that the centre does not need, unless the user has chosen one.
    void leaveToCentre(int wantedHeight);
    void restoreDefaults();
    void store() const;

protected:
    bool eventFilter(QObject *target, QEvent *event) override;

private:
    struct Dock {
        QDockWidget *widget = nullptr;
        QAction *wanted = nullptr;
        bool (*applies)(const Query &query) = nullptr;
        bool isWantedAtFirst = false;
    };

    QDockWidget *add(const QString &name, const QString &title, QWidget *content, bool (*applies)(const Query &),
                     bool isWantedAtFirst);
    void placeByDefault();

    Session &m_session;
    QMainWindow &m_window;
    std::vector<Dock> m_docks;
    QDockWidget *m_threads;
    QDockWidget *m_tables;
    QDockWidget *m_selection;
    QDockWidget *m_scheduler;
    bool m_fitsSizes = true;
};

} // namespace corelane
