#include "views/charts/chartplot.h"

#include "models/base/qtext.h"
#include "views/charts/customplot.h"
#include "views/charts/ticks.h"

#include <QPicture>

namespace corelane {
namespace {

constexpr int plotMargin = 6;

class PlotFiller {
public:
    PlotFiller(QCustomPlot &plot, const Chart &chart, const Theme &theme, const QFont &font, QSize size)
        : m_plot(plot), m_chart(chart), m_theme(theme), m_font(font), m_metrics(font), m_size(size)
    {
    }

    void fill()
    {
        m_plot.clearItems();
        m_plot.clearPlottables();
        m_plot.plotLayout()->clear();
        m_plot.setBackground(m_theme.background);
        m_plot.setAutoAddPlottableToLegend(false);
        addHeadline();
        if (m_chart.series.empty())
            return;
        addFrame();
        for (const ChartSeries &series : m_chart.series)
            addSeries(series);
        for (const ChartLabel &label : m_chart.labels)
            addLabel(label);
    }

private:
    void addHeadline()
    {
        const QString text = m_metrics.elidedText(toQString(m_chart.headline), Qt::ElideRight, m_size.width() - 20);
        auto *headline = new QCPTextElement(&m_plot, text, m_font);
        headline->setTextColor(m_chart.series.empty() ? m_theme.mark : m_theme.text);
        headline->setTextFlags(m_chart.series.empty() ? Qt::AlignCenter : Qt::AlignLeft | Qt::AlignVCenter);
        headline->setMargins({plotMargin, 2, plotMargin, plotMargin});
        m_plot.plotLayout()->setRowSpacing(0);
        m_plot.plotLayout()->addElement(0, 0, headline);
    }

    void addFrame()
    {
        auto *row = new QCPLayoutGrid;
        m_plot.plotLayout()->addElement(1, 0, row);
        m_area = new QCPAxisRect(&m_plot);
        row->addElement(0, 0, m_area);
        m_area->setMinimumMargins({plotMargin, m_metrics.height() / 2 + 2, 3 * plotMargin, 2});
        m_keys = m_area->axis(m_chart.isHorizontal ? QCPAxis::atLeft : QCPAxis::atBottom);
        m_values = m_area->axis(m_chart.isHorizontal ? QCPAxis::atBottom : QCPAxis::atLeft);
        m_keys->setRangeReversed(m_chart.isHorizontal);
        addLegend(*row);

        // The layout is not made yet, so these allow for the text around the plot.
        const QSize inner = m_size - QSize(m_size.width() / 4, 4 * m_metrics.height());
        const int valuePixels = std::max(1, m_chart.isHorizontal ? inner.width() : inner.height());
        setUpAxis(*m_keys, m_chart.keys, m_chart.isHorizontal ? inner.height() : inner.width(), 0);
        setUpAxis(*m_values, m_chart.values, valuePixels, spareForLabels(valuePixels));
        // Points far from their row's name need a line to lead to it.
        m_keys->grid()->setVisible(m_chart.keys.categories.empty()
                                   || m_chart.series.front().shape != SeriesShape::Bars);
    }

    /// The share of the value axis that must lie past its largest value, for the labels to fit.
    [[nodiscard]] double spareForLabels(int valuePixels) const
    {
        const ChartScale &scale = m_chart.values;
        const double from = positionOn(scale, scale.least);
        double spare = 0;
        for (const ChartLabel &label : m_chart.labels) {
            const int pixels = plotMargin
                + (m_chart.isHorizontal ? m_metrics.horizontalAdvance(toQString(label.text)) : m_metrics.height());
            const double reach = (positionOn(scale, label.value) - from) / (positionOn(scale, scale.most) - from);
            spare = std::max(spare, 1 - (1 - double(pixels) / valuePixels) / std::max(reach, 0.01));
        }
        return std::min(spare, 0.6);
    }

    void setUpAxis(QCPAxis &axis, const ChartScale &scale, int pixels, double spareShare)
    {
        const double from = positionOn(scale, scale.least);
        axis.setRange(from, from + (positionOn(scale, scale.most) - from) / (1 - spareShare));
        const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
        for (const ScaleTick &tick : ticksOf(scale, axis.orientation(), pixels, m_metrics))
            ticker->addTick(tick.position, tick.label);
        axis.setTicker(ticker);
        QString title = titleOf(scale);
        axis.setLabel(m_metrics.horizontalAdvance(title) > pixels ? title.replace(" (", "\n(") : title);
        axis.setLabelFont(m_font);
        axis.setLabelColor(m_theme.mark);
        axis.setLabelPadding(axis.orientation() == Qt::Horizontal ? 2 : plotMargin);
        axis.setTickLabelFont(m_font);
        axis.setTickLabelColor(scale.categories.empty() ? m_theme.mark : m_theme.text);
        // Otherwise a name such as "1e5" would be set as a power of ten.
        axis.setNumberFormat("g");
        axis.setTickLength(0, scale.categories.empty() ? 4 : 0);
        axis.setBasePen(m_theme.mark);
        axis.setTickPen(m_theme.mark);
        axis.setLayer("axes");
        axis.grid()->setPen(m_theme.grid);
        axis.grid()->setZeroLinePen(Qt::NoPen);
        axis.grid()->setLayer("grid");
    }

    void addLegend(QCPLayoutGrid &row)
    {
        auto *column = new QCPLayoutGrid;
        row.addElement(0, 1, column);
        row.setColumnStretchFactor(1, 0.001);
        m_legend = new QCPLegend;
        column->addElement(0, 0, m_legend);
        column->addElement(1, 0, new QCPLayoutElement(&m_plot));
        column->setRowStretchFactor(0, 0.001);
        m_legend->setLayer("legend");
        m_legend->setFont(m_font);
        m_legend->setTextColor(m_theme.text);
        m_legend->setBrush(Qt::NoBrush);
        m_legend->setBorderPen(Qt::NoPen);
        m_legend->setIconSize(3 * m_metrics.height() / 2, m_metrics.height() + 2);
        m_legend->setRowSpacing(1);
        m_legend->setMargins({0, plotMargin, plotMargin, 0});
        m_legend->setWrap(std::max(2, m_size.height() / (m_metrics.height() + 3) - 2));
    }

    [[nodiscard]] QColor colourOf(const ChartSeries &series) const
    {
        if (series.hue == Hue::Accent)
            return m_theme.accent;
        return series.hue == Hue::Grey ? m_theme.mark : identityColour(std::size_t(series.hue));
    }

    void applyMark(QCPAbstractPlottable &plottable, const ChartSeries &series) const
    {
        const QColor colour = colourOf(series);
        const std::array<QBrush, 6> brushes{colour,
                                            m_theme.faded(colour, 0.45),
                                            m_theme.faded(colour, 0.15),

                                            {colour, Qt::BDiagPattern},
                                            {m_theme.faded(colour, 0.65), Qt::Dense7Pattern},
                                            Qt::NoBrush};
        plottable.setBrush(brushes.at(std::size_t(series.mark)));
        plottable.setPen(series.mark == SeriesMark::Solid       ? colour.darker(115)
                             : series.mark == SeriesMark::Empty ? m_theme.faded(colour, 0.6)
                                                                : colour);
        plottable.setAntialiased(false);
        plottable.setAntialiasedFill(false);
    }

    /// An entry of its own, since a series may be drawn by many plottables, and an area's icon would be a line.
    void addToLegend(const ChartSeries &series)
    {
        QCPAbstractPlottable *sample = nullptr;
        if (series.shape == SeriesShape::Bars || series.shape == SeriesShape::Area) {
            sample = new QCPBars(m_keys, m_values);
            applyMark(*sample, series);
        } else {
            sample = newGraph(series, 9);
        }
        sample->setName(m_metrics.elidedText(toQString(series.name), Qt::ElideMiddle, m_size.width() / 4));
        sample->addToLegend(m_legend);
    }

    void addSeries(const ChartSeries &series)
    {
        addToLegend(series);
        if (series.shape == SeriesShape::Bars)
            addBars(series);
        else if (series.shape == SeriesShape::Area)
            addArea(series);
        else
            addPoints(series);
    }

    void addBars(const ChartSeries &series)
    {
        auto *bars = new QCPBars(m_keys, m_values);
        applyMark(*bars, series);
        bars->setWidth(m_chart.columnWidth * (m_chart.keys.categories.empty() ? 0.88 : 0.74));
        bars->setStackingGap(0);
        if (m_lastBars)
            bars->moveAbove(m_lastBars);
        m_lastBars = bars;
        for (std::size_t index = 0; index < series.keys.size(); ++index) {
            if (series.values[index] > 0)
                bars->addData(positionOn(m_chart.keys, series.keys[index]), series.values[index]);
        }
    }

    void addArea(const ChartSeries &series)
    {
        auto *area = new QCPGraph(m_keys, m_values);
        applyMark(*area, series);
        // An outline would also run along stretches where the series is zero, over the one below.
        if (series.mark != SeriesMark::Empty)
            area->setPen(Qt::NoPen);
        area->setLineStyle(QCPGraph::lsStepLeft);
        area->setAdaptiveSampling(false);
        area->setChannelFillGraph(std::exchange(m_lastArea, area));
        m_stacked.resize(series.values.size());
        for (std::size_t index = 0; index < series.keys.size(); ++index)
            area->addData(series.keys[index], m_stacked[index] += series.values[index]);
    }

    QCPGraph *newGraph(const ChartSeries &series, int diameter)
    {
        static const std::map<SeriesShape, QCPScatterStyle::ScatterShape> scatters{
            {SeriesShape::Line, QCPScatterStyle::ssCircle},    {SeriesShape::DashedLine, QCPScatterStyle::ssNone},
            {SeriesShape::Discs, QCPScatterStyle::ssCircle},   {SeriesShape::Diamonds, QCPScatterStyle::ssDiamond},
            {SeriesShape::Squares, QCPScatterStyle::ssSquare}, {SeriesShape::Triangles, QCPScatterStyle::ssTriangle}};
        const QColor colour = colourOf(series);
        const bool isDashed = series.shape == SeriesShape::DashedLine;
        QColor inside = colour;
        inside.setAlphaF(series.mark == SeriesMark::Solid ? 1 : 0.45F);
        auto *graph = new QCPGraph(m_keys, m_values);
        graph->setAdaptiveSampling(false);
        graph->setLineStyle(isDashed || series.shape == SeriesShape::Line ? QCPGraph::lsLine : QCPGraph::lsNone);
        graph->setPen(QPen(colour, isDashed ? 1.2 : 2, isDashed ? Qt::DashLine : Qt::SolidLine));
        graph->setScatterStyle({scatters.at(series.shape), colour, inside, double(diameter)});
        return graph;
    }

    void addPoints(const ChartSeries &series)
    {
        std::map<int, QCPGraph *> byDiameter;
        for (std::size_t index = 0; index < series.keys.size(); ++index) {
            const int diameter = series.weights.empty() ? 8 : 6 + int(18 * std::sqrt(series.weights[index]));
            QCPGraph *&graph = byDiameter[diameter];
            if (!graph)
                graph = newGraph(series, diameter);
            graph->addData(positionOn(m_chart.keys, series.keys[index]),
                           positionOn(m_chart.values, series.values[index]));
        }
    }

    void addLabel(const ChartLabel &label)
    {
        const QPointF place(positionOn(m_chart.keys, label.key), positionOn(m_chart.values, label.value));
        // The text keeps a distance in pixels from the place that it describes.
        auto *anchor = new QCPItemTracer(&m_plot);
        anchor->setStyle(QCPItemTracer::tsNone);
        anchor->position->setAxes(m_keys, m_values);
        anchor->position->setCoords(place);
        auto *text = new QCPItemText(&m_plot);
        text->setClipToAxisRect(false);
        text->position->setParentAnchor(anchor->position);
        text->position->setCoords(m_chart.isHorizontal ? QPointF(8, 0) : QPointF(0, -6));
        text->setPositionAlignment(m_chart.isHorizontal ? Qt::AlignLeft | Qt::AlignVCenter
                                                        : Qt::AlignHCenter | Qt::AlignBottom);
        text->setBrush(m_theme.background);
        text->setFont(m_font);
        text->setColor(m_theme.text);
        text->setText(toQString(label.text));
    }

    QCustomPlot &m_plot;
    const Chart &m_chart;
    const Theme &m_theme;
    QFont m_font;
    QFontMetrics m_metrics;
    QSize m_size;
    QCPAxisRect *m_area = nullptr;
    QCPAxis *m_keys = nullptr;
    QCPAxis *m_values = nullptr;
    QCPLegend *m_legend = nullptr;
    QCPBars *m_lastBars = nullptr;
    QCPGraph *m_lastArea = nullptr;
    std::vector<double> m_stacked;
};

} // namespace

void fillPlot(QCustomPlot &plot, const Chart &chart, const Theme &theme, const QFont &font, QSize size)
{
    PlotFiller(plot, chart, theme, font, size).fill();
}

void paintChart(QPainter &painter, const QRect &area, const Chart &chart, const Theme &theme)
{
    if (area.isEmpty())
        return;
    // QCustomPlot is a widget, and draws only through a painter of its own class. So its commands are recorded on the
    // window's thread and played back here.
    QPicture recording;
    const auto record = [&, font = painter.font(), isVector = painter.paintEngine()->type() != QPaintEngine::Raster] {
        QCustomPlot plot;
        fillPlot(plot, chart, theme, font, area.size());
        QCPPainter recorder(&recording);
        recorder.setMode(QCPPainter::pmVectorized, isVector);
        recorder.setMode(QCPPainter::pmNonCosmetic);
        plot.toPainter(&recorder, area.width(), area.height());
    };
    QObject *application = QCoreApplication::instance();
    QMetaObject::invokeMethod(application, record,
                              application->thread() == QThread::currentThread() ? Qt::DirectConnection
                                                                                : Qt::BlockingQueuedConnection);

    painter.save();
    painter.translate(area.topLeft());
    // Playing back scales by the ratio of the two resolutions.
    painter.scale(double(recording.logicalDpiX()) / painter.device()->logicalDpiX(),
                  double(recording.logicalDpiY()) / painter.device()->logicalDpiY());
    painter.drawPicture(0, 0, recording);
    painter.restore();
}

} // namespace corelane
