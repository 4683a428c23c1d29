#include "core/query/sql/rowfinder.h"

#include <numeric>

namespace corelane::sql {
namespace {

/// Alike for all that SQL finds equal, such as 2 and 2.0.
std::size_t hashOf(const Value &value)
{
    const auto *integer = std::get_if<std::int64_t>(&value);
    return std::hash<Value>()(integer ? Value(double(*integer)) : value);
}

/// The first of the items for which `isBefore` is false.
template<class Test>
std::uint32_t firstNotBefore(std::uint32_t begin, std::uint32_t end, Test isBefore)
{
    while (begin < end) {
        const std::uint32_t middle = std::midpoint(begin, end);
        if (isBefore(middle))
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

} // namespace

RowFinder::RowFinder(const Source &source, const Job &job) : m_source(source), m_job(job)
{
    for (std::uint32_t index = 0; index < source.groups.size(); ++index) {
        const Group &group = source.groups[index];
        m_itemCount += group.end - group.begin;
        m_groups.insert({{{Lookup::Track, group.track}, index}, {{Lookup::Thread, group.thread}, index}});
        if (group.tid)
            m_groups.insert({{Lookup::Tid, *group.tid}, index});
    }
}

FoundItems RowFinder::find(const RowFilter &filter)
{
    FoundItems found;
    const std::vector<Group> &groups = m_source.groups;
    if (filter.id) {
        const auto after = std::ranges::upper_bound(groups, *filter.id, {}, &Group::firstId);
        const std::int64_t item = after == groups.begin() ? -1 : *filter.id - after[-1].firstId;
        if (item >= 0 && item >= after[-1].begin && item < after[-1].end)
            found.singles.push_back({std::uint32_t(after - groups.begin() - 1), std::uint32_t(item)});
        return found;
    }
    if (filter.group) {
        for (auto [group, end] = m_groups.equal_range(*filter.group); group != end; ++group)
            addStretch(group->second, filter, found);
    } else if (filter.equality && !m_indexes.try_emplace(filter.equality->first).second) {
        std::optional<std::vector<HashedItem>> &index = m_indexes[filter.equality->first];
        if (!index)
            index = indexOf(filter.equality->first);
        const auto [first, last] =
            std::equal_range(index->begin(), index->end(), HashedItem{hashOf(filter.equality->second)},
                             [](const HashedItem &left, const HashedItem &right) { return left.hash < right.hash; });
        std::transform(first, last, std::back_inserter(found.singles),
                       [](const HashedItem &item) { return item.place; });
    } else {
        for (std::uint32_t group = 0; group < groups.size(); ++group)
            addStretch(group, filter, found);
    }
    return filter.isByRank ? FoundItems{.singles = sortedByRank(found)} : std::move(found);
}

void RowFinder::addStretch(std::uint32_t group, const RowFilter &filter, FoundItems &found) const
{
    const Group &items = m_source.groups[group];
    FoundItems::Stretch stretch{group, items.begin, items.end};
    if (filter.earliest > INT64_MIN)
        stretch.begin = firstNotBefore(stretch.begin, stretch.end, [&](std::uint32_t item) {
            return m_source.timeOf(items, item) < filter.earliest;
        });
    if (filter.latest < INT64_MAX)
        stretch.end = firstNotBefore(stretch.begin, stretch.end,
                                     [&](std::uint32_t item) { return m_source.timeOf(items, item) <= filter.latest; });
    if (stretch.begin < stretch.end)
        found.stretches.push_back(stretch);
}

std::vector<RowFinder::HashedItem> RowFinder::indexOf(int column) const
{
    std::vector<HashedItem> index;
    const std::unique_ptr<ItemReader> reader = m_source.makeReader();
    for (std::uint32_t number = 0; number < m_source.groups.size(); ++number) {
        const Group &group = m_source.groups[number];
        for (std::uint32_t item = group.begin; item < group.end; ++item) {
            m_job.checkStop();
            const std::size_t first = index.size();
            for (std::size_t row = reader->moveTo(group, item); row-- > 0;) {
                const std::size_t hash = hashOf(reader->value(row, column));
                if (std::none_of(index.begin() + std::ptrdiff_t(first), index.end(),
                                 [&](const HashedItem &other) { return other.hash == hash; }))
                    index.push_back({hash, {number, item}});
            }
        }
    }
    std::ranges::stable_sort(index, {}, &HashedItem::hash);
    return index;
}

/// A counting sort, which spares SQLite comparing the text.
std::vector<ItemPlace> RowFinder::sortedByRank(const FoundItems &found) const
{
    const auto forEach = [&](const auto &visit) {
        for (const FoundItems::Stretch &stretch : found.stretches) {
            m_job.checkStop();
            for (std::uint32_t item = stretch.begin; item < stretch.end; ++item)
                visit(m_source.rankOf(m_source.groups[stretch.group], item), ItemPlace{stretch.group, item});
        }
        for (const ItemPlace place : found.singles)
            visit(m_source.rankOf(m_source.groups[place.group], place.item), place);
    };
    std::vector<std::size_t> starts(m_source.rankCount + 1);
    forEach([&](std::uint32_t rank, ItemPlace /*place*/) { ++starts[rank + 1]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<ItemPlace> sorted(starts.back());
    forEach([&](std::uint32_t rank, ItemPlace place) { sorted[starts[rank]++] = place; });
    return sorted;
}

} // namespace corelane::sql
