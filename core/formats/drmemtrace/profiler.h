#pragma once

#include "core/formats/drmemtrace/stackprofile.h"
#include "core/symbols/symboloptions.h"
#include "core/trace/instructionprofiler.h"

namespace corelane::drmemtrace {

/// `code` has an entry for each workload. Nothing is read before the first profile is asked for.
[[nodiscard]] std::shared_ptr<const InstructionProfiler>
profilerOf(std::shared_ptr<const RecordSource> records, std::vector<WorkloadCode> code, SymbolOptions symbols);

} // namespace corelane::drmemtrace
