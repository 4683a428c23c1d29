#pragma once

#include "models/document/history.h"

#include <QAction>

class QMenu;

namespace corelane {

class FindBox;
class TimelineWidget;

/// The menus and keys that move the view, change the selection and choose the schedule.
class ViewActions final : public QObject {
    Q_OBJECT

public:
    ViewActions(Session &session, History &history, TimelineWidget &timeline, FindBox &find, QWidget &window);

    void fillViewMenu(QMenu &menu);
    void fillSelectMenu(QMenu &menu);
    void fillScheduleMenu(QMenu &menu);
    /// Pin and filter, for the selected threads.
    [[nodiscard]] const QList<QAction *> &threadActions() const { return m_threadActions; }
    /// Those about the selected item, for the timeline's menu.
    void setWhatIfActions(const QList<QAction *> &actions) { m_whatIfActions = actions; }
    /// The buttons of the selection panel.
    [[nodiscard]] QList<QAction *> selectionActions() const
    {
        return m_stepActions + QList{m_path} + m_threadActions.first(2);
    }

private:
    using Condition = std::function<bool()>;

    /// It is enabled while there is a trace and `isPossible` holds, if given.
    QAction *make(const QString &text, const QList<QKeySequence> &keys, const std::function<void()> &act,
                  Condition isPossible = {});
    QAction *makeChoice(const QString &text, const std::function<void()> &act, Condition isChosen,
                        Condition isPossible = {});
    void updateActions();
    void addAppearanceMenus(QMenu &menu);
    void fitSelection();
    void moveRangeEdge(Direction edge);
    void clearSelection();
    void togglePins();
    void toggleFolds();
    void editMark(Time time);
    void showTimelineMenu(const QPoint &position, Time time, const TrackId &track);

    Session &m_session;
    History &m_history;
    TimelineWidget &m_timeline;
    FindBox &m_find;
    QWidget &m_window;
    QAction *m_fit = nullptr;
    QAction *m_path = nullptr;
    QAction *m_useAsRange = nullptr;
    QList<QAction *> m_threadActions;
    QList<QAction *> m_stepActions;
    QList<QAction *> m_whatIfActions;
    std::vector<std::pair<QAction *, Condition>> m_enabledWhile;
    std::vector<std::pair<QAction *, Condition>> m_checkedWhile;
};

} // namespace corelane
