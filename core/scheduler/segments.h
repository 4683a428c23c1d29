#pragma once

#include "core/trace/schedulingevents.h"

namespace corelane::scheduler {

/// A thread's stay on a recorded CPU: its instructions number `max(start, 1)` to `stop` - 1, counted from 1.
struct Segment {
    ThreadIndex thread = noThread;
    std::uint64_t timestamp = 0;
    std::int64_t start = 0;
    std::int64_t stop = INT64_MAX;
};

/// For each CPU, its segments in order. Those of a thread never overlap, and each stops where the next starts.
[[nodiscard]] std::vector<std::vector<Segment>> segmentsOf(const std::vector<ReplayCpu> &cpus);

} // namespace corelane::scheduler
