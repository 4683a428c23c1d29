#include "views/timeline/layout.h"

#include "models/base/qtext.h"
#include "views/timeline/legend.h"

namespace corelane {
namespace {

constexpr int laneHeight = 22;
constexpr int laneGap = 3;
constexpr int leastCorePitch = 3;

int coreLaneCount(const std::vector<Scene> &scenes)
{
    int count = 0;
    for (const Scene &scene : scenes)
        count += scene.all ? int(scene.all->cores.size()) : 0;
    return count;
}

int widestName(const std::vector<Scene> &scenes, const QFontMetrics &font)
{
    constexpr std::size_t measured = 200;
    int widest = 0;
    for (const Scene &scene : scenes) {
        for (std::size_t index = 0; index < std::min(scene.tracks.size(), measured); ++index) {
            widest = std::max(widest, font.horizontalAdvance(toQString(scene.tracks[index]->label)));
            for (const CounterLane &counter : scene.tracks[index]->counters)
                widest = std::max(widest, font.horizontalAdvance(toQString(counter.track().name)));
        }
        if (scene.all)
            widest = std::max(widest, font.horizontalAdvance(toQString(labelOf(scene.query.schedule->cores.back()))));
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
    addRows(scenes, options, 0);
    legend = area;
    legend.setTop(area.bottom() + 1 - legendHeight({scenes, *this, options, Theme::light()}, font));
    lanes = {left, ruler.bottom() + 1, width, std::max(legend.top() - ruler.bottom() - 1, 0)};
    gutter = {area.left(), lanes.top(), left - area.left(), lanes.height()};

    // The cores shrink until they fit, but leave the threads' lanes a part of the room, in which those scroll.
    int fixedHeight = 0;
    for (const TimelineRow &row : rows)
        fixedHeight += row.tracks ? 0 : row.height + (row.kind == TimelineRow::Kind::Core ? 0 : scaled(2 * laneGap));
    const int room = lanes.height() - fixedHeight - std::min(m_rowsHeight - fixedHeight, lanes.height() / 4);
    addRows(scenes, options,
            std::clamp(room / std::max(coreLaneCount(scenes), 1), leastCorePitch, scaled(laneHeight + laneGap)));
}

int TimelineLayout::preferredHeight(const std::vector<Scene> &scenes, const TimelineOptions &options, int width,
                                    const QFontMetrics &font)
{
    constexpr int roomy = 1 << 20;
    constexpr int heightOfAllCores = 900;
    TimelineLayout layout(scenes, options, {0, 0, width, roomy}, font, false);
    const int pitch = heightOfAllCores / std::max(coreLaneCount(scenes), 1);
    layout.addRows(scenes, options, std::clamp(pitch, leastCorePitch, layout.scaled(laneHeight + laneGap)));
    return roomy - layout.lanes.height() + layout.m_rowsHeight + layout.scaled(2 * laneGap);
}

void TimelineLayout::addRow(TimelineRow row, int height, int gap)
{
    row.top = m_rowsHeight;
    row.height = height;
    rows.push_back(row);
    m_rowsHeight += height + gap;
}

void TimelineLayout::addRows(const std::vector<Scene> &scenes, const TimelineOptions &options, int corePitch)
{
    using Kind = TimelineRow::Kind;
    rows.clear();
    m_rowsHeight = scaled(laneGap);
    const int coreGap = corePitch >= scaled(laneHeight) ? scaled(laneGap) : int(corePitch > 4) + int(corePitch > 12);
    for (const Scene &scene : scenes) {
        if (scenes.size() > 1)
            addRow({Kind::Heading, &scene, nullptr, std::size_t(&scene - scenes.data())}, scaled(20), scaled(laneGap));
        if (scene.all) {
            addRow({Kind::Strip, &scene}, scaled(38), scaled(2 * laneGap));
            for (std::size_t core = 0; core < scene.all->cores.size(); ++core)
                addRow({Kind::Core, &scene, nullptr, core}, corePitch - coreGap, coreGap);
            m_rowsHeight += scaled(2 * laneGap);
        }
        if (!scene.path.empty())
            addRow({Kind::Path, &scene, &scene.pathTracks}, scaled(laneHeight), scaled(2 * laneGap));
        for (const auto &tracks : scene.tracks)
            addTrackRows(scene, *tracks,
                         &scene == scenes.data() && std::ranges::binary_search(options.folded, tracks->thread));
    }
}

void TimelineLayout::addTrackRows(const Scene &scene, const ThreadTracks &tracks, bool isFolded)
{
    using Kind = TimelineRow::Kind;
    if (!tracks.states.empty() || (tracks.sliceRows.empty() && tracks.thread != noThread))
        addRow({Kind::States, &scene, &tracks}, scaled(laneHeight - 2), 1);
    const std::size_t foldedDepth = tracks.states.empty() ? 1 : 0;
    for (std::size_t depth = 0; depth < tracks.sliceRows.size() && (!isFolded || depth < foldedDepth); ++depth)
        addRow({Kind::Slices, &scene, &tracks, depth}, scaled(17), 1);
    for (std::size_t counter = 0; counter < tracks.counters.size() && !isFolded; ++counter)
        addRow({Kind::Counter, &scene, &tracks, counter}, scaled(30), scaled(laneGap));
    m_rowsHeight += scaled(laneGap);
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
