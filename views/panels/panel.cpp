#include "views/panels/panel.h"

#include "models/document/whatifs.h"
#include "views/timeline/timelinepicture.h"

#include <QTimer>

namespace corelane {

Panel::Panel(Session &session, QWidget *parent) : QWidget(parent), m_session(session)
{
    connect(&session, &Session::queryChanged, this, &Panel::markStale);
}

std::vector<std::string> Panel::withoutCaveats(std::vector<std::string> notes) const
{
    const Query *prediction = shownPrediction(m_session);
    for (const std::string &caveat : scheduleCaveats(prediction ? *prediction : m_session.query())) {
        for (const char *side : {"", "A: ", "B: "})
            std::erase(notes, side + caveat);
    }
    return notes;
}

void Panel::markStale()
{
    m_stale = true;
    QTimer::singleShot(0, this, &Panel::refreshIfDue);
}

void Panel::showEvent(QShowEvent *event)
{
    QWidget::showEvent(event);
    refreshIfDue();
}

void Panel::refreshIfDue()
{
    if (isVisible() && m_session.query().trace && std::exchange(m_stale, false))
        refresh();
}

} // namespace corelane
