#pragma once

#include "core/query/query.h"
#include "models/document/viewstate.h"
#include "models/timeline/widetime.h"

namespace corelane {

class Session;

/// The time that A and B cover together, under A's ruler. It is never empty.
[[nodiscard]] Span drawnExtent(const Query &a, const std::optional<Query> &b, const TimelineOptions &options);

/// The query whose critical path leads to the options' target, if they have one.
[[nodiscard]] Query criticalPathQuery(Query query, const TimelineOptions &options);

/// The time that the timeline shows, and what the user has pinned, folded and marked in it.
class Viewport {
public:
    explicit Viewport(Session &session) : m_session(session) {}

    /// All the time that the timeline can show.
    [[nodiscard]] Span wholeSpan() const;
    /// Unset while everything is visible.
    [[nodiscard]] std::optional<Span> zoom() const { return m_zoom; }
    [[nodiscard]] Span span() const { return m_zoom.value_or(wholeSpan()); }
    /// Moves and, if need be, shortens the span to lie within the whole.
    void place(WideTime begin, WideTime length);
    void setSpan(Span wanted) { place(wanted.begin, wanted.length()); }
    /// Shows `wanted` with a margin.
    void fit(Span wanted);
    /// Pans to `wanted` if it is out of sight, and zooms in if it would be too small to see.
    void bringIntoView(Span wanted);

    [[nodiscard]] const TimelineOptions &options() const { return m_options; }
    void setOptions(TimelineOptions options);
    void changeOptions(const std::function<void(TimelineOptions &)> &change);
    /// Pins those of the tracks that are not pinned yet or, if all are, unpins them.
    void togglePins(const std::vector<TrackId> &tracks);
    /// Shows the critical path to the selected item or, without one, to the end of the range. If that is the path
    /// which is shown, hides it.
    void toggleCriticalPath();
    [[nodiscard]] Position &position() { return m_position; }
    [[nodiscard]] const Position &position() const { return m_position; }
    /// For a new schedule and for a new trace. Neither sends a signal.
    void clearTimes();
    void clear();

private:
    Session &m_session;
    std::optional<Span> m_zoom;
    TimelineOptions m_options;
    Position m_position;
};

} // namespace corelane
