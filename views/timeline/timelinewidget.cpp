#include "views/timeline/timelinewidget.h"

#include "models/base/qtext.h"
#include "views/timeline/annotations.h"
#include "views/timeline/hittest.h"
#include "views/timeline/timelinepainter.h"
#include "views/timeline/timelinepicture.h"

#include <QEvent>
#include <QPainter>
#include <QScrollBar>
#include <QThreadPool>

#include <utility>

namespace corelane {
namespace {

/// Empty if there is something to draw.
std::string whyNoLanes(const Query &query)
{
    const std::string reason = whyNoTimeline(query);
    return reason.empty() && query.extent().empty()
        ? "All of this recording has one timestamp, so it has no duration to draw."
        : reason;
}

} // namespace

TimelineWidget::TimelineWidget(Session &session, QWidget *parent) : QAbstractScrollArea(parent), m_session(session)
{
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // A bar that came and went would move the lanes under the pointer.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setMinimumSize(360, 150);
    setAccessibleName(tr("Timeline"));
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    for (const auto signal : {&Session::queryChanged, &Session::timelineChanged})
        connect(&session, signal, this, &TimelineWidget::rebuild);
    connect(&session, &Session::selectionChanged, this, [this] {
        // A click in a heading's lane selects its threads, and must leave it folded.
        m_followsSelection = !m_input.isPressed() || m_session.selection().current().isItem();
        rebuild();
    });
    connect(&session, &Session::positionRestored, this, [this] {
        m_restoredScroll = m_session.viewport().position().scroll;
        m_followsSelection = false;
        rebuild();
    });
    for (const auto signal : {&Session::visibleSpanChanged, &Session::themeChanged, &Session::currentNameChanged})
        connect(&session, signal, this, &TimelineWidget::redraw);
    rebuild();
}

void TimelineWidget::rebuild()
{
    const auto show = [this](std::vector<Scene> scenes) {
        // Freeing the lanes of a large trace takes longer than a frame.
        QThreadPool::globalInstance()->start(
            [old = std::exchange(m_scenes, std::make_shared<const std::vector<Scene>>(std::move(scenes)))] {});
        arrange();
        if (const std::optional<int> scroll = std::exchange(m_restoredScroll, std::nullopt))
            verticalScrollBar()->setValue(*scroll);
        if (std::exchange(m_followsSelection, false))
            m_followsSelection = !showSelectedLane();
        Q_EMIT arranged();
    };
    if (!m_session.query().trace) {
        m_building.cancel();
        show({});
        return;
    }
    const SceneRequest request{m_session.query(), m_session.against(), m_session.viewport().options(),
                               m_session.selection().current()};
    m_building.start([request, previous = m_scenes](const Job &job) { return buildScenes(request, *previous, job); },
                     show);
    if (showsSessionData())
        redraw();
}

bool TimelineWidget::showsSessionData() const
{
    return !m_scenes->empty() && m_scenes->front().query.trace == m_session.query().trace
        && m_scenes->front().query.schedule == m_session.query().schedule;
}

void TimelineWidget::arrange()
{
    m_layout = TimelineLayout(*m_scenes, m_session.viewport().options(), viewport()->rect(), fontMetrics(), true);
    verticalScrollBar()->setRange(0, m_layout.maximumScroll());
    verticalScrollBar()->setPageStep(m_layout.panes.empty() ? 1 : m_layout.panes.back().area.height());
    verticalScrollBar()->setSingleStep(m_layout.scaled(20));
    m_layout.scroll = verticalScrollBar()->value();
    m_pictureIsStale = true;
    prepareVisibleTracks();
    viewport()->update();
}

/// While the lanes of new data are being made, the old picture stays: the new view would not fit it.
void TimelineWidget::redraw()
{
    m_pictureIsStale = m_pictureIsStale || showsSessionData();
    viewport()->update();
}

void TimelineWidget::prepareVisibleTracks()
{
    std::vector<TimelineRow> wanted;
    std::ranges::copy_if(m_layout.visibleRows(), std::back_inserter(wanted),
                         [](const TimelineRow &row) { return !row.track().isPrepared(); });
    if (wanted.empty())
        return;
    const auto prepare = [scenes = m_scenes, wanted](const Job &job) {
        parallelFor(job, wanted.size(),
                    [&](const Task &task) { wanted[task.index].track().prepare(*wanted[task.index].scene, job); });
        return true;
    };
    m_preparing.start(prepare, [this](bool /*isDone*/) { redraw(); });
}

/// Unfolds what hides the selection's lane, and scrolls to it. False if that has to wait for the new rows.
bool TimelineWidget::showSelectedLane()
{
    constexpr std::size_t mostUnfolded = 8;
    const Selection &selection = m_session.selection().current();
    if (!showsSessionData() || selection == Selection() || selection.threads.size() > mostUnfolded)
        return true;
    const Scene &scene = m_scenes->front();
    // A run can be seen in its core's lane, but what led to it only in its thread's.
    const bool isOwnTrack = selection.isItem() && !selection.isRun();
    const std::vector<TrackId> tracks = isOwnTrack ? std::vector{selection.track} : tracksOfThreads(selection.threads);
    const std::size_t line = makeTrack(tracks.front())->lineOf(m_session.query(), selection).value_or(0);
    // Both ends of its arrows are unfolded too.
    std::vector<Arrow::End> wanted;
    wanted.reserve(tracks.size());
    for (const TrackId &track : tracks)
        wanted.push_back({track, line});
    for (std::size_t arrow = 0; arrow < std::min(scene.arrows.size(), mostUnfolded); ++arrow)
        wanted.insert(wanted.end(), {scene.arrows[arrow].from, scene.arrows[arrow].to});
    TimelineOptions options = m_session.viewport().options();
    for (const Arrow::End &end : wanted) {
        const TrackNode *own = scene.nodeOf(end.track);
        const TimelineRow *shown = m_layout.rowOf(scene, end.track, end.line);
        if (!shown || (shown->node == own && shown->line == end.line) || shown->node->id.kind == TrackKind::Core)
            continue;
        for (const TrackNode *node = end.line > 0 ? own : own->parent; node; node = node->parent)
            options.folds[node->id] = false;
    }
    if (options != m_session.viewport().options()) {
        m_session.viewport().setOptions(std::move(options));
        return false;
    }
    const TimelineRow *row = m_layout.rowOf(scene, tracks.front(), line);
    // With so many cores that they scroll too, the user who picked a run is looking at them.
    if (selection.isRun() && m_layout.panes[m_layout.rowOf(scene, selection.track)->pane].overflow > 0)
        row = m_layout.rowOf(scene, selection.track);
    if (row && m_layout.panes[row->pane].overflow > 0
        && !m_layout.panes[row->pane].area.contains(m_layout.rectOf(*row)))
        verticalScrollBar()->setValue(row->top - m_layout.panes[row->pane].area.height() / 4);
    return true;
}

TimelineFrame TimelineWidget::currentFrame() const
{
    return {*m_scenes,
            m_layout,
            m_session.viewport().options(),
            m_session.theme(),
            m_session.viewport().span(),
            m_session.query().range,
            showsSessionData() ? m_session.selection().current() : Selection(),
            m_session.selection().currentName(),
            Precision::Quick};
}

void TimelineWidget::paintEvent(QPaintEvent * /*event*/)
{
    const TimelineFrame frame = currentFrame();
    const QSize size = viewport()->size() * devicePixelRatioF();
    if (std::exchange(m_pictureIsStale, false) || m_picture.size() != size) {
        if (m_picture.size() != size)
            m_picture = QImage(size, QImage::Format_RGB32);
        m_picture.setDevicePixelRatio(devicePixelRatioF());
        m_picture.fill(frame.theme.background);
        QPainter painter(&m_picture);
        QFont inPixels = font();
        inPixels.setPixelSize(fontInfo().pixelSize());
        painter.setFont(inPixels);
        painter.setPen(frame.theme.text);
        if (const QString why = showsSessionData() ? toQString(whyNoLanes(frame.query())) : QString();
            !why.isEmpty() && m_scenes->size() == 1)
            painter.drawText(viewport()->rect().adjusted(40, 0, -40, 0), Qt::AlignCenter | Qt::TextWordWrap, why);
        else
            paintTimeline(painter, frame);
    }
    QPainter painter(viewport());
    painter.drawImage(QPoint(), m_picture);
    if (!showsSessionData())
        return;
    const std::optional<QPoint> &pointer = m_input.pointer();
    const TimelineRow *row = pointer && !m_input.draggedRange() ? m_layout.rowAt(pointer->y()) : nullptr;
    if (row && pointer->x() < m_layout.lanes.left())
        paintFilterButton(painter, *row);
    else if (row && row->scene == m_scenes->data())
        paintOutline(painter, frame, itemAt(frame, *pointer), 1);
    if (pointer && pointer->x() >= m_layout.lanes.left())
        painter.fillRect(QRect(pointer->x(), m_layout.ruler.top(), 1, m_layout.ruler.height()), frame.theme.accent);
    if (m_input.draggedRange())
        paintDraggedRange(painter, *m_input.draggedRange());
}

void TimelineWidget::paintFilterButton(QPainter &painter, const TimelineRow &row) const
{
    const QRect button = m_layout.filterButtonOf(row);
    if (button.isEmpty())
        return;
    const QColor accent = m_session.theme().accent;
    painter.fillRect(button, accent);
    painter.setPen(labelColourOn(accent));
    painter.drawText(button, Qt::AlignCenter, row.scene->query.threads == row.node->threads ? tr("All") : tr("Only"));
}

void TimelineWidget::paintDraggedRange(QPainter &painter, Span range) const
{
    const TimeScale scale = m_layout.scale(m_session.viewport().span());
    const QColor accent = m_session.theme().accent;
    const QRectF band(QPointF(scale.visibleXOf(range.begin), m_layout.lanes.top()),
                      QPointF(scale.visibleXOf(range.end), m_layout.lanes.bottom()));
    painter.fillRect(band, QColor(accent.red(), accent.green(), accent.blue(), 50));
    const QString length = toQString(formatDuration(range.length(), m_session.query().axis()));
    QRectF label(0, m_layout.ruler.top() + 1, fontMetrics().horizontalAdvance(length) + 12,
                 m_layout.ruler.height() - 2);
    label.moveLeft(band.center().x() - label.width() / 2);
    painter.fillRect(label, accent);
    painter.setPen(labelColourOn(accent));
    painter.drawText(label, Qt::AlignCenter, length);
}

void TimelineWidget::resizeEvent(QResizeEvent * /*event*/)
{
    arrange();
}

void TimelineWidget::changeEvent(QEvent *event)
{
    QAbstractScrollArea::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        arrange();
}

void TimelineWidget::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    m_layout.scroll = verticalScrollBar()->value();
    m_session.viewport().position().scroll = m_layout.scroll;
    prepareVisibleTracks();
    redraw();
}

bool TimelineWidget::viewportEvent(QEvent *event)
{
    return m_input.handle(*event) || QAbstractScrollArea::viewportEvent(event);
}

void TimelineWidget::keyPressEvent(QKeyEvent *event)
{
    if (!m_input.handleKey(*event))
        QAbstractScrollArea::keyPressEvent(event);
}

} // namespace corelane
