#pragma once

#include "views/timeline/frame.h"
#include "views/timeline/timelineinput.h"

#include <QAbstractScrollArea>
#include <QImage>

namespace corelane {

/// Shows the session's timeline.
class TimelineWidget final : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit TimelineWidget(Session &session, QWidget *parent = nullptr);

    [[nodiscard]] TimelineInput &input() { return m_input; }
    [[nodiscard]] const TimelineLayout &geometryOfRows() const { return m_layout; }
    /// False while the lanes of a new trace or schedule are being made.
    [[nodiscard]] bool showsSessionData() const;
    [[nodiscard]] TimelineFrame currentFrame() const;

Q_SIGNALS:
    /// New rows have been laid out.
    void arranged();

protected:
    void paintEvent(QPaintEvent *event) override;
    void resizeEvent(QResizeEvent *event) override;
    void changeEvent(QEvent *event) override;
    bool viewportEvent(QEvent *event) override;
    void scrollContentsBy(int dx, int dy) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    void rebuild();
    void arrange();
    void redraw();
    void prepareVisibleTracks();
    bool showSelectedLane();
    void paintFilterButton(QPainter &painter, const TimelineRow &row) const;
    void paintDraggedRange(QPainter &painter, Span range) const;

    Session &m_session;
    std::shared_ptr<const std::vector<Scene>> m_scenes = std::make_shared<const std::vector<Scene>>();
    TimelineLayout m_layout;
    TimelineInput m_input{m_session, *this};
    LatestJob m_building;
    LatestJob m_preparing;
    bool m_followsSelection = false;
    /// Waits for the rows of a restored view.
    std::optional<int> m_restoredScroll;

    /// The last frame, so that hovering repaints only what lies over it.
    QImage m_picture;
    bool m_pictureIsStale = true;
};

} // namespace corelane
