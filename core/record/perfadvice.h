#pragma once

#include "core/io/childprocess.h"
#include "core/record/perfcommand.h"

// What perf may not do here, and the fix.
namespace corelane {

/// The value of kernel.perf_event_paranoid.
[[nodiscard]] long paranoidLevel(const SystemRoots &roots);
/// Whether the scheduler's tracepoints can be seen. Asked for them otherwise, perf would try to mount tracefs.
[[nodiscard]] bool seesTracepoints(const SystemRoots &roots);
/// What a recording without wake-ups lacks, and how to get them.
[[nodiscard]] std::string adviceWithoutWakes(const SystemRoots &roots);

/// Why perf left no finished recording, given how it ended and what it wrote to stderr.
[[nodiscard]] std::string explainFailure(const RecordRequest &request, const PerfCommand &command, Ending ending,
                                         std::string_view errors);
[[nodiscard]] std::string explainFullDisk(const RecordRequest &request);

} // namespace corelane
