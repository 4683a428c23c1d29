#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/import/extent.h"
#include "core/trace/slices.h"
#include "core/trace/trace.h"

#include <set>

namespace corelane {

/// Turns begins, ends and whole slices, given in any order, into nested slices. It also collects counters.
class SliceBuilder {
public:
    /// An end closes the newest open begin of its own channel. All channels of a thread are then nested together.
    enum class Channel : std::uint32_t {};
    enum class Counter : std::uint32_t {};

    explicit SliceBuilder(std::filesystem::path file) : m_file(std::move(file)) {}

    /// The thread's main channel.
    Channel channelOf(ThreadIndex thread);
    /// A further channel. One that belongs to no thread becomes a track of its own, under `name`.
    Channel addChannel(ThreadIndex thread = noThread, std::string name = {});
    /// For a channel whose description comes after its events.
    void describe(Channel channel, ThreadIndex thread, std::string name = {});

    void begin(Channel channel, Time time, std::string_view name);
    void end(Channel channel, Time time);
    /// Without an end, or with one before `begin`, it lasts until the end of the trace.
    void whole(Channel channel, Time begin, std::optional<Time> end, std::string_view name);
    /// The thread's slices are not cut to nest. Of those that begin together, the one given first was opened first.
    void allowOverlaps(ThreadIndex thread) { m_overlapping.insert(thread); }

    /// The same `owner` (a pid or a track's id) and name give the same counter.
    Counter counter(std::int64_t owner, std::string_view name, ThreadIndex thread = noThread);
    /// For a counter whose description comes after its values.
    void describe(Counter counter, ThreadIndex thread, std::string name, std::string unit = {});
    /// A value that is not finite is dropped.
    void count(Counter counter, Time time, double value);

    /// How many slices there will be.
    [[nodiscard]] std::int64_t size() const { return m_slices; }
    [[nodiscard]] Extent extent() const { return m_extent; }

    /// Sets `slices` if there is any slice or counter value, and adds warnings. It needs `span`.
    void finish(Trace &trace, const Job &job);

private:
    struct Edge {
        static constexpr std::uint32_t isEnd = UINT32_MAX;

        Time time = 0;
        std::uint32_t name = isEnd;
        std::uint32_t order = 0;
    };

    /// Until they are nested, the `depth` of its slices holds the order in which they were closed.
    struct Pending {
        SliceTrack track;
        std::vector<Edge> edges;
    };

    std::uint32_t nextOrder();
    static void pair(Pending &channel, Time traceEnd);
    [[nodiscard]] std::int64_t nest(std::vector<Slice> &slices) const;
    void stackInRows(std::vector<Slice> &slices) const;
    void checkDepth(std::size_t depth) const;
    [[nodiscard]] std::vector<SliceTrack> takeTracks();

    std::filesystem::path m_file;
    StringPool m_names;
    std::vector<Pending> m_channels;
    std::vector<std::optional<Channel>> m_threadChannels;
    std::set<ThreadIndex> m_overlapping;
    StringPool m_counterKeys;
    std::vector<CounterTrack> m_counters;
    Extent m_extent;
    std::uint32_t m_order = 0;
    std::int64_t m_slices = 0;
};

} // namespace corelane
