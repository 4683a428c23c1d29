#include "views/timeline/track.h"

namespace corelane {

Arrow arrowOf(const Slices &slices, const Flow &flow)
{
    const Slice &source = slices[flow.source];
    const Slice &target = slices[flow.target];
    // A receive may have begun long before the send, and an arrow never points back in time.
    const Time from = std::clamp(target.span.begin, source.span.begin, source.span.end);
    return {{{TrackKind::Slices, flow.source.track}, source.depth, from},
            {{TrackKind::Slices, flow.target.track},
             target.depth,
             target.span.begin < from ? target.span.end : target.span.begin}};
}

void Track::prepare(const Scene &scene, const Job &job)
{
    const std::scoped_lock lock(m_preparing);
    if (!m_isPrepared)
        buildIndex(scene, job);
    m_isPrepared = true;
}

std::optional<std::size_t> Track::lineOf(const Query & /*query*/, const Selection &item) const
{
    return item.track == m_id ? std::optional<std::size_t>(0) : std::nullopt;
}

std::optional<Selection> Track::adjacentItem(const Query &query, const Selection &item, Direction direction) const
{
    return adjacentRun(query, item, direction);
}

std::unique_ptr<Track> makeTrack(const TrackId &id)
{
    return Registered<TrackRenderer>::find(trackKindNames.at(std::size_t(id.kind)))->create(id);
}

ItemDetails describeSelection(const Query &query, const Selection &selection, const Job &job)
{
    if (!selection.isItem())
        return describeThreads(query, selection, job);
    const std::unique_ptr<Track> track = makeTrack(selection.track);
    ItemDetails details = track->describe(query, selection);
    track->describeFurther(query, selection, details, job);
    return details;
}

std::optional<Selection> neighbourOf(const Query &query, const Selection &selection, Direction direction)
{
    return selection.isItem() ? makeTrack(selection.track)->adjacentItem(query, selection, direction)
                              : adjacentRun(query, selection, direction);
}

} // namespace corelane
