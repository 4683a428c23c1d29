#pragma once

#include "models/document/session.h"
#include "views/timeline/frame.h"

#include <QAbstractScrollArea>
#include <QImage>

namespace corelane {

/// The session's timeline under the mouse and keys.
class TimelineWidget final : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit TimelineWidget(Session &session, QWidget *parent = nullptr);

    /// Shortens the view to `factor` of its length, around the pointer or else the selection or the middle.
    void zoom(double factor);
    /// By that part of the view's length.
    void pan(double part);
    /// The time under the pointer; else that of the selection or the middle of the view.
    [[nodiscard]] Time timeOfInterest() const;
    void setWheelZooms(bool zooms) { m_wheelZooms = zooms; }
    /// Acts on `W`, `A`, `S` and `D`, wherever the layout has put those letters. False for any other key.
    bool handleMovementKey(const QKeyEvent &event);

    [[nodiscard]] const TimelineLayout &geometryOfRows() const { return m_layout; }

Q_SIGNALS:
    /// A right click without a drag, after selecting what is there.
    void menuRequested(const QPoint &globalPosition, Time time);

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void changeEvent(QEvent *event) override;
    bool viewportEvent(QEvent *event) override;
    void scrollContentsBy(int dx, int dy) override;
    void wheelEvent(QWheelEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void mouseDoubleClickEvent(QMouseEvent *event) override;

private:
    enum class Drag : std::uint8_t { None, Undecided, Pan, Range, Overview };

    void rebuild();
    void arrange();
    void redraw();
    void scrollToSelection();
    [[nodiscard]] bool showsSessionData() const;
    [[nodiscard]] TimelineFrame currentFrame() const;
    void zoomAround(double x, double factor);
    void centreOverviewAt(double x);
    void click(const QPoint &point, Qt::KeyboardModifiers modifiers);
    void hover(const std::optional<QPoint> &point);
    void paintDraggedRange(QPainter &painter, Span range) const;

    Session &m_session;
    std::shared_ptr<const std::vector<Scene>> m_scenes = std::make_shared<const std::vector<Scene>>();
    TimelineLayout m_layout;
    LatestJob m_building;
    bool m_followsSelection = false;

    /// The last frame, so that hovering repaints only what lies over it.
    QImage m_picture;
    bool m_pictureIsStale = true;

    bool m_wheelZooms = false;
    std::optional<QPoint> m_pointer;
    Selection m_hovered;
    Drag m_drag = Drag::None;
    QPoint m_pressedAt;
    Span m_viewAtPress;
    int m_scrollAtPress = 0;
    std::optional<Span> m_draggedRange;
};

} // namespace corelane
