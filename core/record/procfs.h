#pragma once

#include "core/trace/targettree.h"

#include <chrono>
#include <filesystem>
#include <optional>

namespace corelane {

/// Where the kernel's file systems are mounted.
struct SystemRoots {
    std::filesystem::path processes = "/proc";
    /// One cgroup hierarchy, or the folder that holds those of version 1.
    std::filesystem::path cgroups = "/sys/fs/cgroup";
    std::filesystem::path tracing = "/sys/kernel/tracing";
    std::filesystem::path cpus = "/sys/devices/system/cpu";
};

/// A process or thread, as its `stat` file has it.
struct TaskStatus {
    std::string name;
    char state = 'S';
    TargetId parent = 0;
    std::chrono::nanoseconds cpuTime{};
    /// Tells a task from a later one that was given the same id.
    std::int64_t startTick = 0;
    bool isMainThread = true;
    /// Where it runs, or ran last.
    std::int64_t cpu = 0;

    [[nodiscard]] bool hasExited() const { return state == 'Z' || state == 'X'; }
};

// Tasks and cgroups vanish at any moment, so nothing here throws for what it cannot read.

[[nodiscard]] std::optional<std::string> readKernelFile(const std::filesystem::path &file);
/// `folder` is a process's or a thread's.
[[nodiscard]] std::optional<TaskStatus> readTaskStatus(const std::filesystem::path &folder);
/// The value of a line in its `status` file, or nothing.
[[nodiscard]] std::string statusField(const std::filesystem::path &folder, std::string_view name);
/// Empty for the kernel's own threads.
[[nodiscard]] std::vector<std::string> commandLineIn(const std::filesystem::path &folder);
/// The folders in `folder`, sorted, without links.
[[nodiscard]] std::vector<std::filesystem::path> foldersIn(const std::filesystem::path &folder);
/// The ids of the tasks that have a folder in `folder`.
[[nodiscard]] std::vector<TargetId> taskIdsIn(const std::filesystem::path &folder);

} // namespace corelane
