#include "core/analysis/slices/sliceselection.h"

namespace corelane {

SliceSelection::SliceSelection(const Query &query, const Job &job) : m_query(query), m_job(job), m_owners(query)
{
    if (query.range && slicesAreOnAxis(query)) {
        m_bounds = query.span();
        m_window = query.window();
    }
}

std::vector<std::uint32_t> SliceSelection::programTracks() const
{
    std::vector<std::uint32_t> tracks;
    const Slices *slices = m_query.events().slices.get();
    for (std::uint32_t track = 0; slices && track < slices->tracks.size(); ++track) {
        if (slices->tracks[track].kind != SliceKind::Interrupts && includes(slices->tracks[track]))
            tracks.push_back(track);
    }
    return tracks;
}

std::vector<SlicePlace> SliceSelection::placesByTree(std::uint32_t track) const
{
    std::vector<SlicePlace> places;
    forEachIn(track,
              [&](const SlicePlace &place, const Slice & /*slice*/, Span /*clipped*/) { places.push_back(place); });
    const std::vector<std::uint32_t> roots = rootsOf(m_query.events().slices->tracks[track].slices);
    std::ranges::stable_sort(places, {}, [&](const SlicePlace &place) { return roots[place.index]; });
    return places;
}

std::vector<std::uint32_t> rootsOf(const std::vector<Slice> &slices)
{
    std::vector<std::uint32_t> roots(slices.size());
    for (std::uint32_t index = 0; index < slices.size(); ++index)
        roots[index] = slices[index].parent == Slice::noParent ? index : roots[slices[index].parent];
    return roots;
}

} // namespace corelane
