#pragma once

#include "core/base/job.h"
#include "core/record/procfs.h"

namespace corelane {

/// The running system at one moment. A job is a cgroup, and its id is the inode of the cgroup's folder.
struct Snapshot {
    TargetTree targets;
    std::chrono::steady_clock::time_point taken;
    std::map<TargetId, std::filesystem::path> jobFolders;
    /// By pid, and by tid.
    std::map<TargetId, TaskStatus> processes;
    std::map<TargetId, TaskStatus> threads;
    /// By pid, with spaces between the words. Empty for the kernel's own threads.
    std::map<TargetId, std::string> commandLines;
};

/// Every process that can be read. Those of the root cgroup, or of none that can be read, are at the top level.
[[nodiscard]] Snapshot snapshotSystem(const SystemRoots &roots, const Job &job);

/// The cgroup in `folder` as the only top-level job, with all below it. Throws `FileError` if it is no cgroup.
[[nodiscard]] Snapshot snapshotJob(const std::filesystem::path &folder, const SystemRoots &roots, const Job &job);

} // namespace corelane
