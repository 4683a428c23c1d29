#include "core/import/nesting.h"

#include "core/base/idmap.h"

#include <fmt/format.h>

#include <queue>
#include <set>

namespace corelane {
namespace {

/// Each slice takes the first row below its parent's that is free when it begins.
void packRows(std::vector<Slice> &slices)
{
    using Taken = std::pair<Time, std::uint32_t>;
    std::priority_queue<Taken, std::vector<Taken>, std::greater<>> takenUntil;
    std::set<std::uint32_t> freeRows;
    std::uint32_t rows = 0;
    for (Slice &slice : slices) {
        for (; !takenUntil.empty() && takenUntil.top().first <= slice.span.begin; takenUntil.pop())
            freeRows.insert(takenUntil.top().second);
        const auto row = freeRows.lower_bound(slice.parent == Slice::noParent ? 0 : slices[slice.parent].depth + 1);
        slice.depth = row == freeRows.end() ? rows++ : freeRows.extract(row).value();
        takenUntil.emplace(slice.span.end, slice.depth);
    }
}

} // namespace

std::size_t nestSlices(std::vector<Slice> &slices, std::span<const std::uint32_t> groups)
{
    IdMap<std::uint32_t> latestOfGroup;
    std::vector<Time> rowEnds;
    bool overlaps = false;
    for (std::uint32_t index = 0; index < slices.size(); ++index) {
        Slice &slice = slices[index];
        static_assert(Slice::noParent == std::uint32_t(0) - 1);
        std::uint32_t parent = groups.empty()
            ? index - 1
            : std::exchange(latestOfGroup.try_emplace(groups[index], Slice::noParent).first.value(), index);
        while (parent != Slice::noParent
               && (slices[parent].span.end <= slice.span.begin || slices[parent].span.end < slice.span.end))
            parent = slices[parent].parent;
        slice.parent = parent;
        slice.depth = parent == Slice::noParent ? 0 : slices[parent].depth + 1;
        if (slice.depth == rowEnds.size())
            rowEnds.push_back(slice.span.begin);
        overlaps |= std::exchange(rowEnds[slice.depth], slice.span.end) > slice.span.begin;
    }
    if (overlaps)
        packRows(slices);
    return rowEnds.empty() ? 0 : rowEnds.size() - 1;
}

void assignTrackIds(Slices &slices, std::span<const Thread> threads)
{
    std::map<std::string, int> uses;
    const auto assign = [&](auto &track, std::string_view kind) {
        std::string owner = "global";
        if (track.thread != noThread)
            owner = fmt::format("thread/{}/{}", threads[track.thread].pid.value_or(0), threads[track.thread].tid);
        else if (track.process || track.core)
            owner = track.core ? fmt::format("core/{}", *track.core) : fmt::format("process/{}", *track.process);
        const int use = ++uses[fmt::format("{}/{}/{}", owner, kind, track.name)];
        track.id = fmt::format("{}/{}{}/{}", owner, kind, use > 1 ? std::to_string(use) : "", track.name);
    };
    for (SliceTrack &track : slices.tracks)
        assign(track, "slices");
    for (CounterTrack &track : slices.counters)
        assign(track, "counter");
}

} // namespace corelane
