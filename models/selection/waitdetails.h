#pragma once

#include "core/trace/synchronization.h"
#include "models/selection/itemdetails.h"

namespace corelane {

/// Null unless the trace knows its waits on the query's schedule.
[[nodiscard]] const Synchronization *synchronizationOnAxis(const Query &query);
/// The wait that a selected blocked state lies in, or that ends a selected run. May be null.
[[nodiscard]] const Wait *waitOf(const Query &query, const Selection &item);

/// When a thread let another go on, and where it had taken the lock or gave the signal.
struct Release {
    Time time = 0;
    ThreadIndex thread = noThread;
    std::uint32_t stack = noIndex;
};

/// What ended one blocked stretch of a wait. Unset if no thread is known to have.
[[nodiscard]] std::optional<Release> releaseOf(const Query &query, const Wait &wait, Span blocked);

/// Adds what the item waited for, where, and who let it go on, with the stacks of both.
void addWait(const Query &query, const Selection &item, ItemDetails &result);
/// Innermost first, each with its file and line. `stack` may be `noIndex`.
[[nodiscard]] DetailSection stackSection(std::string title, const Profile &stacks, std::uint32_t stack);

} // namespace corelane
