#include "views/timeline/layout.h"

#include "models/base/qtext.h"
#include "views/timeline/legend.h"

namespace corelane {
namespace {

constexpr int laneHeight = 22;
constexpr int laneGap = 3;
constexpr int leastCorePitch = 3;

int widestName(const std::vector<Scene> &scenes, const QFontMetrics &font)
{
    constexpr std::size_t measured = 200;
    int widest = 0;
    for (const Scene &scene : scenes) {
        for (const SceneRow &row : std::span(scene.rows).first(std::min(scene.rows.size(), measured)))
            widest = std::max(widest, font.horizontalAdvance(toQString(row.node->label)));
    }
    return widest;
}

} // namespace

TimelineLayout::TimelineLayout(const std::vector<Scene> &scenes, const TimelineOptions &options, const QRect &area,
                               const QFontMetrics &font, bool hasOverview)
    : m_unit(std::max(font.height() / 15.0, 1.0))
{
    // In steps, so that selecting a thread with a slightly longer name does not move the lanes.
    const int step = scaled(40);
    const int wanted = (widestName(scenes, font) + scaled(72) + step - 1) / step * step;
    const int left = area.left() + std::min(std::clamp(wanted, 4 * step, 6 * step), area.width() / 3);
    const int width = area.right() + 1 - left - (hasOverview ? scaled(6) : 0);
    overview = {left, area.top() + scaled(4), width, hasOverview ? scaled(24) : 0};
    ruler = {left, overview.top() + overview.height(), width, scaled(24)};
    for (const Scene &scene : scenes) {
        for (const SceneRow &row : scene.rows) {
            rows.push_back({row, &scene});
            m_coreCount += int(row.node->track->lineHeight() == 0);
        }
    }
    legend = area;
    legend.setTop(area.bottom() + 1 - legendHeight({scenes, *this, options, Theme::light()}, font));
    lanes = {left, ruler.bottom() + 1, width, std::max(legend.top() - ruler.bottom() - 1, 0)};
    gutter = {area.left(), lanes.top(), left - area.left(), lanes.height()};

    // The cores shrink until they fit, but leave the threads' lanes a part of the room, in which those scroll.
    placeRows(0);
    const int room = lanes.height() - std::min(m_rowsHeight, lanes.height() / 4);
    placeRows(std::clamp(room / std::max(m_coreCount, 1), leastCorePitch, scaled(laneHeight + laneGap)));
}

int TimelineLayout::preferredHeight(const std::vector<Scene> &scenes, const TimelineOptions &options, int width,
                                    const QFontMetrics &font)
{
    constexpr int roomy = 1 << 20;
    constexpr int heightOfAllCores = 900;
    TimelineLayout layout(scenes, options, {0, 0, width, roomy}, font, false);
    const int pitch = heightOfAllCores / std::max(layout.m_coreCount, 1);
    layout.placeRows(std::clamp(pitch, leastCorePitch, layout.scaled(laneHeight + laneGap)));
    return roomy - layout.lanes.height() + layout.m_rowsHeight + layout.scaled(2 * laneGap);
}

void TimelineLayout::placeRows(int corePitch)
{
    const int coreGap = corePitch >= scaled(laneHeight) ? scaled(laneGap) : int(corePitch > 4) + int(corePitch > 12);
    m_rowsHeight = 0;
    for (TimelineRow &row : rows) {
        const int height = row.track().lineHeight();
        const bool startsTrack = row.line == 0 && !row.node->label.empty();
        row.top = m_rowsHeight + (height == 0 ? coreGap : (startsTrack ? scaled(laneGap) : 1));
        row.height = height == 0 ? corePitch - coreGap : scaled(height);
        m_rowsHeight = row.top + row.height;
    }
}

const TimelineRow *TimelineLayout::rowOf(const Scene &scene, const TrackId &track, std::size_t line) const
{
    const std::optional<std::size_t> row = scene.rowOf(track, line);
    return row ? &rows[*row + (&scene == rows.front().scene ? 0 : rows.front().scene->rows.size())] : nullptr;
}

const TimelineRow *TimelineLayout::rowAt(int y) const
{
    const int offset = y - lanes.top() + scroll;
    const auto below = std::ranges::upper_bound(rows, offset, {}, &TimelineRow::top);
    if (y < lanes.top() || y > lanes.bottom() || below == rows.begin() || offset >= m_rowsHeight)
        return nullptr;
    return &*(below - 1);
}

std::span<const TimelineRow> TimelineLayout::visibleRows() const
{
    const auto first =
        std::ranges::partition_point(rows, [&](const TimelineRow &row) { return row.top + row.height <= scroll; });
    return {first, std::partition_point(first, rows.end(), [&](const TimelineRow &row) {
                return row.top < scroll + lanes.height();
            })};
}

} // namespace corelane
