#include "core/import/flowbuilder.h"

namespace corelane {
namespace {

std::optional<SliceRef> sliceOfPoint(const FlowPoint &point, const Slices &all, std::uint32_t track)
{
    if (track >= all.tracks.size())
        return std::nullopt;
    const std::vector<Slice> &slices = all.tracks[track].slices;
    const auto beginOf = [](const Slice &slice) { return slice.span.begin; };
    const std::uint32_t index = point.isInNextSlice
        ? std::uint32_t(std::ranges::lower_bound(slices, point.time, {}, beginOf) - slices.begin())
        : sliceAround(slices, {point.time, point.time});
    return index < slices.size() ? std::optional(SliceRef{track, index}) : std::nullopt;
}

} // namespace

void FlowBuilder::finish(Slices &slices, std::span<const SliceRef> places, std::span<const std::uint32_t> tracks,
                         Diagnostics &diagnostics)
{
    using Role = FlowPoint::Role;
    for (const auto &[source, target] : m_connections)
        slices.flows.push_back({places[std::size_t(source)], places[std::size_t(target)]});
    std::ranges::stable_sort(m_points, {}, [](const KeyedPoint &keyed) {
        return std::tuple(keyed.key, keyed.point.time, keyed.point.role);
    });
    std::int64_t outsideSlices = 0;
    std::int64_t unjoined = 0;
    std::optional<SliceRef> previous;
    bool isPreviousJoined = false;
    for (std::size_t index = 0; index < m_points.size(); ++index) {
        const auto &[key, point] = m_points[index];
        if (point.role == Role::Start || (index > 0 && key != m_points[index - 1].key))
            previous.reset();
        const std::optional<SliceRef> here = point.slice != SliceTag::None
            ? places[std::size_t(point.slice)]
            : sliceOfPoint(point, slices, tracks[std::size_t(point.channel)]);
        if (!here) {
            ++outsideSlices;
        } else if (previous && *previous != *here) {
            slices.flows.push_back({*previous, *here});
            unjoined -= std::int64_t(!std::exchange(isPreviousJoined, true));
        } else {
            ++unjoined;
            isPreviousJoined = isPreviousJoined && previous;
        }
        if (point.role == Role::End)
            previous.reset();
        else if (here && point.role != Role::Branch)
            previous = here;
    }
    std::ranges::sort(slices.flows);
    const auto repeats = std::ranges::unique(slices.flows);
    diagnostics.count("repeated_flow", std::ssize(repeats));
    slices.flows.erase(repeats.begin(), repeats.end());
    diagnostics.count("flow_outside_slices", outsideSlices);
    diagnostics.count("flow_without_other_end", unjoined);
}

} // namespace corelane
