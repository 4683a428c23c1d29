#pragma once

#include "core/record/childprocess.h"
#include "core/record/request.h"

// What to ask of perf, and what its refusals mean. Every `Error` here ends with the fix.
namespace corelane {

/// The absolute path of the request's perf.
[[nodiscard]] std::filesystem::path findPerf(const RecordRequest &request);

/// The processes to attach to right now: none for a command. Throws if the target is not there.
[[nodiscard]] std::vector<TargetId> resolveTarget(const RecordRequest &request);

struct PerfCommand {
    std::filesystem::path program;
    std::filesystem::path output;
    bool recordsWakes = false;
    std::vector<TargetId> pids;

    [[nodiscard]] std::vector<std::string> words(const RecordRequest &request) const;
};

/// Whether the scheduler's tracepoints can be seen. Asked for them otherwise, perf would try to mount tracefs.
[[nodiscard]] bool seesTracepoints(const SystemRoots &roots);
/// What a recording without wake-ups lacks, and how to get them.
[[nodiscard]] std::string adviceWithoutWakes(const SystemRoots &roots);

/// Why perf left no finished recording, given how it ended and the last that it wrote to stderr.
[[nodiscard]] std::string explainFailure(const RecordRequest &request, const PerfCommand &command, Ending ending,
                                         std::string_view errors);

/// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
[[nodiscard]] std::string describe(Ending ending);

} // namespace corelane
