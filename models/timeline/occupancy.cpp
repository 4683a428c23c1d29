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

std::vector<Occupancy::Edges::Passed> Occupancy::Edges::upTo(std::span<const Time> asked) const
{
    const auto strideOf = [&](Time time) {
        return std::size_t(
            std::max<std::ptrdiff_t>(std::ranges::upper_bound(strideStarts, time) - strideStarts.begin(), 1) - 1);
    };
    // The binary searches take their steps together and without branches, so that their cache misses overlap.
    std::vector<std::size_t> strides(asked.size(), strideOf(asked.front()));
    for (std::size_t left = strideOf(asked.back()) + 1 - strides.front(); left > 1; left -= left / 2) {
        for (std::size_t index = 0; index < asked.size(); ++index)
            strides[index] += left / 2 & (0 - std::size_t(strideStarts[strides[index] + left / 2] <= asked[index]));
    }
    for (const std::size_t found : strides) {
        __builtin_prefetch(&sums[found]);
        __builtin_prefetch(&times[found * stride]);
        __builtin_prefetch(&times[std::min(found * stride + stride / 2, times.size() - 1)]);
    }
    std::vector<Passed> passed(asked.size());
    for (std::size_t index = 0; index < asked.size(); ++index) {
        std::size_t count = strides[index] * stride;
        std::uint64_t sum = sums[strides[index]];
        for (const Time time : std::span(times).subspan(count, std::min(stride, times.size() - count))) {
            const std::uint64_t isPassed = time <= asked[index];
            count += isPassed;
            sum += std::uint64_t(time) & (0 - isPassed);
        }
        passed[index] = {count, count * std::uint64_t(asked[index]) - sum};
    }
    return passed;
}

Occupancy::Occupancy(std::vector<Time> begins, std::vector<Time> ends, const Job &job)
{
    parallelFor(job, 2, [&](const Task &task) {
        (task.index == 0 ? m_begins : m_ends) = Edges(std::move(task.index == 0 ? begins : ends));
    });
}

std::vector<float> Occupancy::averages(Span view, int width) const
{
    std::vector<float> result(std::size_t(std::max(width, 0)));
    if (empty() || result.empty())
        return result;
    std::vector<Time> edges(result.size() + 1);
    for (int edge = 0; edge <= width; ++edge)
        edges[edge] = view.begin + Time(__int128_t(view.length()) * edge / width);
    const std::vector<Edges::Passed> begun = m_begins.upTo(edges);
    const std::vector<Edges::Passed> ended = m_ends.upTo(edges);
    const auto areaUpTo = [&](int edge) { return begun[edge].distance - ended[edge].distance; };
    for (int column = 0; column < width; ++column) {
        const Time length = edges[column + 1] - edges[column];
        result[column] = length > 0 ? float(double(areaUpTo(column + 1) - areaUpTo(column)) / double(length))
                                    : float(begun[column].count - ended[column].count);
    }
    return result;
}

} // namespace corelane
