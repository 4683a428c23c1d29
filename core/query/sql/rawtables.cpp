#include "core/base/limits.h"
#include "core/query/chosenowners.h"
#include "core/query/sql/source.h"
#include "core/trace/profile.h"
#include "core/trace/slices.h"

#include <numeric>

namespace corelane::sql {
namespace {

const Slices &slicesOf(const Query &query)
{
    static const Slices none;
    return query.events().slices ? *query.events().slices : none;
}

/// The chosen range for events on the trace's own clock, to which a range of steps does not apply.
Span ownClockWindow(const Query &query)
{
    return query.range && query.axis() == Axis::Nanoseconds ? query.window() : Span{-limits::time, limits::time + 1};
}

std::optional<std::int64_t> tidOf(const Query &query, ThreadIndex thread)
{
    return thread == noThread ? std::nullopt : std::optional(query.trace->threads[thread].tid);
}

Value valueOrNull(std::optional<std::int64_t> number)
{
    return number ? Value(*number) : Value();
}

Value textOrNull(std::string_view text)
{
    return text.empty() ? Value() : Value(text);
}

template<class Items, class TimeOf>
std::uint32_t countBefore(const Items &items, Time time, TimeOf timeOf)
{
    return std::uint32_t(std::ranges::lower_bound(items, time, {}, timeOf) - items.begin());
}

/// Gives the rows of a source whose items are one row each, or none.
template<class Keeps, class ValueOf>
auto readerOf(Keeps keeps, ValueOf valueOf)
{
    class Reader final : public ItemReader {
    public:
        Reader(Keeps keepsItem, ValueOf valueOfItem) : m_keeps(std::move(keepsItem)), m_valueOf(std::move(valueOfItem))
        {
        }

        std::size_t moveTo(const Group &group, std::uint32_t item) override
        {
            m_group = &group;
            m_item = item;
            return m_keeps(group, item) ? 1 : 0;
        }

        Value value(std::size_t /*row*/, int column) override { return m_valueOf(*m_group, m_item, column); }

    private:
        Keeps m_keeps;
        ValueOf m_valueOf;
        const Group *m_group = nullptr;
        std::uint32_t m_item = 0;
    };
    return [keeps, valueOf] { return std::make_unique<Reader>(keeps, valueOf); };
}

/// Slices are numbered from 0, track after track. Those tracks come first in `track`, and the counters follow.
std::vector<std::int64_t> firstSliceIds(const Slices &slices)
{
    std::vector<std::int64_t> ids{0};
    for (const SliceTrack &track : slices.tracks)
        ids.push_back(ids.back() + std::ssize(track.slices));
    return ids;
}

bool touches(Span span, Span window)
{
    return span.begin < window.end && (span.end > window.begin || span.begin >= window.begin);
}

std::vector<Group> sliceGroups(const Query &query)
{
    const Slices &slices = slicesOf(query);
    const std::vector<std::int64_t> firstIds = firstSliceIds(slices);
    const ChosenOwners owners(query);
    std::vector<Group> groups;
    for (std::uint32_t index = 0; index < slices.tracks.size(); ++index) {
        const SliceTrack &track = slices.tracks[index];
        const auto beginOf = [](const Slice &slice) { return slice.span.begin; };
        if (owners.include(track))
            groups.push_back({index, 0, countBefore(track.slices, ownClockWindow(query).end, beginOf), firstIds[index],
                              tidOf(query, track.thread), index, track.thread});
    }
    return groups;
}

Source openSlices(const Query &query)
{
    const Slices &slices = slicesOf(query);
    const auto at = [&slices](const Group &group, std::uint32_t item) -> const Slice & {
        return slices[{group.array, item}];
    };
    const auto keeps = [at, window = ownClockWindow(query)](const Group &group, std::uint32_t item) {
        return touches(at(group, item).span, window);
    };
    const auto valueOf = [at, &slices](const Group &group, std::uint32_t item, int column) -> Value {
        enum { Id, Track, Tid, Parent, Start, Duration, Category };
        const Slice &slice = at(group, item);
        switch (column) {
        case Id:
            return group.firstId + item;
        case Track:
            return group.track;
        case Tid:
            return valueOrNull(group.tid);
        case Parent:
            return slice.parent == Slice::noParent ? Value() : Value(group.firstId + slice.parent);
        case Start:
            return slice.span.begin;
        case Duration:
            return slice.isInstant ? Value() : Value(slice.span.length());
        case Category:
            return textOrNull(slices.categories[slice.category]);
        default:
            return std::string_view(slices.names[slice.name]);
        }
    };
    std::vector<std::uint32_t> byName(slices.names.size());
    std::iota(byName.begin(), byName.end(), 0);
    std::ranges::sort(byName, {}, [&](std::uint32_t name) { return std::string_view(slices.names[name]); });
    std::vector<std::uint32_t> ranks(byName.size());
    for (std::uint32_t rank = 0; rank < byName.size(); ++rank)
        ranks[byName[rank]] = rank;
    return {.groups = sliceGroups(query),
            .makeReader = readerOf(keeps, valueOf),
            .timeOf = [at](const Group &group, std::uint32_t item) { return at(group, item).span.begin; },
            .rankOf = [at, ranks](const Group &group, std::uint32_t item) { return ranks[at(group, item).name]; },
            .rankCount = ranks.size()};
}

class ArgumentReader final : public ItemReader {
public:
    explicit ArgumentReader(const Query &query) : m_slices(slicesOf(query)), m_window(ownClockWindow(query)) {}

    std::size_t moveTo(const Group &group, std::uint32_t item) override
    {
        const Slice &slice = m_slices[{group.array, item}];
        if (slice.arguments == 0 || !touches(slice.span, m_window))
            return 0;
        m_id = group.firstId + item;
        m_arguments = m_slices.argumentsOf(slice);
        return m_arguments.size();
    }

    Value value(std::size_t row, int column) override
    {
        if (column < 2)
            return column == 0 ? Value(m_id) : Value(std::string_view(m_arguments[row].key));
        return std::visit(
            []<class Type>(const Type &plain) {
                return Value(std::conditional_t<std::is_same_v<Type, bool>, std::int64_t, const Type &>(plain));
            },
            m_arguments[row].value);
    }

private:
    const Slices &m_slices;
    Span m_window;
    std::int64_t m_id = 0;
    std::vector<SliceArgument> m_arguments;
};

Source openArguments(const Query &query)
{
    return {.groups = sliceGroups(query), .makeReader = [&query] { return std::make_unique<ArgumentReader>(query); }};
}

Source openFlows(const Query &query)
{
    const Slices &slices = slicesOf(query);
    const auto keeps = [&slices, owners = ChosenOwners(query), window = ownClockWindow(query)](const Group &,
                                                                                               std::uint32_t item) {
        const auto isChosen = [&](SliceRef slice) {
            return owners.include(slices.tracks[slice.track]) && touches(slices[slice].span, window);
        };
        return isChosen(slices.flows[item].source) || isChosen(slices.flows[item].target);
    };
    const auto valueOf = [&slices, firstIds = firstSliceIds(slices)](const Group &, std::uint32_t item, int column) {
        const SliceRef slice = column == 0 ? slices.flows[item].source : slices.flows[item].target;
        return Value(firstIds[slice.track] + slice.index);
    };
    return {.groups = {{.end = std::uint32_t(slices.flows.size())}}, .makeReader = readerOf(keeps, valueOf)};
}

Source openCounters(const Query &query)
{
    const Slices &slices = slicesOf(query);
    const Span window = ownClockWindow(query);
    const ChosenOwners owners(query);
    Source source;
    for (std::uint32_t index = 0; index < slices.counters.size(); ++index) {
        const std::vector<CounterPoint> &points = slices.counters[index].points;
        std::uint32_t first = countBefore(points, window.begin, &CounterPoint::time);
        // The value that holds when the range starts may have been set before.
        if (first > 0 && (first == points.size() || points[first].time > window.begin))
            --first;
        if (owners.include(slices.counters[index]) && !window.empty())
            source.groups.push_back({.array = index,
                                     .begin = first,
                                     .end = countBefore(points, window.end, &CounterPoint::time),
                                     .track = std::ssize(slices.tracks) + index});
    }
    source.timeOf = [&slices, window](const Group &group, std::uint32_t item) {
        return std::max(slices.counters[group.array].points[item].time, window.begin);
    };
    const auto valueOf = [&slices, timeOf = source.timeOf](const Group &group, std::uint32_t item, int column) {
        const CounterTrack &counter = slices.counters[group.array];
        return std::array<Value, 4>{group.track, std::string_view(counter.name), timeOf(group, item),
                                    counter.points[item].value}[std::size_t(column)];
    };
    source.makeReader = readerOf([](const Group &, std::uint32_t) { return true; }, valueOf);
    return source;
}

Source openStates(const Query &query)
{
    const Schedule *schedule = query.schedule.get();
    const Span range = query.span();
    Source source;
    for (ThreadIndex thread = 0; schedule && thread < schedule->threads.size(); ++thread) {
        const std::uint32_t end = countBefore(schedule->threads[thread], range.end, &StateChange::time);
        if (query.includes(thread) && end > 0)
            source.groups.push_back({thread, std::min(std::uint32_t(schedule->stateIndexAt(thread, range.begin)), end),
                                     end, 0, tidOf(query, thread), 0, thread});
    }
    const auto clipped = [schedule, range](const Group &group, std::uint32_t item) {
        return schedule->stateSpan(group.array, item).clippedTo(range);
    };
    const auto keeps = [schedule, clipped](const Group &group, std::uint32_t item) {
        return schedule->threads[group.array][item].state != ThreadState::Absent && !clipped(group, item).empty();
    };
    const auto valueOf = [schedule, clipped](const Group &group, std::uint32_t item, int column) {
        const Span span = clipped(group, item);
        return std::array<Value, 4>{*group.tid, span.begin, span.length(),
                                    nameOf(schedule->threads[group.array][item].state)}[std::size_t(column)];
    };
    source.makeReader = readerOf(keeps, valueOf);
    source.timeOf = [clipped](const Group &group, std::uint32_t item) { return clipped(group, item).begin; };
    return source;
}

Value coreOfSample(const Query &query, const Sample &sample)
{
    const Schedule *schedule =
        query.schedule && query.schedule->prediction ? query.schedule.get() : query.trace->recorded.get();
    if (!schedule || sample.thread == noThread || schedule->threads[sample.thread].empty())
        return {};
    const StateChange &change = schedule->threads[sample.thread][schedule->stateIndexAt(sample.thread, sample.time)];
    return change.state == ThreadState::Running ? Value(schedule->cores[change.core()].id) : Value();
}

Value functionOfSample(const Profile &profile, const Sample &sample)
{
    const std::vector<std::uint32_t> &stack = profile.stacks[sample.stack];
    if (stack.empty() || profile.locations[stack.front()].frames.empty())
        return {};
    return std::string_view(profile.functions[profile.locations[stack.front()].frames.front().function].name);
}

/// One thread's samples in one profile, in time order.
struct ThreadSamples {
    const Profile *profile = nullptr;
    std::vector<std::uint32_t> indexes;

    [[nodiscard]] const Sample &operator[](std::uint32_t item) const { return profile->samples[indexes[item]]; }
};

Source openSamples(const Query &query)
{
    const Span window = ownClockWindow(query);
    const auto arrays = std::make_shared<std::vector<ThreadSamples>>();
    Source source;
    for (const std::shared_ptr<const Profile> &profile : query.events().profiles) {
        // The last is for samples without a thread.
        std::vector<std::vector<std::uint32_t>> byThread(query.trace->threads.size() + 1);
        const std::vector<Sample> &samples = profile->samples;
        const auto end =
            profile->timed ? countBefore(samples, window.end, &Sample::time) : std::uint32_t(samples.size());
        for (std::uint32_t index = profile->timed ? countBefore(samples, window.begin, &Sample::time) : 0; index < end;
             ++index)
            byThread[std::min<std::size_t>(samples[index].thread, byThread.size() - 1)].push_back(index);
        for (std::vector<std::uint32_t> &indexes : byThread) {
            if (indexes.empty() || (profile->timed && !query.includes(samples[indexes.front()].thread)))
                continue;
            const ThreadIndex thread = samples[indexes.front()].thread;
            source.groups.push_back(
                {std::uint32_t(arrays->size()), 0, std::uint32_t(indexes.size()), 0, tidOf(query, thread), 0, thread});
            arrays->push_back({profile.get(), std::move(indexes)});
        }
    }
    const auto valueOf = [arrays, &query](const Group &group, std::uint32_t item, int column) -> Value {
        enum { Moment, Tid, Core, Event, Weight };
        const Profile &profile = *(*arrays)[group.array].profile;
        const Sample &sample = (*arrays)[group.array][item];
        switch (column) {
        case Moment:
            return profile.timed ? Value(sample.time) : Value();
        case Tid:
            return valueOrNull(group.tid);
        case Core:
            return coreOfSample(query, sample);
        case Event:
            return std::string_view(profile.name.empty() ? profile.unit : profile.name);
        case Weight:
            return sample.value;
        default:
            return functionOfSample(profile, sample);
        }
    };
    source.makeReader = readerOf([](const Group &, std::uint32_t) { return true; }, valueOf);
    source.timeOf = [arrays](const Group &group, std::uint32_t item) { return (*arrays)[group.array][item].time; };
    return source;
}

struct TrackRow {
    std::optional<std::int64_t> parent;
    std::string_view kind;
    std::string name;
    std::optional<TargetId> pid;
};

std::vector<TrackRow> trackRows(const Query &query)
{
    const Trace &trace = *query.trace;
    const Slices &slices = slicesOf(query);
    std::vector<TrackRow> rows(slices.tracks.size() + slices.counters.size());
    using Ids = std::map<std::int64_t, std::int64_t>;
    const auto idIn = [](const Ids &ids, std::optional<std::int64_t> key) {
        const auto found = key ? ids.find(*key) : ids.end();
        return found == ids.end() ? std::nullopt : std::optional(found->second);
    };
    Ids processes;
    for (const Process &process : trace.processes) {
        processes[process.pid] = std::ssize(rows);
        rows.push_back({{}, "process", process.name, process.pid});
    }
    const std::int64_t firstThread = std::ssize(rows);
    for (const Thread &thread : trace.threads)
        rows.push_back({idIn(processes, thread.pid), "states", labelOf(thread), thread.pid});
    Ids cores;
    for (std::size_t index = 0; query.schedule && index < query.schedule->cores.size(); ++index) {
        cores[query.schedule->cores[index].id] = std::ssize(rows);
        rows.push_back({{}, "runs", labelOf(query.schedule->cores[index])});
    }
    std::size_t next = 0;
    const auto addOwned = [&](const auto &track, std::string_view kind) {
        if (track.thread != noThread)
            rows[next++] = {firstThread + track.thread, kind,
                            track.name.empty() ? labelOf(trace.threads[track.thread]) : track.name,
                            trace.threads[track.thread].pid};
        else
            rows[next++] = {track.core ? idIn(cores, track.core) : idIn(processes, track.process), kind, track.name,
                            track.process};
    };
    for (const SliceTrack &track : slices.tracks)
        addOwned(track, "slices");
    for (const CounterTrack &track : slices.counters)
        addOwned(track, "counter");
    return rows;
}

Source openTracks(const Query &query)
{
    const auto rows = std::make_shared<const std::vector<TrackRow>>(trackRows(query));
    const auto valueOf = [rows](const Group &, std::uint32_t item, int column) {
        const TrackRow &row = (*rows)[item];
        return std::array<Value, 5>{std::int64_t(item), valueOrNull(row.parent), row.kind, std::string_view(row.name),
                                    valueOrNull(row.pid)}[std::size_t(column)];
    };
    return {.groups = {{.end = std::uint32_t(rows->size())}},
            .makeReader = readerOf([](const Group &, std::uint32_t) { return true; }, valueOf)};
}

const SourceColumn threadColumn{"thread", Lookup::Thread, true};

const Registered<RawTable> sliceTable({"slice",
                                       {{"id", Lookup::Id},
                                        {"track", Lookup::Track},
                                        {"tid", Lookup::Tid},
                                        {"parent"},
                                        {"start", Lookup::Time},
                                        {"duration"},
                                        {"category"},
                                        {"name", Lookup::Rank},
                                        threadColumn},
                                       openSlices});
const Registered<RawTable> argTable({"arg", {{"slice", Lookup::Id}, {"key"}, {"value"}}, openArguments});
const Registered<RawTable> flowTable({"flow", {{"source"}, {"target"}}, openFlows});
const Registered<RawTable>
    counterTable({"counter", {{"track", Lookup::Track}, {"name"}, {"time", Lookup::Time}, {"value"}}, openCounters});
const Registered<RawTable> stateTable(
    {"state", {{"tid", Lookup::Tid}, {"start", Lookup::Time}, {"duration"}, {"state"}, threadColumn}, openStates});
const Registered<RawTable> sampleTable(
    {"sample",
     {{"time", Lookup::Time}, {"tid", Lookup::Tid}, {"core"}, {"event"}, {"value"}, {"function"}, threadColumn},
     openSamples});
const Registered<RawTable> trackTable(
    {"track", {{"id", Lookup::Id}, {"parent"}, {"kind"}, {"name"}, {.name = "pid", .isHidden = true}}, openTracks});

} // namespace
} // namespace corelane::sql
