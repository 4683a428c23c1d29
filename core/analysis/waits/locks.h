#pragma once

#include "core/analysis/waits/waitsites.h"

namespace corelane {

/// All locks of one name.
struct LockTotals {
    /// The one of them that was waited for most.
    SyncObject object;
    std::int64_t acquisitions = 0;
    std::int64_t contended = 0;
    Time waited = 0;
    Time held = 0;
    /// Where it was taken by whoever held it for most of the time that others waited, or else that it was held.
    CodePlace holder;
    /// A copy.
    Wait longest;
};

/// Largest `waited` first.
[[nodiscard]] std::vector<LockTotals> locksOf(const Query &query, const QueryWaits &waits, const Job &job);

/// Unfinished waits, each for a lock that the thread of the next one holds, and the last for one of the first's. Empty
/// if there is no such cycle among the query's threads.
[[nodiscard]] std::vector<Wait> deadlockOf(const Query &query, const Synchronization &synchronization);

/// "ledger_lock", or "the lock first taken in Queue::push"
[[nodiscard]] std::string describeLock(const SyncObject &lock);

} // namespace corelane
