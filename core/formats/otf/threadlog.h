#pragma once

#include "core/import/argumentwriter.h"
#include "core/import/extent.h"
#include "core/import/openslices.h"
#include "core/trace/slices.h"

#include <filesystem>
#include <map>

namespace corelane::otf {

/// One side of a message. Sends and receives of the same channel match in order.
struct MessageEnd {
    /// The id of the thread on the other side.
    std::uint64_t peer = 0;
    std::uint64_t communicator = 0;
    std::uint64_t tag = 0;
    /// Indexes in `ThreadLog::slices`: its own instant, and the region that it is in, if any.
    std::uint32_t instant = 0;
    std::uint32_t region = Slice::noParent;
};

/// What the events of one thread amount to, in OTF and OTF2 alike. Threads are read side by side, so each has its own.
class ThreadLog {
public:
    /// A region's id, or the name of an instant.
    using Label = std::variant<std::uint64_t, std::string>;

    /// Named in warnings.
    std::filesystem::path file;
    Extent extent;
    /// In the order in which they began. A `name` is an index in `labels`, and `arguments` in `argumentSets`.
    std::vector<Slice> slices;
    std::vector<Label> labels;
    ArgumentSets argumentSets;
    /// Those of the next enter, leave, message or instant.
    ArgumentWriter nextArguments;
    OpenSlices open;
    std::vector<MessageEnd> sends;
    std::vector<MessageEnd> receives;
    /// By the id of the counter.
    IdMap<std::vector<CounterPoint>> counters;
    /// Each with the id of its calling context.
    std::vector<std::pair<Time, std::uint64_t>> samples;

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
    void instant(Time time, std::string_view name);
    /// `end` needs no indexes yet.
    void message(Time time, bool isSend, MessageEnd end, std::uint64_t bytes);
    /// A value that is not finite is dropped.
    void count(Time time, std::uint64_t counter, double value);

private:
    std::uint32_t takeArguments();

    IdMap<std::uint32_t> m_labelOfRegion;
    std::map<std::string, std::uint32_t, std::less<>> m_labelOfName;
};

} // namespace corelane::otf
