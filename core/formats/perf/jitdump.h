#pragma once

#include "core/formats/perf/history.h"
#include "core/symbols/symbolsearch.h"

namespace corelane::perf {

/// A runtime announces its `jit-PID.dump` by mapping it.
[[nodiscard]] bool announcesJitDump(const TaskChange &change);

/// A mapping for each function that the dump says was generated or moved. `sharesClock` tells if the recording has the
/// monotonic clock, as dumps do. A dump that is missing or damaged adds to `warnings`.
[[nodiscard]] std::vector<TaskChange> readJitDump(const TaskChange &announcement, bool sharesClock,
                                                  const SymbolSearch &search, std::vector<std::string> &warnings,
                                                  const Job &job);

} // namespace corelane::perf
