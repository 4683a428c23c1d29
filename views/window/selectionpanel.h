#pragma once

#include "models/selection/itemdetails.h"
#include "views/panels/panel.h"

class QTextBrowser;

namespace corelane {

/// Describes the selected item or threads, or else the range, with the functions that ran there.
class SelectionPanel final : public Panel {
    Q_OBJECT

public:
    /// Each of `actions` becomes a button underneath.
    SelectionPanel(Session &session, const QList<QAction *> &actions, QWidget *parent = nullptr);

Q_SIGNALS:
    void functionChosen();

protected:
    void refresh() override;

private:
    void showDetails();
    void follow(const QUrl &link);

    QTextBrowser *m_text;
    ItemDetails m_item;
    std::vector<Detail> m_functions;
    QString m_functionsNote;
    LatestJob m_describing;
    LatestJob m_profiling;
};

} // namespace corelane
