#pragma once

#include "core/base/idmap.h"
#include "core/base/job.h"
#include "core/import/extent.h"
#include "core/import/flowbuilder.h"

#include <functional>

namespace corelane {

struct SliceLabel {
    std::string_view name;
    std::string_view category;
    /// As in `ArgumentSets`. Those of an end are added to those of its begin.
    std::string_view arguments;
    /// On an asynchronous track, only slices with the same `group` pair up and nest.
    std::string_view group;
    SliceTag tag = SliceTag::None;
    /// The end that a whole slice comes with is only that of the trace from which it was converted.
    bool isUnended = false;
};

/// Turns begins, ends, instants and whole slices, given in any order, into tracks of nested slices. It also collects
/// their flows, and counters.
class SliceBuilder {
public:
    enum class Counter : std::uint32_t {};

    explicit SliceBuilder(Diagnostics &diagnostics);

    /// The thread's main channel. All channels of a thread are nested together.
    SliceChannel channelOf(ThreadIndex thread);
    /// The same owner, kind and name give the same channel.
    SliceChannel channelOf(const SliceTrack &heading);
    /// A further one. It may come with slices in order of their begin, whose names and arguments are from here.
    SliceChannel addChannel(SliceTrack track = {});
    /// For a description that comes after the events. Only what heads the track may be changed.
    SliceTrack &heading(SliceChannel channel) { return m_channels[std::size_t(channel)].track; }
    std::uint32_t addName(std::string_view name) { return m_names.intern(name); }
    std::uint32_t addCategory(std::string_view category);
    std::uint32_t addArguments(std::string_view members) { return m_arguments.add(members); }

    void begin(SliceChannel channel, Time time, const SliceLabel &label);
    /// Closes the channel's newest open slice or, if the label has a name, the newest of that name. An asynchronous
    /// end that finds none there closes one of its group in any other channel.
    void end(SliceChannel channel, Time time, const SliceLabel &label = {});
    /// Without an end, or with one before `begin`, it lasts until the end of the trace.
    void whole(SliceChannel channel, Time begin, std::optional<Time> end, const SliceLabel &label);
    void instant(SliceChannel channel, Time time, const SliceLabel &label);

    /// Each has to label exactly one begin, whole slice or instant.
    SliceTag addTag();
    /// The tag of a slice that came with its channel.
    SliceTag tagOf(SliceChannel channel, std::uint32_t index);
    FlowBuilder flows;

    /// The same owner and name give the same counter.
    Counter counterOf(const CounterTrack &heading);
    Counter addCounter(CounterTrack track = {});
    CounterTrack &heading(Counter counter) { return m_counters[std::size_t(counter)]; }
    /// A value that is not finite is only counted.
    void count(Counter counter, Time time, double value);

    /// How many slices of that kind there will be, instants aside.
    [[nodiscard]] std::int64_t size(SliceKind kind = SliceKind::Synchronous) const;
    [[nodiscard]] Extent extent() const { return m_extent; }

    /// Null without any slice or counter value. `finalPid` gives the pid that a track's `process` has in the trace.
    [[nodiscard]] std::shared_ptr<const Slices>
    finish(std::span<const Thread> threads, Time traceEnd, const Job &job,
           const std::function<TargetId(TargetId)> &finalPid = std::identity());

private:
    /// A begin or an end.
    struct Edge {
        static constexpr std::uint32_t anyName = UINT32_MAX;

        Time time = 0;
        std::uint32_t name = anyName;
        std::uint32_t category = 0;
        std::uint32_t arguments = 0;
        std::uint32_t order = 0;
        SliceTag tag = SliceTag::None;
        bool isEnd = false;
    };

    /// Until they are nested, each slice has its tag in place of a `parent`, and in place of a `depth` the order in
    /// which it was closed.
    struct Pending {
        SliceTrack track;
        std::vector<Edge> edges;
        std::int64_t lastingSlices = 0;
        std::int64_t unmatchedEnds = 0;
        /// Slices that have arguments at both ends, with the set of the end.
        std::vector<std::pair<std::uint32_t, std::uint32_t>> endArguments;

        std::uint32_t open(const Edge &edge, Time traceEnd);
        void close(std::uint32_t slice, const Edge &edge);
        void pair(Time traceEnd);
    };

    Edge edgeOf(Time time, const SliceLabel &label, bool isEnd = false);
    void pairAsynchronous(Time traceEnd, const Job &job);
    /// Returns the track of each channel.
    std::vector<std::uint32_t> gatherTracks(std::vector<SliceTrack> &tracks);
    void nest(SliceTrack &track, std::uint32_t number, std::vector<SliceRef> &places) const;

    Diagnostics &m_diagnostics;
    StringPool m_names;
    StringPool m_categories;
    std::uint32_t m_latestCategory = 0;
    StringPool m_groups;
    ArgumentSets m_arguments;
    std::vector<std::uint32_t> m_groupOfTag;
    std::vector<Pending> m_channels;
    std::vector<std::optional<SliceChannel>> m_threadChannels;
    std::vector<CounterTrack> m_counters;
    /// Numbers the headings that were asked for, for the two maps.
    StringPool m_headings;
    IdMap<SliceChannel> m_channelOfHeading;
    IdMap<Counter> m_counterOfHeading;
    Extent m_extent;
    std::uint32_t m_order = 0;
};

} // namespace corelane
