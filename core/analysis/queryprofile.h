#pragma once

#include "core/analysis/query.h"
#include "core/analysis/table.h"
#include "core/trace/profile.h"

namespace corelane {

/// `TableKind::lacks` for whatever needs call stacks.
[[nodiscard]] std::string lacksProfile(const Query &query);

/// The symbolized stacks of the query's range and threads, from the first that the trace has of: samples (a heap
/// profile's are weighed by `heapMetric`), instructions and slices. Never null. Some of its stacks and functions may
/// have no sample. The last few results are remembered, so that several views share one computation.
[[nodiscard]] std::shared_ptr<const Profile> profileOf(const Query &query, const Job &job);

/// For a caller that reads only the innermost frame of each stack: the others may be left out, where that is cheaper.
[[nodiscard]] std::shared_ptr<const Profile> leafProfileOf(const Query &query, const Job &job);

/// Like `profileOf`, but throws `Error` if the input `lacksProfile`.
[[nodiscard]] std::shared_ptr<const Profile> requireProfile(const Query &query, const Job &job);

/// The profile's warnings, without those that the trace has given already.
[[nodiscard]] std::vector<std::string> profileNotes(const Query &query, const Profile &profile);

/// How the profile's values are shown.
[[nodiscard]] Unit valueUnitOf(const Profile &profile);

} // namespace corelane
