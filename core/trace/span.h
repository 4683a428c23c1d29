#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace corelane {

/// Nanoseconds, or steps in a schedule whose axis is `Axis::Steps`.
using Time = std::int64_t;

/// A position in `Trace::threads`. Unlike a tid, it is unique across processes and workloads.
using ThreadIndex = std::uint32_t;
inline constexpr ThreadIndex noThread = UINT32_MAX;

/// The half-open range [begin, end).
struct Span {
    Time begin = 0;
    Time end = 0;

    [[nodiscard]] Time length() const { return end - begin; }
    [[nodiscard]] bool empty() const { return end <= begin; }
    [[nodiscard]] bool contains(Time time) const { return begin <= time && time < end; }

    /// The part inside `bounds`: of length 0 if there is none.
    [[nodiscard]] Span clippedTo(Span bounds) const
    {
        return {std::clamp(begin, bounds.begin, bounds.end), std::clamp(end, bounds.begin, bounds.end)};
    }

    bool operator==(const Span &) const = default;
};

[[nodiscard]] inline Span spanOf(Span span)
{
    return span;
}

template<class Item>
[[nodiscard]] Span spanOf(const Item &item)
{
    return item.span;
}

/// The items that overlap `window`, or have no length and lie in it. `items` are sorted and disjoint.
template<class Item>
[[nodiscard]] std::span<const Item> overlapping(const std::vector<Item> &items, Span window)
{
    if (window.empty())
        return {};
    const auto first = std::partition_point(items.begin(), items.end(), [&](const Item &item) {
        return spanOf(item).end <= window.begin && spanOf(item).begin < window.begin;
    });
    return {first, std::partition_point(first, items.end(), [&](const Item &item) {
                return spanOf(item).begin < window.end;
            })};
}

/// How much of `window` the sorted, disjoint `items` cover.
template<class Item>
[[nodiscard]] Time timeCovered(const std::vector<Item> &items, Span window)
{
    Time total = 0;
    for (const Item &item : overlapping(items, window))
        total += spanOf(item).clippedTo(window).length();
    return total;
}

} // namespace corelane
