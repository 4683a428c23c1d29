#pragma once

#include "views/panels/panel.h"

#include <QTabWidget>

class QLabel;
class QMenu;
class QStackedWidget;

namespace corelane {

/// A tab for each table and panel that the input can fill, and the warnings. A panel is made when it is first shown.
/// The others are in a menu, and say what the input lacks.
class PanelTabs final : public QTabWidget {
    Q_OBJECT

public:
    explicit PanelTabs(Session &session, QWidget *parent = nullptr);

    void showPanel(const QString &name);
    /// Lists the tabs for the session's new data, without the panel that the window shows in place of a timeline.
    /// `suggested` is in front unless the user has chosen a tab. Either may be empty.
    void arrangeFor(std::string_view shownElsewhere, std::string_view suggested);
    /// `Panel::pictureName` of the panel in front.
    [[nodiscard]] std::string currentPicture() const;

private:
    struct Entry {
        std::string_view name;
        std::string_view title;
        int order = 0;
        std::function<std::string(const Query &)> whyUnavailable;
        std::function<Panel *()> create;
        QStackedWidget *page = nullptr;
        QLabel *note = nullptr;
        Panel *panel = nullptr;
    };

    [[nodiscard]] const Entry *entryOf(const QWidget *page) const;
    void updateTabs();
    void fillCurrent();
    void dropPanelsIfClosed();

    Session &m_session;
    std::vector<Entry> m_entries;
    QMenu *m_unavailable;
    std::string_view m_shownElsewhere;
    std::string_view m_suggested;
    /// The tab that the user last chose, which is in front whenever the input can fill it.
    std::string_view m_preferred;
};

} // namespace corelane
