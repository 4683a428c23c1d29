#include "tests/fuzz/invariants.h"

#include "core/base/limits.h"
#include "core/import/tracecache.h"
#include "core/trace/profile.h"
#include "core/trace/slices.h"

#include <map>
#include <set>
#include <stdexcept>
#include <utility>

namespace corelane::fuzz {
namespace {

void require(bool holds, const char *promise)
{
    if (!holds)
        throw std::logic_error(std::string("broken invariant: ") + promise);
}

bool liesIn(Span inner, Span outer)
{
    return outer.begin <= inner.begin && inner.begin <= inner.end && inner.end <= outer.end;
}

void checkLane(const CoreLane &core, const Schedule &schedule)
{
    std::vector<Span> all;
    const auto add = [&](const auto &items) {
        Time free = -limits::time;
        for (const auto &item : items) {
            require(liesIn(spanOf(item), {free, limits::time}), "a core's spans are sorted and in range");
            free = spanOf(item).end;
            if (!spanOf(item).empty())
                all.push_back(spanOf(item));
        }
    };
    add(core.runs);
    add(core.waits);
    add(core.unknown);
    std::ranges::sort(all, {}, &Span::begin);
    require(std::ranges::adjacent_find(all, [](Span first, Span next) { return next.begin < first.end; }) == all.end(),
            "runs, waits and unknown spans do not overlap");
    require(core.instructions.size() == (schedule.countsInstructions ? core.runs.size() : 0),
            "each run has its instructions");
    for (const Run &run : core.runs)
        require(liesIn(run.span, schedule.span) && run.thread < schedule.threads.size(), "a run is in its schedule");
}

void checkChange(const StateChange &change, const Schedule &schedule)
{
    require(liesIn({change.time, change.time}, schedule.span), "the schedule's span holds every state change");
    const bool hasDetail = change.detail != StateChange::noDetail;
    if (change.state == ThreadState::Running)
        require(change.detail < schedule.cores.size(), "a running thread is on a core");
    else if (change.state == ThreadState::Runnable)
        require(!hasDetail || change.detail < schedule.threads.size(), "a waker is a thread");
    else if (change.state == ThreadState::Blocked || change.state == ThreadState::Uninterruptible)
        require(!hasDetail || change.detail < schedule.blockCauses.size(), "a block's cause is listed");
}

void checkSlices(const Slices &slices)
{
    require(std::set(slices.names.begin(), slices.names.end()).size() == slices.names.size(), "names are distinct");
    std::set<ThreadIndex> threads;
    for (const SliceTrack &track : slices.tracks) {
        require(track.thread == noThread || threads.insert(track.thread).second, "a thread has one slice track");
        require(std::ranges::is_sorted(track.slices, {}, [](const Slice &slice) { return slice.span.begin; }),
                "slices are in the order in which they were opened");
        std::map<std::uint32_t, Time> rowEnds;
        for (const Slice &slice : track.slices) {
            Time &end = rowEnds.try_emplace(slice.depth, slice.span.begin).first->second;
            require(std::exchange(end, slice.span.end) <= slice.span.begin, "the slices of a row do not overlap");
            require(slice.parent == Slice::noParent || liesIn(slice.span, track.slices[slice.parent].span),
                    "a slice lies in its parent");
        }
    }
    for (const CounterTrack &counter : slices.counters)
        require(std::ranges::is_sorted(counter.points, {}, &CounterPoint::time), "a counter is in time order");
    require(std::ranges::is_sorted(slices.flows), "flows are sorted");
}

void checkProfile(const Profile &profile, bool isHeap)
{
    require(!profile.timed || std::ranges::is_sorted(profile.samples, {}, &Sample::time), "samples are in time order");
    // Each context of a heap profile has a stack of its own.
    require(isHeap || std::set(profile.stacks.begin(), profile.stacks.end()).size() == profile.stacks.size(),
            "stacks are distinct");
    for (const Location &location : profile.locations)
        require(!location.frames.empty(), "every location has frames");
}

} // namespace

void checkInvariants(const Schedule &schedule, std::size_t threads)
{
    require(liesIn(schedule.span, {-limits::time, limits::time}), "the schedule's span is in range");
    require(schedule.threads.size() == threads, "each thread has its states");
    require(std::ranges::adjacent_find(schedule.cores, std::greater_equal(), &CoreLane::id) == schedule.cores.end(),
            "cores are in ascending order");
    std::vector<std::int64_t> runs(threads);
    for (const CoreLane &core : schedule.cores) {
        checkLane(core, schedule);
        for (const Run &run : core.runs)
            ++runs[run.thread];
    }
    for (std::size_t thread = 0; thread < threads; ++thread) {
        const std::vector<StateChange> &changes = schedule.threads[thread];
        require(std::ranges::is_sorted(changes, {}, &StateChange::time), "state changes are in time order");
        require(std::ranges::count(changes, ThreadState::Running, &StateChange::state) == runs[thread],
                "a thread is running once for each run");
        for (const StateChange &change : changes)
            checkChange(change, schedule);
    }
}

void checkInvariants(const Trace &trace)
{
    if (trace.recorded)
        checkInvariants(*trace.recorded, trace.threads.size());
    if (trace.slices)
        checkSlices(*trace.slices);
    for (const std::shared_ptr<const Profile> &profile : trace.profiles)
        checkProfile(*profile, trace.heap != nullptr);
    // The cache checks the remaining indexes and times when it reads a trace back.
    const Trace storable{.span = trace.span,
                         .threads = trace.threads,
                         .syscalls = trace.syscalls,
                         .slices = trace.slices,
                         .profiles = trace.profiles};
    require(unpackTrace(packTrace(storable).value()).has_value(), "indexes and times are in range");
}

} // namespace corelane::fuzz
