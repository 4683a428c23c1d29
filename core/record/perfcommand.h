#pragma once

#include "core/record/waitlogfile.h"

#include <set>

// What to ask of perf. Every `Error` here ends with the fix.
namespace corelane {

/// The absolute path of the request's perf.
[[nodiscard]] std::filesystem::path findPerf(const RecordRequest &request);

/// The processes to attach to right now: none for a command. Throws if the target is not there.
[[nodiscard]] std::vector<TargetId> resolveTarget(const RecordRequest &request);

/// What a recording can do without, where perf, the kernel or the user's rights rule it out.
enum class PerfFeature : std::uint8_t {
    /// Recent kernels refuse stacks to a user without rights otherwise, and an old perf lacks it.
    UserStacksOnly,
    /// Watching for BPF programs delays the end by up to a second.
    IgnoresBpf,
    BuildIdsInMappings,
    Compression,
    /// Larger than perf's own, as far as the user may lock memory.
    LargeBuffers,
    KernelStacks,
    Wakes,
    /// It costs a sample for each switch, so it is only for what the log of waits cannot see into.
    SwitchStacks,
};

struct PerfCommand {
    std::filesystem::path program;
    std::filesystem::path output;
    std::vector<TargetId> pids;
    std::set<PerfFeature> features;
    /// For a running target there is nothing to preload into.
    Preloading preloading = Preloading::SeesNothing;

    [[nodiscard]] std::vector<std::string> words(const RecordRequest &request) const;
};

/// With every feature that may work here. It lacks the output, and a new command's pid.
[[nodiscard]] PerfCommand planPerfCommand(const RecordRequest &request);

} // namespace corelane
