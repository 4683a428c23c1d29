#pragma once

#include "core/base/job.h"
#include "core/trace/profile.h"

namespace corelane::pprof {

/// Cuts each stack of a symbolized profile without samples above its outermost function whose whole name matches the
/// regular expression `drop` and not `keep`. Matches at the root are passed over, so that no stack becomes empty.
/// Returns the new index of each stack. Throws `Error` for an expression that is not valid.
[[nodiscard]] std::vector<std::uint32_t> dropFrames(Profile &profile, std::string_view drop, std::string_view keep,
                                                    const Job &job);

} // namespace corelane::pprof
