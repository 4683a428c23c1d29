#include "views/timeline/timelineinput.h"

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

std::vector<ThreadIndex> threadsInA(const Scene &b, std::vector<ThreadIndex> threads)
{
    for (ThreadIndex &thread : threads)
        thread = b.matches[thread];
    std::erase(threads, noThread);
    std::ranges::sort(threads);
    return threads;
}

/// Pins and folds are kept in A's terms, and apply to B's matching tracks. No track, if the row is B's and has no
/// match.
TrackId trackInA(const TimelineRow &row)
{
    const TrackId &id = row.node->id;
    if (row.scene->matches.empty())
        return id;
    if (id.kind == TrackKind::Thread && row.scene->matches[id.index] != noThread)
        return {id.kind, row.scene->matches[id.index]};
    return row.node->id.kind == TrackKind::Core || !id.name.empty() ? id : TrackId();
}

} // namespace

bool TimelineInput::handle(QEvent &event)
{
    static const std::map<QEvent::Type, void (TimelineInput::*)(const QMouseEvent &)> mouseHandlers{
        {QEvent::MouseButtonPress, &TimelineInput::press},
        {QEvent::MouseMove, &TimelineInput::move},
        {QEvent::MouseButtonRelease, &TimelineInput::release},
        {QEvent::MouseButtonDblClick, &TimelineInput::doubleClick}};
    if (mouseHandlers.contains(event.type())) {
        (this->*mouseHandlers.at(event.type()))(static_cast<QMouseEvent &>(event));
    } else if (event.type() == QEvent::Wheel) {
        wheel(static_cast<QWheelEvent &>(event));
    } else if (event.type() == QEvent::Leave) {
        hover(std::nullopt);
    } else if (event.type() == QEvent::ToolTip) {
        showTooltip(static_cast<QHelpEvent &>(event).pos());
    } else if (event.type() == QEvent::NativeGesture) {
        const auto &gesture = static_cast<QNativeGestureEvent &>(event);
        if (gesture.gestureType() == Qt::ZoomNativeGesture)
            zoomAround(gesture.position().x(), std::exp(-gesture.value()));
    } else {
        return false;
    }
    event.accept();
    return true;
}

Time TimelineInput::timeOfInterest() const
{
    const Span view = m_session.viewport().span();
    if (m_pointer && m_pointer->x() >= m_widget.geometryOfRows().lanes.left())
        return m_widget.geometryOfRows().scale(view).timeAt(m_pointer->x());
    const Span selected = m_session.selection().current().span.clippedTo(view);
    const Span around = m_session.selection().current().isItem() && !selected.empty() ? selected : view;
    return around.begin + around.length() / 2;
}

void TimelineInput::zoom(double factor)
{
    zoomAround(m_widget.geometryOfRows().scale(m_session.viewport().span()).xOf(timeOfInterest()), factor);
}

void TimelineInput::zoomAround(double x, double factor)
{
    constexpr double shortest = 10;
    const TimeScale scale = m_widget.geometryOfRows().scale(m_session.viewport().span());
    const double part = std::clamp((x - scale.left) / scale.width, 0.0, 1.0);
    const auto before = double(scale.view.length());
    const double wanted = factor > 1 ? std::ceil(before * factor) : before * factor;
    const double length = std::min(std::max(wanted, shortest), double(m_session.viewport().wholeSpan().length()));
    m_session.viewport().place(scale.view.begin + WideTime(std::round(part * (before - std::floor(length)))),
                               WideTime(length));
}

void TimelineInput::pan(double part)
{
    const Span view = m_session.viewport().span();
    const double distance = std::clamp(part, -1.0, 1.0) * double(view.length());
    const auto shift = WideTime(distance < 0 ? std::floor(distance) : std::ceil(distance));
    m_session.viewport().place(view.begin + shift, view.length());
}

void TimelineInput::wheel(const QWheelEvent &event)
{
    const QPointF notches = QPointF(event.angleDelta()) / wheelNotch;
    const bool zooms = event.modifiers().testFlag(Qt::ControlModifier)
        != (m_wheelZooms && event.position().x() >= m_widget.geometryOfRows().lanes.left());
    if (event.modifiers().testFlag(Qt::ShiftModifier) || std::abs(notches.x()) > std::abs(notches.y()))
        pan(-panStep * (notches.x() + notches.y()));
    else if (zooms)
        zoomAround(event.position().x(), std::pow(zoomStep, notches.y()));
    else
        m_widget.verticalScrollBar()->setValue(m_widget.geometryOfRows().scroll
                                               - qRound(notches.y() * 3 * m_widget.verticalScrollBar()->singleStep()));
}

bool TimelineInput::handleMovementKey(const QKeyEvent &event)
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

bool TimelineInput::handleKey(const QKeyEvent &event)
{
    if (event.key() != Qt::Key_Left && event.key() != Qt::Key_Right)
        return handleMovementKey(event);
    pan(event.key() == Qt::Key_Left ? -panStep : panStep);
    return true;
}

void TimelineInput::centreOverviewAt(double x)
{
    const Time length = m_session.viewport().span().length();
    const TimeScale whole = m_widget.geometryOfRows().scale(m_session.viewport().wholeSpan());
    m_session.viewport().place(WideTime(whole.timeAt(x)) - length / 2, length);
}

void TimelineInput::press(const QMouseEvent &event)
{
    m_pressedAt = event.pos();
    m_viewAtPress = m_session.viewport().span();
    m_scrollAtPress = m_widget.geometryOfRows().scroll;
    m_drag = m_widget.geometryOfRows().overview.contains(m_pressedAt) ? Drag::Overview : Drag::Undecided;
    if (m_drag == Drag::Overview)
        centreOverviewAt(m_pressedAt.x());
}

void TimelineInput::move(const QMouseEvent &event)
{
    const QPoint moved = event.pos() - m_pressedAt;
    if (m_drag == Drag::Undecided && moved.manhattanLength() > 4) {
        const bool pans = event.buttons() != Qt::LeftButton || event.modifiers().testFlag(Qt::ShiftModifier);
        m_drag = pans ? Drag::Pan : Drag::Range;
        m_widget.viewport()->setCursor(pans ? Qt::ClosedHandCursor : Qt::SplitHCursor);
    }
    const TimeScale scale = m_widget.geometryOfRows().scale(m_viewAtPress);
    if (m_drag == Drag::Overview) {
        centreOverviewAt(event.pos().x());
    } else if (m_drag == Drag::Pan) {
        m_session.viewport().place(m_viewAtPress.begin - scale.lengthOf(moved.x()), m_viewAtPress.length());
        m_widget.verticalScrollBar()->setValue(m_scrollAtPress - moved.y());
    } else if (m_drag == Drag::Range) {
        const Span dragged{scale.timeAt(std::min(m_pressedAt.x(), event.pos().x())),
                           scale.timeAt(std::max(m_pressedAt.x(), event.pos().x()))};
        m_draggedRange = dragged.clippedTo(scale.view);
    }
    hover(event.pos());
}

void TimelineInput::release(const QMouseEvent &event)
{
    const bool wasClick = m_drag == Drag::Undecided && m_widget.showsSessionData();
    const bool wantsMenu = wasClick && event.button() == Qt::RightButton;
    if (wasClick && (!wantsMenu || itemAt(m_widget.currentFrame(), event.pos()) != Selection()))
        click(event.pos(), event.button(), event.modifiers());
    if (const std::optional<Span> range = std::exchange(m_draggedRange, std::nullopt); range && !range->empty()) {
        m_session.selection().select({.threads = m_session.selection().current().threads});
        m_session.setRange(range);
    }
    m_drag = Drag::None;
    m_widget.viewport()->unsetCursor();
    m_widget.viewport()->update();
    const TimelineRow *row = wantsMenu ? m_widget.geometryOfRows().rowAt(event.pos().y()) : nullptr;
    if (wantsMenu)
        Q_EMIT menuRequested(event.globalPosition().toPoint(), timeOfInterest(), row ? trackInA(*row) : TrackId());
}

void TimelineInput::doubleClick(const QMouseEvent &event)
{
    if (event.button() != Qt::LeftButton || event.pos().x() < m_widget.geometryOfRows().lanes.left())
        press(event);
    else if (m_session.selection().current().isItem())
        m_session.viewport().fit(m_session.selection().current().span);
    else if (m_session.query().range)
        m_session.viewport().fit(*m_session.query().range);
}

void TimelineInput::click(const QPoint &point, Qt::MouseButton button, Qt::KeyboardModifiers modifiers)
{
    const TimelineFrame frame = m_widget.currentFrame();
    const TimelineRow *row = frame.layout.rowAt(point.y());
    Selection item = itemAt(frame, point);
    const bool isInB = row && row->scene != frame.scenes.data();
    if (isInB)
        item = {.threads = threadsInA(*row->scene, item.threads)};
    if (row && button == Qt::LeftButton && !item.threads.empty() && frame.layout.filterButtonOf(*row).contains(point)) {
        m_session.selection().select({});
        m_session.setThreadFilter(m_session.query().threads == item.threads ? std::nullopt
                                                                            : std::optional(item.threads));
        return;
    }
    // A thread's name selects it; any other name folds, as the handle does.
    const int foldsUpTo =
        row && row->node->id.kind == TrackKind::Thread ? frame.layout.labelLeft(*row) : frame.layout.lanes.left();
    if (row && button == Qt::LeftButton && row->line == 0 && row->node->canFold() && point.x() < foldsUpTo) {
        toggleFold(*row);
        return;
    }
    if (modifiers.testFlag(Qt::ControlModifier) && !item.threads.empty()) {
        std::vector<ThreadIndex> threads = m_session.selection().current().threads;
        if (std::erase(threads, item.threads.front()) == 0)
            threads.push_back(item.threads.front());
        item = {.threads = std::move(threads)};
    }
    m_session.selection().setCurrentName(item.name);
    m_session.selection().select(std::move(item));
}

void TimelineInput::toggleFold(const TimelineRow &row)
{
    if (const TrackId track = trackInA(row); track != TrackId())
        m_session.viewport().changeOptions([&](TimelineOptions &options) { options.folds[track] = !row.isFolded; });
}

void TimelineInput::hover(const std::optional<QPoint> &point)
{
    m_pointer = point;
    if (QToolTip::isVisible())
        showTooltip(point.value_or(QPoint()));
    m_widget.viewport()->update();
}

void TimelineInput::showTooltip(const QPoint &point) const
{
    QToolTip::showText(m_widget.viewport()->mapToGlobal(point),
                       m_widget.showsSessionData() && !isPressed() ? tooltipAt(m_widget.currentFrame(), point)
                                                                   : QString(),
                       m_widget.viewport());
}

} // namespace corelane
