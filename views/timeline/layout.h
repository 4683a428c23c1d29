#pragma once

#include "views/timeline/scene.h"
#include "views/timeline/timescale.h"

#include <QFontMetrics>
#include <QRect>

namespace corelane {

struct TimelineRow : SceneRow {
    const Scene *scene = nullptr;
    /// An index in `TimelineLayout::panes`, and the distance from that pane's first row.
    std::size_t pane = 0;
    int top = 0;
    int height = 0;

    [[nodiscard]] Track &track() const { return *node->track; }
};

/// A band of the lanes with the rows [first, last). Each scene has one that stays in view, and below it one that
/// scrolls.
struct TimelinePane {
    QRect area;
    std::size_t first = 0;
    std::size_t last = 0;
    /// The height of its rows that does not fit.
    int overflow = 0;
};

/// Where everything goes. It does not depend on the visible time, so rows hold still during a pan.
/// It points into the scenes, which must outlive it.
class TimelineLayout {
public:
    TimelineLayout() = default;
    /// Only the window's timeline has an overview. A picture cannot scroll, so its cores may shrink further.
    TimelineLayout(const std::vector<Scene> &scenes, const TimelineOptions &options, const QRect &area,
                   const QFontMetrics &font, bool isInWindow);

    /// The height of an area that shows every row at a comfortable size.
    [[nodiscard]] int preferredHeight() const { return m_preferredHeight; }
    /// A size given for a 14 px line of text, grown with the font.
    [[nodiscard]] int scaled(int size) const { return qRound(size * m_unit); }
    [[nodiscard]] TimeScale scale(Span view) const
    {
        return {view, double(lanes.left()), double(std::max(lanes.width(), 1))};
    }
    [[nodiscard]] int maximumScroll() const;
    /// In the lanes' columns, and the area's coordinates. It may reach beyond the row's pane.
    [[nodiscard]] QRect rectOf(const TimelineRow &row) const;
    /// The row at `y` or, in a gap, the one above. Null outside the rows.
    [[nodiscard]] const TimelineRow *rowAt(int y) const;
    [[nodiscard]] std::span<const TimelineRow> visibleRows(const TimelinePane &pane) const;
    [[nodiscard]] std::vector<TimelineRow> visibleRows() const;
    /// As `Scene::rowOf`; null if there is none.
    [[nodiscard]] const TimelineRow *rowOf(const Scene &scene, const TrackId &track, std::size_t line = 0) const;
    /// Where the row's name starts. Its fold handle is left of that.
    [[nodiscard]] int labelLeft(const TimelineRow &row) const { return gutter.left() + scaled(16 + 10 * row.indent); }
    /// The button, shown under the pointer, that limits everything to the row's threads. Empty if the row has none.
    [[nodiscard]] QRect filterButtonOf(const TimelineRow &row) const;

    QRect overview;
    QRect ruler;
    /// The names, left of the lanes.
    QRect gutter;
    QRect lanes;
    QRect legend;
    std::vector<TimelineRow> rows;
    std::vector<TimelinePane> panes;
    /// Of every pane that scrolls, so that A and B move together.
    int scroll = 0;

private:
    /// Stacks the rows [first, last) from 0, and returns their height.
    int stack(std::size_t first, std::size_t last, int corePitch);
    [[nodiscard]] int corePitchFor(const Scene &scene, std::size_t first, int height);
    void addPanes(const Scene &scene, std::size_t first, QRect area, int corePitch);

    double m_unit = 1;
    int m_leastCorePitch = 1;
    int m_preferredHeight = 0;
};

} // namespace corelane
