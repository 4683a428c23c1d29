#pragma once

#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

/// The current item. Selecting dims the other threads, and never hides anything or moves the view.
struct Selection {
    enum class Kind : std::uint8_t { Threads, Run, State, Slice };

    Kind kind = Kind::Threads;
    /// Sorted; empty if nothing is selected. A run, state or slice has one, or none on a track of no thread.
    std::vector<ThreadIndex> threads;
    /// The item is `cores[lane].runs[index]` or `threads[lane][index]` of the schedule, or
    /// `tracks[lane].slices[index]`.
    std::size_t lane = 0;
    std::size_t index = 0;
    Span span;

    [[nodiscard]] bool isItem() const { return kind != Kind::Threads; }

    bool operator==(const Selection &) const = default;
};

[[nodiscard]] Selection runSelection(const Schedule &schedule, std::size_t core, std::size_t index);
/// A running state gives its run.
[[nodiscard]] Selection stateSelection(const Schedule &schedule, ThreadIndex thread, std::size_t index);
[[nodiscard]] Selection sliceSelection(const Slices &slices, std::size_t track, std::size_t index);

[[nodiscard]] const std::string &nameOfSlice(const Query &query, const Selection &slice);

/// The number of the state change that a selected run or state begins with.
[[nodiscard]] std::size_t stateIndexOf(const Schedule &schedule, const Selection &item);

enum class Direction : std::int8_t { Backward = -1, Forward = 1 };

/// The selected thread's next run, or the next slice in the selected one's row. From a whole thread, its first or last
/// run.
[[nodiscard]] std::optional<Selection> neighbourOf(const Query &query, const Selection &selection, Direction direction);
/// The run, or else the state, of the thread that woke the selected one, at the moment when it did.
[[nodiscard]] std::optional<Selection> wakerOf(const Query &query, const Selection &selection);
/// The run, state or slice that the evidence frames exactly; else its threads.
[[nodiscard]] Selection selectionOf(const Query &query, const Evidence &evidence);

} // namespace corelane
