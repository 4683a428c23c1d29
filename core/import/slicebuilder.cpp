#include "core/import/slicebuilder.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <atomic>
#include <cmath>

namespace corelane {
namespace {

/// The end of a slice that lasts as long as the trace, until that is known.
constexpr Time openEnded = INT64_MAX;

} // namespace

SliceBuilder::Channel SliceBuilder::channelOf(ThreadIndex thread)
{
    if (thread >= m_threadChannels.size())
        m_threadChannels.resize(std::size_t(thread) + 1);
    if (!m_threadChannels[thread])
        m_threadChannels[thread] = addChannel(thread);
    return *m_threadChannels[thread];
}

SliceBuilder::Channel SliceBuilder::addChannel(ThreadIndex thread, std::string name)
{
    m_channels.push_back({.track = {.thread = thread, .name = std::move(name)}});
    return Channel(m_channels.size() - 1);
}

void SliceBuilder::describe(Channel channel, ThreadIndex thread, std::string name)
{
    SliceTrack &track = m_channels[std::size_t(channel)].track;
    track.thread = thread;
    track.name = std::move(name);
}

std::uint32_t SliceBuilder::nextOrder()
{
    // The upper half of the range is for slices that are never closed.
    if (m_order == INT32_MAX)
        throw FileError(m_file, {}, "it has more than " + formatCount(INT32_MAX, "slice event"),
                        "Record a shorter run.");
    return m_order++;
}

void SliceBuilder::begin(Channel channel, Time time, std::string_view name)
{
    m_extent.add(time);
    ++m_slices;
    m_channels[std::size_t(channel)].edges.push_back({time, m_names.intern(name), nextOrder()});
}

void SliceBuilder::end(Channel channel, Time time)
{
    m_extent.add(time);
    m_channels[std::size_t(channel)].edges.push_back({time, Edge::isEnd, nextOrder()});
}

void SliceBuilder::whole(Channel channel, Time begin, std::optional<Time> end, std::string_view name)
{
    const bool isClosed = end && *end >= begin;
    m_extent.add(begin);
    if (isClosed)
        m_extent.add(*end);
    ++m_slices;
    m_channels[std::size_t(channel)].track.slices.push_back(
        {{begin, isClosed ? *end : openEnded}, m_names.intern(name), nextOrder()});
}

SliceBuilder::Counter SliceBuilder::counter(std::int64_t owner, std::string_view name, ThreadIndex thread)
{
    const std::uint32_t index = m_counterKeys.intern(std::to_string(owner).append(" ").append(name));
    if (index == m_counters.size())
        m_counters.push_back({.thread = thread, .name = std::string(name)});
    return Counter(index);
}

void SliceBuilder::describe(Counter counter, ThreadIndex thread, std::string name, std::string unit)
{
    CounterTrack &track = m_counters[std::size_t(counter)];
    track.thread = thread;
    track.name = std::move(name);
    track.unit = std::move(unit);
}

void SliceBuilder::count(Counter counter, Time time, double value)
{
    m_extent.add(time);
    if (std::isfinite(value))
        m_counters[std::size_t(counter)].points.push_back({time, value});
}

void SliceBuilder::pair(Pending &channel, Time traceEnd)
{
    std::vector<Slice> &slices = channel.track.slices;
    for (Slice &slice : slices)
        slice.span.end = std::min(slice.span.end, traceEnd);

    std::vector<Edge> edges = std::move(channel.edges);
    if (!std::ranges::is_sorted(edges, {}, &Edge::time))
        std::ranges::stable_sort(edges, {}, &Edge::time);
    slices.reserve(slices.size() + edges.size() - std::size_t(std::ranges::count(edges, Edge::isEnd, &Edge::name)));
    std::vector<std::size_t> open;
    for (const Edge &edge : edges) {
        if (edge.name != Edge::isEnd) {
            open.push_back(slices.size());
            // Those left open close after all others, the outermost last.
            slices.push_back({{edge.time, traceEnd}, edge.name, UINT32_MAX - std::uint32_t(open.size())});
        } else if (!open.empty()) {
            slices[open.back()].span.end = edge.time;
            slices[open.back()].depth = edge.order;
            open.pop_back();
        }
    }
}

/// Returns how many slices outlasted their parents.
std::int64_t SliceBuilder::nest(std::vector<Slice> &slices) const
{
    const auto isOpenedFirst = [](const Slice &a, const Slice &b) {
        return std::tie(a.span.begin, b.span.end, b.depth) < std::tie(b.span.begin, a.span.end, a.depth);
    };
    if (!std::ranges::is_sorted(slices, isOpenedFirst))
        std::ranges::stable_sort(slices, isOpenedFirst);

    std::int64_t shortened = 0;
    std::vector<Time> parentEnds;
    for (Slice &slice : slices) {
        while (!parentEnds.empty() && parentEnds.back() <= slice.span.begin)
            parentEnds.pop_back();
        if (!parentEnds.empty() && slice.span.end > parentEnds.back()) {
            slice.span.end = parentEnds.back();
            ++shortened;
        }
        checkDepth(parentEnds.size());
        slice.depth = std::uint32_t(parentEnds.size());
        parentEnds.push_back(slice.span.end);
    }
    return shortened;
}

/// Each slice takes the first row that is free when it begins.
void SliceBuilder::stackInRows(std::vector<Slice> &slices) const
{
    std::ranges::stable_sort(slices, {}, [](const Slice &slice) { return slice.span.begin; });
    std::set<std::pair<Time, std::uint32_t>> takenUntil;
    std::set<std::uint32_t> freeRows;
    for (Slice &slice : slices) {
        while (!takenUntil.empty() && takenUntil.begin()->first <= slice.span.begin)
            freeRows.insert(takenUntil.extract(takenUntil.begin()).value().second);
        checkDepth(takenUntil.size());
        slice.depth = freeRows.empty() ? std::uint32_t(takenUntil.size()) : freeRows.extract(freeRows.begin()).value();
        takenUntil.emplace(slice.span.end, slice.depth);
    }
}

void SliceBuilder::checkDepth(std::size_t depth) const
{
    if (depth >= limits::depth)
        throw FileError(m_file, {},
                        "a thread has more than the limit of " + formatCount(limits::depth, "slice") + " open at once",
                        "Most likely their ends are missing; check that the program ends each slice that it begins.");
}

/// One track for each thread, in their order, and then those of no thread.
std::vector<SliceTrack> SliceBuilder::takeTracks()
{
    std::ranges::stable_sort(m_channels, {}, [](const Pending &channel) { return channel.track.thread; });
    std::vector<SliceTrack> tracks;
    for (Pending &channel : m_channels) {
        SliceTrack track = std::move(channel.track);
        if (track.slices.empty())
            continue;
        if (track.thread != noThread && !tracks.empty() && tracks.back().thread == track.thread) {
            tracks.back().slices.insert(tracks.back().slices.end(), track.slices.begin(), track.slices.end());
            continue;
        }
        if (track.thread != noThread)
            track.name.clear();
        else if (track.name.empty())
            track.name = "Unnamed track";
        tracks.push_back(std::move(track));
    }
    m_channels.clear();
    return tracks;
}

void SliceBuilder::finish(Trace &trace, const Job &job)
{
    parallelFor(job, m_channels.size(), [&](const Task &task) { pair(m_channels[task.index], trace.span.end); });
    Slices result{.names = m_names.strings(), .tracks = takeTracks()};
    std::atomic<std::int64_t> shortened = 0;
    parallelFor(job, result.tracks.size(), [&](const Task &task) {
        SliceTrack &track = result.tracks[task.index];
        if (m_overlapping.contains(track.thread))
            stackInRows(track.slices);
        else
            shortened += nest(track.slices);
    });
    if (shortened > 0)
        trace.warnings.push_back(fileMessage(
            m_file, {}, formatCount(shortened, "slice") + " outlasted the enclosing one, and had to be cut to nest"));

    for (CounterTrack &track : m_counters) {
        job.checkStop();
        std::ranges::stable_sort(track.points, {}, &CounterPoint::time);
        if (!track.points.empty())
            result.counters.push_back(std::move(track));
    }
    if (!result.tracks.empty() || !result.counters.empty())
        trace.slices = std::make_shared<const Slices>(std::move(result));
}

} // namespace corelane
