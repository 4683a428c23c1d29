#pragma once

#include "core/record/request.h"

// What to ask of perf. Every `Error` here ends with the fix.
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

} // namespace corelane
