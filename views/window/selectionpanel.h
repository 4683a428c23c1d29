#pragma once

#include "models/selection/itemdetails.h"
#include "views/panels/panel.h"

class QTextBrowser;

namespace corelane {

/// Describes the selected item or threads, or else the range, with the functions that ran there.
class SelectionPanel final : public Panel {
    Q_OBJECT

public:
    /// Each of `actions` becomes a button above it.
    SelectionPanel(Session &session, const QList<QAction *> &actions, QWidget *parent = nullptr);

Q_SIGNALS:
    void functionChosen();

protected:
    void refresh() override;
    void resizeEvent(QResizeEvent *event) override;

private:
    [[nodiscard]] QString sectionHtml(const DetailSection &section, bool listsFunctions);
    void showDetails();
    void follow(const QUrl &link);

    QTextBrowser *m_text;
    ItemDetails m_item;
    std::vector<Detail> m_functions;
    QString m_functionsNote;
    /// By the number in each link. One that selects nothing is a function.
    std::vector<Detail> m_links;
    LatestJob m_describing;
    LatestJob m_profiling;
};

} // namespace corelane
