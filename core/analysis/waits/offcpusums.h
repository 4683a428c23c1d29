#pragma once

#include "core/analysis/waits/waitsites.h"

// `perf record --off-cpu` tells where each thread waited and for how long in all, but not when, nor how often.
namespace corelane {

/// Null unless the trace has such samples, and no better word on where its threads waited.
[[nodiscard]] const Profile *offCpuSumsOf(const Trace &trace);

/// Largest `waited` first. The stack of each one's `longest` is one of `sums`.
[[nodiscard]] std::vector<WaitSite> waitSitesOfSums(const Query &query, const Profile &sums);

} // namespace corelane
