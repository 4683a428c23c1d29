#include "models/document/history.h"

namespace corelane {

History::History(Session &session) : m_session(session), m_places{here()}
{
    m_settling.setSingleShot(true);
    m_settling.setInterval(std::chrono::milliseconds(400));
    connect(&m_settling, &QTimer::timeout, this, &History::record);
    for (const auto signal : {&Session::visibleSpanChanged, &Session::queryChanged}) {
        connect(&session, signal, this, [this] {
            m_settling.start();
            announce();
        });
    }
    // Another schedule has other times.
    connect(&session, &Session::dataChanged, this, [this] {
        m_places = {here()};
        m_current = 0;
    });
}

History::Place History::here() const
{
    return {m_session.viewport().span(), m_session.query().range, m_session.query().threads};
}

void History::record()
{
    if (here() == m_places[m_current])
        return;
    m_places.resize(++m_current);
    m_places.push_back(here());
}

bool History::canGo(Direction direction) const
{
    const bool hasMoved = here() != m_places[m_current];
    return direction == Direction::Backward ? m_current > 0 || hasMoved : m_current + 1 < m_places.size() && !hasMoved;
}

void History::go(Direction direction)
{
    record();
    if (!canGo(direction))
        return;
    m_current += std::size_t(direction);
    const Place place = m_places[m_current];
    m_session.viewport().setSpan(place.view);
    m_session.setRange(place.range);
    m_session.setThreadFilter(place.threads);
    // The session may have had to move the view.
    m_places[m_current] = here();
    announce();
}

void History::announce()
{
    const std::pair ways(canGo(Direction::Backward), canGo(Direction::Forward));
    if (std::exchange(m_announced, ways) != ways)
        Q_EMIT changed();
}

} // namespace corelane
