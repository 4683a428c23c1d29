#pragma once

#include "core/import/merge/clockmap.h"

namespace corelane {

/// How one input's times, threads and cores are numbered in the merged trace.
struct Renumbering {
    ClockMap time;
    std::vector<ThreadIndex> threads;
    std::int64_t firstCore = 0;
    /// Only those that change.
    std::map<TargetId, TargetId> pids;

    [[nodiscard]] ThreadIndex thread(ThreadIndex own) const { return own == noThread ? noThread : threads[own]; }

    template<class Track>
    void placeOwner(Track &track) const
    {
        track.thread = thread(track.thread);
        if (track.process && pids.contains(*track.process))
            track.process = pids.at(*track.process);
        if (track.core)
            *track.core += firstCore;
    }
};

} // namespace corelane
