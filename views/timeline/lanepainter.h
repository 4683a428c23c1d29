#pragma once

#include "views/timeline/canvas.h"
#include "views/timeline/coresums.h"
#include "views/timeline/palettes.h"

namespace corelane {

/// Text to draw over the lanes once they are all drawn.
struct LaneLabel {
    QRectF box;
    QString text;
    QColor colour;
    /// It stands on a line, which is cleared behind it.
    bool clearsBackground = false;
};

[[nodiscard]] inline QRect columnsOf(const QRect &band, int left, int right)
{
    return {left, band.top(), right - left, band.height()};
}

/// What tracks draw with during one frame. Positions are the canvas's device pixels.
class LanePainter {
public:
    using Labeller = std::function<std::string(const Piece &)>;
    static constexpr double labelFromPixels = 40;
    /// Lanes below this height hold no text and no edges but the left one.
    static constexpr int plainBelowPixels = 13;

    LanePainter(const TimelineFrame &frame, Canvas &canvas);

    [[nodiscard]] const TimelineFrame &frame() const { return m_frame; }
    [[nodiscard]] const Theme &theme() const { return m_frame.theme; }
    [[nodiscard]] Canvas &canvas() const { return m_canvas; }
    [[nodiscard]] Palettes &palettes() { return m_palettes; }
    [[nodiscard]] CoreSums &coreSums(const Scene &scene);
    [[nodiscard]] QRect bandOf(const TimelineRow &row) const;
    [[nodiscard]] TimeScale scaleOf(const TimelineRow &row) const;

    // The columns that these two return last until the next call of either.
    const Columns &bin(const Lane &lane, const TimelineRow &row);
    /// Wide pieces become labelled blocks, and narrow ones a bar in each column. With `tints`, or in a very low
    /// lane, the bar is full and a busier column has a stronger colour.
    const Columns &paintBlocks(const Lane &lane, const TimelineRow &row, const Palette &palette, const Labeller &label,
                               bool tints = false);
    /// A triangle with its tip at each piece.
    void paintInstants(const Lane &lane, const TimelineRow &row, const Palette &palette);
    /// Calls `paint(left, right)` for each wide piece, and for each longest stretch of columns with narrow ones.
    const Columns &forEachStretch(const Lane &lane, const TimelineRow &row, const std::function<void(int, int)> &paint);
    /// Hatches the waits. Narrow ones stack above the bars of `runs`.
    void paintWaits(const Lane &waits, const TimelineRow &row, const Columns &runs);
    /// A bar for each column's count, where `full` fills the band.
    void paintCounts(const QRect &band, const std::vector<float> &counts, float full, const QColor &colour);

    void addLabel(const QRect &box, const std::string &text, const QColor &colour, bool clearsBackground = false);
    [[nodiscard]] std::vector<LaneLabel> takeLabels() { return std::exchange(m_labels, {}); }

    /// Turns an average over the view into one over the part of the view that the row's trace covers.
    [[nodiscard]] double averageOverTrace(const TimelineRow &row, double overView) const;
    [[nodiscard]] std::string shareText(const TimelineRow &row, double covered) const;

private:
    void binInto(Columns &columns, const Lane &lane, const TimelineRow &row) const;

    const TimelineFrame &m_frame;
    Canvas &m_canvas;
    Palettes m_palettes;
    std::map<const Scene *, CoreSums> m_coreSums;
    Columns m_columns;
    Columns m_gapColumns;
    std::vector<int> m_heights;
    std::vector<QRgb> m_colours;
    std::vector<LaneLabel> m_labels;
};

} // namespace corelane
