#include "core/scheduler/segments.h"

#include <tuple>

namespace corelane::scheduler {
namespace {

/// Of a thread's segments with one start, all but the latest lose their thread.
void assignStops(std::vector<std::vector<Segment>> &cpus)
{
    std::vector<Segment *> all;
    for (std::vector<Segment> &segments : cpus) {
        for (Segment &segment : segments)
            all.push_back(&segment);
    }
    std::ranges::stable_sort(all, {},
                             [](const Segment *one) { return std::tuple(one->thread, one->start, one->timestamp); });
    for (std::size_t index = 0; index + 1 < all.size(); ++index) {
        Segment &segment = *all[index];
        const Segment &next = *all[index + 1];
        if (next.thread != segment.thread)
            continue;
        segment.stop = next.start;
        if (next.start == segment.start)
            segment.thread = noThread;
    }
}

std::vector<Segment> mergedNeighbours(const std::vector<Segment> &segments)
{
    std::vector<Segment> merged;
    for (const Segment &segment : segments) {
        if (segment.thread == noThread)
            continue;
        if (!merged.empty() && merged.back().thread == segment.thread && merged.back().stop == segment.start)
            merged.back().stop = segment.stop;
        else
            merged.push_back(segment);
    }
    return merged;
}

} // namespace

std::vector<std::vector<Segment>> segmentsOf(const std::vector<ReplayCpu> &cpus)
{
    std::vector<std::vector<Segment>> result;
    for (const ReplayCpu &cpu : cpus) {
        std::vector<Segment> &segments = result.emplace_back();
        for (const ReplayEntry &entry : cpu.entries) {
            if (segments.empty() || segments.back().thread != entry.thread || segments.back().start != entry.start)
                segments.push_back({entry.thread, entry.timestamp, entry.start});
        }
    }
    assignStops(result);
    for (std::vector<Segment> &segments : result)
        segments = mergedNeighbours(segments);
    return result;
}

} // namespace corelane::scheduler
