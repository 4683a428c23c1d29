#include "models/selection/selection.h"

#include "models/selection/waitdetails.h"

namespace corelane {
namespace {

std::optional<Selection> stateAt(const Schedule &schedule, ThreadIndex thread, Span span)
{
    const std::vector<StateChange> &changes = schedule.threads[thread];
    for (std::size_t index = schedule.stateIndexAt(thread, span.begin);
         index < changes.size() && changes[index].time == span.begin; --index) {
        if (Selection item = stateSelection(schedule, thread, index); item.span == span)
            return item;
    }
    return std::nullopt;
}

/// A wait lasts from a call to its return, and so a little longer than the block in it.
std::optional<Selection> blockInWait(const Query &query, ThreadIndex thread, Span span)
{
    const Synchronization *synchronization = synchronizationOnAxis(query);
    const Wait *wait = synchronization ? synchronization->waitAt(thread, span.begin) : nullptr;
    const std::vector<StateChange> &changes = query.schedule->threads[thread];
    for (std::size_t index = query.schedule->stateIndexAt(thread, span.begin);
         wait && wait->span == span && index < changes.size() && changes[index].time < span.end; ++index) {
        if (changes[index].state == ThreadState::Blocked || changes[index].state == ThreadState::Uninterruptible)
            return stateSelection(*query.schedule, thread, index);
    }
    return std::nullopt;
}

std::optional<Selection> sliceAt(const Slices &slices, ThreadIndex thread, Span span, const std::string &name)
{
    for (std::size_t track = 0; track < slices.tracks.size(); ++track) {
        if (slices.tracks[track].thread != thread)
            continue;
        const std::vector<Slice> &own = slices.tracks[track].slices;
        for (const Slice &slice :
             std::ranges::equal_range(own, span.begin, {}, [](const Slice &each) { return each.span.begin; })) {
            if (slice.span == span && slices.names[slice.name] == name)
                return sliceSelection(slices, track, std::size_t(&slice - own.data()));
        }
    }
    return std::nullopt;
}

} // namespace

Selection runSelection(const Schedule &schedule, std::size_t core, std::size_t index)
{
    const Run &run = schedule.cores[core].runs[index];
    return {{run.thread}, {TrackKind::Core, std::uint32_t(core)}, index, run.span};
}

Selection stateSelection(const Schedule &schedule, ThreadIndex thread, std::size_t index)
{
    const StateChange &change = schedule.threads[thread][index];
    if (change.core() < schedule.cores.size()) {
        const std::vector<Run> &runs = schedule.cores[change.core()].runs;
        const auto sameStart =
            std::ranges::equal_range(runs, change.time, {}, [](const Run &run) { return run.span.begin; });
        // Runs of no length can share a start, so count which of the thread's own this one is.
        const std::vector<StateChange> &changes = schedule.threads[thread];
        std::size_t earlier = 0;
        for (std::size_t before = index; before > 0 && changes[before - 1].time == change.time; --before)
            earlier += std::size_t(changes[before - 1] == change);
        for (const Run &run : sameStart) {
            if (run.thread == thread && earlier-- == 0)
                return runSelection(schedule, change.core(), std::size_t(&run - runs.data()));
        }
    }
    return {{thread}, {TrackKind::Thread, thread}, index, schedule.stateSpan(thread, index)};
}

Selection sliceSelection(const Slices &slices, std::size_t track, std::size_t index)
{
    const SliceTrack &owner = slices.tracks[track];
    const Slice &slice = owner.slices[index];
    Selection selection{{}, {TrackKind::Slices, std::uint32_t(track)}, index, slice.span, slices.names[slice.name]};
    if (owner.thread != noThread)
        selection.threads = {owner.thread};
    return selection;
}

std::size_t stateIndexOf(const Schedule &schedule, const Selection &item)
{
    if (!item.isRun())
        return item.index;
    const ThreadIndex thread = item.threads.front();
    const std::vector<StateChange> &changes = schedule.threads[thread];
    const std::size_t latest = schedule.stateIndexAt(thread, item.span.begin);
    for (std::size_t index = latest; index < changes.size() && changes[index].time == item.span.begin; --index) {
        if (stateSelection(schedule, thread, index) == item)
            return index;
    }
    return latest;
}

std::optional<Selection> adjacentRun(const Query &query, const Selection &selection, Direction direction)
{
    if (!query.schedule || selection.threads.empty())
        return std::nullopt;
    const ThreadIndex thread = selection.threads.front();
    const std::vector<StateChange> &changes = query.schedule->threads[thread];
    std::size_t start = direction == Direction::Forward ? 0 : changes.size() - 1;
    if (selection.isRunOrState())
        start = stateIndexOf(*query.schedule, selection) + std::size_t(direction);
    const auto found = seekFrom(changes, start, direction,
                                [](const StateChange &change) { return change.state == ThreadState::Running; });
    return found ? std::optional(stateSelection(*query.schedule, thread, *found)) : std::nullopt;
}

std::optional<Selection> wakerOf(const Query &query, const Selection &selection)
{
    if (!selection.isRunOrState())
        return std::nullopt;
    const Schedule &schedule = *query.schedule;
    const std::vector<StateChange> &changes = schedule.threads[selection.threads.front()];
    // The wake comes just before a run, and just after a block.
    std::size_t index = stateIndexOf(schedule, selection);
    if (changes[index].state != ThreadState::Runnable)
        index += std::size_t(changes[index].state == ThreadState::Running ? Direction::Backward : Direction::Forward);
    if (index >= changes.size() || changes[index].state != ThreadState::Runnable
        || changes[index].waker() >= schedule.threads.size())
        return std::nullopt;
    const ThreadIndex waker = changes[index].waker();
    if (schedule.threads[waker].empty())
        return Selection{.threads = {waker}};
    // A waker that blocks in the same instant was still running just before it.
    return stateSelection(schedule, waker, schedule.stateIndexAt(waker, changes[index].time - 1));
}

Selection selectionOf(const Query &query, const Evidence &evidence)
{
    if (!evidence.span || evidence.threads.size() > 2)
        return {.threads = evidence.threads};
    const ThreadIndex thread = evidence.threads.empty() ? noThread : evidence.threads.front();
    std::optional<Selection> item;
    if (query.events().slices && !evidence.name.empty())
        item = sliceAt(*query.events().slices, thread, *evidence.span, evidence.name);
    if (!item && query.schedule && thread != noThread)
        item = stateAt(*query.schedule, thread, *evidence.span);
    if (!item && query.schedule && thread != noThread)
        item = blockInWait(query, thread, *evidence.span);
    return item.value_or(Selection{.threads = evidence.threads});
}

} // namespace corelane
