#include "models/selection/selectionmodel.h"

#include "models/document/session.h"

namespace corelane {

void SelectionModel::select(Selection selection)
{
    std::ranges::sort(selection.threads);
    if (std::exchange(m_current, selection) != selection)
        Q_EMIT m_session.selectionChanged();
}

void SelectionModel::goTo(Selection item)
{
    setCurrentName(item.name);
    if (item.isItem())
        m_session.viewport().bringIntoView(item.span);
    select(std::move(item));
}

void SelectionModel::reveal(const Evidence &evidence)
{
    if (!m_session.query().trace)
        return;
    select(selectionOf(m_session.query(), evidence));
    setCurrentName(evidence.name, evidence.place);
    if (evidence.span)
        m_session.viewport().fit(*evidence.span);
}

Query SelectionModel::focusQuery() const
{
    Query query = m_session.query();
    if (!m_current.threads.empty())
        query.threads = m_current.threads;
    if (!query.range && m_current.isItem())
        query.range = m_current.span;
    return query;
}

void SelectionModel::setCurrentName(const std::string &name, const SourceLine &place)
{
    const bool hasMoved = std::exchange(m_place, place) != place;
    if (std::exchange(m_name, name) != name || hasMoved)
        Q_EMIT m_session.currentNameChanged();
}

void SelectionModel::clear()
{
    m_current = {};
    m_name.clear();
    m_place = {};
}

} // namespace corelane
