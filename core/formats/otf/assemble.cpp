#include "core/formats/otf/assemble.h"

#include "core/base/stringpool.h"
#include "core/base/tickrate.h"

#include <fmt/format.h>

#include <cmath>

namespace corelane::otf {
namespace {

constexpr Damage unclosedRegion{"an unclosed region was ended at the trace's last event"};
constexpr Damage unmatchedLeave{"a leave matches no open region, and was ignored"};
constexpr Damage backwardTime{"an event's time runs backwards, so it got that of the event before"};
constexpr Damage undefinedRegion{"a region has no definition, so it is named by its number",
                                 "Check that the trace's .def files are all there."};

void addTracks(Contents &contents, Time traceEnd, Slices &slices, const Job &job)
{
    StringPool names;
    IdMap<std::uint32_t> nameOfRegion;
    for (ThreadIndex thread = 0; thread < contents.logs.size(); ++thread) {
        job.checkStop();
        ThreadLog &log = contents.logs[thread];
        contents.damage.note(backwardTime, log.file, {}, log.backwardTimes);
        contents.damage.note(unmatchedLeave, log.file, {}, log.unmatchedLeaves);
        contents.damage.note(unclosedRegion, log.file, {}, std::int64_t(log.pairing.openCount()));
        while (log.pairing.leaveNewest(traceEnd)) {
        }

        std::vector<std::uint32_t> threadNames;
        for (const std::uint64_t region : log.pairing.regions()) {
            if (!nameOfRegion.contains(region)) {
                if (contents.regionNames.try_emplace(region, fmt::format("region {}", region)).second)
                    contents.damage.note(undefinedRegion, log.file);
                nameOfRegion[region] = names.intern(contents.regionNames[region]);
            }
            threadNames.push_back(nameOfRegion[region]);
        }
        SliceTrack track{.thread = thread, .slices = log.pairing.takeSlices()};
        for (Slice &slice : track.slices)
            slice.name = threadNames[slice.name];
        if (!track.slices.empty())
            slices.tracks.push_back(std::move(track));
    }
    slices.names = names.strings();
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

void addCounters(Contents &contents, Slices &slices, const Job &job)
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
            slices.counters.push_back({thread, defined.name, defined.unit, std::move(points[id])});
            if (defined.isCumulative)
                turnIntoRate(slices.counters.back());
        }
    }
}

std::vector<Message> matchMessages(Contents &contents, const Job &job)
{
    const auto channelOf = [](const MessageEnd &end) { return std::tuple(end.peer, end.communicator, end.tag); };
    IdMap<ThreadIndex> threadOfId;
    for (ThreadIndex thread = 0; thread < contents.logs.size(); ++thread) {
        job.checkStop();
        threadOfId[std::uint64_t(contents.threads[thread].tid)] = thread;
        std::ranges::stable_sort(contents.logs[thread].sends, {}, channelOf);
        std::ranges::stable_sort(contents.logs[thread].receives, {}, channelOf);
    }
    std::vector<Message> messages;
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
                    messages.push_back({first->time, receive->time, sender, receiver->second, first->bytes});
            }
            first = last;
        }
    }
    std::ranges::stable_sort(messages, {}, &Message::sent);
    return messages;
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

Trace assemble(Contents contents, const Job &job)
{
    Extent extent;
    for (const ThreadLog &log : contents.logs)
        extent.add(log.extent);
    Trace trace{.counts = countsOf(contents), .span = extent.span()};

    Slices slices;
    addTracks(contents, trace.span.end, slices, job);
    addCounters(contents, slices, job);
    slices.messages = matchMessages(contents, job);
    trace.slices = std::make_shared<const Slices>(std::move(slices));
    trace.threads = std::move(contents.threads);
    trace.processes = std::move(contents.processes);
    contents.damage.appendTo(trace.warnings);
    return trace;
}

} // namespace corelane::otf
