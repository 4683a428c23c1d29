#include "core/import/merge/slicemerger.h"

#include "core/import/nesting.h"
#include <numeric>

namespace corelane {

void SliceMerger::add(const Slices &slices, const Renumbering &renumbering)
{
    const auto renumber = [](const std::vector<std::string> &texts, StringPool &pool) {
        std::vector<std::uint32_t> numbers(texts.size());
        std::ranges::transform(texts, numbers.begin(), [&](const std::string &text) { return pool.intern(text); });
        return numbers;
    };
    const std::vector<std::uint32_t> names = renumber(slices.names, m_names);
    const std::vector<std::uint32_t> categories = renumber(slices.categories, m_categories);
    std::vector<SliceRef> starts;
    for (SliceTrack track : slices.tracks) {
        renumbering.placeOwner(track);
        for (Slice &slice : track.slices) {
            slice.span = renumbering.time(slice.span);
            slice.name = names[slice.name];
            slice.category = categories[slice.category];
            slice.arguments = m_merged.arguments.add(slices.arguments[slice.arguments]);
        }
        starts.push_back(addTrack(std::move(track)));
    }
    const auto place = [&](SliceRef slice) {
        return SliceRef{starts[slice.track].track, starts[slice.track].index + slice.index};
    };
    for (const Flow &flow : slices.flows)
        m_merged.flows.push_back({place(flow.source), place(flow.target)});
    for (const CounterTrack &counter : slices.counters) {
        renumbering.placeOwner(m_merged.counters.emplace_back(counter));
        for (CounterPoint &point : m_merged.counters.back().points)
            point.time = renumbering.time(point.time);
    }
}

std::shared_ptr<const Slices> SliceMerger::finish(std::span<const Thread> threads)
{
    if (m_merged.tracks.empty() && m_merged.counters.empty())
        return nullptr;
    IdMap<std::vector<std::uint32_t>> newIndexes;
    for (const std::uint32_t track : m_joined)
        newIndexes[track] = nestAnew(m_merged.tracks[track].slices);
    for (Flow &flow : m_merged.flows) {
        for (SliceRef *end : {&flow.source, &flow.target})
            end->index = newIndexes.contains(end->track) ? newIndexes[end->track][end->index] : end->index;
    }
    std::ranges::sort(m_merged.flows);
    m_merged.names = m_names.strings();
    m_merged.categories = m_categories.strings();
    assignTrackIds(m_merged, threads);
    return std::make_shared<const Slices>(std::move(m_merged));
}

SliceRef SliceMerger::addTrack(SliceTrack track)
{
    const auto next = std::uint32_t(m_merged.tracks.size());
    const std::uint32_t number =
        track.thread == noThread ? next : m_trackOfThread.try_emplace(track.thread, next).first->second;
    if (number == next) {
        m_merged.tracks.push_back(std::move(track));
        return {number, 0};
    }
    m_joined.insert(number);
    SliceTrack &joined = m_merged.tracks[number];
    joined.newestOwnsTime |= track.newestOwnsTime;
    joined.slices.insert(joined.slices.end(), track.slices.begin(), track.slices.end());
    return {number, std::uint32_t(joined.slices.size() - track.slices.size())};
}

std::vector<std::uint32_t> SliceMerger::nestAnew(std::vector<Slice> &slices)
{
    std::vector<std::uint32_t> order(slices.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, {}, [&](std::uint32_t index) { return std::pair(slices[index].span.begin, -slices[index].span.end); });
    const std::vector<Slice> unsorted = slices;
    std::vector<std::uint32_t> newIndexes(slices.size());
    for (std::uint32_t index = 0; index < order.size(); ++index) {
        slices[index] = unsorted[order[index]];
        newIndexes[order[index]] = index;
    }
    nestSlices(slices);
    return newIndexes;
}

} // namespace corelane
