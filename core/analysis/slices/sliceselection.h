#pragma once

#include "core/analysis/slices/slicetotals.h"
#include "core/base/limits.h"
#include "core/query/chosenowners.h"

namespace corelane {

/// The slices that a query asks about.
class SliceSelection {
public:
    SliceSelection(const Query &query, const Job &job);

    [[nodiscard]] bool holds(Time time) const { return m_window.contains(time); }

    /// Calls `visit(time, value)` for the values that hold in the range. One that was set before it starts with it.
    template<class Visit>
    void forEachValue(const CounterTrack &counter, Visit visit) const
    {
        auto point = std::ranges::lower_bound(counter.points, m_window.begin, {}, &CounterPoint::time);
        if (point != counter.points.begin() && !m_window.empty()
            && (point == counter.points.end() || point->time > m_window.begin))
            visit(m_window.begin, point[-1].value);
        for (; point != counter.points.end() && point->time < m_window.end; ++point)
            visit(point->time, point->value);
    }

    template<class Track>
    [[nodiscard]] bool includes(const Track &track) const
    {
        return m_owners.include(track);
    }

    /// Calls `visit(place, slice, clipped span)` for those of one track, chosen or not, in order, instants too.
    template<class Visit>
    void forEachIn(std::uint32_t track, Visit visit) const
    {
        constexpr std::uint32_t slicesBetweenStopChecks = 4096;
        const ThreadIndex thread = m_query.events().slices->tracks[track].thread;
        const std::vector<Slice> &slices = m_query.events().slices->tracks[track].slices;
        if (m_window.empty())
            return;
        for (std::uint32_t index = 0; index < slices.size() && slices[index].span.begin < m_window.end; ++index) {
            if (index % slicesBetweenStopChecks == 0)
                m_job.checkStop();
            const Span span = slices[index].span;
            if (span.end > m_window.begin || span.begin >= m_window.begin)
                visit(SlicePlace{span, thread, track, index}, slices[index], span.clippedTo(m_bounds));
        }
    }

    /// The chosen tracks that hold the program's own slices.
    [[nodiscard]] std::vector<std::uint32_t> programTracks() const;

    /// Walks a track's slices, but no instants, as the trees that they form. It calls `enter(place, slice, clipped
    /// span)` before a slice's children and `leave(slice, self time)` after them.
    template<class Enter, class Leave>
    void walkTrees(std::uint32_t track, Enter enter, Leave leave) const
    {
        const SliceTrack &owner = m_query.events().slices->tracks[track];
        std::vector<std::pair<std::uint32_t, Time>> open;
        const auto leaveUntil = [&](std::uint32_t parent) {
            for (; !open.empty() && open.back().first != parent; open.pop_back())
                leave(owner.slices[open.back().first], open.back().second);
        };
        const auto visit = [&](const SlicePlace &place, const Slice &slice, Span clipped) {
            if (slice.isInstant)
                return;
            leaveUntil(slice.parent);
            if (!open.empty())
                open.back().second -= std::min(open.back().second, clipped.length());
            open.emplace_back(place.index, clipped.length());
            enter(place, slice, clipped);
        };
        if (owner.kind != SliceKind::Asynchronous) {
            forEachIn(track, visit);
        } else {
            for (const SlicePlace &place : placesByTree(track))
                visit(place, owner.slices[place.index], place.span.clippedTo(m_bounds));
        }
        leaveUntil(Slice::noParent);
    }

private:
    /// The trees of an asynchronous track interleave, and this puts them one after another.
    [[nodiscard]] std::vector<SlicePlace> placesByTree(std::uint32_t track) const;

    const Query &m_query;
    const Job &m_job;
    /// What slices are clipped to, and what picks them.
    Span m_bounds{-limits::time, limits::time};
    Span m_window{-limits::time, limits::time + 1};
    ChosenOwners m_owners;
};

/// For each slice, the index of its outermost ancestor, or its own.
[[nodiscard]] std::vector<std::uint32_t> rootsOf(const std::vector<Slice> &slices);

/// One that a sweep along a track has entered.
struct OpenSlice {
    Time end = 0;
    std::uint32_t name = 0;
};

} // namespace corelane
