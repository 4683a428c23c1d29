#pragma once

#include "core/scheduler/choice.h"

namespace corelane {

struct Mark {
    Time time = 0;
    std::string note;

    bool operator==(const Mark &) const = default;
};

enum class ColourBy : std::uint8_t { Thread, Process, Reason };

/// What the user has added to the timeline.
struct TimelineOptions {
    /// Threads with a lane of their own, in order.
    std::vector<ThreadIndex> pins;
    std::vector<Mark> marks;
    ColourBy colourBy = ColourBy::Thread;
    bool showsCriticalPath = false;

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
