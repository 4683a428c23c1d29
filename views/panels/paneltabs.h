#pragma once

#include "views/panels/panel.h"

class QLabel;
class QListWidget;
class QMenu;
class QStackedWidget;
class QTabBar;

namespace corelane {

/// A tab for each `TableGroup`, which lists the tables and panels of that group that the input can fill. A panel is
/// made when it is first shown. The others are in a menu, and say what the input lacks.
class PanelTabs final : public QWidget {
    Q_OBJECT

public:
    struct Listed {
        QString name;
        QString title;
    };

    explicit PanelTabs(Session &session, QWidget *parent = nullptr);

    void showPanel(const QString &name);
    /// The group's panel that was last in front, or else its first.
    void showGroup(TableGroup group);
    void step(Direction direction);
    /// Lists the panels for the session's new data, without the one that the window shows in place of a timeline.
    /// `suggested` is in front unless the user has chosen one. Either may be empty.
    void arrangeFor(std::string_view shownElsewhere, std::string_view suggested);

    /// Those that the input can fill, in order.
    [[nodiscard]] std::vector<Listed> listed() const;
    /// The page in front, whose object name is that of its panel.
    [[nodiscard]] QWidget *currentWidget() const;
    /// `Panel::pictureName` of the panel in front.
    [[nodiscard]] std::string currentPicture() const;

private:
    struct Entry {
        std::string_view name;
        std::string_view title;
        TableGroup group = TableGroup::Schedule;
        int order = 0;
        std::function<std::string(const Query &)> whyUnavailable;
        std::function<Panel *()> create;
        QStackedWidget *page = nullptr;
        QLabel *note = nullptr;
        Panel *panel = nullptr;
        bool isListed = false;
    };

    void addEntries();
    void layOut();
    void updateTabs();
    void bringToFront(Entry &entry);
    void dropPanelsIfClosed();

    Session &m_session;
    std::vector<Entry> m_entries;
    Entry *m_front = nullptr;
    std::map<TableGroup, Entry *> m_lastOfGroup;
    QTabBar *m_groups;
    QListWidget *m_members;
    QStackedWidget *m_pages;
    QMenu *m_unavailable;
    std::string_view m_shownElsewhere;
    std::string_view m_suggested;
};

} // namespace corelane
