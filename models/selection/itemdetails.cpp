#include "models/selection/itemdetails.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/analysis/schedule/totals.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"
#include "models/timeline/lanes.h"

#include <fmt/format.h>

namespace corelane {
namespace {

std::string threadsTitle(const Trace &trace, const std::vector<ThreadIndex> &threads)
{
    if (threads.size() == 1)
        return threadTitle(trace, threads.front());
    for (const Process &process : trace.processes) {
        const auto isIn = [&](const Thread &thread) {
            return thread.pid == process.pid && thread.job == process.job && thread.processLife == process.life;
        };
        if (!threads.empty()
            && std::ranges::all_of(threads, [&](ThreadIndex thread) { return isIn(trace.threads[thread]); })
            && std::ranges::count_if(trace.threads, isIn) == std::ssize(threads))
            return fmt::format("{} {}", process.name.empty() ? "process" : process.name, process.pid);
    }
    return formatCount(std::ssize(threads), "thread");
}

void addTotals(const Query &query, ItemDetails &result, const Job &job)
{
    const Schedule &schedule = *query.schedule;
    RunTotals sum;
    for (const RunTotals &core : scheduleTotals(query, job).cores)
        sum = {sum.busy + core.busy, sum.runs + core.runs, sum.instructions + core.instructions,
               sum.preempts + core.preempts, sum.migrations + core.migrations};
    Time runnable = 0;
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread)
        runnable += query.includes(thread) ? runnableTime(schedule, thread, query.span()) : 0;
    result.details.push_back(
        {"Ran", fmt::format("{} in {}", formatDuration(sum.busy, schedule.axis), formatCount(sum.runs, "run"))});
    result.details.push_back(
        {"Cores busy", describeBusyCores(double(sum.busy) / double(std::max<Time>(query.span().length(), 1)), query)});
    result.details.push_back({"Queued", formatDuration(runnable, schedule.axis)});
    if (schedule.countsInstructions && schedule.axis != Axis::Steps)
        result.details.push_back({"Instructions", formatCount(sum.instructions)});
    result.details.push_back({"Preempted", formatCount(sum.preempts, "time")});
    result.details.push_back({"Migrated", formatCount(sum.migrations, "time")});
}

} // namespace

std::string threadTitle(const Trace &trace, ThreadIndex index)
{
    const Thread &thread = trace.threads[index];
    return thread.name.empty() ? "Thread " + labelOf(thread) : labelOf(thread);
}

std::string_view causeOf(const Schedule &schedule, const StateChange &change)
{
    return change.cause() < schedule.blockCauses.size() ? std::string_view(schedule.blockCauses[change.cause()]) : "";
}

void addWaker(const Query &query, const Selection &item, ItemDetails &result)
{
    if (const std::optional<Selection> waker = wakerOf(query, item))
        result.details.push_back({query.schedule->wakersInferred ? "Woken by (inferred)" : "Woken by",
                                  labelOf(query.trace->threads[waker->threads.front()]), waker});
    const std::vector<StateChange> &changes = query.schedule->threads[item.threads.front()];
    const std::size_t state = stateIndexOf(*query.schedule, item);
    const bool isBlocked =
        changes[state].state == ThreadState::Blocked || changes[state].state == ThreadState::Uninterruptible;
    const std::size_t wake = isBlocked ? state + 1 : state - std::size_t(item.isRun());
    if (query.schedule->recordsWakes && !query.schedule->wakersInferred
        && query.schedule->kind == ScheduleKind::Recorded && wake < changes.size() && changes[wake].woken
        && changes[wake].waker() == StateChange::noDetail)
        result.details.push_back({"Woken by", "no thread: a timer or an interrupt"});
}

std::optional<std::size_t> queueingOf(const Schedule &schedule, const Selection &item)
{
    const std::vector<StateChange> &changes = schedule.threads[item.threads.front()];
    const std::size_t index = stateIndexOf(schedule, item) - std::size_t(item.isRun());
    const bool isQueueing = index < changes.size() && changes[index].state == ThreadState::Runnable
        && !schedule.stateSpan(item.threads.front(), index).empty();
    return isQueueing ? std::optional(index) : std::nullopt;
}

void addRanInstead(const Query &query, const Selection &item, ItemDetails &result)
{
    constexpr std::size_t mostNamed = 3;
    const Schedule &schedule = *query.schedule;
    const std::vector<StateChange> &changes = schedule.threads[item.threads.front()];
    const auto queueing = queueingOf(schedule, item);
    if (!queueing || *queueing + 1 >= changes.size() || changes[*queueing + 1].state != ThreadState::Running)
        return;
    const Span wait = schedule.stateSpan(item.threads.front(), *queueing);
    const std::uint32_t coreIndex = changes[*queueing + 1].core();
    const std::vector<Run> &runs = schedule.cores.at(coreIndex).runs;
    std::map<ThreadIndex, std::pair<Time, std::size_t>> timeAndRun;
    for (const Run &run : overlapping(runs, wait))
        timeAndRun[run.thread] = {timeAndRun[run.thread].first + run.span.clippedTo(wait).length(),
                                  std::size_t(&run - runs.data())};
    std::vector<std::pair<Time, std::size_t>> longest;
    longest.reserve(timeAndRun.size());
    for (const auto &[thread, entry] : timeAndRun)
        longest.push_back(entry);
    std::ranges::sort(longest, std::greater());
    for (std::size_t rank = 0; rank < std::min(longest.size(), mostNamed); ++rank) {
        const auto [time, index] = longest[rank];
        result.details.push_back({rank == 0 ? "Ran instead" : "",
                                  fmt::format("{}, {}", labelOf(query.trace->threads[runs[index].thread]),
                                              formatDuration(time, schedule.axis)),
                                  runSelection(schedule, coreIndex, index)});
    }
    if (longest.empty())
        result.details.push_back(
            {"Ran instead", schedule.gapsAreIdle ? "nothing: the core was idle" : "nothing that was traced"});
}

void addEnclosingSlices(const Query &query, const Selection &item, ItemDetails &result)
{
    constexpr std::size_t mostNamed = 12;
    const Slices *slices = slicesOnAxis(query);
    DetailSection section{"Inside"};
    for (std::size_t track = 0; slices && track < slices->tracks.size(); ++track) {
        const SliceTrack &own = slices->tracks[track];
        if (own.thread != item.threads.front())
            continue;
        for (std::uint32_t index = sliceAround(own.slices, item.span);
             index != Slice::noParent && section.details.size() < mostNamed; index = own.slices[index].parent) {
            const Selection slice = sliceSelection(*slices, track, index);
            section.details.push_back({formatNanoseconds(slice.span.length()), slice.name, slice});
        }
    }
    result.sections.push_back(std::move(section));
}

std::string describeBusyCores(double busy, const Query &query)
{
    return fmt::format("{:.{}f} of {}", busy, busy > 0 && busy < 0.095 ? 2 : 1, query.coreCount());
}

std::string describeFilter(const Query &query)
{
    return threadsTitle(*query.trace, *query.threads);
}

Detail whenDetail(const Query &query, Span span)
{
    std::string when = describeSpan(query, span);
    return {"When", when.erase(when.rfind(" ("))};
}

ItemDetails describeThreads(const Query &query, const Selection &selection, const Job &job)
{
    ItemDetails result{query.range ? "Selected range" : "Whole trace"};
    if (query.threads)
        result.title += ", only " + describeFilter(query);
    Query narrowed = query;
    if (!selection.threads.empty()) {
        narrowed.threads = selection.threads;
        result.title = threadsTitle(*query.trace, selection.threads);
    }
    if (const Thread *only = selection.threads.size() == 1 ? &query.trace->threads[selection.threads.front()] : nullptr;
        only && only->pid)
        result.details.push_back({"Process", std::to_string(*only->pid)});
    if (!query.extent().empty())
        result.details.push_back(
            {query.range ? "Range" : "Length",
             query.range ? describeSpan(query, query.span()) : formatDuration(query.extent().length(), query.axis())});
    if (hasCores(query))
        addTotals(narrowed, result, job);
    return result;
}

std::vector<Detail> topFunctions(const Query &query, const Job &job)
{
    constexpr std::size_t mostNamed = 5;
    if (!query.trace->defaultProfile() && !query.trace->instructionProfiler)
        return {};
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    std::vector<std::pair<std::int64_t, std::uint32_t>> self(profile->functions.size());
    double total = 0;
    for (const Sample &sample : profile->samples) {
        const std::vector<std::uint32_t> &stack = profile->stacks[sample.stack];
        if (stack.empty() || profile->locations[stack.front()].frames.empty())
            continue;
        const std::uint32_t function = profile->locations[stack.front()].frames.front().function;
        self[function] = {self[function].first + sample.value, function};
        total += double(sample.value);
    }
    std::ranges::sort(self, std::greater());
    std::vector<Detail> details;
    for (std::size_t rank = 0; rank < std::min(self.size(), mostNamed) && self[rank].first > 0; ++rank)
        details.push_back({formatShare(double(self[rank].first) / total), profile->functions[self[rank].second].name});
    return details;
}

} // namespace corelane
