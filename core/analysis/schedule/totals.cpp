#include "core/analysis/schedule/totals.h"

#include <utility>

namespace corelane {
namespace {

void countMigrations(const Query &query, ThreadIndex thread, ScheduleTotals &totals)
{
    const Schedule &schedule = *query.schedule;
    const Span window = query.window();
    std::uint32_t lastCore = StateChange::noDetail;
    for (const StateChange &change : schedule.threads[thread]) {
        if (change.time >= window.end)
            break;
        if (change.state != ThreadState::Running)
            continue;
        if (lastCore != StateChange::noDetail && lastCore != change.core() && change.time >= window.begin) {
            ++totals.threads[thread].migrations;
            ++totals.cores[change.core()].migrations;
        }
        lastCore = change.core();
    }
}

} // namespace

ScheduleTotals scheduleTotals(const Query &query, const Job &job)
{
    ScheduleTotals totals{.threads = std::vector<RunTotals>(query.trace->threads.size())};
    if (!query.schedule)
        return totals;
    const Schedule &schedule = *query.schedule;
    const Span window = query.window();
    totals.cores.resize(schedule.cores.size());
    totals.threadsOnCore.resize(schedule.cores.size());

    std::vector<std::size_t> lastSeenOn(totals.threads.size(), SIZE_MAX);
    for (std::size_t core = 0; core < schedule.cores.size(); ++core) {
        job.checkStop();
        const CoreLane &lane = schedule.cores[core];
        for (const Run &run : overlapping(lane.runs, window)) {
            if (!query.includes(run.thread))
                continue;
            const auto index = std::size_t(&run - lane.runs.data());
            const std::int64_t instructions =
                schedule.countsInstructions ? instructionsWithin(lane, index, window).count : 0;
            for (RunTotals *sum : {&totals.threads[run.thread], &totals.cores[core]}) {
                sum->busy += run.span.clippedTo(window).length();
                sum->runs += 1;
                sum->instructions += instructions;
                sum->preempts += std::int64_t(run.reason == EndReason::Preempt && run.span.end <= window.end);
            }
            totals.threadsOnCore[core] += std::int64_t(std::exchange(lastSeenOn[run.thread], core) != core);
        }
    }
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        job.checkStop();
        if (query.includes(thread))
            countMigrations(query, thread, totals);
    }
    return totals;
}

CoreGaps gapsOf(const Schedule &schedule, const CoreLane &core, Span span, Time busy)
{
    const Time wait = timeCovered(core.waits, span);
    if (!schedule.gapsAreIdle)
        return {.wait = wait, .unknown = span.length() - busy - wait};
    const Span active = core.active.clippedTo(span);
    return {std::max<Time>(0, active.length() - busy - wait - timeCovered(core.unknown, active)), wait,
            timeCovered(core.unknown, span)};
}

Time runnableTime(const Schedule &schedule, ThreadIndex thread, Span span)
{
    const std::vector<StateChange> &changes = schedule.threads[thread];
    Time total = 0;
    for (std::size_t index = schedule.stateIndexAt(thread, span.begin);
         index + 1 < changes.size() && changes[index].time < span.end; ++index) {
        // A trace without wakes knows of a few by chance, such as forks; counting those alone would mislead.
        const bool isCounted = schedule.recordsWakes || !changes[index].woken;
        if (changes[index].state == ThreadState::Runnable && isCounted
            && changes[index + 1].state == ThreadState::Running)
            total += schedule.stateSpan(thread, index).clippedTo(span).length();
    }
    return total;
}

InstructionRange instructionsWithin(const CoreLane &core, std::size_t index, Span span)
{
    const Span whole = core.runs[index].span;
    const InstructionRange all = core.instructions[index];
    if (whole.empty())
        return all;
    const auto doneBy = [&](Time time) {
        const Time elapsed = std::clamp(time, whole.begin, whole.end) - whole.begin;
        return std::int64_t(__int128_t(all.count) * elapsed / whole.length());
    };
    return {all.first + doneBy(span.begin), doneBy(span.end) - doneBy(span.begin)};
}

} // namespace corelane
