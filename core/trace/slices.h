#pragma once

#include "core/trace/arguments.h"
#include "core/trace/span.h"

#include <optional>
#include <string>
#include <vector>

namespace corelane {

/// A named phase, region or call, or an instant.
struct Slice {
    static constexpr std::uint32_t noParent = UINT32_MAX;

    Span span;
    /// An index in `Slices::names`.
    std::uint32_t name = 0;
    /// The row that it is drawn in, from 0, which is below its parent's. The slices of one row never overlap.
    std::uint32_t depth = 0;
    /// The index, in the same track, of the innermost slice that holds all of this one.
    std::uint32_t parent = noParent;
    /// An index in `Slices::categories`.
    std::uint32_t category = 0;
    /// An index in `Slices::arguments`.
    std::uint32_t arguments = 0;
    /// It marks a moment, so it has no duration, not even 0. Tables of slices leave it out.
    bool isInstant = false;
    /// The trace has no end for it, so it reaches to the end of the trace and may have lasted longer.
    bool isUnended = false;

    bool operator==(const Slice &) const = default;
};

/// The innermost slice of a track that holds all of `span`, or else `Slice::noParent`.
[[nodiscard]] inline std::uint32_t sliceAround(const std::vector<Slice> &slices, Span span)
{
    const auto later =
        std::ranges::upper_bound(slices, span.begin, {}, [](const Slice &slice) { return slice.span.begin; });
    auto index = later == slices.begin() ? Slice::noParent : std::uint32_t(later - slices.begin() - 1);
    while (index != Slice::noParent && slices[index].span.end < span.end)
        index = slices[index].parent;
    return index;
}

enum class SliceKind : std::uint8_t {
    /// What one thread, queue or device did.
    Synchronous,
    /// Requests and the like, which no one thread carries out.
    Asynchronous,
    /// A core's hard and soft interrupts. They are no part of the program, so tables of slices leave them out.
    Interrupts,
};

/// On a track of interrupts, that of the soft ones.
inline constexpr std::string_view softInterruptCategory = "softirq";

/// A track of slices or of a counter belongs to a thread, a process, a core or nothing: at most one of the three is
/// set.
struct SliceTrack {
    /// A track of no thread has a `name`.
    ThreadIndex thread = noThread;
    std::string name;
    /// In order of their begin, and a parent precedes its children.
    std::vector<Slice> slices;
    /// A pid.
    std::optional<std::int64_t> process;
    /// A `CoreLane::id`. The schedule has no lane for a core that never switched.
    std::optional<std::int64_t> core;
    SliceKind kind = SliceKind::Synchronous;
    /// Where slices overlap, each moment is the self time of the newest alone, as in OTF.
    bool newestOwnsTime = false;
    /// Distinct among all tracks of the trace, and the same whenever it is opened: "process/12/slices/fetch".
    std::string id;

    bool operator==(const SliceTrack &) const = default;
};

struct CounterPoint {
    Time time = 0;
    double value = 0;

    bool operator==(const CounterPoint &) const = default;
};

/// Its owner and `id` are as in a `SliceTrack`. A core's frequency and idle state are counters.
struct CounterTrack {
    ThreadIndex thread = noThread;
    std::string name;
    std::string unit;
    /// In time order. A value holds until the next.
    std::vector<CounterPoint> points;
    std::optional<std::int64_t> process;
    std::optional<std::int64_t> core;
    std::string id;

    bool operator==(const CounterTrack &) const = default;
};

/// Indexes in `Slices::tracks` and in that track's `slices`.
struct SliceRef {
    std::uint32_t track = 0;
    std::uint32_t index = 0;

    auto operator<=>(const SliceRef &) const = default;
};

/// One slice caused another, as when it posted a task or sent a message.
struct Flow {
    SliceRef source;
    SliceRef target;

    auto operator<=>(const Flow &) const = default;
};

/// What a program or the kernel said about itself, in nanoseconds on the trace's own clock.
struct Slices {
    /// Distinct.
    std::vector<std::string> names;
    /// At most one for a thread.
    std::vector<SliceTrack> tracks;
    std::vector<CounterTrack> counters;
    /// Distinct. The first is empty and stands for none.
    std::vector<std::string> categories{std::string()};
    ArgumentSets arguments;
    /// Sorted and distinct.
    std::vector<Flow> flows;

    [[nodiscard]] const Slice &operator[](SliceRef slice) const { return tracks[slice.track].slices[slice.index]; }
    [[nodiscard]] std::vector<SliceArgument> argumentsOf(const Slice &slice) const
    {
        return flattenArguments(arguments[slice.arguments]);
    }

    bool operator==(const Slices &) const = default;
};

} // namespace corelane
