#pragma once

#include "models/selection/selection.h"

namespace corelane {

struct Detail {
    std::string label;
    std::string text;
    /// What a click on the text selects.
    std::optional<Selection> link;
};

struct DetailSection {
    std::string title;
    std::vector<Detail> details;
};

/// What the selection panel and tooltips say. All text is as the trace gave it.
struct ItemDetails {
    std::string title;
    std::vector<Detail> details;
    /// Such as arguments and stacks. Tooltips leave them out, and empty ones are never shown.
    std::vector<DetailSection> sections;
    /// The function and the lock that one could ask "what if?" about.
    Evidence subject;
};

[[nodiscard]] std::string threadTitle(const Trace &trace, ThreadIndex index);
[[nodiscard]] Detail whenDetail(const Query &query, Span span);

/// "1.3 of 4", rounded as in the headline.
[[nodiscard]] std::string describeBusyCores(double busy, const Query &query);
/// The process, thread or number of threads that the query's filter keeps.
[[nodiscard]] std::string describeFilter(const Query &query);

// Parts of the details of both runs and states.
/// What a blocked state waits in; may be empty.
[[nodiscard]] std::string_view causeOf(const Schedule &schedule, const StateChange &change);
/// The wait for a core that a selected run ends, or that is itself selected.
[[nodiscard]] std::optional<std::size_t> queueingOf(const Schedule &schedule, const Selection &item);
void addWaker(const Query &query, const Selection &item, ItemDetails &result);
/// The slices that the thread was in all the while, from the innermost out.
void addEnclosingSlices(const Query &query, const Selection &item, ItemDetails &result);
/// Who held the core that the thread got in the end, while it queued.
void addRanInstead(const Query &query, const Selection &item, ItemDetails &result);

/// The totals of the selected threads or, if there are none, of the range.
[[nodiscard]] ItemDetails describeThreads(const Query &query, const Selection &selection, const Job &job);

/// The functions that took most of the query, with their shares. Empty if the input has no stacks.
[[nodiscard]] std::vector<Detail> topFunctions(const Query &query, const Job &job);

} // namespace corelane
