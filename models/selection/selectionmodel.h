#pragma once

#include "models/selection/selection.h"

namespace corelane {

class Session;

/// The one selection that all views share, and the slice or function name that they highlight.
class SelectionModel {
public:
    explicit SelectionModel(Session &session) : m_session(session) {}

    [[nodiscard]] const Selection &current() const { return m_current; }
    void select(Selection selection);
    /// Selects an item that may be out of sight, and shows it.
    void goTo(Selection item);
    /// Selects the evidence and fits the view to it.
    void reveal(const Evidence &evidence);
    /// The session's query, narrowed to the selected threads and, unless there is a range, to the selected item.
    [[nodiscard]] Query focusQuery() const;

    /// May be empty.
    [[nodiscard]] const std::string &currentName() const { return m_name; }
    [[nodiscard]] const SourceLine &currentPlace() const { return m_place; }
    void setCurrentName(const std::string &name, const SourceLine &place = {});

    /// For a new schedule and for a new trace. Neither sends a signal.
    void keepOnlyThreads() { m_current = {.threads = m_current.threads}; }
    void clear();

private:
    Session &m_session;
    Selection m_current;
    std::string m_name;
    SourceLine m_place;
};

} // namespace corelane
