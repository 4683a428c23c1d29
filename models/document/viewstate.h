#pragma once

#include "core/query/choice.h"
#include "core/query/options.h"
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

/// A thread, and the time in which to ask what held it up.
struct PathTarget {
    ThreadIndex thread = noThread;
    Span span;

    bool operator==(const PathTarget &) const = default;
};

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
    /// What the critical path leads to. Unset means the end of the range.
    std::optional<PathTarget> pathTarget;
    /// How much later than A's start a compared trace's start is drawn.
    Time compareOffset = 0;

    bool operator==(const TimelineOptions &) const = default;
};

/// A selection in terms that outlast the indexes of one reading of the trace.
struct SavedSelection {
    std::vector<ThreadIndex> threads;
    /// Unset unless an item is selected.
    std::optional<Span> span;
    std::string name;

    bool operator==(const SavedSelection &) const = default;
};

/// Side B of a comparison.
struct SavedComparison {
    /// None for another schedule of the same trace.
    std::vector<std::filesystem::path> paths;
    ScheduleChoice choice;

    bool operator==(const SavedComparison &) const = default;
};

/// Where the user was looking. The views report it as it changes, and return to it when a view is restored.
struct Position {
    /// The name of the table or panel in front; may be empty.
    std::string tab;
    /// Of the lanes, in pixels.
    int scroll = 0;

    bool operator==(const Position &) const = default;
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
    SavedSelection selection;
    std::optional<SavedComparison> comparison;
    Position position;
    AnalysisOptions options;

    bool operator==(const ViewState &) const = default;
};

} // namespace corelane
