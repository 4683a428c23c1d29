#include "views/timeline/lanepainter.h"

#include "models/base/qtext.h"

#include <utility>

namespace corelane {
namespace {

constexpr double wideFromPixels = 3;
constexpr double labelFromPixels = 40;
/// Lanes below this height have too few pixels for a bar, and show the share as the strength of the colour.
constexpr int heatMapBelowPixels = 5;
/// Lanes below this height hold no text and no edges but the left one.
constexpr int plainBelowPixels = 13;

/// Something always has a pixel, and only a full column has them all.
int barHeight(float share, int fullHeight)
{
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
    return std::max(std::min(int(share * float(fullHeight) + 0.5F), fullHeight - int(share <= 0.98F)), 1);
}

/// `look(share, fill)` gives a column's height and colour. Nothing here branches on what a column holds.
template<class Look>
void fillBars(const Columns &columns, std::span<const QRgb> fills, std::span<int> heights, std::span<QRgb> colours,
              Look look)
{
    const std::uint32_t *const keys = columns.keys.data();
    const float *const shares = columns.shares.data();
    // The look-up has a pass of its own, so that the other can use vector instructions.
    for (std::size_t x = 0; x < colours.size(); ++x)
        colours[x] = fills[std::uint32_t(std::max(int(keys[x]), 0))];
    for (std::size_t x = 0; x < heights.size(); ++x) {
        const auto [height, colour] = look(shares[x], colours[x]);
        heights[x] = height & -int(keys[x] != Columns::noKey);
        colours[x] = colour;
    }
}

/// Calls `paint(left, right)` for each longest stretch of columns that holds any piece.
template<class Paint>
void forEachStretch(const Columns &columns, Paint paint)
{
    for (const Columns::Wide &wide : columns.wide)
        paint(wide.left, wide.right);
    for (int left = 0; columns.hasNarrow && left < columns.width; ++left) {
        int right = left;
        while (right < columns.width && columns.keys[right] != Columns::noKey)
            ++right;
        if (right > left)
            paint(std::exchange(left, right), right);
    }
}

QRect columnsOf(const QRect &band, int left, int right)
{
    return {left, band.top(), right - left, band.height()};
}

} // namespace

LanePainter::LanePainter(const TimelineFrame &frame, Canvas &canvas)
    : m_frame(frame), m_canvas(canvas), m_palettes(frame), m_strip(canvas.width()),
      m_heights(std::size_t(std::max(canvas.width(), 0))), m_colours(m_heights.size())
{
}

std::vector<double> LanePainter::paintRows()
{
    using Kind = TimelineRow::Kind;
    const std::span<const TimelineRow> rows = m_frame.layout.visibleRows();
    std::vector<double> shares(rows.size());
    // Upwards, so that a strip can use what its cores have summed.
    for (std::size_t index = rows.size(); index-- > 0;) {
        const TimelineRow &row = rows[index];
        if (row.kind == Kind::Core)
            shares[index] = paintCore(row);
        else if (row.kind == Kind::Strip)
            shares[index] = paintStrip(row);
        else if (row.kind == Kind::States || row.kind == Kind::Path)
            shares[index] = paintStates(row);
        else if (row.kind == Kind::Slices)
            paintSlices(row);
        else if (row.kind == Kind::Counter)
            paintCounter(row);
    }
    return shares;
}

QRect LanePainter::bandOf(const TimelineRow &row) const
{
    const QRect rect = m_frame.layout.rectOf(row);
    const int top = m_canvas.rowOf(rect.top());
    return {0, top, m_canvas.width(), m_canvas.rowOf(rect.bottom() + 1) - top};
}

void LanePainter::bin(const Lane &lane, const TimelineRow &row, Columns &columns) const
{
    lane.bin(m_frame.scaleOf(*row.scene).view, m_canvas.width(), wideFromPixels * m_canvas.ratio(), m_frame.precision,
             columns);
}

void LanePainter::addLabel(const QRect &box, const std::string &text, const QColor &colour, bool clearsBackground)
{
    m_labels.push_back({m_canvas.logical(box).adjusted(4, 0, -3, 0), toQString(text), colour, clearsBackground});
}

void LanePainter::paintBlocks(const QRect &band, const Style &style)
{
    const int height = band.height();
    const bool isPlain = height < m_canvas.pixels(plainBelowPixels);
    const bool isHeatMap = height < m_canvas.pixels(heatMapBelowPixels);
    const QRgb background = m_frame.theme.background.rgb();
    if (!m_columns.hasNarrow)
        std::ranges::fill(m_heights, 0);
    else if (isHeatMap)
        fillBars(m_columns, style.fills, m_heights, m_colours, [=](float share, QRgb fill) {
            return std::pair(height, blend(background, fill, std::min(24U + unsigned(int(share * 232)), 256U)));
        });
    else
        fillBars(m_columns, style.fills, m_heights, m_colours,
                 [=](float share, QRgb fill) { return std::pair(barHeight(share, height), fill); });
    if (isPlain) {
        for (const Columns::Wide &wide : m_columns.wide) {
            std::fill(&m_heights[wide.left], m_heights.data() + wide.right, height);
            std::fill(&m_colours[wide.left], m_colours.data() + wide.right, style.fills[wide.piece->key]);
            m_colours[wide.left] = style.edges[wide.piece->key];
        }
    }
    if (m_columns.hasNarrow || (isPlain && !m_columns.wide.empty()))
        m_canvas.bars(band, m_heights, m_colours);
    if (isPlain)
        return;
    const int edge = m_canvas.pixels(1);
    for (const Columns::Wide &wide : m_columns.wide) {
        const QRect box = columnsOf(band, wide.left, wide.right);
        const QRgb fill = style.fills[wide.piece->key];
        m_canvas.fill(box, style.edges[wide.piece->key]);
        m_canvas.fill(box.adjusted(edge, edge, box.width() > 5 * edge ? -edge : 0, -edge), fill);
        if (style.label && box.width() >= m_canvas.pixels(labelFromPixels))
            addLabel(box, style.label(*wide.piece), labelColourOn(fill));
    }
}

double LanePainter::paintCore(const TimelineRow &row)
{
    const Scene &scene = *row.scene;
    paintGaps(row);
    const Shade countedShade = scene.selected ? Shade::Dimmed : Shade::Full;
    paintRuns(row, *scene.all, scene.filtered ? Shade::Grey : countedShade);
    paintWaits(row);
    if (scene.filtered)
        paintRuns(row, *scene.filtered, countedShade);
    m_strip.addCore(m_columns);
    const double share = m_columns.covered;
    if (scene.selected)
        paintRuns(row, *scene.selected, Shade::Full);
    return share;
}

void LanePainter::paintGaps(const TimelineRow &row)
{
    const Schedule &schedule = *row.scene->query.schedule;
    const Theme &theme = m_frame.theme;
    const TimeScale scale{m_frame.scaleOf(*row.scene).view, 0, double(m_canvas.width())};
    const QRect band = columnsOf(bandOf(row), qRound(scale.visibleXOf(schedule.span.begin)),
                                 qRound(scale.visibleXOf(schedule.span.end)));
    if (!schedule.gapsAreIdle) {
        m_canvas.dots(band, theme.faded(theme.mark, 0.75).rgb());
        return;
    }
    const int line = m_canvas.pixels(1);
    const QRect floor(band.left(), band.bottom() + 1 - line, band.width(), line);
    m_canvas.fill(floor, theme.faded(theme.mark, row.height < plainBelowPixels ? 0.25 : 0.8).rgb());
    bin((*row.scene->gaps)[row.index].unknown, row, m_gapColumns);
    forEachStretch(m_gapColumns, [&](int left, int right) {
        m_canvas.fill(columnsOf(floor, left, right), theme.background.rgb());
        m_canvas.dots(columnsOf(band, left, right), theme.mark.rgb());
    });
}

void LanePainter::paintRuns(const TimelineRow &row, const RunLayer &layer, Shade shade)
{
    const Query &query = row.scene->query;
    const Palette &palette = m_palettes.of(row.scene->runColours, shade);
    // Each run is named by the one layer that shows it.
    const RunLayer *above = shade == Shade::Grey ? row.scene->filtered.get() : row.scene->selected.get();
    const auto label = [&](const Piece &piece) {
        const ThreadIndex thread = query.schedule->cores[row.index].runs[piece.item].thread;
        const bool isCovered =
            shade != Shade::Full && std::ranges::find(*above->threads, thread) != above->threads->end();
        const Thread &named = query.trace->threads[thread];
        return isCovered ? "" : (named.name.empty() ? std::to_string(named.tid) : named.name);
    };
    bin(layer.cores[row.index], row, m_columns);
    Style style{palette.fills, palette.edges};
    if (shade != Shade::Grey)
        style.label = label;
    paintBlocks(bandOf(row), style);
}

/// Expects all the core's runs in `m_columns`, as narrow waits stack above them.
void LanePainter::paintWaits(const TimelineRow &row)
{
    const Lane &waits = (*row.scene->gaps)[row.index].waits;
    if (waits.pieces().empty())
        return;
    const QRect band = bandOf(row);
    const Theme &theme = m_frame.theme;
    const auto paint = [&](const QRect &rect) {
        m_canvas.fill(rect, theme.faded(theme.mark, 0.14).rgb());
        m_canvas.hatch(rect, theme.mark.rgb());
    };
    bin(waits, row, m_gapColumns);
    for (const Columns::Wide &wide : m_gapColumns.wide)
        paint(columnsOf(band, wide.left, wide.right));
    for (int x = 0; m_gapColumns.hasNarrow && x < m_gapColumns.width; ++x) {
        if (m_gapColumns.keys[x] == Columns::noKey)
            continue;
        const int busy = m_columns.keys[x] == Columns::noKey ? 0 : barHeight(m_columns.shares[x], band.height());
        const int height = std::min(barHeight(m_gapColumns.shares[x], band.height()), band.height() - busy);
        paint({x, band.bottom() + 1 - busy - height, 1, height});
    }
}

double LanePainter::paintStates(const TimelineRow &row)
{
    if (row.tracks->states.empty())
        return 0;
    const Scene &scene = *row.scene;
    const bool isPath = row.kind == TimelineRow::Kind::Path;
    const QRect band = bandOf(row);
    bin(row.tracks->lane(ThreadState::Unknown), row, m_gapColumns);
    forEachStretch(m_gapColumns,
                   [&](int left, int right) { m_canvas.dots(columnsOf(band, left, right), m_frame.theme.mark.rgb()); });
    paintBlocked(row, ThreadState::Blocked);
    paintBlocked(row, ThreadState::Uninterruptible);

    const bool isDimmed = scene.selected && !isPath
        && std::ranges::find(*scene.selected->threads, row.tracks->thread) == scene.selected->threads->end();
    const Shade shade = isDimmed ? Shade::Dimmed : Shade::Full;
    const Palette &ofThreads = m_palettes.of(scene.threadColours, shade);
    const std::vector<QRgb> &outlines = m_frame.theme.isDark ? ofThreads.fills : ofThreads.edges;
    paintRunnable(row, isPath ? m_frame.theme.mark.rgb() : outlines[row.tracks->thread]);

    const auto label = [&](const Piece &piece) {
        if (isPath)
            return labelOf(scene.query.trace->threads[piece.key]);
        const std::uint32_t core = scene.query.schedule->threads[row.tracks->thread][piece.item].detail;
        return core < scene.query.schedule->cores.size() ? labelOf(scene.query.schedule->cores[core]) : "";
    };
    const Palette &palette = isPath ? ofThreads : m_palettes.of(scene.runColours, shade);
    bin(row.tracks->lane(ThreadState::Running), row, m_columns);
    paintBlocks(band, {palette.fills, palette.edges, label});
    return m_columns.covered;
}

void LanePainter::paintRunnable(const TimelineRow &row, QRgb colour)
{
    const QRect band = bandOf(row);
    const QRect half = band.adjusted(0, band.height() / 4, 0, -band.height() / 4);
    const int line = m_canvas.pixels(1);
    bin(row.tracks->lane(ThreadState::Runnable), row, m_gapColumns);
    forEachStretch(m_gapColumns, [&](int left, int right) {
        const QRect box = columnsOf(half, left, right);
        m_canvas.fill(box, box.width() > 2 * line ? colour : blend(m_frame.theme.background.rgb(), colour, 110));
        m_canvas.fill(box.adjusted(line, line, -line, -line), m_frame.theme.background.rgb());
    });
}

void LanePainter::paintBlocked(const TimelineRow &row, ThreadState state)
{
    const QRect band = bandOf(row);
    const int line = m_canvas.pixels(1);
    const int centre = band.top() + band.height() / 2;
    const QRgb colour = m_frame.theme.mark.rgb();
    bin(row.tracks->lane(state), row, m_gapColumns);
    forEachStretch(m_gapColumns, [&](int left, int right) {
        const int spread = state == ThreadState::Uninterruptible ? m_canvas.pixels(1.5) : 0;
        m_canvas.fill({left, centre - spread, right - left, line}, colour);
        if (spread > 0)
            m_canvas.fill({left, centre + spread, right - left, line}, colour);
    });
    const std::vector<std::string> &causes = row.scene->query.schedule->blockCauses;
    for (const Columns::Wide &wide : m_gapColumns.wide) {
        // The line itself says "sleep".
        const bool hasCause = row.kind == TimelineRow::Kind::States && wide.piece->key < causes.size()
            && causes[wide.piece->key] != "sleep";
        if (hasCause && wide.right - wide.left >= m_canvas.pixels(1.5 * labelFromPixels))
            addLabel(columnsOf(band, wide.left + m_canvas.pixels(6), wide.right), causes[wide.piece->key],
                     m_frame.theme.mark, true);
    }
}

void LanePainter::paintSlices(const TimelineRow &row)
{
    const Palette &palette = m_palettes.ofSlices(*row.scene);
    const std::vector<std::string> &names = row.scene->query.trace->slices->names;
    bin(row.tracks->sliceRows[row.index], row, m_columns);
    paintBlocks(bandOf(row), {palette.fills, palette.edges, [&](const Piece &piece) { return names[piece.key]; }});
}

void LanePainter::paintCounter(const TimelineRow &row)
{
    const CounterLane &counter = row.tracks->counters[row.index];
    if (counter.overall().empty())
        return;
    const QRect band = bandOf(row);
    const TimeScale scale{m_frame.scaleOf(*row.scene).view, 0, double(m_canvas.width())};
    const double base = std::min(counter.overall().least, 0.0);
    const double reach = std::max(counter.overall().most / 2 - base / 2, 1e-300);
    const auto heightOf = [&](double value) { return 1 + int((value / 2 - base / 2) / reach * (band.height() - 1)); };
    std::vector<int> lows(m_heights.size());
    for (int x = 0; x < m_canvas.width(); ++x) {
        const CounterLane::Extremes extremes = counter.within({scale.timeAt(x), scale.timeAt(x + 1)});
        const bool isEmpty = extremes.empty() || scale.timeAt(x) > row.scene->query.extent().end;
        m_heights[x] = isEmpty ? 0 : heightOf(extremes.most);
        lows[x] = isEmpty ? 0 : heightOf(extremes.least) - m_canvas.pixels(1);
    }
    const Theme &theme = m_frame.theme;
    std::ranges::fill(m_colours, theme.accent.rgb());
    m_canvas.bars(band, m_heights, m_colours);
    std::ranges::fill(m_colours, theme.faded(theme.accent, 0.2).rgb());
    m_canvas.bars(band, lows, m_colours);
}

double LanePainter::paintStrip(const TimelineRow &row)
{
    const Scene &scene = *row.scene;
    const std::vector<Lane> &cores = scene.counted().cores;
    // Its cores are the rows right below it, of which the visible ones are summed already.
    const std::span<const TimelineRow> visible = m_frame.layout.visibleRows();
    for (auto core = std::size_t(&visible.back() - &row); core < cores.size(); ++core) {
        bin(cores[core], row, m_columns);
        m_strip.addCore(m_columns);
    }
    return m_strip.paint(m_canvas, bandOf(row), m_frame, scene);
}

} // namespace corelane
