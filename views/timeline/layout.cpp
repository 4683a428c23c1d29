#include "views/timeline/layout.h"

#include "models/base/qtext.h"
#include "views/timeline/legend.h"

namespace corelane {
namespace {

constexpr int fullCorePitch = 24;
/// Down to this a core's runs keep their labels.
constexpr int labelledCorePitch = 16;
constexpr int laneGap = 3;

/// Nine in ten of the first names fit in it.
int usualNameWidth(const std::vector<Scene> &scenes, const QFontMetrics &font)
{
    constexpr std::size_t measured = 200;
    std::vector<int> widths{0};
    for (const Scene &scene : scenes) {
        // The outline's, since the gutter must not change with what is folded.
        for (const TrackNode *node :
             std::span(scene.outline->others).first(std::min(scene.outline->others.size(), measured))) {
            widths.push_back(font.horizontalAdvance(toQString(node->label)));
            for (std::size_t child = 0; child < node->children.size() && widths.size() < 2 * measured; ++child)
                widths.push_back(font.horizontalAdvance(toQString(node->children[child]->label)) + font.height());
        }
    }
    std::ranges::sort(widths);
    return widths[widths.size() * 9 / 10];
}

int coreCountOf(const Scene &scene)
{
    return scene.all ? int(scene.all->cores.size()) : 1;
}

} // namespace

TimelineLayout::TimelineLayout(const std::vector<Scene> &scenes, const TimelineOptions &options, const QRect &area,
                               const QFontMetrics &font, bool isInWindow)
    : m_unit(std::max(font.height() / 15.0, 1.0)), m_leastCorePitch(isInWindow ? 3 : 1)
{
    const int wanted = std::clamp(usualNameWidth(scenes, font) + scaled(84), scaled(160), scaled(250));
    const int left = area.left() + std::min({wanted, std::max(area.width() / 6, scaled(200)), area.width() / 3});
    const int width = area.right() + 1 - left - (isInWindow ? scaled(2) : 0);
    overview = {left, area.top() + scaled(2), width, isInWindow ? scaled(16) : 0};
    ruler = {left, overview.top() + overview.height(), width, scaled(20)};
    legend = area;
    legend.setTop(area.bottom() + 1 - legendHeight({scenes, *this, options, Theme::light()}, font));
    lanes = {left, ruler.bottom() + 1, width, std::max(legend.top() - ruler.bottom() - 1, 0)};
    gutter = {area.left(), lanes.top(), left - area.left(), lanes.height()};
    if (scenes.empty())
        return;

    constexpr int heightOfAllCores = 900;
    int cores = 0;
    for (const Scene &scene : scenes) {
        cores += coreCountOf(scene);
        for (const SceneRow &row : scene.rows)
            rows.push_back({row, &scene});
    }
    const int roomyPitch = std::clamp(heightOfAllCores / cores, m_leastCorePitch, scaled(fullCorePitch));
    const std::size_t firstOfB = scenes.front().rows.size();
    const int wantedByA = stack(0, firstOfB, roomyPitch) + 2 * scaled(laneGap);
    const int wantedByB = scenes.size() > 1 ? stack(firstOfB, rows.size(), roomyPitch) + 2 * scaled(laneGap) : 0;
    m_preferredHeight = ruler.bottom() + 1 - area.top() + wantedByA + wantedByB + legend.height();

    // Each side of a comparison may take half, and more if the other needs less.
    QRect areaOfA = lanes;
    if (scenes.size() > 1)
        areaOfA.setHeight(std::min(wantedByA, std::max(lanes.height() / 2, lanes.height() - wantedByB)));
    const QRect areaOfB = lanes.adjusted(0, areaOfA.height(), 0, 0);
    int pitch = corePitchFor(scenes.front(), 0, areaOfA.height());
    if (scenes.size() > 1)
        pitch = std::min(pitch, corePitchFor(scenes.back(), firstOfB, areaOfB.height()));
    addPanes(scenes.front(), 0, areaOfA, pitch);
    if (scenes.size() > 1)
        addPanes(scenes.back(), firstOfB, areaOfB, pitch);
}

int TimelineLayout::stack(std::size_t first, std::size_t last, int corePitch)
{
    const int coreGap = corePitch >= scaled(22) ? scaled(laneGap) : int(corePitch > 4) + int(corePitch > 17);
    int bottom = 0;
    for (TimelineRow &row : std::span(rows).subspan(first, last - first)) {
        const int height = row.track().lineHeight();
        const bool startsTrack = row.line == 0 && !row.node->label.empty();
        row.top = bottom + (height == 0 ? coreGap : (startsTrack ? scaled(2) : 1));
        row.height = height == 0 ? corePitch - coreGap : scaled(height);
        bottom = row.top + row.height;
    }
    return first == last ? 0 : bottom + scaled(laneGap);
}

/// The cores leave the other lanes most of the room, unless that would cost the runs their labels.
int TimelineLayout::corePitchFor(const Scene &scene, std::size_t first, int height)
{
    const int room = height - stack(first, first + scene.coreRows, 0);
    const int others = stack(first + scene.coreRows, first + scene.rows.size(), 0);
    const auto pitchLeaving = [&](int most) { return (room - std::min(others, most)) / coreCountOf(scene); };
    const bool isPicture = m_leastCorePitch == 1;
    const int pitch = isPicture
        ? pitchLeaving(others)
        : std::max(pitchLeaving(height * 3 / 5), std::min(pitchLeaving(height / 5), scaled(labelledCorePitch)));
    return std::clamp(pitch, m_leastCorePitch, scaled(fullCorePitch));
}

void TimelineLayout::addPanes(const Scene &scene, std::size_t first, QRect area, int corePitch)
{
    const std::size_t last = first + scene.rows.size();
    // The pinned lanes stay in view with the cores if there is room; with too many cores, everything scrolls.
    std::size_t fixed = 0;
    for (const std::size_t count : {scene.coreRows, scene.pinnedRows}) {
        const int rest = std::min(stack(first + count, last, corePitch), area.height() / 6);
        if (stack(first, first + count, corePitch) + rest <= area.height())
            fixed = count;
    }
    for (const auto &[from, to] : {std::pair(first, first + fixed), {first + fixed, last}}) {
        const int height = stack(from, to, corePitch);
        QRect part = area;
        part.setHeight(std::min(height, area.height()));
        area.setTop(part.bottom() + 1);
        for (std::size_t row = from; row < to; ++row)
            rows[row].pane = panes.size();
        if (from < to)
            panes.push_back({part, from, to, height - part.height()});
    }
}

int TimelineLayout::maximumScroll() const
{
    return panes.empty() ? 0 : std::ranges::max(panes, {}, &TimelinePane::overflow).overflow;
}

QRect TimelineLayout::rectOf(const TimelineRow &row) const
{
    const TimelinePane &pane = panes[row.pane];
    return {lanes.left(), pane.area.top() + row.top - std::min(scroll, pane.overflow), lanes.width(), row.height};
}

QRect TimelineLayout::filterButtonOf(const TimelineRow &row) const
{
    if (row.line > 0 || row.node->threads.empty()
        || (row.node->id.kind != TrackKind::Group && row.node->id.kind != TrackKind::Thread))
        return {};
    return {gutter.right() - scaled(44), rectOf(row).top(), scaled(40), row.height};
}

const TimelineRow *TimelineLayout::rowOf(const Scene &scene, const TrackId &track, std::size_t line) const
{
    const std::optional<std::size_t> row = scene.rowOf(track, line);
    return row ? &rows[*row + (&scene == rows.front().scene ? 0 : rows.front().scene->rows.size())] : nullptr;
}

const TimelineRow *TimelineLayout::rowAt(int y) const
{
    for (const TimelinePane &pane : panes) {
        const std::span<const TimelineRow> visible = visibleRows(pane);
        const auto below =
            std::ranges::upper_bound(visible, y, {}, [&](const TimelineRow &row) { return rectOf(row).top(); });
        if (y >= pane.area.top() && y <= pane.area.bottom() && below != visible.begin())
            return &*(below - 1);
    }
    return nullptr;
}

std::span<const TimelineRow> TimelineLayout::visibleRows(const TimelinePane &pane) const
{
    const std::span<const TimelineRow> all = std::span(rows).subspan(pane.first, pane.last - pane.first);
    const auto first = std::ranges::partition_point(
        all, [&](const TimelineRow &row) { return rectOf(row).bottom() < pane.area.top(); });
    return {first, std::partition_point(first, all.end(), [&](const TimelineRow &row) {
                return rectOf(row).top() <= pane.area.bottom();
            })};
}

std::vector<TimelineRow> TimelineLayout::visibleRows() const
{
    std::vector<TimelineRow> visible;
    for (const TimelinePane &pane : panes)
        std::ranges::copy(visibleRows(pane), std::back_inserter(visible));
    return visible;
}

} // namespace corelane
