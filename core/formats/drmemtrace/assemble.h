#pragma once

#include "core/formats/drmemtrace/indexer.h"
#include "core/formats/drmemtrace/workload.h"
#include "core/trace/trace.h"

namespace corelane::drmemtrace {

/// A partial trace lacks what takes more reading: the replay and the records.
enum class Completeness { Partial, Whole };

[[nodiscard]] Trace assembleTrace(const std::vector<Workload> &workloads, const IndexedInputs &indexed,
                                  Completeness completeness, const Job &job);

} // namespace corelane::drmemtrace
