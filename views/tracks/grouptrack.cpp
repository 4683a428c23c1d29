#include "views/tracks/grouptrack.h"

#include "views/timeline/lanepainter.h"

#include <fmt/format.h>

namespace corelane {

std::string GroupTrack::paint(LanePainter &painter, const TimelineRow &row) const
{
    const Scene &scene = *row.scene;
    const Theme &theme = painter.theme();
    const QRect band = painter.bandOf(row);
    painter.canvas().fill(band, theme.panel.rgb());
    if (m_active.empty())
        return {};
    const Span view = painter.scaleOf(row).view;
    const bool isDimmed =
        scene.selected && std::ranges::none_of(m_threads, [&](ThreadIndex thread) { return scene.isSelected(thread); });
    painter.paintCounts(band, countsByColumn(painter, view), m_full,
                        theme.faded(theme.mark, isDimmed || !row.isFolded ? 0.4 : 0.75));
    return scene.all ? formatShare(painter.averageOverTrace(row, m_active.averages(view, 1).front())) : "";
}

std::vector<float> GroupTrack::countsByColumn(const LanePainter &painter, Span view) const
{
    const int width = painter.canvas().width();
    // Each average is a search that misses the cache among very many runs, so on screen those get wider bars.
    const int step = m_isLarge && painter.frame().precision == Precision::Quick ? 8 : 1;
    const std::vector<float> averages = m_active.averages(view, (width + step - 1) / step);
    std::vector<float> counts(static_cast<std::size_t>(width));
    for (std::size_t x = 0; x < counts.size(); ++x)
        counts[x] = averages[x * averages.size() / counts.size()];
    return counts;
}

ItemDetails GroupTrack::describePoint(const TrackPoint &point) const
{
    if (m_active.empty())
        return {m_label};
    const float active = m_active.averages({point.time, point.time + point.pixel}, 1).front();
    return {m_label,
            {{point.scene.all ? "Running" : "In a slice",
              fmt::format("{:.1f} of {}", active, formatCount(std::ssize(m_threads), "thread"))}}};
}

void GroupTrack::buildIndex(const Scene &scene, const Job &job)
{
    std::vector<Time> begins;
    std::vector<Time> ends;
    const auto add = [&](Span span) {
        begins.push_back(span.begin);
        ends.push_back(span.end);
    };
    for (const ThreadIndex thread : m_threads) {
        job.checkStop();
        if (scene.all) {
            const std::vector<StateChange> &changes = scene.query.schedule->threads[thread];
            for (std::size_t index = 0; index < changes.size(); ++index) {
                if (changes[index].state == ThreadState::Running)
                    add(scene.query.schedule->stateSpan(thread, index));
            }
        } else if (const std::optional<std::uint32_t> track = scene.outline->sliceTrackOf(thread)) {
            for (const Slice &slice : scene.query.events().slices->tracks[*track].slices) {
                if (slice.depth == 0)
                    add(slice.span);
            }
        }
    }
    constexpr std::size_t manyRuns = 100'000;
    m_isLarge = begins.size() > manyRuns;
    m_active = Occupancy(std::move(begins), std::move(ends), job);
    constexpr int samples = 512;
    m_full = std::max(1.0F, std::round(std::ranges::max(m_active.averages(scene.query.extent(), samples))));
}

} // namespace corelane
