#include "views/tracks/statelanes.h"

namespace corelane {

void StateLanes::paintWaiting(LanePainter &painter, const TimelineRow &row, QRgb runnableColour,
                              const LanePainter::Labeller &blockedLabel) const
{
    Canvas &canvas = painter.canvas();
    const Theme &theme = painter.theme();
    const QRect band = painter.bandOf(row);
    const int line = canvas.pixels(1);
    painter.forEachStretch(of(ThreadState::Unknown), row,
                           [&](int left, int right) { canvas.dots(columnsOf(band, left, right), theme.mark.rgb()); });
    for (const ThreadState state : {ThreadState::Blocked, ThreadState::Uninterruptible}) {
        const int centre = band.top() + band.height() / 2;
        const int spread = state == ThreadState::Uninterruptible ? canvas.pixels(1.5) : 0;
        const Columns &columns = painter.forEachStretch(of(state), row, [&](int left, int right) {
            canvas.fill({left, centre - spread, right - left, line}, theme.mark.rgb());
            if (spread > 0)
                canvas.fill({left, centre + spread, right - left, line}, theme.mark.rgb());
        });
        for (const Columns::Wide &wide : columns.wide) {
            if (wide.right - wide.left >= canvas.pixels(1.5 * LanePainter::labelFromPixels))
                painter.addLabel(columnsOf(band, wide.left + canvas.pixels(6), wide.right), blockedLabel(*wide.piece),
                                 theme.mark, true);
        }
    }
    const QRect half = band.adjusted(0, band.height() / 4, 0, -band.height() / 4);
    painter.forEachStretch(of(ThreadState::Runnable), row, [&](int left, int right) {
        const QRect box = columnsOf(half, left, right);
        canvas.fill(box, box.width() > 2 * line ? runnableColour : blend(theme.background.rgb(), runnableColour, 110));
        canvas.fill(box.adjusted(line, line, -line, -line), theme.background.rgb());
    });
}

const Piece *StateLanes::pieceAt(const TrackPoint &point) const
{
    for (const ThreadState state : {ThreadState::Running, ThreadState::Runnable, ThreadState::Blocked,
                                    ThreadState::Uninterruptible, ThreadState::Unknown}) {
        const Piece *piece = of(state).pieceNear(point.time, point.reach);
        // A wide neighbour is easy to hit by itself, and must not take the clicks of a brief state beside it.
        if (piece && (piece->span.contains(point.time) || piece->span.length() <= point.reach))
            return piece;
    }
    return nullptr;
}

} // namespace corelane
