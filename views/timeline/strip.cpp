#include "views/timeline/strip.h"

namespace corelane {

void Strip::addCore(const Columns &columns)
{
    m_average += columns.covered;
    const std::size_t count = columns.hasNarrow ? m_running.size() : 0;
    for (std::size_t x = 0; x < count; ++x)
        m_running[x] += columns.shares[x];
    for (const Columns::Wide &wide : columns.wide) {
        ++m_wideSteps[wide.left];
        --m_wideSteps[wide.right];
    }
}

double Strip::paint(Canvas &canvas, const QRect &band, const TimelineFrame &frame, const Scene &scene)
{
    int wideRuns = 0;
    for (std::size_t x = 0; x < m_running.size(); ++x)
        m_running[x] += float(wideRuns += m_wideSteps[x]);
    const std::vector<float> runnable = scene.runnable->averages(frame.scaleOf(scene).view, canvas.width());

    const Theme &theme = frame.theme;
    const auto cores = float(scene.all->cores.size());
    // A queue may be far longer than there are cores; twice their number keeps the running ones readable.
    const float full = cores * (scene.runnable->empty() ? 1.0F : 2.0F);
    const auto heightOf = [&](float count) { return qRound(std::min(count / full, 1.0F) * float(band.height())); };
    const auto paintCounts = [&](const auto &countAt, const QColor &colour) {
        std::vector<int> heights(m_running.size());
        for (std::size_t x = 0; x < heights.size(); ++x)
            heights[x] = countAt(x) > 0 ? std::max(heightOf(countAt(x)), 1) : 0;
        canvas.bars(band, heights, std::vector(heights.size(), colour.rgb()));
    };
    canvas.fill(band, theme.panel.rgb());
    paintCounts([&](std::size_t x) { return m_running[x] + runnable[x]; }, runnableStripColour(theme));
    paintCounts([&](std::size_t x) { return m_running[x]; }, runningStripColour(theme));
    canvas.fill({0, band.bottom() + 1 - heightOf(cores), band.width(), canvas.pixels(1)},
                theme.faded(theme.mark, 0.55).rgb());

    const double average = m_average;
    *this = Strip(canvas.width());
    return average;
}

} // namespace corelane
