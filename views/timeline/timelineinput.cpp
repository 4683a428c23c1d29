// What `TimelineWidget` does with the mouse and keys.
#include "views/timeline/gutter.h"
#include "views/timeline/hittest.h"
#include "views/timeline/timelinewidget.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>

#include <map>
#include <utility>

namespace corelane {
namespace {

constexpr double zoomStep = 0.75;
constexpr double panStep = 0.1;
constexpr double wheelNotch = 120;

/// The key in that place of a US keyboard, for the four that move the view.
int movementKeyOf(const QKeyEvent &event)
{
    // X11 and Wayland both number keys as evdev does, plus 8. An event that a program made up has no number.
    static const std::map<quint32, int> byPosition{{25, Qt::Key_W}, {38, Qt::Key_A}, {39, Qt::Key_S}, {40, Qt::Key_D}};
    if (event.nativeScanCode() == 0)
        return event.key();
    return byPosition.contains(event.nativeScanCode()) ? byPosition.at(event.nativeScanCode()) : 0;
}

template<class Item>
void toggleSorted(std::vector<Item> &items, Item item)
{
    if (std::erase(items, item) == 0)
        items.insert(std::ranges::upper_bound(items, item), item);
}

} // namespace

bool TimelineWidget::viewportEvent(QEvent *event)
{
    if (event->type() == QEvent::Leave)
        hover(std::nullopt);
    if (event->type() == QEvent::NativeGesture) {
        const auto *gesture = static_cast<QNativeGestureEvent *>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture)
            zoomAround(gesture->position().x(), std::exp(-gesture->value()));
        return true;
    }
    if (event->type() == QEvent::ToolTip) {
        const auto *help = static_cast<QHelpEvent *>(event);
        QToolTip::showText(help->globalPos(), showsSessionData() ? tooltipAt(currentFrame(), help->pos()) : QString(),
                           viewport());
        return true;
    }
    return QAbstractScrollArea::viewportEvent(event);
}

Time TimelineWidget::timeOfInterest() const
{
    const Span view = m_session.visibleSpan();
    if (m_pointer && m_pointer->x() >= m_layout.lanes.left())
        return m_layout.scale(view).timeAt(m_pointer->x());
    const Span selected = m_session.selection().span.clippedTo(view);
    const Span around = m_session.selection().isItem() && !selected.empty() ? selected : view;
    return around.begin + around.length() / 2;
}

void TimelineWidget::zoom(double factor)
{
    zoomAround(m_layout.scale(m_session.visibleSpan()).xOf(timeOfInterest()), factor);
}

void TimelineWidget::zoomAround(double x, double factor)
{
    constexpr double shortest = 10;
    const TimeScale scale = m_layout.scale(m_session.visibleSpan());
    const double part = std::clamp((x - scale.left) / scale.width, 0.0, 1.0);
    const auto before = double(scale.view.length());
    const double wanted = factor > 1 ? std::ceil(before * factor) : before * factor;
    const double length = std::min(std::max(wanted, shortest), double(m_session.wholeSpan().length()));
    m_session.placeView(scale.view.begin + WideTime(std::round(part * (before - std::floor(length)))),
                        WideTime(length));
}

void TimelineWidget::pan(double part)
{
    const Span view = m_session.visibleSpan();
    const double distance = std::clamp(part, -1.0, 1.0) * double(view.length());
    const auto shift = WideTime(distance < 0 ? std::floor(distance) : std::ceil(distance));
    m_session.placeView(view.begin + shift, view.length());
}

void TimelineWidget::wheelEvent(QWheelEvent *event)
{
    const QPointF notches = QPointF(event->angleDelta()) / wheelNotch;
    const bool zooms = event->modifiers().testFlag(Qt::ControlModifier)
        != (m_wheelZooms && event->position().x() >= m_layout.lanes.left());
    if (event->modifiers().testFlag(Qt::ShiftModifier) || std::abs(notches.x()) > std::abs(notches.y()))
        pan(-panStep * (notches.x() + notches.y()));
    else if (zooms)
        zoomAround(event->position().x(), std::pow(zoomStep, notches.y()));
    else
        verticalScrollBar()->setValue(m_layout.scroll - qRound(notches.y() * 3 * verticalScrollBar()->singleStep()));
    event->accept();
}

bool TimelineWidget::handleMovementKey(const QKeyEvent &event)
{
    const int key = event.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier) ? 0 : movementKeyOf(event);
    if (key == Qt::Key_W || key == Qt::Key_S)
        zoom(key == Qt::Key_W ? zoomStep : 1 / zoomStep);
    else if (key == Qt::Key_A || key == Qt::Key_D)
        pan(key == Qt::Key_A ? -panStep : panStep);
    else
        return false;
    return true;
}

void TimelineWidget::keyPressEvent(QKeyEvent *event)
{
    if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)
        pan(event->key() == Qt::Key_Left ? -panStep : panStep);
    else if (!handleMovementKey(*event))
        QAbstractScrollArea::keyPressEvent(event);
}

void TimelineWidget::centreOverviewAt(double x)
{
    const Time length = m_session.visibleSpan().length();
    const TimeScale whole = m_layout.scale(m_session.wholeSpan());
    m_session.placeView(WideTime(whole.timeAt(x)) - length / 2, length);
}

void TimelineWidget::mousePressEvent(QMouseEvent *event)
{
    m_pressedAt = event->pos();
    m_viewAtPress = m_session.visibleSpan();
    m_scrollAtPress = m_layout.scroll;
    m_drag = m_layout.overview.contains(m_pressedAt) ? Drag::Overview : Drag::Undecided;
    if (m_drag == Drag::Overview)
        centreOverviewAt(m_pressedAt.x());
}

void TimelineWidget::mouseMoveEvent(QMouseEvent *event)
{
    const QPoint moved = event->pos() - m_pressedAt;
    if (m_drag == Drag::Undecided && moved.manhattanLength() > 4) {
        const bool pans = event->buttons() != Qt::LeftButton || event->modifiers().testFlag(Qt::ShiftModifier);
        m_drag = pans ? Drag::Pan : Drag::Range;
        viewport()->setCursor(pans ? Qt::ClosedHandCursor : Qt::SplitHCursor);
    }
    const TimeScale scale = m_layout.scale(m_viewAtPress);
    if (m_drag == Drag::Overview) {
        centreOverviewAt(event->pos().x());
    } else if (m_drag == Drag::Pan) {
        m_session.placeView(m_viewAtPress.begin - scale.lengthOf(moved.x()), m_viewAtPress.length());
        verticalScrollBar()->setValue(m_scrollAtPress - moved.y());
    } else if (m_drag == Drag::Range) {
        const Span dragged{scale.timeAt(std::min(m_pressedAt.x(), event->pos().x())),
                           scale.timeAt(std::max(m_pressedAt.x(), event->pos().x()))};
        m_draggedRange = dragged.clippedTo(scale.view);
    }
    hover(event->pos());
}

void TimelineWidget::mouseReleaseEvent(QMouseEvent *event)
{
    const bool wasClick = m_drag == Drag::Undecided && showsSessionData();
    const bool wantsMenu = wasClick && event->button() == Qt::RightButton;
    if (wasClick && (!wantsMenu || !itemAt(currentFrame(), event->pos()).threads.empty()))
        click(event->pos(), event->modifiers());
    if (const std::optional<Span> range = std::exchange(m_draggedRange, std::nullopt); range && !range->empty()) {
        m_session.select({.threads = m_session.selection().threads});
        m_session.setRange(range);
    }
    m_drag = Drag::None;
    viewport()->unsetCursor();
    viewport()->update();
    if (wantsMenu)
        Q_EMIT menuRequested(event->globalPosition().toPoint(), timeOfInterest());
}

void TimelineWidget::mouseDoubleClickEvent(QMouseEvent *event)
{
    if (event->button() != Qt::LeftButton || event->pos().x() < m_layout.lanes.left())
        mousePressEvent(event);
    else if (m_session.selection().isItem())
        m_session.fit(m_session.selection().span);
    else if (m_session.query().range)
        m_session.fit(*m_session.query().range);
}

void TimelineWidget::click(const QPoint &point, Qt::KeyboardModifiers modifiers)
{
    const TimelineRow *row = m_layout.rowAt(point.y());
    Selection item = itemAt(currentFrame(), point);
    if (row && row->scene != m_scenes->data()) {
        const ThreadIndex match = item.threads.empty() ? noThread : row->scene->matches[item.threads.front()];
        item = match == noThread ? Selection() : Selection{.threads = {match}};
    } else if (row && row->isTitled() && canFold(*row->tracks) && point.x() < foldHandleWidth(m_layout)) {
        TimelineOptions options = m_session.timeline();
        toggleSorted(options.folded, row->tracks->thread);
        m_session.setTimeline(std::move(options));
        return;
    }
    if (modifiers.testFlag(Qt::ControlModifier) && !item.threads.empty()) {
        std::vector<ThreadIndex> threads = m_session.selection().threads;
        toggleSorted(threads, item.threads.front());
        item = {.threads = std::move(threads)};
    }
    m_session.setCurrentName(item.kind == Selection::Kind::Slice ? nameOfSlice(m_session.query(), item) : "");
    m_session.select(std::move(item));
}

void TimelineWidget::hover(const std::optional<QPoint> &point)
{
    m_pointer = point;
    const TimelineRow *row = point && m_drag == Drag::None && showsSessionData() ? m_layout.rowAt(point->y()) : nullptr;
    m_hovered = row && row->scene == m_scenes->data() ? itemAt(currentFrame(), *point) : Selection();
    if (QToolTip::isVisible())
        QToolTip::showText(viewport()->mapToGlobal(point.value_or(QPoint())),
                           row ? tooltipAt(currentFrame(), *point) : QString(), viewport());
    viewport()->update();
}

} // namespace corelane
