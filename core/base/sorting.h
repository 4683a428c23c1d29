#pragma once

#include <algorithm>
#include <functional>

namespace corelane {

/// `std::ranges::stable_sort` for records that come as sorted runs, each of which reaches back only a little, as those
/// of several cores' buffers do. That takes linear time, and any other order little more than the sort does.
template<std::ranges::random_access_range Range, class Key>
void sortRuns(Range &range, Key key)
{
    const auto first = std::ranges::begin(range);
    const auto last = std::ranges::end(range);
    auto movesLeft = 4 * (last - first);
    for (auto sorted = std::ranges::is_sorted_until(first, last, {}, key); sorted != last;) {
        const auto runEnd = std::ranges::is_sorted_until(sorted, last, {}, key);
        const auto overlap = std::ranges::upper_bound(first, sorted, std::invoke(key, *sorted), {}, key);
        movesLeft -= runEnd - overlap;
        if (movesLeft < 0) {
            std::ranges::stable_sort(range, {}, key);
            return;
        }
        std::ranges::inplace_merge(overlap, sorted, runEnd, {}, key);
        sorted = runEnd;
    }
}

} // namespace corelane
