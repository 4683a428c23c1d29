#pragma once

#include "core/record/procfs.h"

namespace corelane {

/// The CPUs that any thread of these processes may run on, in order.
[[nodiscard]] std::vector<std::int64_t> affinityOf(const std::vector<TargetId> &pids, const SystemRoots &roots);

/// The process's cgroup and those above it, in each hierarchy that may have the cpu controller.
[[nodiscard]] std::vector<std::filesystem::path> cpuCgroupsOf(TargetId pid, const SystemRoots &roots);
/// The cores' worth of time that one cgroup allows, or 0 if there is no limit.
[[nodiscard]] double quotaIn(const std::filesystem::path &folder);

/// The cores' worth of time that their cgroups allow these processes together, or 0 if there is no limit.
[[nodiscard]] double quotaOf(const std::vector<TargetId> &pids, const SystemRoots &roots);

} // namespace corelane
