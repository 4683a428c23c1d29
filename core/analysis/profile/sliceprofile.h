#pragma once

#include "core/query/query.h"
#include "core/trace/profile.h"

namespace corelane {

/// Self time by the stack of slices that were open, for call trees and flame graphs. The range and threads are
/// already applied, so it is not `timed`. Its `warnings` hold `sliceRangeNote`.
[[nodiscard]] Profile profileOfSlices(const Query &query, const Job &job);

} // namespace corelane
