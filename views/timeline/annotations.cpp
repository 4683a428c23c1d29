#include "views/timeline/annotations.h"

#include "models/base/qtext.h"

#include <QPainter>

namespace corelane {
namespace {

/// More than this many in view would hide the lanes, and cost by the event.
constexpr std::size_t mostArrows = 200;
constexpr std::size_t mostPathStretches = 4000;

/// The height of a track's middle, held within its pane.
std::optional<double> middleOf(const TimelineLayout &layout, const Scene &scene, const TrackId &track,
                               std::size_t line = 0)
{
    const TimelineRow *row = layout.rowOf(scene, track, line);
    if (!row)
        return std::nullopt;
    const QRectF pane = layout.panes[row->pane].area;
    return std::clamp(QRectF(layout.rectOf(*row)).center().y(), pane.top(), pane.bottom());
}

/// That of the core which `thread` ran on just before `time`.
std::optional<double> coreUnder(const TimelineLayout &layout, const Scene &scene, ThreadIndex thread, Time time)
{
    const Schedule &schedule = *scene.query.schedule;
    if (thread >= schedule.threads.size() || schedule.threads[thread].empty())
        return std::nullopt;
    for (const Time moment : {time, time - 1}) {
        const StateChange &change = schedule.threads[thread][schedule.stateIndexAt(thread, moment)];
        if (change.state == ThreadState::Running)
            return middleOf(layout, scene, {TrackKind::Core, change.core()});
    }
    return std::nullopt;
}

void paintArrow(QPainter &painter, const TimelineFrame &frame, Span times, double fromY, double toY, Qt::PenStyle style)
{
    const TimeScale scale = frame.scale();
    if (times.end < frame.view.begin || times.begin > frame.view.end)
        return;
    const QLineF whole(scale.xOf(times.begin), fromY, scale.xOf(times.end), toY);
    const auto pointAt = [&](Time time, QPointF unclipped) {
        const double x = scale.visibleXOf(time);
        return x == unclipped.x() || whole.dx() == 0 ? unclipped : whole.pointAt((x - whole.x1()) / whole.dx());
    };
    const QLineF line(pointAt(times.begin, whole.p1()), pointAt(times.end, whole.p2()));
    if (line.length() < 4)
        return;
    painter.setPen(QPen(frame.theme.text, 1.1, style));
    painter.drawLine(line);
    if (line.p2() != whole.p2())
        return;
    const QPointF along = (line.p2() - line.p1()) / line.length() * 6;
    const QPointF across(along.y() * 0.45, -along.x() * 0.45);
    painter.setPen(Qt::NoPen);
    painter.setBrush(frame.theme.text);
    painter.drawPolygon(QPolygonF({line.p2(), line.p2() - along + across, line.p2() - along - across}));
}

/// Solid from the waker to the run that it caused, and dotted from one core to the next.
void paintScheduleArrows(QPainter &painter, const TimelineFrame &frame, ThreadIndex thread)
{
    const Schedule &schedule = *frame.query().schedule;
    const std::vector<StateChange> &changes = schedule.threads[thread];
    std::size_t first = schedule.stateIndexAt(thread, frame.view.begin);
    std::size_t last = schedule.stateIndexAt(thread, frame.view.end) + 2;
    if (last - first > mostArrows && !frame.selection.isRunOrState())
        return;
    if (last - first > mostArrows) {
        first = stateIndexOf(schedule, frame.selection);
        last = first + 2;
    }
    const Scene &scene = frame.scenes.front();
    const auto heightOfCore = [&](std::size_t index) {
        return middleOf(frame.layout, scene, {TrackKind::Core, changes[index].core()}).value_or(0);
    };
    std::optional<std::size_t> lastRun;
    for (std::size_t index = first - std::min<std::size_t>(first, 3); index <= last && index < changes.size();
         ++index) {
        const StateChange &change = changes[index];
        if (change.core() >= schedule.cores.size())
            continue;
        const double y = heightOfCore(index);
        if (lastRun && index >= first && changes[*lastRun].core() != change.core())
            paintArrow(painter, frame, {schedule.stateSpan(thread, *lastRun).end, change.time}, heightOfCore(*lastRun),
                       y, Qt::DotLine);
        if (index >= std::max<std::size_t>(first, 1) && changes[index - 1].state == ThreadState::Runnable) {
            if (const auto from = coreUnder(frame.layout, scene, changes[index - 1].waker(), changes[index - 1].time))
                paintArrow(painter, frame, {changes[index - 1].time, change.time}, *from, y, Qt::SolidLine);
        }
        lastRun = index;
    }
}

bool crossesView(const Arrow &arrow, const TimelineFrame &frame)
{
    return arrow.to.time >= frame.view.begin && arrow.from.time <= frame.view.end;
}

void paintArrows(QPainter &painter, const TimelineFrame &frame, const std::vector<Arrow> &arrows)
{
    std::size_t drawn = 0;
    for (auto arrow = arrows.begin(); arrow != arrows.end() && drawn < mostArrows; ++arrow) {
        if (!crossesView(*arrow, frame))
            continue;
        const auto from = middleOf(frame.layout, frame.scenes.front(), arrow->from.track, arrow->from.line);
        const auto to = middleOf(frame.layout, frame.scenes.front(), arrow->to.track, arrow->to.line);
        if (from && to)
            paintArrow(painter, frame, {arrow->from.time, arrow->to.time}, *from, *to, Qt::SolidLine);
        ++drawn;
    }
}

void paintCriticalPath(QPainter &painter, const TimelineFrame &frame, const Scene &scene)
{
    const TimeScale scale = frame.scaleOf(scene);
    const std::span<const PathStretch> stretches = overlapping(scene.path, scale.view);
    QPolygonF line;
    for (std::size_t index = 0; index < stretches.size() && stretches.size() <= mostPathStretches; ++index) {
        const PathStretch &stretch = stretches[index];
        const auto y = coreUnder(frame.layout, scene, stretch.thread, stretch.span.begin);
        if (stretch.state == ThreadState::Running && y)
            line << QPointF(scale.visibleXOf(stretch.span.begin), *y)
                 << QPointF(scale.visibleXOf(stretch.span.end), *y);
    }
    line.translate(0, frame.layout.rowOf(scene, {TrackKind::Core})->height * 0.36);
    // Bold where the path runs, and faint where it only leads on to the next run.
    painter.setPen(QPen(frame.theme.text, 0.8, Qt::DotLine));
    painter.drawPolyline(line);
    for (const QPen &pen : {QPen(frame.theme.background, 4, Qt::SolidLine, Qt::FlatCap),
                            QPen(frame.theme.text, 2, Qt::SolidLine, Qt::FlatCap)}) {
        painter.setPen(pen);
        painter.drawLines(line);
    }
}

void paintRange(QPainter &painter, const TimelineFrame &frame, Span range)
{
    const TimelineLayout &layout = frame.layout;
    const TimeScale scale = frame.scale();
    const double left = std::round(scale.visibleXOf(range.begin));
    const double right = std::round(scale.visibleXOf(range.end));
    QColor veil = frame.theme.background;
    veil.setAlphaF(0.55F);
    const QRectF lanes = layout.lanes;
    painter.fillRect(QRectF(lanes.topLeft(), QPointF(left, lanes.bottom())), veil);
    painter.fillRect(QRectF(QPointF(right, lanes.top()), lanes.bottomRight()), veil);
    painter.fillRect(QRectF(left, lanes.top() - 3, right - left, 3), frame.theme.accent);
    for (const Time edge : {range.begin, range.end}) {
        if (edge >= frame.view.begin && edge <= frame.view.end)
            painter.fillRect(QRectF(std::round(scale.xOf(edge)), lanes.top(), 1, lanes.height()), frame.theme.accent);
    }
}

void paintMark(QPainter &painter, const TimelineFrame &frame, const Mark &mark)
{
    const QRect ruler = frame.layout.ruler;
    const QFontMetrics font = painter.fontMetrics();
    const QColor colour = identityColour(5);
    const int x = qRound(frame.scale().xOf(mark.time));
    const QString note = font.elidedText(toQString(mark.note), Qt::ElideRight, frame.layout.scaled(220));
    QRect flag(x, ruler.top() + 1, font.horizontalAdvance(note) + 8, font.height());
    if (flag.right() > ruler.right())
        flag.moveRight(x);
    painter.fillRect(QRect(x, flag.top(), 1, frame.layout.lanes.bottom() - flag.top()), colour);
    painter.fillRect(flag, colour);
    painter.setPen(labelColourOn(colour));
    painter.drawText(flag, Qt::AlignCenter, note);
}

} // namespace

void paintOutline(QPainter &painter, const TimelineFrame &frame, const Selection &item, double lineWidth)
{
    if (!item.isItem() || item.span.end < frame.view.begin || item.span.begin > frame.view.end)
        return;
    const double left = std::round(frame.scale().visibleXOf(item.span.begin));
    const double right = std::max(std::round(frame.scale().visibleXOf(item.span.end)), left + 1);
    painter.setPen(QPen(frame.theme.text, lineWidth, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.setBrush(Qt::NoBrush);
    for (const TimelineRow &row : frame.layout.visibleRows()) {
        const QRect lane = frame.layout.rectOf(row) & frame.layout.panes[row.pane].area;
        if (row.scene == frame.scenes.data() && row.track().lineOf(frame.query(), item) == row.line)
            painter.drawRect(QRectF(left, lane.top(), right - left, lane.height()));
    }
}

void paintAnnotations(QPainter &painter, const TimelineFrame &frame)
{
    if (frame.range)
        paintRange(painter, frame, *frame.range);
    for (const Mark &mark : frame.options.marks) {
        if (mark.axis == frame.query().axis() && mark.time >= frame.view.begin && mark.time <= frame.view.end)
            paintMark(painter, frame, mark);
    }
    paintOutline(painter, frame, frame.selection, 2);

    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Scene &scene : frame.scenes) {
        if (!scene.path.empty())
            paintCriticalPath(painter, frame, scene);
    }
    const Scene &first = frame.scenes.front();
    paintArrows(painter, frame, first.arrows);
    // A crowd of them would only hide the lanes. They appear on zooming in.
    constexpr std::ptrdiff_t mostThreadFlows = 60;
    if (std::ranges::count_if(first.threadFlows, [&](const Arrow &arrow) { return crossesView(arrow, frame); })
        <= mostThreadFlows)
        paintArrows(painter, frame, first.threadFlows);
    if (frame.selection.threads.size() == 1 && first.arrows.empty() && first.all)
        paintScheduleArrows(painter, frame, frame.selection.threads.front());
    painter.restore();
}

} // namespace corelane
