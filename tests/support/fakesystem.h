#pragma once

#include "core/record/procfs.h"
#include "tests/support/scratch.h"

namespace corelane::test {

struct FakeTask {
    TargetId id = 0;
    std::string name;
    /// Of user time, and as many again of system time.
    int ticks = 0;
    char state = 'S';
    int startTick = 1;
};

/// The process and cgroup file systems, as folders.
class FakeSystem {
public:
    [[nodiscard]] SystemRoots roots() const;
    /// The first thread stands for the process. Writing it again replaces it.
    void writeProcess(const std::vector<FakeTask> &threads);
    void removeProcess(TargetId pid);
    /// `path` is below the cgroup root. Returns the job's folder.
    std::filesystem::path writeJob(const std::filesystem::path &path, const std::vector<TargetId> &pids = {});

    Scratch scratch;
};

} // namespace corelane::test
