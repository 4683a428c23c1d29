#include "views/profile/flameview.h"

#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace corelane {

FlameView::FlameView(QWidget *parent) : QAbstractScrollArea(parent)
{
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    // A bar that came and went would change the width, and with it the number of rows.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setAccessibleName(tr("Flame graph"));
    viewport()->setMouseTracking(true);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(tr("Zoom to the frame\tEnter"), this, [this] { zoomTo(m_selected); });
    addAction(tr("Zoom out\tBackspace"), this, [this] { zoomTo(m_tree ? m_tree->nodes[m_zoom].parent : 0); });
    addAction(tr("Show everything\t0"), this, [this] { zoomTo(0); });
    addAction(tr("Copy the name"), QKeySequence::Copy, this, [this] {
        if (m_tree)
            QApplication::clipboard()->setText(toQString(m_tree->functionOf(m_selected).name));
    })->setShortcutContext(Qt::WidgetShortcut);
}

void FlameView::setTree(std::shared_ptr<const CallTree> tree)
{
    const bool isAlike = tree && m_tree && m_tree->direction == tree->direction;
    m_zoom = isAlike ? counterpartIn(*tree, *m_tree, m_zoom) : 0;
    m_selected = isAlike ? counterpartIn(*tree, *m_tree, m_selected) : 0;
    m_hovered.reset();
    m_tree = freedByWorker(std::move(tree));
    m_search = {};
    layOut();
    if (!isAlike)
        verticalScrollBar()->setValue(0);
    Q_EMIT zoomChanged();
}

void FlameView::setSearch(CallSearch search)
{
    m_search = std::move(search);
    viewport()->update();
}

void FlameView::setTheme(const Theme &theme)
{
    m_theme = theme;
    viewport()->update();
}

void FlameView::setCurrentName(const std::string &name)
{
    m_currentName = name;
    viewport()->update();
}

void FlameView::setZoom(std::uint32_t node)
{
    m_zoom = node;
    layOut();
    Q_EMIT zoomChanged();
}

void FlameView::zoomTo(std::uint32_t node)
{
    setZoom(node);
    // What a frame calls is below it, so only a little of what is above stays in view.
    if (const FlameBox *box = boxOf(node))
        verticalScrollBar()->setValue(box->row - 2);
}

void FlameView::layOut()
{
    // Rows are laid out only so far ahead of the scroll bar, since stacks may be thousands deep.
    constexpr int rowsAhead = 256;
    const int visibleRows = std::max(1, viewport()->height() / flameRowHeight(fontMetrics()));
    int rows = verticalScrollBar()->value() + visibleRows + rowsAhead;
    for (std::uint32_t node = m_zoom; node != 0; node = m_tree->nodes[node].parent)
        ++rows;
    m_boxes = m_tree ? layOutFlames(*m_tree, m_zoom, viewport()->width(), rows) : std::vector<FlameBox>();
    verticalScrollBar()->setPageStep(visibleRows);
    verticalScrollBar()->setMaximum(m_boxes.empty() ? 0 : std::max(0, m_boxes.back().row + 1 - visibleRows));
    viewport()->update();
}

void FlameView::resizeEvent(QResizeEvent * /*event*/)
{
    layOut();
}

void FlameView::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    layOut();
}

QRectF FlameView::placeOf(const FlameBox &box) const
{
    const int height = flameRowHeight(fontMetrics());
    return {box.left, double(box.row - verticalScrollBar()->value()) * height, box.right - box.left, double(height)};
}

const FlameBox *FlameView::boxAt(QPointF point) const
{
    const int row = verticalScrollBar()->value() + int(point.y()) / flameRowHeight(fontMetrics());
    const auto box = std::ranges::upper_bound(m_boxes, std::pair(row, point.x()), {},
                                              [](const FlameBox &one) { return std::pair(one.row, one.right); });
    return box != m_boxes.end() && box->row == row && box->left <= point.x() ? &*box : nullptr;
}

const FlameBox *FlameView::boxOf(std::uint32_t node) const
{
    const auto box = std::ranges::find(m_boxes, node, &FlameBox::node);
    return box == m_boxes.end() ? nullptr : &*box;
}

void FlameView::paintEvent(QPaintEvent * /*event*/)
{
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), m_theme.background);
    if (!m_tree)
        return;
    painter.setPen(m_theme.mark);
    if (m_boxes.empty())
        painter.drawText(viewport()->rect(), Qt::AlignCenter,
                         tr("There are no stacks in this range and these threads."));
    FlamePainter{*m_tree, m_search, m_theme, m_zoom}.paint(painter, viewport()->rect(), m_boxes,
                                                           verticalScrollBar()->value());
    for (const FlameBox &box : m_boxes) {
        const bool isSelected = m_selected != 0 && box.node == m_selected;
        const bool isCurrent =
            box.merged == 0 && !m_currentName.empty() && m_tree->functionOf(box.node).name == m_currentName;
        if (!isSelected && !isCurrent && box.node != m_hovered)
            continue;
        const double width = isSelected ? 2 : 1;
        painter.setPen(QPen(m_theme.text, width, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
        painter.drawRect(placeOf(box).adjusted(width / 2, width / 2, -1 - width / 2, -1 - width / 2));
    }
}

QString FlameView::tooltipOf(const FlameBox &box) const
{
    if (box.merged > 0)
        return tr("%1. Double-click to zoom in.").arg(toQString(formatCount(box.merged, "narrow frame")));
    const CallNode &node = m_tree->nodes[box.node];
    const Function &function = m_tree->functionOf(box.node);
    const auto line = [&](const QString &title, const CallValue &value) -> QString {
        const QString amount = toHtml(formatAmount(value.a, m_tree->unit));
        if (m_tree->isComparison)
            return tr("<br><nobr>%1: %2 in A, %3 in B (%4)</nobr>")
                .arg(title, amount, toHtml(formatAmount(value.b, m_tree->unit)), toHtml(formatChange(value)));
        return tr("<br><nobr>%1: %2 (%3)</nobr>").arg(title, amount, toHtml(formatShare(m_tree->shareOf(value))));
    };
    QString text = "<b>" + toQString(function.name).left(600).toHtmlEscaped() + "</b>";
    if (!function.module.empty())
        text += "<br>" + toHtml(function.module);
    text += line(tr("Total"), node.total);
    if (m_tree->direction == CallDirection::TopDown)
        text += line(tr("Self"), node.self);
    return "<qt>" + text + "</qt>";
}

bool FlameView::viewportEvent(QEvent *event)
{
    if (event->type() == QEvent::Leave) {
        m_hovered.reset();
        viewport()->update();
    }
    return QAbstractScrollArea::viewportEvent(event);
}

void FlameView::mouseMoveEvent(QMouseEvent *event)
{
    const FlameBox *box = boxAt(event->position());
    const std::optional<std::uint32_t> hovered = box ? std::optional(box->node) : std::nullopt;
    if (std::exchange(m_hovered, hovered) == hovered)
        return;
    QToolTip::showText(event->globalPosition().toPoint(), box ? tooltipOf(*box) : QString(), viewport());
    viewport()->update();
}

void FlameView::mousePressEvent(QMouseEvent *event)
{
    const FlameBox *box = boxAt(event->position());
    select(box && box->merged == 0 ? box->node : 0);
}

void FlameView::mouseDoubleClickEvent(QMouseEvent *event)
{
    if (const FlameBox *box = boxAt(event->position())) {
        // Narrow frames widen with their parent; once that fills the view, only one at a time can.
        const std::uint32_t parent = m_tree->nodes[box->node].parent;
        zoomTo(box->merged > 0 && parent != m_zoom ? parent : box->node);
    }
}

void FlameView::wheelEvent(QWheelEvent *event)
{
    if (!m_tree || !event->modifiers().testFlag(Qt::ControlModifier)) {
        QAbstractScrollArea::wheelEvent(event);
    } else if (event->angleDelta().y() < 0) {
        setZoom(m_tree->nodes[m_zoom].parent);
    } else if (const FlameBox *box = boxAt(event->position()); box && box->node > m_zoom) {
        std::uint32_t step = box->node;
        while (m_tree->nodes[step].parent != m_zoom)
            step = m_tree->nodes[step].parent;
        setZoom(step);
    }
}

void FlameView::select(std::uint32_t node)
{
    m_selected = node;
    viewport()->update();
    Q_EMIT functionSelected(node == 0 ? std::string() : m_tree->functionOf(node).name);
}

void FlameView::bringIntoView(std::uint32_t node)
{
    if (const FlameBox *box = boxOf(node); !box || box->merged > 0)
        setZoom(m_tree->nodes[node].parent);
    if (const FlameBox *box = boxOf(node)) {
        QScrollBar &bar = *verticalScrollBar();
        bar.setValue(std::clamp(bar.value(), box->row + 1 - bar.pageStep(), box->row));
    }
}

std::function<void()> FlameView::actionFor(const QKeyEvent &key)
{
    if (!m_tree || (key.modifiers() & (Qt::ControlModifier | Qt::AltModifier)))
        return {};
    const CallNode &node = m_tree->nodes[m_selected];
    const CallNode &parent = m_tree->nodes[node.parent];
    const auto walk = [this](bool isPossible, std::uint32_t target) -> std::function<void()> {
        return [this, to = isPossible ? target : m_selected] {
            select(to);
            bringIntoView(to);
        };
    };
    const auto zoom = [this](std::uint32_t target) -> std::function<void()> {
        return [this, target] { zoomTo(target); };
    };
    switch (key.key()) {
    case Qt::Key_Up:
        return walk(true, node.parent);
    case Qt::Key_Down:
        return walk(node.childCount > 0, node.firstChild);
    case Qt::Key_Left:
        return walk(m_selected > parent.firstChild, m_selected - 1);
    case Qt::Key_Right:
        return walk(m_selected != 0 && m_selected + 1 < parent.firstChild + parent.childCount, m_selected + 1);
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_F:
    case Qt::Key_Plus:
        return zoom(m_selected);
    case Qt::Key_Backspace:
    case Qt::Key_Minus:
        return zoom(m_tree->nodes[m_zoom].parent);
    case Qt::Key_0:
        return zoom(0);
    case Qt::Key_Escape:
        return m_zoom != 0 ? zoom(0) : nullptr;
    default:
        return {};
    }
}

bool FlameView::event(QEvent *event)
{
    // The window gives the same keys to the timeline.
    if (event->type() == QEvent::ShortcutOverride && actionFor(*static_cast<QKeyEvent *>(event))) {
        event->accept();
        return true;
    }
    return QAbstractScrollArea::event(event);
}

void FlameView::keyPressEvent(QKeyEvent *event)
{
    if (const std::function<void()> action = actionFor(*event))
        action();
    else
        QAbstractScrollArea::keyPressEvent(event);
}

} // namespace corelane
