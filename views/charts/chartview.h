#pragma once

#include "core/query/chart.h"
#include "models/base/theme.h"

#include <QWidget>

class QCustomPlot;
class QFrame;

namespace corelane {

/// A `Chart` on screen, with values under the pointer, clicks on its evidence, and dragging along a time axis.
class ChartView final : public QWidget {
    Q_OBJECT

public:
    explicit ChartView(QWidget *parent = nullptr);

    void setChart(Chart chart);
    void setTheme(const Theme &theme);
    /// Keeps one of `chart().spots` framed, until the next chart.
    void markSpot(std::optional<std::size_t> spot);
    [[nodiscard]] const Chart &chart() const { return m_chart; }
    /// Where a spot is drawn, in this widget's coordinates.
    [[nodiscard]] QRectF placeOf(const ChartSpot &spot) const;

Q_SIGNALS:
    /// An index in `chart().spots`, of one that has evidence.
    void spotClicked(std::size_t spot);
    /// From the start of the trace.
    void rangeDragged(corelane::Span range);

protected:
    void resizeEvent(QResizeEvent *event) override;
    void mousePressEvent(QMouseEvent *event) override;
    void mouseMoveEvent(QMouseEvent *event) override;
    void mouseReleaseEvent(QMouseEvent *event) override;
    void leaveEvent(QEvent *event) override;

private:
    void redraw();
    void highlight(const QRectF &place);
    [[nodiscard]] std::optional<std::size_t> spotAt(QPointF point) const;
    [[nodiscard]] bool isDraggingTo(QPointF point) const;

    Chart m_chart;
    Theme m_theme = Theme::light();
    QCustomPlot *m_plot;
    QWidget *m_highlight;
    QFrame *m_mark;
    std::optional<std::size_t> m_marked;
    std::optional<QPointF> m_pressedAt;
};

} // namespace corelane
