#include "core/formats/otf/assemble.h"

#include "core/base/tickrate.h"
#include "core/import/importer.h"

#include <fmt/format.h>

#include <cmath>

namespace corelane::otf {
namespace {

constexpr Damage unclosedRegion{"an unclosed region was ended at the trace's last event", {}, "unclosed_region"};
constexpr Damage unmatchedLeave{"a leave matches no open region, and was ignored", {}, "unmatched_end"};
constexpr Damage backwardTime{
    "an event's time runs backwards, so it got that of the event before", {}, "backward_time"};
constexpr Damage undefinedRegion{"a region has no definition, so it is named by its number",
                                 "Check that the trace's .def files are all there.", "undefined_region"};

/// The name and the category of each of the log's labels.
std::vector<std::pair<std::uint32_t, std::uint32_t>> resolveLabels(Contents &contents, const ThreadLog &log,
                                                                   SliceBuilder &slices)
{
    std::vector<std::pair<std::uint32_t, std::uint32_t>> resolved;
    for (const ThreadLog::Label &label : log.labels) {
        const auto *region = std::get_if<std::uint64_t>(&label);
        if (region && !contents.regionNames.contains(*region)) {
            contents.regionNames[*region] = fmt::format("region {}", *region);
            contents.damage.note(undefinedRegion, log.file);
        }
        resolved.emplace_back(slices.addName(region ? contents.regionNames[*region] : std::get<std::string>(label)),
                              region ? slices.addCategory(contents.regionCategories[*region]) : 0);
    }
    return resolved;
}

/// A message joins the calls that sent and received it. Outside any such call, its own instant stands in.
void placeMessages(Contents &contents, ThreadLog &log)
{
    for (std::vector<MessageEnd> *ends : {&log.sends, &log.receives}) {
        for (MessageEnd &end : *ends) {
            const bool isInRegion = end.region != Slice::noParent;
            const std::string_view name = isInRegion
                ? std::string_view(contents.regionNames[std::get<0>(log.labels[log.slices[end.region].name])])
                : "";
            end.region = name.starts_with("MPI_") || name.starts_with("mpi_") ? end.region : end.instant;
        }
    }
}

SliceChannel addTrack(Contents &contents, ThreadIndex thread, Time traceEnd, SliceBuilder &slices)
{
    ThreadLog &log = contents.logs[thread];
    contents.damage.note(backwardTime, log.file, {}, log.backwardTimes);
    contents.damage.note(unmatchedLeave, log.file, {}, log.unmatchedLeaves);
    contents.damage.note(unclosedRegion, log.file, {}, std::int64_t(log.open.size()));
    while (const std::optional<std::uint32_t> slice = log.open.close())
        log.slices[*slice].span.end = traceEnd;
    const auto labels = resolveLabels(contents, log, slices);
    placeMessages(contents, log);
    for (Slice &slice : log.slices) {
        std::tie(slice.name, slice.category) = labels[slice.name];
        if (slice.arguments != 0)
            slice.arguments = slices.addArguments(log.argumentSets[slice.arguments]);
    }
    log.argumentSets = {};
    return slices.addChannel({.thread = thread, .slices = std::move(log.slices), .newestOwnsTime = true});
}

/// A sum that only ever grows draws as a ramp, which shows nothing. Its slope shows where the work was.
void turnIntoRate(CounterTrack &counter)
{
    if (counter.points.front().time == counter.points.back().time)
        return;
    std::vector<CounterPoint> rates;
    CounterPoint from = counter.points.front();
    for (const CounterPoint &to : counter.points) {
        if (to.time == from.time)
            continue;
        const double rate = (to.value - from.value) * TickRate::nanosecondsPerSecond / double(to.time - from.time);
        if (std::isfinite(rate))
            rates.push_back({from.time, rate});
        from = to;
    }
    rates.push_back({from.time, 0});
    counter.points = std::move(rates);
    counter.unit = (counter.unit == "#" ? "" : counter.unit) + "/s";
}

void addCounters(Contents &contents, SliceBuilder &slices, const Job &job)
{
    for (ThreadIndex thread = 0; thread < contents.logs.size(); ++thread) {
        IdMap<std::vector<CounterPoint>> &points = contents.logs[thread].counters;
        std::vector<std::uint64_t> ids;
        for (const auto &[id, values] : points)
            ids.push_back(id);
        std::ranges::sort(ids);
        for (const std::uint64_t id : ids) {
            job.checkStop();
            const CounterDefinition &defined =
                contents.counters.try_emplace(id, CounterDefinition{fmt::format("counter {}", id)}).first->second;
            const SliceBuilder::Counter counter =
                slices.addCounter({thread, defined.name, defined.unit, std::move(points[id])});
            if (defined.isCumulative)
                turnIntoRate(slices.heading(counter));
        }
    }
}

void matchMessages(Contents &contents, const std::vector<SliceChannel> &tracks, SliceBuilder &slices, const Job &job)
{
    const auto channelOf = [](const MessageEnd &end) { return std::tuple(end.peer, end.communicator, end.tag); };
    IdMap<ThreadIndex> threadOfId;
    for (ThreadIndex thread = 0; thread < contents.logs.size(); ++thread) {
        job.checkStop();
        threadOfId[std::uint64_t(contents.threads[thread].tid)] = thread;
        std::ranges::stable_sort(contents.logs[thread].sends, {}, channelOf);
        std::ranges::stable_sort(contents.logs[thread].receives, {}, channelOf);
    }
    for (ThreadIndex sender = 0; sender < contents.logs.size(); ++sender) {
        const std::vector<MessageEnd> &sends = contents.logs[sender].sends;
        for (auto first = sends.begin(); first != sends.end();) {
            job.checkStop();
            const auto last = std::ranges::upper_bound(first, sends.end(), channelOf(*first), {}, channelOf);
            if (const auto receiver = threadOfId.find(first->peer); receiver != threadOfId.end()) {
                const std::tuple channel(std::uint64_t(contents.threads[sender].tid), first->communicator, first->tag);
                const auto got =
                    std::ranges::equal_range(contents.logs[receiver->second].receives, channel, {}, channelOf);
                for (auto receive = got.begin(); receive != got.end() && first != last; ++receive, ++first)
                    slices.flows.connect(slices.tagOf(tracks[sender], first->region),
                                         slices.tagOf(tracks[receiver->second], receive->region));
            }
            first = last;
        }
    }
}

std::vector<Count> countsOf(const Contents &contents)
{
    const auto sum = [&](auto of) {
        std::int64_t total = 0;
        for (const ThreadLog &log : contents.logs)
            total += std::invoke(of, log);
        return total;
    };
    return {{"regions", std::ssize(contents.regionNames)},
            {"enters", sum(&ThreadLog::enters)},
            {"leaves", sum(&ThreadLog::leaves)},
            {"messages", sum([](const ThreadLog &log) { return std::ssize(log.sends); })},
            {"counters", sum(&ThreadLog::counterRecords)}};
}

} // namespace

Trace assemble(const std::filesystem::path &file, Contents contents, const Job &job)
{
    Importer importer(file);
    importer.counts = countsOf(contents);
    importer.clocks = std::move(contents.clocks);
    importer.samples = std::move(contents.callingContexts);
    Extent extent;
    for (const ThreadLog &log : contents.logs)
        extent.add(log.extent);
    importer.noteEvent(extent.span().begin);
    importer.noteEvent(extent.span().end);
    for (const Process &process : contents.processes)
        importer.threads.process(process.pid).name = process.name;

    std::vector<SliceChannel> tracks;
    for (const Thread &listed : contents.threads) {
        job.checkStop();
        const ThreadIndex thread = importer.threads.startAnother(listed.tid);
        importer.threads.setPid(thread, listed.pid.value(), InfoSource::Declared);
        importer.threads.setName(thread, listed.name, InfoSource::Declared);
        tracks.push_back(addTrack(contents, thread, extent.last, importer.slices));
        for (const auto &[time, context] : contents.logs[thread].samples)
            importer.samples.addSample(time, thread, context);
    }
    addCounters(contents, importer.slices, job);
    matchMessages(contents, tracks, importer.slices, job);
    importer.diagnostics.add(contents.damage);
    Trace trace = importer.finish(job);
    trace.systemIds = std::move(contents.systemIds);
    // A trace of regions that happens to have none still gives its empty table.
    if (!trace.slices)
        trace.slices = std::make_shared<const Slices>();
    return trace;
}

} // namespace corelane::otf
