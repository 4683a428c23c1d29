#include "views/timeline/lanepainter.h"

#include "models/base/qtext.h"

#include <utility>

namespace corelane {
namespace {

constexpr double wideFromPixels = 3;
/// Lanes below this height have too few pixels for a bar, and show the share as the strength of the colour.
constexpr int heatMapBelowPixels = 5;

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

} // namespace

LanePainter::LanePainter(const TimelineFrame &frame, Canvas &canvas)
    : m_frame(frame), m_canvas(canvas), m_palettes(frame), m_heights(std::size_t(std::max(canvas.width(), 0))),
      m_colours(m_heights.size())
{
}

CoreSums &LanePainter::coreSums(const Scene &scene)
{
    return m_coreSums.try_emplace(&scene, scene.all->cores.size(), m_canvas.width()).first->second;
}

TimeScale LanePainter::scaleOf(const TimelineRow &row) const
{
    return {row.scene->ownSpan(m_frame.view), 0, double(m_canvas.width())};
}

QRect LanePainter::bandOf(const TimelineRow &row) const
{
    const QRect rect = m_frame.layout.rectOf(row);
    const int top = m_canvas.rowOf(rect.top());
    return {0, top, m_canvas.width(), m_canvas.rowOf(rect.bottom() + 1) - top};
}

void LanePainter::binInto(Columns &columns, const Lane &lane, const TimelineRow &row) const
{
    lane.bin(scaleOf(row).view, m_canvas.width(), wideFromPixels * m_canvas.ratio(), m_frame.precision, columns);
}

void LanePainter::addLabel(const QRect &box, const std::string &text, const QColor &colour, bool clearsBackground)
{
    if (!text.empty())
        m_labels.push_back({m_canvas.logical(box).adjusted(4, 0, -3, 0), toQString(text), colour, clearsBackground});
}

const Columns &LanePainter::paintBlocks(const Lane &lane, const TimelineRow &row, const Palette &palette,
                                        const Labeller &label, bool tints)
{
    binInto(m_columns, lane, row);
    const QRect band = bandOf(row);
    const int height = band.height();
    const bool isPlain = height < m_canvas.pixels(plainBelowPixels);
    const bool isHeatMap = tints || height < m_canvas.pixels(heatMapBelowPixels);
    const QRgb background = m_frame.theme.background.rgb();
    if (!m_columns.hasNarrow)
        std::ranges::fill(m_heights, 0);
    else if (isHeatMap)
        fillBars(m_columns, palette.fills, m_heights, m_colours, [=](float share, QRgb fill) {
            return std::pair(height, blend(background, fill, std::min(24U + unsigned(int(share * 232)), 256U)));
        });
    else
        fillBars(m_columns, palette.fills, m_heights, m_colours,
                 [=](float share, QRgb fill) { return std::pair(barHeight(share, height), fill); });
    if (isPlain) {
        for (const Columns::Wide &wide : m_columns.wide) {
            std::fill(&m_heights[wide.left], m_heights.data() + wide.right, height);
            std::fill(&m_colours[wide.left], m_colours.data() + wide.right, palette.fills[wide.piece->key]);
            m_colours[wide.left] = palette.edges[wide.piece->key];
        }
    }
    if (m_columns.hasNarrow || (isPlain && !m_columns.wide.empty()))
        m_canvas.bars(band, m_heights, m_colours);
    if (isPlain)
        return m_columns;
    const int edge = m_canvas.pixels(1);
    for (const Columns::Wide &wide : m_columns.wide) {
        const QRect box = columnsOf(band, wide.left, wide.right);
        const QRgb fill = palette.fills[wide.piece->key];
        m_canvas.fill(box, palette.edges[wide.piece->key]);
        m_canvas.fill(box.adjusted(edge, edge, box.width() > 5 * edge ? -edge : 0, -edge), fill);
        if (box.width() >= m_canvas.pixels(labelFromPixels))
            addLabel(box, label(*wide.piece), labelColourOn(fill));
    }
    return m_columns;
}

const Columns &LanePainter::bin(const Lane &lane, const TimelineRow &row)
{
    binInto(m_columns, lane, row);
    return m_columns;
}

const Columns &LanePainter::forEachStretch(const Lane &lane, const TimelineRow &row,
                                           const std::function<void(int, int)> &paint)
{
    binInto(m_gapColumns, lane, row);
    for (const Columns::Wide &wide : m_gapColumns.wide)
        paint(wide.left, wide.right);
    for (int left = 0; m_gapColumns.hasNarrow && left < m_gapColumns.width; ++left) {
        int right = left;
        while (right < m_gapColumns.width && m_gapColumns.keys[right] != Columns::noKey)
            ++right;
        if (right > left)
            paint(std::exchange(left, right), right);
    }
    return m_gapColumns;
}

void LanePainter::paintWaits(const Lane &waits, const TimelineRow &row, const Columns &runs)
{
    if (waits.pieces().empty())
        return;
    const QRect band = bandOf(row);
    const auto paint = [&](const QRect &rect) {
        m_canvas.fill(rect, theme().faded(theme().mark, 0.14).rgb());
        m_canvas.hatch(rect, theme().mark.rgb());
    };
    binInto(m_gapColumns, waits, row);
    for (const Columns::Wide &wide : m_gapColumns.wide)
        paint(columnsOf(band, wide.left, wide.right));
    for (int x = 0; m_gapColumns.hasNarrow && x < m_gapColumns.width; ++x) {
        if (m_gapColumns.keys[x] == Columns::noKey)
            continue;
        const int busy = runs.keys[x] == Columns::noKey ? 0 : barHeight(runs.shares[x], band.height());
        const int height = std::min(barHeight(m_gapColumns.shares[x], band.height()), band.height() - busy);
        paint({x, band.bottom() + 1 - busy - height, 1, height});
    }
}

void LanePainter::paintInstants(const Lane &lane, const TimelineRow &row, const Palette &palette)
{
    if (lane.pieces().empty())
        return;
    binInto(m_gapColumns, lane, row);
    const QRect band = bandOf(row);
    const int reach = m_canvas.pixels(4);
    std::ranges::fill(m_heights, 0);
    for (int tip = 0; m_gapColumns.hasNarrow && tip < m_gapColumns.width; ++tip) {
        const std::uint32_t key = m_gapColumns.keys[tip];
        for (int x = std::max(tip - reach, 0);
             key != Columns::noKey && x <= std::min(tip + reach, m_gapColumns.width - 1); ++x) {
            if (const int height = band.height() * (reach + 1 - std::abs(x - tip)) / (reach + 2);
                height > m_heights[x]) {
                m_heights[x] = height;
                m_colours[x] = palette.edges[key];
            }
        }
    }
    m_canvas.bars(band, m_heights, m_colours);
}

void LanePainter::paintCounts(const QRect &band, const std::vector<float> &counts, float full, const QColor &colour)
{
    for (std::size_t x = 0; x < counts.size(); ++x)
        m_heights[x] = counts[x] > 0 ? std::max(qRound(std::min(counts[x] / full, 1.0F) * float(band.height())), 1) : 0;
    std::ranges::fill(m_colours, colour.rgb());
    m_canvas.bars(band, m_heights, m_colours);
}

double LanePainter::averageOverTrace(const TimelineRow &row, double overView) const
{
    // In a comparison one side ends first, and the time after that says nothing about it.
    const Span view = scaleOf(row).view;
    const Time traced = row.scene->query.extent().clippedTo(view).length();
    return overView * double(view.length()) / double(std::max<Time>(traced, 1));
}

std::string LanePainter::shareText(const TimelineRow &row, double covered) const
{
    // Sums of floats leave a full lane a hair short of 1, which would read as "not quite".
    const double share = averageOverTrace(row, covered);
    return formatShare(share > 1 - 1e-5 ? 1 : share);
}

} // namespace corelane
