#pragma once

#include "views/timeline/canvas.h"
#include "views/timeline/frame.h"

namespace corelane {

/// The strip above the cores: how many threads run in each column, with the runnable ones stacked on them.
class Strip {
public:
    explicit Strip(int width) : m_running(std::size_t(std::max(width, 0))), m_wideSteps(m_running.size() + 1) {}

    void addCore(const Columns &columns);
    /// Draws the cores added so far and forgets them. Returns the average number of threads that ran.
    double paint(Canvas &canvas, const QRect &band, const TimelineFrame &frame, const Scene &scene);

private:
    /// Each column's narrow runs, and the wide ones that begin or end there.
    std::vector<float> m_running;
    std::vector<int> m_wideSteps;
    /// Not from the columns, in which wide runs are rounded to pixels.
    double m_average = 0;
};

} // namespace corelane
