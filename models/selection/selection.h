#pragma once

#include "core/query/query.h"
#include "core/query/table.h"
#include "core/trace/slices.h"
#include "models/timeline/trackid.h"

namespace corelane {

/// The current item. Selecting dims the other threads, and never hides anything or moves the view.
struct Selection {
    /// Sorted; empty if nothing is selected. An item has one, or none on a track of no thread.
    std::vector<ThreadIndex> threads;
    /// The item's track, and its position among that track's runs, states or slices. No track means whole threads.
    TrackId track;
    std::size_t index = 0;
    Span span;
    /// What views highlight with it; may be empty.
    std::string name;

    [[nodiscard]] bool isItem() const { return track.kind != TrackKind::None; }
    [[nodiscard]] bool isRun() const { return track.kind == TrackKind::Core; }
    [[nodiscard]] bool isRunOrState() const { return isRun() || track.kind == TrackKind::Thread; }

    bool operator==(const Selection &) const = default;
};

[[nodiscard]] Selection runSelection(const Schedule &schedule, std::size_t core, std::size_t index);
/// A running state gives its run.
[[nodiscard]] Selection stateSelection(const Schedule &schedule, ThreadIndex thread, std::size_t index);
[[nodiscard]] Selection sliceSelection(const Slices &slices, std::size_t track, std::size_t index);

/// The number of the state change that a selected run or state begins with.
[[nodiscard]] std::size_t stateIndexOf(const Schedule &schedule, const Selection &item);

enum class Direction : std::int8_t { Backward = -1, Forward = 1 };

/// The first index from `start` on, going in `direction`, whose item is wanted.
template<class Item, class Predicate>
std::optional<std::size_t> seekFrom(const std::vector<Item> &items, std::size_t start, Direction direction,
                                    Predicate isWanted)
{
    // Stepping back from 0 wraps around, which ends the loop too.
    for (std::size_t index = start; index < items.size(); index += std::size_t(direction)) {
        if (isWanted(items[index]))
            return index;
    }
    return std::nullopt;
}

/// The selected thread's next or previous run. From a whole thread, its first or last.
[[nodiscard]] std::optional<Selection> adjacentRun(const Query &query, const Selection &selection, Direction direction);
/// The run, or else the state, of the thread that woke the selected one, at the moment when it did.
[[nodiscard]] std::optional<Selection> wakerOf(const Query &query, const Selection &selection);
/// The run, state or slice of the evidence's first thread that it frames exactly; else its threads. A second thread may
/// be the one that caused it.
[[nodiscard]] Selection selectionOf(const Query &query, const Evidence &evidence);

} // namespace corelane
