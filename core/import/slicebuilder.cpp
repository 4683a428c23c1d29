#include "core/import/slicebuilder.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/import/nesting.h"
#include "core/import/openslices.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace corelane {
namespace {

/// The end of a slice that lasts as long as the trace, until that is known.
constexpr Time openEnded = INT64_MAX;

template<class Track>
std::string keyOfHeading(const Track &heading, int kind)
{
    const std::array<std::int64_t, 4> owner{heading.thread, heading.process.value_or(INT64_MIN),
                                            heading.core.value_or(-1), kind};
    return std::string(reinterpret_cast<const char *>(owner.data()), sizeof(owner)).append(heading.name);
}

/// A stable sort. Whole slices come as they end, a few places from where they belong, and paired ones follow in order.
template<class Less>
void sortNearlySorted(std::vector<Slice> &slices, Less less)
{
    constexpr std::ptrdiff_t reach = 16;
    auto next = slices.begin();
    for (; next != slices.end() && (next - slices.begin() < reach || !less(*next, next[-reach])); ++next) {
        for (auto place = next; place != slices.begin() && less(*place, place[-1]); --place)
            std::iter_swap(place, place - 1);
    }
    if (!std::is_sorted(next, slices.end(), less))
        std::stable_sort(next, slices.end(), less);
    std::inplace_merge(slices.begin(), next, slices.end(), less);
}

} // namespace

SliceBuilder::SliceBuilder(Diagnostics &diagnostics) : m_diagnostics(diagnostics)
{
    m_categories.intern({});
    m_groups.intern({});
}

SliceChannel SliceBuilder::channelOf(ThreadIndex thread)
{
    if (thread >= m_threadChannels.size())
        m_threadChannels.resize(std::size_t(thread) + 1);
    if (!m_threadChannels[thread])
        m_threadChannels[thread] = addChannel({.thread = thread});
    return *m_threadChannels[thread];
}

SliceChannel SliceBuilder::channelOf(const SliceTrack &heading)
{
    const std::uint32_t key = m_headings.intern(keyOfHeading(heading, int(heading.kind)));
    const auto known = m_channelOfHeading.find(key);
    return known != m_channelOfHeading.end() ? known->second : m_channelOfHeading[key] = addChannel(heading);
}

SliceChannel SliceBuilder::addChannel(SliceTrack track)
{
    const std::int64_t lasting = std::ranges::count(track.slices, false, &Slice::isInstant);
    m_channels.push_back({.track = std::move(track), .lastingSlices = lasting});
    return SliceChannel(m_channels.size() - 1);
}

std::uint32_t SliceBuilder::addCategory(std::string_view category)
{
    if (category.empty())
        return 0;
    if (m_categories[m_latestCategory] != category)
        m_latestCategory = m_categories.intern(category);
    return m_latestCategory;
}

SliceTag SliceBuilder::addTag()
{
    m_groupOfTag.push_back(0);
    return SliceTag(m_groupOfTag.size() - 1);
}

SliceTag SliceBuilder::tagOf(SliceChannel channel, std::uint32_t index)
{
    std::uint32_t &tag = heading(channel).slices[index].parent;
    if (SliceTag(tag) == SliceTag::None)
        tag = std::uint32_t(addTag());
    return SliceTag(tag);
}

SliceBuilder::Edge SliceBuilder::edgeOf(Time time, const SliceLabel &label, bool isEnd)
{
    // The upper half of the range is for slices that are never closed.
    if (m_order == INT32_MAX)
        m_diagnostics.fail("it has more than " + formatCount(INT32_MAX, "slice event"), "Record a shorter run.");
    m_extent.add(time);
    SliceTag tag = label.tag;
    if (!label.group.empty()) {
        tag = tag == SliceTag::None ? addTag() : tag;
        m_groupOfTag[std::size_t(tag)] = m_groups.intern(label.group);
    }
    return {.time = time,
            .name = isEnd && label.name.empty() ? Edge::anyName : m_names.intern(label.name),
            .category = isEnd ? 0 : addCategory(label.category),
            .arguments = m_arguments.add(label.arguments),
            .order = m_order++,
            .tag = tag,
            .isEnd = isEnd};
}

void SliceBuilder::begin(SliceChannel channel, Time time, const SliceLabel &label)
{
    ++m_channels[std::size_t(channel)].lastingSlices;
    m_channels[std::size_t(channel)].edges.push_back(edgeOf(time, label));
}

void SliceBuilder::end(SliceChannel channel, Time time, const SliceLabel &label)
{
    m_channels[std::size_t(channel)].edges.push_back(edgeOf(time, label, true));
}

void SliceBuilder::whole(SliceChannel channel, Time begin, std::optional<Time> end, const SliceLabel &label)
{
    const bool isClosed = end && *end >= begin;
    if (isClosed)
        m_extent.add(*end);
    Pending &pending = m_channels[std::size_t(channel)];
    ++pending.lastingSlices;
    const Edge edge = edgeOf(begin, label);
    pending.track.slices.push_back({{begin, isClosed ? *end : openEnded},
                                    edge.name,
                                    edge.order,
                                    std::uint32_t(edge.tag),
                                    edge.category,
                                    edge.arguments,
                                    false,
                                    !isClosed || label.isUnended});
}

void SliceBuilder::instant(SliceChannel channel, Time time, const SliceLabel &label)
{
    whole(channel, time, time, label);
    --m_channels[std::size_t(channel)].lastingSlices;
    heading(channel).slices.back().isInstant = true;
}

std::int64_t SliceBuilder::size(SliceKind kind) const
{
    std::int64_t count = 0;
    for (const Pending &channel : m_channels)
        count += channel.track.kind == kind ? channel.lastingSlices : 0;
    return count;
}

SliceBuilder::Counter SliceBuilder::counterOf(const CounterTrack &heading)
{
    const std::uint32_t key = m_headings.intern(keyOfHeading(heading, 0));
    const auto known = m_counterOfHeading.find(key);
    return known != m_counterOfHeading.end() ? known->second : m_counterOfHeading[key] = addCounter(heading);
}

SliceBuilder::Counter SliceBuilder::addCounter(CounterTrack track)
{
    m_counters.push_back(std::move(track));
    return Counter(m_counters.size() - 1);
}

void SliceBuilder::count(Counter counter, Time time, double value)
{
    m_extent.add(time);
    if (std::isfinite(value))
        heading(counter).points.push_back({time, value});
    else
        m_diagnostics.count("counter_without_number");
}

std::uint32_t SliceBuilder::Pending::open(const Edge &edge, Time traceEnd)
{
    // Those left open close after all others, the oldest last.
    track.slices.push_back({{edge.time, traceEnd},
                            edge.name,
                            UINT32_MAX - edge.order,
                            std::uint32_t(edge.tag),
                            edge.category,
                            edge.arguments,
                            false,
                            true});
    return std::uint32_t(track.slices.size() - 1);
}

void SliceBuilder::Pending::close(std::uint32_t slice, const Edge &edge)
{
    Slice &closed = track.slices[slice];
    closed.span.end = edge.time;
    closed.isUnended = false;
    closed.depth = edge.order;
    if (closed.arguments == 0)
        closed.arguments = edge.arguments;
    else if (edge.arguments != 0)
        endArguments.emplace_back(slice, edge.arguments);
}

void SliceBuilder::Pending::pair(Time traceEnd)
{
    for (Slice &slice : track.slices)
        slice.span.end = std::min(slice.span.end, traceEnd);
    std::vector<Edge> all = std::move(edges);
    if (!std::ranges::is_sorted(all, {}, &Edge::time))
        std::ranges::stable_sort(all, {}, &Edge::time);
    track.slices.reserve(track.slices.size() + std::size_t(std::ranges::count(all, false, &Edge::isEnd)));
    OpenSlices unclosed;
    for (const Edge &edge : all) {
        if (!edge.isEnd)
            unclosed.open(edge.name, open(edge, traceEnd));
        else if (const auto slice = edge.name == Edge::anyName ? unclosed.close() : unclosed.close(edge.name))
            close(*slice, edge);
        else
            ++unmatchedEnds;
    }
}

void SliceBuilder::pairAsynchronous(Time traceEnd, const Job &job)
{
    struct Placed {
        Edge edge;
        std::uint32_t group = 0;
        std::uint32_t channel = 0;
    };
    std::vector<Placed> all;
    for (std::uint32_t channel = 0; channel < m_channels.size(); ++channel) {
        if (m_channels[channel].track.kind != SliceKind::Asynchronous)
            continue;
        for (const Edge &edge : std::exchange(m_channels[channel].edges, {}))
            all.push_back({edge, edge.tag == SliceTag::None ? 0 : m_groupOfTag[std::size_t(edge.tag)], channel});
    }
    std::ranges::sort(all, {}, [](const Placed &one) { return std::tuple(one.group, one.edge.time, one.edge.order); });

    // The bound keeps the search linear where a producer gives all its slices one id and never ends them.
    constexpr std::ptrdiff_t mostExamined = 1024;
    std::vector<SliceRef> unclosed;
    for (std::size_t index = 0; index < all.size(); ++index) {
        job.checkStop();
        const Placed &one = all[index];
        if (index > 0 && one.group != all[index - 1].group)
            unclosed.clear();
        if (!one.edge.isEnd) {
            unclosed.push_back({one.channel, m_channels[one.channel].open(one.edge, traceEnd)});
            continue;
        }
        const auto fits = [&](SliceRef slice) {
            return one.edge.name == Edge::anyName
                || m_channels[slice.track].track.slices[slice.index].name == one.edge.name;
        };
        const auto last = unclosed.rbegin() + std::min(mostExamined, std::ssize(unclosed));
        auto found = std::find_if(unclosed.rbegin(), last,
                                  [&](SliceRef slice) { return slice.track == one.channel && fits(slice); });
        found = found != last ? found : std::find_if(unclosed.rbegin(), last, fits);
        if (found == last) {
            ++m_channels[one.channel].unmatchedEnds;
            continue;
        }
        m_channels[found->track].close(found->index, one.edge);
        unclosed.erase(std::next(found).base());
    }
}

/// One track for each thread, in their order, and then those of no thread.
std::vector<std::uint32_t> SliceBuilder::gatherTracks(std::vector<SliceTrack> &tracks)
{
    std::vector<std::uint32_t> order(m_channels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t channel) { return m_channels[channel].track.thread; });
    std::vector<std::uint32_t> trackOf(m_channels.size(), UINT32_MAX);
    for (const std::uint32_t channel : order) {
        Pending pending = std::move(m_channels[channel]);
        SliceTrack &track = pending.track;
        m_diagnostics.count("unmatched_end", pending.unmatchedEnds);
        m_diagnostics.count("unended_slice", std::ranges::count(track.slices, true, &Slice::isUnended));
        for (const auto &[slice, more] : pending.endArguments) {
            std::uint32_t &arguments = track.slices[slice].arguments;
            arguments = m_arguments.add(fmt::format("{},{}", m_arguments[arguments], m_arguments[more]));
        }
        if (track.thread != noThread && !tracks.empty() && tracks.back().thread == track.thread) {
            tracks.back().slices.insert(tracks.back().slices.end(), track.slices.begin(), track.slices.end());
        } else if (track.slices.empty()) {
            continue;
        } else {
            if (track.thread != noThread || track.name.empty())
                track.name = track.thread != noThread ? "" : "Unnamed track";
            tracks.push_back(std::move(track));
        }
        trackOf[channel] = std::uint32_t(tracks.size() - 1);
    }
    return trackOf;
}

void SliceBuilder::nest(SliceTrack &track, std::uint32_t number, std::vector<SliceRef> &places) const
{
    std::vector<Slice> &slices = track.slices;
    const auto isOpenedFirst = [keepsOrder = track.newestOwnsTime](const Slice &a, const Slice &b) {
        return keepsOrder ? a.span.begin < b.span.begin
                          : std::tie(a.span.begin, b.span.end, b.depth) < std::tie(b.span.begin, a.span.end, a.depth);
    };
    sortNearlySorted(slices, isOpenedFirst);
    std::vector<std::uint32_t> groups;
    for (std::uint32_t index = 0; !places.empty() && index < slices.size(); ++index) {
        const bool isTagged = SliceTag(slices[index].parent) != SliceTag::None;
        if (isTagged)
            places[slices[index].parent] = {number, index};
        if (track.kind == SliceKind::Asynchronous)
            groups.push_back(isTagged ? m_groupOfTag[slices[index].parent] : 0);
    }
    if (nestSlices(slices, groups) >= limits::depth)
        m_diagnostics.fail(
            "a thread has more than the limit of " + formatCount(limits::depth, "slice") + " open at once",
            "Most likely their ends are missing; check that the program ends each slice that it begins.");
}

std::shared_ptr<const Slices> SliceBuilder::finish(std::span<const Thread> threads, Time traceEnd, const Job &job,
                                                   const std::function<TargetId(TargetId)> &finalPid)
{
    pairAsynchronous(traceEnd, job);
    parallelFor(job, m_channels.size(), [&](const Task &task) { m_channels[task.index].pair(traceEnd); });
    Slices result{.names = m_names.strings(), .categories = m_categories.strings()};
    const std::vector<std::uint32_t> trackOfChannel = gatherTracks(result.tracks);
    result.arguments = std::move(m_arguments);
    std::vector<SliceRef> places(m_groupOfTag.size());
    parallelFor(job, result.tracks.size(),
                [&](const Task &task) { nest(result.tracks[task.index], std::uint32_t(task.index), places); });
    flows.finish(result, places, trackOfChannel, m_diagnostics);

    for (CounterTrack &track : m_counters) {
        job.checkStop();
        if (!std::ranges::is_sorted(track.points, {}, &CounterPoint::time))
            std::ranges::stable_sort(track.points, {}, &CounterPoint::time);
        if (!track.points.empty())
            result.counters.push_back(std::move(track));
    }
    const auto settleOwner = [&](auto &track) {
        if (track.process)
            track.process = finalPid(*track.process);
    };
    std::ranges::for_each(result.tracks, settleOwner);
    std::ranges::for_each(result.counters, settleOwner);
    assignTrackIds(result, threads);
    return result.tracks.empty() && result.counters.empty() ? nullptr
                                                            : std::make_shared<const Slices>(std::move(result));
}

} // namespace corelane
