#include "views/timeline/canvas.h"

#include <QImage>
#include <QPainter>
#include <QPainterPath>

namespace corelane {
namespace {

constexpr double hatchSpacing = 5;
constexpr double dotSpacing = 6;

/// The first number from `from` on that leaves `remainder` when divided by `step`.
int nextOnGrid(int from, int step, int remainder)
{
    return from + ((remainder - from) % step + step) % step;
}

/// `QImage::fill` returns with the upper halves of the AVX registers in use. Until they are cleared, each SSE
/// instruction waits for the last one that wrote its register, which makes binning twice as slow.
void clearAvxState()
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        asm volatile("vzeroupper");
#endif
}

} // namespace

Canvas::Canvas(QPainter &painter, const QRect &area)
    : m_painter(painter), m_area(area), m_bounds(QPoint(), area.size()), m_clip(m_bounds)
{
    clearAvxState();
    auto *image = dynamic_cast<QImage *>(painter.device());
    if (!image || image->format() != QImage::Format_RGB32 || area.isEmpty())
        return;
    const double ratio = painter.deviceTransform().m11();
    const QRect target(painter.deviceTransform().map(area.topLeft()), area.size() * ratio);
    if (!image->rect().contains(target.topLeft()))
        return;
    m_ratio = ratio;
    m_bounds.setSize((target & image->rect()).size());
    m_clip = m_bounds;
    m_bytesPerRow = image->bytesPerLine();
    m_bits = image->scanLine(target.top()) + target.left() * sizeof(QRgb);
}

QRectF Canvas::logical(const QRect &rect) const
{
    return {QPointF(m_area.topLeft()) + QPointF(rect.topLeft()) / m_ratio, QSizeF(rect.size()) / m_ratio};
}

void Canvas::clipTo(const QRect &area)
{
    m_clip = m_bounds & QRect(0, rowOf(area.top()), width(), rowOf(area.bottom() + 1) - rowOf(area.top()));
}

void Canvas::fill(const QRect &rect, QRgb colour)
{
    if (rect.isEmpty())
        return;
    const QRect inside = rect & m_clip;
    if (!m_bits) {
        if (!inside.isEmpty())
            m_painter.fillRect(logical(inside), QColor(colour));
        return;
    }
    for (int y = inside.top(); y <= inside.bottom(); ++y)
        std::fill_n(row(y) + inside.left(), inside.width(), colour);
}

void Canvas::bars(const QRect &band, std::span<const int> heights, std::span<const QRgb> colours)
{
    const int floor = band.bottom() + 1;
    const int count = std::min(int(heights.size()), width());
    if (!m_bits) {
        for (int left = 0, right = 1; left < count; left = right++) {
            while (right < count && heights[right] == heights[left] && colours[right] == colours[left])
                ++right;
            fill({left, floor - heights[left], right - left, heights[left]}, colours[left]);
        }
        return;
    }
    for (int y = std::max(band.top(), m_clip.top()); y < std::min(floor, m_clip.bottom() + 1); ++y) {
        QRgb *const target = row(y);
        for (int x = 0; x < count; ++x) {
            const QRgb covered = heights[x] >= floor - y ? ~0U : 0U;
            target[x] = (colours[x] & covered) | (target[x] & ~covered);
        }
    }
}

void Canvas::hatch(const QRect &rect, QRgb colour)
{
    const QRect inside = rect & m_clip;
    const int step = pixels(hatchSpacing);
    if (rect.isEmpty() || inside.isEmpty())
        return;
    if (m_bits) {
        for (int y = inside.top(); y <= inside.bottom(); ++y) {
            for (int x = nextOnGrid(inside.left(), step, -y); x <= inside.right(); x += step)
                row(y)[x] = colour;
        }
        return;
    }
    // Each line is the part of x + y = sum that lies inside.
    const QRectF box = logical(inside);
    QPainterPath lines;
    for (int sum = nextOnGrid(int(box.left() + box.top()) + 1, step, 0); sum < box.right() + box.bottom();
         sum += step) {
        const double from = std::max(box.left(), sum - box.bottom());
        const double to = std::min(box.right(), sum - box.top());
        lines.moveTo(from, sum - from);
        lines.lineTo(to, sum - to);
    }
    m_painter.strokePath(lines, QPen(QColor(colour), 0.8, Qt::SolidLine, Qt::FlatCap));
}

void Canvas::dots(const QRect &rect, QRgb colour)
{
    const QRect inside = rect & m_clip;
    const int step = pixels(dotSpacing);
    const int size = pixels(1);
    if (rect.isEmpty() || inside.isEmpty())
        return;
    const bool isNarrow = inside.width() < step;
    const int rowStep = isNarrow ? 2 * size : step;
    for (int y = rect.top() + (rect.height() - 1) % rowStep / 2; y <= inside.bottom(); y += rowStep) {
        const int first =
            isNarrow ? inside.left() : nextOnGrid(inside.left(), step, (y - rect.top()) / step % 2 * step / 2);
        if (y < inside.top())
            continue;
        if (m_bits) {
            for (int x = first; x <= inside.right(); x += step)
                fill({x, y, size, size}, colour);
            continue;
        }
        QPen dotted(QColor(colour), 1, Qt::CustomDashLine, Qt::FlatCap);
        dotted.setDashPattern({1, dotSpacing - 1});
        const QRectF line = logical({first, y, inside.right() + 1 - first, 1});
        m_painter.setPen(dotted);
        m_painter.drawLine(QLineF(line.left(), line.center().y(), line.right(), line.center().y()));
    }
}

} // namespace corelane
