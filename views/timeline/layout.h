#pragma once

#include "views/timeline/scene.h"
#include "views/timeline/timescale.h"

#include <QFontMetrics>
#include <QRect>

namespace corelane {

struct TimelineRow : SceneRow {
    const Scene *scene = nullptr;
    /// From the top of all rows, without the gap below.
    int top = 0;
    int height = 0;

    [[nodiscard]] Track &track() const { return *node->track; }
};

/// Where everything goes. It does not depend on the visible time, so rows hold still during a pan.
/// It points into the scenes, which must outlive it.
class TimelineLayout {
public:
    TimelineLayout() = default;
    TimelineLayout(const std::vector<Scene> &scenes, const TimelineOptions &options, const QRect &area,
                   const QFontMetrics &font, bool hasOverview);

    /// The height of an area that shows every row at a comfortable size.
    [[nodiscard]] static int preferredHeight(const std::vector<Scene> &scenes, const TimelineOptions &options,
                                             int width, const QFontMetrics &font);

    /// A size given for a 14 px line of text, grown with the font.
    [[nodiscard]] int scaled(int size) const { return qRound(size * m_unit); }
    [[nodiscard]] TimeScale scale(Span view) const
    {
        return {view, double(lanes.left()), double(std::max(lanes.width(), 1))};
    }
    [[nodiscard]] int maximumScroll() const { return std::max(0, m_rowsHeight - lanes.height()); }
    /// In the lanes' columns, and the area's coordinates.
    [[nodiscard]] QRect rectOf(const TimelineRow &row) const
    {
        return {lanes.left(), lanes.top() + row.top - scroll, lanes.width(), row.height};
    }
    /// The row at `y` or, in a gap, the one above. Null outside the rows.
    [[nodiscard]] const TimelineRow *rowAt(int y) const;
    [[nodiscard]] std::span<const TimelineRow> visibleRows() const;
    /// As `Scene::rowOf`; null if there is none.
    [[nodiscard]] const TimelineRow *rowOf(const Scene &scene, const TrackId &track, std::size_t line = 0) const;
    /// Where the row's name starts. Its fold handle is left of that.
    [[nodiscard]] int labelLeft(const TimelineRow &row) const { return gutter.left() + scaled(16 + 12 * row.indent); }

    QRect overview;
    QRect ruler;
    /// The names, left of the lanes.
    QRect gutter;
    QRect lanes;
    QRect legend;
    std::vector<TimelineRow> rows;
    int scroll = 0;

private:
    void placeRows(int corePitch);

    int m_coreCount = 0;
    double m_unit = 1;
    int m_rowsHeight = 0;
};

} // namespace corelane
