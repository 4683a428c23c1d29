#include "models/timeline/occupancy.h"

namespace corelane {

Occupancy::Edges::Edges(std::vector<Time> unsorted) : times(std::move(unsorted))
{
    std::ranges::sort(times);
    std::uint64_t sum = 0;
    for (std::size_t index = 0; index < times.size(); ++index) {
        if (index % stride == 0) {
            strideStarts.push_back(times[index]);
            sums.push_back(sum);
        }
        sum += std::uint64_t(times[index]);
    }
}

Occupancy::Edges::Passed Occupancy::Edges::upTo(Time time) const
{
    const auto strides = std::size_t(std::ranges::upper_bound(strideStarts, time) - strideStarts.begin());
    if (strides == 0)
        return {};
    std::size_t count = (strides - 1) * stride;
    std::uint64_t sum = sums[strides - 1];
    for (; count < times.size() && times[count] <= time; ++count)
        sum += std::uint64_t(times[count]);
    return {count, count * std::uint64_t(time) - sum};
}

Occupancy::Occupancy(std::vector<Time> begins, std::vector<Time> ends)
    : m_begins(std::move(begins)), m_ends(std::move(ends))
{
}

std::vector<float> Occupancy::averages(Span view, int width) const
{
    std::vector<float> result(std::size_t(std::max(width, 0)));
    const auto areaUpTo = [this](Time time) { return m_begins.upTo(time).distance - m_ends.upTo(time).distance; };
    Time left = view.begin;
    std::uint64_t areaBefore = areaUpTo(left);
    for (int column = 0; column < width && !empty(); ++column) {
        const Time right = view.begin + Time(__int128_t(view.length()) * (column + 1) / width);
        const std::uint64_t area = areaUpTo(right);
        result[column] = right > left ? float(double(area - areaBefore) / double(right - left))
                                      : float(m_begins.upTo(left).count - m_ends.upTo(left).count);
        left = right;
        areaBefore = area;
    }
    return result;
}

} // namespace corelane
