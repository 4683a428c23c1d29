#pragma once

#include "core/query/query.h"
#include "core/query/table.h"
#include "core/trace/profile.h"

namespace corelane {

/// `TableKind::whyUnavailable` for whatever needs call stacks.
[[nodiscard]] std::string whyNoProfile(const Query &query);

/// The names that `--event` takes: the trace's profiles, then those that are made from its waits.
[[nodiscard]] std::vector<std::string> eventsOf(const Trace &trace);

/// The whole of the trace's profile that `options.event` names: in full, or by a part such as "cycles" of "cycles:u".
/// Null if the trace has none and none is named, and for the events of waits. Throws `UsageError` for a name that fits
/// none.
[[nodiscard]] std::shared_ptr<const Profile> chosenProfile(const Query &query);

/// The symbolized stacks of the query's range and threads, from the first that the trace has of: samples (a heap
/// profile's are weighed by `heapMetric`), instructions and slices. Never null. Some of its stacks and functions may
/// have no sample. The last few results are remembered, so that several views share one computation.
[[nodiscard]] std::shared_ptr<const Profile> profileOf(const Query &query, const Job &job);

/// For a caller that only seeks a function with over half of the self values: the rest may be left out.
/// Of an instruction trace it counts an even sample of about that many `instructions`, or all for 0.
[[nodiscard]] std::shared_ptr<const Profile> majorityProfileOf(const Query &query, std::int64_t instructions,
                                                               const Job &job);

/// Like `profileOf`, but throws `Error` if the input has no call stacks.
[[nodiscard]] std::shared_ptr<const Profile> requireProfile(const Query &query, const Job &job);

/// The profile's warnings, without those that the trace has given already.
[[nodiscard]] std::vector<std::string> profileNotes(const Query &query, const Profile &profile);

/// What the values of the query's profile count: "cycles", "instructions" or "cpu with handler=search".
[[nodiscard]] std::string describeCounted(const Query &query, const Profile &profile);
/// What shares are of. A difference of two profiles has negative values, which count as much as positive ones.
[[nodiscard]] double magnitudeOf(const Profile &profile);
/// How the profile's values are shown.
[[nodiscard]] Unit valueUnitOf(const Profile &profile);

} // namespace corelane
