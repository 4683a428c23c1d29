#pragma once

#include "core/base/job.h"
#include "core/record/procfs.h"
#include "core/trace/profile.h"

#include <variant>

namespace corelane {

struct NewCommand {
    std::vector<std::string> words;
    /// Where it runs. Empty means the current folder.
    std::filesystem::path folder;
    /// NAME=VALUE for each variable that it gets beyond ours.
    std::vector<std::string> variables;
    /// Its stderr goes through Corelane, which can then quote it.
    bool keepsErrors = false;
};

struct RunningProcess {
    TargetId pid = 0;
};

/// The processes that are in a cgroup or below it at the start, and those that they start.
struct RunningJob {
    std::filesystem::path folder;
};

using RecordTarget = std::variant<NewCommand, RunningProcess, RunningJob>;

struct RecordRequest {
    RecordTarget target;
    std::filesystem::path output = "perf.data";
    /// Unset: until the target ends or the recording is stopped.
    std::optional<std::chrono::milliseconds> duration;
    /// Stack samples a second, for each running thread. Unset: as many as perf can keep up with, up to 999.
    std::optional<int> frequency;
    /// As perf takes it: "dwarf", "dwarf,BYTES", "fp" or "lbr".
    std::string callGraph = "dwarf";
    /// For a command: whether the library that logs waits is preloaded. For any target: whether switches have stacks.
    bool recordsWaits = true;
    /// A path, or a name to look for in PATH.
    std::string perf = "perf";
    SystemRoots roots;
    /// Reads from a finished recording which code it maps. If set, the binaries and JIT maps of that code are kept.
    std::vector<Mapping> (*listMappedCode)(const std::filesystem::path &recording, const Job &job) = nullptr;
};

/// The words of the `corelane record` that does the same, but for a command's folder.
[[nodiscard]] std::vector<std::string> recordCommandLine(const RecordRequest &request);

/// Whether it has the form NAME=VALUE.
[[nodiscard]] bool isAssignment(std::string_view word);

/// The words of a typed command, by a shell's quoting rules. Throws `UsageError` for what only a shell could do.
[[nodiscard]] std::vector<std::string> splitCommand(std::string_view line);

} // namespace corelane
