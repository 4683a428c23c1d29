#include "views/timeline/timelinepainter.h"

#include "models/base/qtext.h"
#include "models/timeline/viewport.h"
#include "views/timeline/annotations.h"
#include "views/timeline/gutter.h"
#include "views/timeline/lanepainter.h"
#include "views/timeline/legend.h"
#include "views/timeline/ruler.h"

#include <QObject>
#include <QPainter>

namespace corelane {
namespace {

void paintRuler(QPainter &painter, const TimelineFrame &frame, const Ruler &ruler)
{
    const TimelineLayout &layout = frame.layout;
    const QRect area = layout.ruler;
    const QFontMetrics font = painter.fontMetrics();
    const int baseline = area.bottom() - layout.scaled(5);
    painter.fillRect(QRect(area.left(), area.bottom(), area.width(), 1), frame.theme.mark);
    painter.setPen(frame.theme.text);
    for (const Ruler::Tick &tick : ruler.ticks) {
        const int x = std::min(qRound(frame.scale().xOf(tick.time)), area.right());
        painter.fillRect(QRect(x, area.bottom() - layout.scaled(12), 1, layout.scaled(12)), frame.theme.mark);
        const QString label = toQString(tick.label);
        if (x + 4 + font.horizontalAdvance(label) <= area.right())
            painter.drawText(x + 4, baseline, label);
    }
    const QString axis = frame.query().axis() == Axis::Steps ? QObject::tr("steps") : QObject::tr("time");
    const QString corner = (axis + " " + toQString(ruler.offset)).trimmed();
    const QString shown =
        font.horizontalAdvance(corner) > layout.gutter.width() - 12 ? toQString(ruler.offset) : corner;
    painter.setPen(frame.theme.mark);
    painter.drawText(area.left() - 8 - font.horizontalAdvance(shown), baseline, shown);
}

void paintOverview(QPainter &painter, const TimelineFrame &frame)
{
    const QRect area = frame.layout.overview;
    const Theme &theme = frame.theme;
    const Scene &scene = frame.scenes.front();
    const std::optional<Query> other =
        frame.scenes.size() > 1 ? std::optional(frame.scenes.back().query) : std::nullopt;
    Canvas canvas(painter, area);
    const TimeScale whole{drawnExtent(scene.query, other, frame.options), 0, double(canvas.width())};
    const TimeScale bins{scene.query.extent(), 0, double(scene.overview->size())};
    const QRect band(0, 0, canvas.width(), canvas.pixels(area.height()));
    const int left = std::min(int(whole.visibleXOf(frame.view.begin)), band.width() - 3);
    const QRect seen(left, 0, std::max(qRound(whole.visibleXOf(frame.view.end)) - left, 3), band.height());

    std::vector<int> heights(std::size_t(band.width()));
    std::vector<QRgb> colours(heights.size(), theme.faded(theme.mark, 0.4).rgb());
    for (int x = 0; x < band.width() && !bins.view.empty(); ++x) {
        const auto first = std::size_t(bins.visibleXOf(whole.timeAt(x)));
        const auto last =
            std::min(std::max(std::size_t(bins.visibleXOf(whole.timeAt(x + 1))), first + 1), scene.overview->size());
        float sum = 0;
        for (std::size_t bin = first; bin < last; ++bin)
            sum += (*scene.overview)[bin] / float(last - first);
        heights[x] = int(std::ceil(std::min(sum, 1.0F) * float(band.height() - 3)));
        if (x >= seen.left() && x <= seen.right())
            colours[x] = theme.faded(theme.accent, 0.6).rgb();
    }
    canvas.fill(band, theme.panel.rgb());
    canvas.fill(seen, theme.faded(theme.accent, 0.1).rgb());
    canvas.bars(band, heights, colours);
    for (const int x : {seen.left(), seen.right() + 1 - canvas.pixels(1.5)})
        canvas.fill({x, 0, canvas.pixels(1.5), band.height()}, theme.accent.rgb());
    painter.setPen(theme.mark);
    painter.drawText(QRect(frame.layout.gutter.left(), area.top(), frame.layout.gutter.width() - 8, area.height()),
                     Qt::AlignRight | Qt::AlignVCenter, QObject::tr("whole trace"));
}

/// A letter or two from each end would tell nothing. So a short label keeps its start, unless it is a name and a
/// number.
QString fitted(const QFontMetricsF &font, const QString &text, double width)
{
    constexpr int longestThreadName = 15;
    const bool isNumbered = text.size() <= longestThreadName && text.back().isDigit();
    const int leastWithBothEnds = isNumbered ? 6 : 24;
    QString elided = font.elidedText(text, Qt::ElideMiddle, width);
    if (elided.size() >= leastWithBothEnds || elided == text)
        return elided;
    if (!isNumbered)
        return font.elidedText(text, Qt::ElideRight, width);
    QString end = font.elidedText(text, Qt::ElideLeft, width);
    // "…e 1" would be read as a word.
    if (const qsizetype space = end.indexOf(' '); space > 0)
        end.remove(1, space);
    return end;
}

void paintLaneLabels(QPainter &painter, const TimelineFrame &frame, const QRectF &lanes,
                     const std::vector<LaneLabel> &labels)
{
    const QFontMetricsF font(painter.font(), painter.device());
    for (const LaneLabel &label : labels) {
        if (label.box.top() < lanes.top() - 2 || label.box.bottom() > lanes.bottom() + 2)
            continue;
        const QString text = fitted(font, label.text, label.box.width());
        if (label.clearsBackground)
            painter.fillRect(
                QRectF(label.box.left() - 3, label.box.center().y() - 4, font.horizontalAdvance(text) + 6, 8),
                frame.theme.background);
        painter.setPen(label.colour);
        painter.drawText(QPointF(label.box.left(), std::round(label.box.center().y() + font.capHeight() / 2)), text);
    }
}

void paintPane(QPainter &painter, LanePainter &lanes, const TimelinePane &pane)
{
    const TimelineFrame &frame = lanes.frame();
    const TimelineLayout &layout = frame.layout;
    lanes.canvas().clipTo(pane.area);
    const std::span<const TimelineRow> rows = layout.visibleRows(pane);
    // Upwards, so that the count of running threads can use what the cores below it have summed.
    for (std::size_t index = rows.size(); index-- > 0;) {
        const TimelineRow *row = &rows[index];
        // An export is drawn on a worker, and has no later frame in which a track could appear.
        if (frame.precision == Precision::Exact)
            row->track().prepare(*row->scene, {});
        const std::string figure = row->track().isPrepared() ? row->track().paint(lanes, *row) : "";
        if (pane.area.adjusted(0, -2, 0, 2).contains(layout.rectOf(*row)))
            paintRowLabel(painter, frame, *row, figure);
    }
    paintLaneLabels(painter, frame, pane.area, lanes.takeLabels());
    if (pane.first > 0)
        painter.fillRect(QRect(layout.gutter.left(), pane.area.top() - 1, layout.gutter.width() + pane.area.width(), 1),
                         frame.theme.faded(frame.theme.mark, 0.5));
}

} // namespace

void paintTimeline(QPainter &painter, const TimelineFrame &frame)
{
    const TimelineLayout &layout = frame.layout;
    if (frame.scenes.empty() || layout.lanes.isEmpty())
        return;
    painter.save();
    const Ruler ruler = makeRuler(frame.view, frame.query().extent().begin, frame.query().axis(),
                                  layout.lanes.width() / layout.scaled(80));
    Canvas canvas(painter, layout.lanes);
    const TimeScale device{frame.view, 0, double(canvas.width())};
    for (const Ruler::Tick &tick : ruler.ticks)
        canvas.fill({qRound(device.xOf(tick.time)), 0, 1, canvas.pixels(layout.lanes.height())},
                    frame.theme.grid.rgb());
    LanePainter lanes(frame, canvas);
    for (const TimelinePane &pane : layout.panes)
        paintPane(painter, lanes, pane);
    paintRuler(painter, frame, ruler);
    if (!layout.overview.isEmpty())
        paintOverview(painter, frame);
    paintAnnotations(painter, frame);
    paintLegend(painter, frame);
    painter.restore();
}

} // namespace corelane
