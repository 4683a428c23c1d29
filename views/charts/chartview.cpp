#include "views/charts/chartview.h"

#include "models/base/qtext.h"
#include "views/charts/chartplot.h"
#include "views/charts/customplot.h"
#include "views/charts/ticks.h"

#include <QApplication>
#include <QToolTip>

namespace corelane {

ChartView::ChartView(QWidget *parent)
    : QWidget(parent), m_plot(new QCustomPlot(this)), m_highlight(new QWidget(this)), m_mark(new QFrame(this))
{
    setMouseTracking(true);
    setMinimumSize(200, 100);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_plot->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_highlight->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_highlight->setAutoFillBackground(true);
    m_mark->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_mark->setFrameStyle(int(QFrame::Box) | int(QFrame::Plain));
    setTheme(m_theme);
}

void ChartView::setChart(Chart chart)
{
    m_chart = std::move(chart);
    m_marked.reset();
    setAccessibleDescription(toQString(m_chart.headline));
    redraw();
}

void ChartView::setTheme(const Theme &theme)
{
    m_theme = theme;
    QColor veil = theme.text;
    veil.setAlphaF(0.14F);
    QPalette colours;
    colours.setColor(QPalette::Window, veil);
    colours.setColor(QPalette::WindowText, theme.text);
    m_highlight->setPalette(colours);
    m_mark->setPalette(colours);
    redraw();
}

void ChartView::redraw()
{
    m_highlight->hide();
    m_plot->setGeometry(rect());
    m_plot->setViewport(rect());
    m_plot->setBufferDevicePixelRatio(devicePixelRatioF());
    fillPlot(*m_plot, m_chart, m_theme, font(), size());
    m_plot->replot();
    markSpot(m_marked);
}

void ChartView::markSpot(std::optional<std::size_t> spot)
{
    m_marked = spot;
    m_mark->setVisible(spot.has_value());
    if (spot)
        m_mark->setGeometry(placeOf(m_chart.spots[*spot]).toRect().adjusted(-3, -3, 3, 3));
}

void ChartView::resizeEvent(QResizeEvent * /*event*/)
{
    redraw();
}

QRectF ChartView::placeOf(const ChartSpot &spot) const
{
    const QCPAxisRect &area = *m_plot->axisRect();
    const QCPAxis &keys = *area.axis(m_chart.isHorizontal ? QCPAxis::atLeft : QCPAxis::atBottom);
    const QCPAxis &values = *area.axis(m_chart.isHorizontal ? QCPAxis::atBottom : QCPAxis::atLeft);
    const auto pixel = [&](double key, double value) {
        const QPointF point(keys.coordToPixel(key), values.coordToPixel(value));
        return m_chart.isHorizontal ? point.transposed() : point;
    };
    const double key = positionOn(m_chart.keys, spot.key);
    if (spot.value)
        return QRectF(-11, -11, 22, 22).translated(pixel(key, positionOn(m_chart.values, *spot.value)));
    return QRectF(pixel(key - m_chart.columnWidth / 2, values.range().lower),
                  pixel(key + m_chart.columnWidth / 2, values.range().upper))
        .normalized();
}

std::optional<std::size_t> ChartView::spotAt(QPointF point) const
{
    // The nearest point wins over any column.
    std::optional<std::size_t> best;
    double bestDistance = INFINITY;
    for (std::size_t index = 0; index < m_chart.spots.size(); ++index) {
        const QRectF place = placeOf(m_chart.spots[index]);
        const double distance = m_chart.spots[index].value ? QLineF(place.center(), point).length() : 1e6;
        if (place.contains(point) && distance < bestDistance) {
            best = index;
            bestDistance = distance;
        }
    }
    return best;
}

bool ChartView::isDraggingTo(QPointF point) const
{
    return m_pressedAt && m_chart.keys.unit == Unit::Instant && !m_chart.series.empty()
        && std::abs(point.x() - m_pressedAt->x()) >= QApplication::startDragDistance();
}

void ChartView::highlight(const QRectF &place)
{
    m_highlight->setGeometry(place.toAlignedRect());
    m_highlight->show();
}

void ChartView::mousePressEvent(QMouseEvent *event)
{
    if (event->button() == Qt::LeftButton)
        m_pressedAt = event->position();
}

void ChartView::mouseMoveEvent(QMouseEvent *event)
{
    if (isDraggingTo(event->position())) {
        const QRectF area = m_plot->axisRect()->rect();
        highlight(QRectF(QPointF(m_pressedAt->x(), 0), QPointF(event->position().x(), height())).normalized() & area);
        QToolTip::hideText();
        return;
    }
    const std::optional<std::size_t> index = spotAt(event->position());
    const ChartSpot *spot = index ? &m_chart.spots[*index] : nullptr;
    setCursor(spot && spot->evidence ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!spot) {
        leaveEvent(event);
        return;
    }
    QStringList lines;
    for (const std::string &line : spot->lines)
        lines << toQString(line).left(160).toHtmlEscaped();
    lines.front() = "<b>" + lines.front() + "</b>";
    if (spot->evidence && spot->evidence->span)
        lines << "<i>" + tr("Click to show the longest on the timeline") + "</i>";
    highlight(placeOf(*spot));
    QToolTip::showText(event->globalPosition().toPoint(), "<p style='white-space:pre'>" + lines.join("<br>"), this);
}

void ChartView::mouseReleaseEvent(QMouseEvent *event)
{
    if (event->button() != Qt::LeftButton || !m_pressedAt)
        return;
    const bool wasDragged = isDraggingTo(event->position());
    const double pressedX = std::exchange(m_pressedAt, std::nullopt)->x();
    if (wasDragged) {
        const auto timeAt = [&](double x) {
            const double key = m_plot->axisRect()->axis(QCPAxis::atBottom)->pixelToCoord(x);
            return Time(std::llround(std::clamp(key, m_chart.keys.least, m_chart.keys.most)));
        };
        const Span range{timeAt(std::min(pressedX, event->position().x())),
                         timeAt(std::max(pressedX, event->position().x()))};
        m_highlight->hide();
        if (!range.empty())
            Q_EMIT rangeDragged(range);
    } else if (const auto index = spotAt(event->position()); index && m_chart.spots[*index].evidence) {
        Q_EMIT spotClicked(*index);
    }
}

void ChartView::leaveEvent(QEvent * /*event*/)
{
    m_highlight->hide();
    QToolTip::hideText();
}

} // namespace corelane
