#pragma once

#include "core/base/job.h"
#include "core/formats/drmemtrace/stackcounter.h"
#include "core/formats/drmemtrace/workload.h"
#include "core/symbols/symboloptions.h"
#include "core/trace/profile.h"

namespace corelane::drmemtrace {

/// Where a workload's code is found.
struct WorkloadCode {
    Workload workload;
    std::uint64_t pageSize = 4096;
};

/// For each workload, the counters of all workers.
using CountersByWorkload = std::vector<std::vector<const StackCounter *>>;

enum class KeptModules : std::uint8_t { All, Majority };

/// The symbolized sum of the counters. It does not depend on which of them counted what.
[[nodiscard]] Profile profileOfCounters(const CountersByWorkload &counters, const std::vector<WorkloadCode> &code,
                                        const SymbolOptions &symbols, KeptModules kept, const Job &job);

} // namespace corelane::drmemtrace
