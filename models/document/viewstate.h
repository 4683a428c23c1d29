#pragma once

#include "core/scheduler/choice.h"

#include <array>

namespace corelane {

struct Mark {
    Time time = 0;
    /// A mark is shown only on schedules with the axis that it was made on.
    Axis axis = Axis::Nanoseconds;
    std::string note;

    bool operator==(const Mark &) const = default;
};

enum class ColourBy : std::uint8_t { Thread, Process, Reason };
inline constexpr std::array<const char *, 3> colourByNames{"thread", "process", "reason"};

/// What the user has added to the timeline.
struct TimelineOptions {
    /// Threads with a lane of their own, in order. Unset means the busiest few.
    std::optional<std::vector<ThreadIndex>> pins;
    /// Threads that show only their outermost slices, sorted.
    std::vector<ThreadIndex> folded;
    std::vector<Mark> marks;
    ColourBy colourBy = ColourBy::Thread;
    bool showsCriticalPath = false;
    /// How much later than A's start a compared trace's start is drawn.
    Time compareOffset = 0;

    bool operator==(const TimelineOptions &) const = default;
};

/// All that returns when a trace is reopened, and that a saved view holds. Times are on the axis of `choice`.
struct ViewState {
    ScheduleChoice choice;
    /// The visible time. Unset means everything.
    std::optional<Span> zoom;
    std::optional<Span> range;
    /// The thread filter, sorted.
    std::optional<std::vector<ThreadIndex>> threads;
    TimelineOptions timeline;

    bool operator==(const ViewState &) const = default;
};

} // namespace corelane
