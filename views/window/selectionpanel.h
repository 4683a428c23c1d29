#pragma once

#include "models/selection/itemdetails.h"
#include "views/panels/panel.h"

class QTextBrowser;
class QToolButton;

namespace corelane {

class SourcePane;
class WhatIfActions;

/// Describes the selected item or threads, or else the range, with the functions that ran there. When a function is
/// chosen anywhere, it shows that one's source instead.
class SelectionPanel final : public Panel {
    Q_OBJECT

public:
    /// Each of `actions` becomes a button above it.
    SelectionPanel(Session &session, const QList<QAction *> &actions, QWidget *parent = nullptr);

    /// About the selected wait or lock, or else the top function.
    [[nodiscard]] QList<QAction *> whatIfActions() const;

Q_SIGNALS:
    /// One without source lines, of which this panel can show no more.
    void functionChosen();

protected:
    void refresh() override;
    void resizeEvent(QResizeEvent *event) override;

private:
    [[nodiscard]] QString sectionHtml(const DetailSection &section, bool listsFunctions);
    void showDetails();
    void followFunction();
    void follow(const QUrl &link);

    QTextBrowser *m_text;
    SourcePane *m_source;
    QToolButton *m_showsSource;
    /// What has changed since the last refresh, and whether that was by one of this panel's links.
    bool m_hasNewFunction = false;
    bool m_hasNewSelection = false;
    bool m_followsLink = false;
    WhatIfActions *m_whatIf = nullptr;
    ItemDetails m_item;
    std::vector<Detail> m_functions;
    QString m_functionsNote;
    /// By the number in each link. One that selects nothing is a function.
    std::vector<Detail> m_links;
    LatestJob m_describing;
    LatestJob m_profiling;
};

} // namespace corelane
