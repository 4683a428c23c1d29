#pragma once

#include "core/query/query.h"

#include <set>

namespace corelane {

/// `Predicted` or `Simulated`.
[[nodiscard]] ScheduleKind sweptKindOf(const Query &query);

/// `AnalysisOptions::sweepCores`, or else the powers of two that reach a core for each thread and every binding.
[[nodiscard]] std::set<std::int64_t> sweptCoreCounts(const Query &query);

} // namespace corelane
