#pragma once

#include <QRect>
#include <QRgb>

#include <span>

class QPainter;

namespace corelane {

/// The few shapes that lanes are made of, in device pixels from the top left of an area. On an image it
/// writes pixels itself, since a frame has too many shapes for `QPainter`; in SVG and PDF it joins equal columns into
/// rectangles, so that the file grows with the width. Shapes are clipped here, as Qt's SVG cannot.
class Canvas {
public:
    Canvas(QPainter &painter, const QRect &area);

    /// Device pixels to a logical one.
    [[nodiscard]] double ratio() const { return m_ratio; }
    [[nodiscard]] int width() const { return m_bounds.width(); }
    /// The device pixels for a logical length: at least one.
    [[nodiscard]] int pixels(double length) const { return std::max(1, qRound(length * m_ratio)); }
    [[nodiscard]] int rowOf(int logicalY) const { return qRound((logicalY - m_area.top()) * m_ratio); }
    [[nodiscard]] QRectF logical(const QRect &rect) const;

    /// Limits all that follows to the height of `area`, which is in logical pixels.
    void clipTo(const QRect &area);
    void fill(const QRect &rect, QRgb colour);
    /// A bar in each column of `band`, standing on its floor.
    void bars(const QRect &band, std::span<const int> heights, std::span<const QRgb> colours);
    void hatch(const QRect &rect, QRgb colour);
    /// Even one column of them can be seen.
    void dots(const QRect &rect, QRgb colour);

private:
    [[nodiscard]] QRgb *row(int y) { return reinterpret_cast<QRgb *>(m_bits + y * m_bytesPerRow); }

    QPainter &m_painter;
    QRect m_area;
    double m_ratio = 1;
    QRect m_bounds;
    /// Within `m_bounds`.
    QRect m_clip;
    /// The area's first pixel; null unless the painter draws on an image.
    uchar *m_bits = nullptr;
    qsizetype m_bytesPerRow = 0;
};

} // namespace corelane
