#pragma once

#include "core/analysis/slices/slicetotals.h"
#include "core/base/limits.h"

namespace corelane {

/// The slices that a query asks about.
class SliceSelection {
public:
    SliceSelection(const Query &query, const Job &job) : m_query(query), m_job(job)
    {
        if (query.range && slicesAreOnAxis(query)) {
            m_bounds = query.span();
            m_window = query.window();
        }
    }

    [[nodiscard]] bool holds(Time time) const { return m_window.contains(time); }

    /// Calls `visit(place, name, clipped span)` for those of one track, chosen or not, in opening order.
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
                visit(SlicePlace{span, thread, track, index}, slices[index].name, span.clippedTo(m_bounds));
        }
    }

    /// The same for each chosen track, and `endTrack` after each.
    template<class Visit, class EndTrack>
    void forEach(Visit visit, EndTrack endTrack) const
    {
        const Slices *slices = m_query.events().slices.get();
        for (std::uint32_t track = 0; slices && track < slices->tracks.size(); ++track) {
            if (!m_query.includes(slices->tracks[track].thread))
                continue;
            forEachIn(track, visit);
            endTrack();
        }
    }

private:
    const Query &m_query;
    const Job &m_job;
    /// What slices are clipped to, and what picks them.
    Span m_bounds{-limits::time, limits::time};
    Span m_window{-limits::time, limits::time + 1};
};

/// One that a sweep along a track has entered.
struct OpenSlice {
    Time end = 0;
    std::uint32_t name = 0;
};

} // namespace corelane
