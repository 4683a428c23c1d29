#include "core/formats/otf/threadlog.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <cmath>

namespace corelane::otf {

bool RegionPairing::enter(Time time, std::uint64_t region)
{
    if (openCount() == limits::depth)
        return false;
    const auto [known, isNew] = m_regionIndexes.try_emplace(region, std::uint32_t(m_regions.size()));
    const std::uint32_t index = known->second;
    if (isNew) {
        m_regions.push_back(region);
        m_newest.push_back(none);
    }
    std::uint32_t row = m_rows;
    if (m_freeRows.empty()) {
        ++m_rows;
    } else {
        row = m_freeRows.top();
        m_freeRows.pop();
    }
    m_open.push_back({m_slices.size(), m_newest[index]});
    m_newest[index] = m_open.size() - 1;
    m_slices.push_back({{time, time}, index, row});
    return true;
}

bool RegionPairing::leave(Time time, std::uint64_t region)
{
    if (!m_open.empty() && m_regions[m_slices[m_open.back().slice].name] == region)
        return leaveNewest(time);
    const auto known = m_regionIndexes.find(region);
    if (known == m_regionIndexes.end() || m_newest[known->second] == none)
        return false;
    close(time, m_newest[known->second]);
    return true;
}

bool RegionPairing::leaveNewest(Time time)
{
    if (m_open.empty())
        return false;
    close(time, m_open.size() - 1);
    return true;
}

void RegionPairing::close(Time time, std::size_t position)
{
    Slice &slice = m_slices[m_open[position].slice];
    slice.span.end = time;
    m_newest[slice.name] = m_open[position].older;
    if (slice.depth + 1 == m_rows)
        --m_rows;
    else
        m_freeRows.push(slice.depth);
    m_open[position].slice = none;
    while (!m_open.empty() && m_open.back().slice == none)
        m_open.pop_back();
}

void ThreadLog::enter(Time time, std::uint64_t region)
{
    ++enters;
    if (!pairing.enter(time, region))
        throw FileError(file, {}, "a thread has more than " + formatCount(limits::depth) + " regions open at once",
                        "Check that the program leaves each region that it enters.");
}

void ThreadLog::leave(Time time, std::optional<std::uint64_t> region)
{
    ++leaves;
    if (!(region ? pairing.leave(time, *region) : pairing.leaveNewest(time)))
        ++unmatchedLeaves;
}

void ThreadLog::count(Time time, std::uint64_t counter, double value)
{
    if (std::isfinite(value))
        counters[counter].push_back({time, value});
}

} // namespace corelane::otf
