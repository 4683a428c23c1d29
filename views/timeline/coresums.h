#pragma once

#include "models/timeline/columns.h"

namespace corelane {

/// The running threads in each pixel column, summed from the cores as they are drawn, so that none is binned twice.
class CoreSums {
public:
    CoreSums(std::size_t cores, int width)
        : m_has(cores), m_narrow(std::size_t(width)), m_wideSteps(m_narrow.size() + 1)
    {
    }

    [[nodiscard]] bool has(std::size_t core) const { return m_has[core]; }
    void add(std::size_t core, const Columns &columns);
    [[nodiscard]] std::vector<float> byColumn() const;
    /// Over the view. It is not taken from the columns, in which wide runs are rounded to pixels.
    [[nodiscard]] double average() const { return m_average; }

private:
    std::vector<bool> m_has;
    /// Each column's narrow runs, and the wide ones that begin or end there.
    std::vector<float> m_narrow;
    std::vector<int> m_wideSteps;
    double m_average = 0;
};

} // namespace corelane
