#pragma once

#include "views/timeline/palettes.h"
#include "views/timeline/strip.h"

namespace corelane {

/// Text to draw over the lanes once they are all drawn.
struct LaneLabel {
    QRectF box;
    QString text;
    QColor colour;
    /// It stands on a line, which is cleared behind it.
    bool clearsBackground = false;
};

/// Draws the rows' marks.
class LanePainter {
public:
    LanePainter(const TimelineFrame &frame, Canvas &canvas);

    /// Draws the visible rows. For each it returns the part of the view in which it ran or, for a strip, the
    /// average number of threads that did.
    std::vector<double> paintRows();
    [[nodiscard]] const std::vector<LaneLabel> &labels() const { return m_labels; }

private:
    /// How pieces of a lane look: the fill and the darker edge by key, and what their labels say.
    struct Style {
        std::span<const QRgb> fills;
        std::span<const QRgb> edges;
        std::function<std::string(const Piece &)> label;
    };

    [[nodiscard]] QRect bandOf(const TimelineRow &row) const;
    void bin(const Lane &lane, const TimelineRow &row, Columns &columns) const;

    double paintCore(const TimelineRow &row);
    void paintGaps(const TimelineRow &row);
    void paintRuns(const TimelineRow &row, const RunLayer &layer, Shade shade);
    void paintWaits(const TimelineRow &row);
    double paintStates(const TimelineRow &row);
    void paintRunnable(const TimelineRow &row, QRgb colour);
    void paintBlocked(const TimelineRow &row, ThreadState state);
    void paintSlices(const TimelineRow &row);
    void paintCounter(const TimelineRow &row);
    double paintStrip(const TimelineRow &row);

    void paintBlocks(const QRect &band, const Style &style);
    void addLabel(const QRect &box, const std::string &text, const QColor &colour, bool clearsBackground = false);

    const TimelineFrame &m_frame;
    Canvas &m_canvas;
    Palettes m_palettes;
    Strip m_strip;
    Columns m_columns;
    Columns m_gapColumns;
    std::vector<int> m_heights;
    std::vector<QRgb> m_colours;
    std::vector<LaneLabel> m_labels;
};

} // namespace corelane
