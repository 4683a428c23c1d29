#include "views/timeline/coresums.h"

namespace corelane {

void CoreSums::add(std::size_t core, const Columns &columns)
{
    m_has[core] = true;
    m_average += columns.covered;
    const std::size_t count = columns.hasNarrow ? m_narrow.size() : 0;
    for (std::size_t x = 0; x < count; ++x)
        m_narrow[x] += columns.shares[x];
    for (const Columns::Wide &wide : columns.wide) {
        ++m_wideSteps[wide.left];
        --m_wideSteps[wide.right];
    }
}

std::vector<float> CoreSums::byColumn() const
{
    std::vector<float> running = m_narrow;
    int wideRuns = 0;
    for (std::size_t x = 0; x < running.size(); ++x)
        running[x] += float(wideRuns += m_wideSteps[x]);
    return running;
}

} // namespace corelane
