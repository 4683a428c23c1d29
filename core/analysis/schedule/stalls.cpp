#include "core/analysis/schedule/stalls.h"

#include "core/analysis/schedule/statesweep.h"
#include "core/trace/slices.h"

#include <fmt/format.h>

#include <map>

namespace corelane {
namespace {

std::span<const SliceTrack> tracksOnAxis(const Query &query)
{
    const bool areOnAxis = query.events().slices && query.axis() == Axis::Nanoseconds;
    return areOnAxis ? std::span(query.events().slices->tracks) : std::span<const SliceTrack>();
}

bool isOwnTrack(const SliceTrack &track)
{
    return track.thread != noThread && track.kind == SliceKind::Synchronous;
}

ThreadIndex threadMostRun(const CoreLane &core, Span span)
{
    std::map<ThreadIndex, Time> times;
    for (const Run &run : overlapping(core.runs, span))
        times[run.thread] += run.span.clippedTo(span).length();
    const auto most = std::ranges::max_element(times, {}, [](const auto &entry) { return entry.second; });
    return most == times.end() ? noThread : most->first;
}

} // namespace

std::vector<Stall> longestStalls(const Query &query, const Job &job, std::size_t most)
{
    const Schedule &schedule = *query.schedule;
    const Span range = query.span();
    std::vector<const SliceTrack *> tracks(schedule.threads.size());
    for (const SliceTrack &track : tracksOnAxis(query)) {
        if (isOwnTrack(track) && !tracks[track.thread])
            tracks[track.thread] = &track;
    }
    const auto order = [](const Stall &stall) {
        return std::tuple(-stall.span.length(), stall.span.begin, stall.thread);
    };
    std::vector<Stall> stalls;
    Time shortest = 1;
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        if (!query.includes(thread))
            continue;
        job.checkStop();
        const std::vector<StateChange> &changes = schedule.threads[thread];
        for (std::size_t index = schedule.stateIndexAt(thread, range.begin);
             index < changes.size() && changes[index].time < range.end; ++index) {
            const Span span = schedule.stateSpan(thread, index).clippedTo(range);
            const ThreadState state = changes[index].state;
            if (span.length() >= shortest
                && (state == ThreadState::Runnable
                    || (isBlocked(state) && tracks[thread]
                        && sliceAround((*tracks[thread]).slices, span) != Slice::noParent)))
                stalls.push_back({span, thread, std::uint32_t(index)});
        }
        if (stalls.size() > most) {
            std::ranges::nth_element(stalls, stalls.begin() + std::ptrdiff_t(most), {}, order);
            shortest = stalls[most].span.length();
            stalls.resize(most);
        }
    }
    std::ranges::sort(stalls, {}, order);
    return stalls;
}

StallDetail detailOf(const Query &query, const Stall &stall)
{
    const Schedule &schedule = *query.schedule;
    const std::vector<StateChange> &changes = schedule.threads[stall.thread];
    const StateChange &change = changes[stall.change];
    const StateChange next = stall.change + 1 < changes.size() ? changes[stall.change + 1] : StateChange();
    StallDetail detail{.isRunnable = change.state == ThreadState::Runnable};
    detail.waker = wakerOf(detail.isRunnable ? change : next);
    if (detail.isRunnable && next.state == ThreadState::Running)
        detail.ranInstead = threadMostRun(schedule.cores[next.core()], stall.span);
    if (change.cause() < schedule.blockCauses.size())
        detail.cause = schedule.blockCauses[change.cause()];

    const std::span<const SliceTrack> tracks = tracksOnAxis(query);
    const auto track = std::ranges::find_if(
        tracks, [&](const SliceTrack &candidate) { return candidate.thread == stall.thread && isOwnTrack(candidate); });
    if (track == tracks.end())
        return detail;
    for (std::uint32_t index = sliceAround((*track).slices, stall.span); index != Slice::noParent;
         index = track->slices[index].parent)
        detail.slices.push_back(query.events().slices->names[track->slices[index].name]);
    std::ranges::reverse(detail.slices);
    return detail;
}

std::string describeStall(const Query &query, const Stall &stall)
{
    const StallDetail detail = detailOf(query, stall);
    const std::vector<Thread> &threads = query.trace->threads;
    std::string text = fmt::format("{} {} for {}", labelOf(threads[stall.thread]),
                                   detail.isRunnable ? "waits for a core" : "is blocked",
                                   formatDuration(stall.span.length(), query.axis()));
    if (!detail.slices.empty())
        text += " in " + (detail.slices.size() > 1 ? detail.slices.front() + " › " : "") + detail.slices.back();
    if (detail.ranInstead != noThread)
        text += fmt::format(", while {} runs", labelOf(threads[detail.ranInstead]));
    if (!detail.isRunnable && detail.waker != noThread)
        text += fmt::format(", until {} wakes it", labelOf(threads[detail.waker]));
    return text;
}

} // namespace corelane
