#pragma once

#include "models/document/history.h"
#include "models/document/session.h"

#include <QMainWindow>

class QStackedWidget;

namespace corelane {

class FileActions;
class FindBox;
class NoticeBar;
class Panel;
class PanelTabs;
class TimelineWidget;
class ViewActions;

/// Puts the views of one session together.
class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    [[nodiscard]] Session &session() { return m_session; }

protected:
    bool eventFilter(QObject *target, QEvent *event) override;
    void closeEvent(QCloseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void dragEnterEvent(QDragEnterEvent *event) override;
    void dropEvent(QDropEvent *event) override;

private:
    /// A dock is shown while the user wants it and the input has something for it.
    struct Dock {
        QDockWidget *widget = nullptr;
        QAction *wanted = nullptr;
        bool (*applies)(const Query &query) = nullptr;
    };

    void buildCentre();
    void buildBars();
    void buildDocks();
    void buildMenus();
    QDockWidget *addDock(const QString &name, const QString &title, QWidget *content, Qt::DockWidgetArea area,
                         bool (*applies)(const Query &), bool isWantedAtFirst);
    void showInput();
    void showDocks();
    void showNotices();
    void showPanel(const QString &name);

    Session m_session;
    History m_history{m_session};
    TimelineWidget *m_timeline;
    FindBox *m_find;
    PanelTabs *m_tabs;
    FileActions *m_fileActions;
    ViewActions *m_viewActions;
    QStackedWidget *m_pages = nullptr;
    Panel *m_flameGraph = nullptr;
    NoticeBar *m_problem = nullptr;
    NoticeBar *m_damage = nullptr;
    NoticeBar *m_caveat = nullptr;
    QList<QToolBar *> m_bars;
    std::vector<Dock> m_docks;
};

} // namespace corelane
