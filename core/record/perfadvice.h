#pragma once

#include "core/record/childprocess.h"
#include "core/record/perfcommand.h"

// What perf may not do here, and the fix.
namespace corelane {

/// Whether the scheduler's tracepoints can be seen. Asked for them otherwise, perf would try to mount tracefs.
[[nodiscard]] bool seesTracepoints(const SystemRoots &roots);
/// What a recording without wake-ups lacks, and how to get them.
[[nodiscard]] std::string adviceWithoutWakes(const SystemRoots &roots);

/// Why perf left no finished recording, given how it ended and the last that it wrote to stderr.
[[nodiscard]] std::string explainFailure(const RecordRequest &request, const PerfCommand &command, Ending ending,
                                         std::string_view errors);

} // namespace corelane
