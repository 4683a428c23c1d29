#pragma once

#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

/// The time from a thread's wake to its next run.
struct WakeWait {
    Span span;
    ThreadIndex thread = noThread;
    /// `noThread` if it was an interrupt or is not known.
    ThreadIndex waker = noThread;
    /// Where it then ran, as an index in `Schedule::cores`.
    std::uint32_t core = 0;
};

struct LatencySummary {
    std::int64_t wakes = 0;
    Time total = 0;
    /// Percentiles by nearest rank, so each is the length of a real wait.
    Time median = 0;
    Time p90 = 0;
    Time p99 = 0;
    /// The earliest of the longest.
    WakeWait worst;
};

/// Empty if the query's schedule says when threads were woken; else what it lacks and how to record that.
[[nodiscard]] std::string whyNoWakes(const Query &query);

/// One thread's waits whose wake lies in the query's range, whole and in time order.
[[nodiscard]] std::vector<WakeWait> wakeWaits(const Query &query, ThreadIndex thread);
/// Those of all the query's threads, by thread and then by time.
[[nodiscard]] std::vector<WakeWait> wakeWaits(const Query &query, const Job &job);

/// All zero if there are none.
[[nodiscard]] LatencySummary summarizeWaits(std::span<const WakeWait> waits);
/// The wait, its thread and its waker.
[[nodiscard]] Evidence evidenceOf(const WakeWait &wait);

} // namespace corelane
