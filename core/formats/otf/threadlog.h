#pragma once

#include "core/base/idmap.h"
#include "core/import/extent.h"
#include "core/trace/slices.h"

#include <filesystem>
#include <queue>

namespace corelane::otf {

/// One side of a message. Sends and receives of the same channel match in order.
struct MessageEnd {
    /// The id of the thread on the other side.
    std::uint64_t peer = 0;
    std::uint64_t communicator = 0;
    std::uint64_t tag = 0;
    std::uint64_t bytes = 0;
    Time time = 0;
};

/// Pairs the enters and leaves of one thread into slices, which may overlap.
class RegionPairing {
public:
    /// False past `limits::depth`.
    [[nodiscard]] bool enter(Time time, std::uint64_t region);
    /// These two are false if there is nothing to close.
    bool leave(Time time, std::uint64_t region);
    bool leaveNewest(Time time);

    /// The ids of the regions that were entered. The `name` of a slice is an index in here.
    [[nodiscard]] const std::vector<std::uint64_t> &regions() const { return m_regions; }
    [[nodiscard]] std::size_t openCount() const { return m_rows - m_freeRows.size(); }
    [[nodiscard]] std::vector<Slice> takeSlices() { return std::move(m_slices); }

private:
    static constexpr std::size_t none = SIZE_MAX;

    struct Open {
        /// An index in `m_slices`, or `none` once it is closed.
        std::size_t slice = none;
        /// The position of the next older open slice of the same region.
        std::size_t older = none;
    };

    void close(Time time, std::size_t position);

    std::vector<Slice> m_slices;
    std::vector<std::uint64_t> m_regions;
    IdMap<std::uint32_t> m_regionIndexes;
    /// Oldest first. A closed entry stays until it is the last.
    std::vector<Open> m_open;
    /// For each region, a position in `m_open`.
    std::vector<std::size_t> m_newest;
    /// A slice takes the lowest free row, which is its depth as long as slices nest.
    std::uint32_t m_rows = 0;
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> m_freeRows;
};

/// What the events of one thread amount to, in OTF and OTF2 alike.
struct ThreadLog {
    /// Named in warnings.
    std::filesystem::path file;
    Extent extent;
    RegionPairing pairing;
    std::vector<MessageEnd> sends;
    std::vector<MessageEnd> receives;
    /// By the id of the counter.
    IdMap<std::vector<CounterPoint>> counters;

    std::int64_t enters = 0;
    std::int64_t leaves = 0;
    std::int64_t unmatchedLeaves = 0;
    std::int64_t counterRecords = 0;
    std::int64_t backwardTimes = 0;

    /// Starts an event of any kind, and returns its time, which is never before that of the last.
    Time event(Time time)
    {
        backwardTimes += time < extent.last ? 1 : 0;
        time = std::max(time, extent.last);
        extent.add(time);
        return time;
    }

    /// Throws `FileError` past `limits::depth`.
    void enter(Time time, std::uint64_t region);
    /// Without a region it closes the newest slice of any.
    void leave(Time time, std::optional<std::uint64_t> region);
    /// A value that is not finite is dropped.
    void count(Time time, std::uint64_t counter, double value);
};

} // namespace corelane::otf
