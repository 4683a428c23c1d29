#pragma once

#include "models/document/history.h"
#include "models/document/session.h"

#include <QMainWindow>

class QStackedWidget;

namespace corelane {

class Docks;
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
    void resizeEvent(QResizeEvent *event) override;
    void closeEvent(QCloseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void dragEnterEvent(QDragEnterEvent *event) override;
    void dropEvent(QDropEvent *event) override;

private:
    void buildCentre();
    void buildBars();
    void buildDocks();
    void buildMenus();
    void fillPanelsMenu(QMenu &menu);
    void showCommandPalette();
    void focusNextPanel();
    void fitDocks();
    void showInput();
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
    QMenuBar *m_menus = nullptr;
    QWidget *m_controls = nullptr;
    QToolBar *m_headline = nullptr;
    Docks *m_docks = nullptr;
    /// The docks are sized once for each trace and comparison, as soon as its lanes are known.
    bool m_awaitsFit = false;
};

} // namespace corelane
