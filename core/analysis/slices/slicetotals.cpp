#include "core/analysis/slices/slicetotals.h"

#include "core/analysis/slices/sliceselection.h"
#include "core/base/saturating.h"

namespace corelane {
namespace {

/// Gives each moment of a track to its newest open slice. One that ends beneath another stays until it surfaces.
class SelfTimeSweep {
public:
    explicit SelfTimeSweep(std::vector<SliceTotals> &totals) : m_totals(totals) {}

    void open(std::uint32_t name, Span span)
    {
        advanceTo(span.begin);
        m_open.push_back({span.end, name});
    }

    void advanceTo(Time time)
    {
        for (; !m_open.empty(); m_open.pop_back()) {
            const OpenSlice &newest = m_open.back();
            if (const Time until = std::min(newest.end, time); until > m_now) {
                addSaturating(m_totals[newest.name].self, until - m_now);
                m_now = until;
            }
            if (newest.end > time)
                break;
        }
        m_now = time;
    }

private:
    std::vector<SliceTotals> &m_totals;
    std::vector<OpenSlice> m_open;
    Time m_now = 0;
};

class NameTotals {
public:
    explicit NameTotals(std::size_t names) : totals(names), m_openCounts(names), m_covered(names) {}

    void addByParents(const SliceSelection &selection, std::uint32_t track)
    {
        const auto enter = [&](const SlicePlace &place, const Slice &slice, Span clipped) {
            addSaturating(count(place, slice).total, m_openCounts[slice.name]++ == 0 ? clipped.length() : 0);
        };
        selection.walkTrees(track, enter, [&](const Slice &slice, Time self) {
            --m_openCounts[slice.name];
            addSaturating(totals[slice.name].self, self);
        });
    }

    void addByNewest(const SliceSelection &selection, std::uint32_t track)
    {
        SelfTimeSweep sweep(totals);
        selection.forEachIn(track, [&](const SlicePlace &place, const Slice &slice, Span clipped) {
            if (slice.isInstant)
                return;
            Coverage &covered = m_covered[slice.name];
            const Time from = covered.track == track ? std::max(covered.until, clipped.begin) : clipped.begin;
            covered = {track, std::max(from, clipped.end)};
            addSaturating(count(place, slice).total, covered.until - from);
            sweep.open(slice.name, clipped);
        });
        sweep.advanceTo(limits::time);
    }

    /// By name, as are the others.
    std::vector<SliceTotals> totals;

private:
    struct Coverage {
        std::uint32_t track = UINT32_MAX;
        Time until = 0;
    };

    SliceTotals &count(const SlicePlace &place, const Slice &slice)
    {
        SliceTotals &named = totals[slice.name];
        named.name = slice.name;
        named.unended += slice.isUnended ? 1 : 0;
        if (named.calls++ == 0 || place.span.length() > named.longest.span.length())
            named.longest = place;
        return named;
    }

    std::vector<std::uint32_t> m_openCounts;
    std::vector<Coverage> m_covered;
};

} // namespace

std::string whyNoSlices(const Query &query)
{
    const std::shared_ptr<const Slices> &slices = query.events().slices;
    if (slices && std::ranges::any_of(slices->tracks, [](const SliceTrack &track) {
            return track.kind != SliceKind::Interrupts && !std::ranges::all_of(track.slices, &Slice::isInstant);
        }))
        return {};
    if (!query.schedule && !query.trace->profiles.empty())
        return "This input is a profile, and has no slices. See its functions with: corelane table functions";
    return "This input has no slices. Mark your program's phases with the phase tracer, <ppaml/tracer.h>, or open an "
           "OTF, OTF2, Chrome JSON, Perfetto or Fuchsia trace.";
}

std::string sliceRangeNote(const Query &query)
{
    if (!query.range || slicesAreOnAxis(query))
        return {};
    return "Slices are timed by the trace's own clock, so a range of steps does not apply: these figures cover the "
           "whole trace. Choose the recorded schedule to restrict them.";
}

std::vector<SliceTotals> sliceTotals(const Query &query, const Job &job)
{
    const Slices *slices = query.events().slices.get();
    const SliceSelection selection(query, job);
    NameTotals sums(slices ? slices->names.size() : 0);
    for (const std::uint32_t track : selection.programTracks()) {
        if (slices->tracks[track].newestOwnsTime)
            sums.addByNewest(selection, track);
        else
            sums.addByParents(selection, track);
    }

    std::vector<SliceTotals> totals = std::move(sums.totals);
    std::erase_if(totals, [](const SliceTotals &named) { return named.calls == 0; });
    std::ranges::sort(totals, [&](const SliceTotals &a, const SliceTotals &b) {
        const std::vector<std::string> &names = query.events().slices->names;
        return a.total != b.total ? a.total > b.total : names[a.name] < names[b.name];
    });
    return totals;
}

std::vector<SlicePlace> slicesNamed(const Query &query, std::string_view name, const Job &job)
{
    if (!query.events().slices)
        return {};
    const std::vector<std::string> &names = query.events().slices->names;
    const auto wanted = std::uint32_t(std::ranges::find(names, name) - names.begin());
    std::vector<SlicePlace> places;
    const auto collect = [&](const SlicePlace &place, const Slice &slice, Span /*clipped*/) {
        if (slice.name == wanted && !slice.isInstant)
            places.push_back(place);
    };
    const SliceSelection selection(query, job);
    for (const std::uint32_t track : selection.programTracks())
        selection.forEachIn(track, collect);
    std::ranges::stable_sort(places, {}, [](const SlicePlace &place) { return place.span.begin; });
    return places;
}

} // namespace corelane
