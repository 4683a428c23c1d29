#pragma once

#include "models/document/session.h"

#include <QPoint>

class QKeyEvent;
class QMouseEvent;
class QWheelEvent;

namespace corelane {

struct TimelineRow;
class TimelineWidget;

/// Turns the mouse and keys on a `TimelineWidget` into changes of the session.
class TimelineInput final : public QObject {
    Q_OBJECT

public:
    TimelineInput(Session &session, TimelineWidget &widget) : m_session(session), m_widget(widget) {}

    /// For an event of the widget's viewport. False if it is not input.
    bool handle(QEvent &event);
    /// Acts on `W`, `A`, `S` and `D`, wherever the layout has put those letters. False for any other key.
    bool handleMovementKey(const QKeyEvent &event);
    /// Those, and the arrow keys.
    bool handleKey(const QKeyEvent &event);

    /// Shortens the view to `factor` of its length, around `timeOfInterest`.
    void zoom(double factor);
    /// By that part of the view's length.
    void pan(double part);
    /// The time under the pointer; else that of the selection or the middle of the view.
    [[nodiscard]] Time timeOfInterest() const;
    void setWheelZooms(bool zooms) { m_wheelZooms = zooms; }

    [[nodiscard]] bool isPressed() const { return m_drag != Drag::None; }
    /// Unset while it is outside the widget.
    [[nodiscard]] const std::optional<QPoint> &pointer() const { return m_pointer; }
    [[nodiscard]] const std::optional<Span> &draggedRange() const { return m_draggedRange; }

Q_SIGNALS:
    /// A right click without a drag, after selecting what is there.
    void menuRequested(const QPoint &globalPosition, Time time, const TrackId &track);

private:
    enum class Drag : std::uint8_t { None, Undecided, Pan, Range, Overview };

    void wheel(const QWheelEvent &event);
    void press(const QMouseEvent &event);
    void move(const QMouseEvent &event);
    void release(const QMouseEvent &event);
    void doubleClick(const QMouseEvent &event);
    void click(const QPoint &point, Qt::MouseButton button, Qt::KeyboardModifiers modifiers);
    void toggleFold(const TimelineRow &row);
    void hover(const std::optional<QPoint> &point);
    void showTooltip(const QPoint &point) const;
    void zoomAround(double x, double factor);
    void centreOverviewAt(double x);

    Session &m_session;
    TimelineWidget &m_widget;
    bool m_wheelZooms = false;
    std::optional<QPoint> m_pointer;
    Drag m_drag = Drag::None;
    QPoint m_pressedAt;
    Span m_viewAtPress;
    int m_scrollAtPress = 0;
    std::optional<Span> m_draggedRange;
};

} // namespace corelane
