#pragma once

#include "core/scheduler/choice.h"
#include "models/timeline/trackid.h"

#include <map>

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
    /// The tracks that come right after the cores, in order.
    std::vector<TrackId> pins;
    /// Whether the tracks that are not pinned are left out.
    bool showsOnlyPins = false;
    /// The tracks that the user has folded (true) or unfolded. A folded track shows only its first line.
    std::map<TrackId, bool> folds;
    /// Whether the other threads are folded.
    bool foldsThreads = false;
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
