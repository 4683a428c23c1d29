#pragma once

#include "core/record/snapshot.h"

namespace corelane {

enum class TargetKind : std::uint8_t { Job, Process, Thread };

/// A live target of any kind, with what it uses and all that is below it.
struct TargetUse {
    TargetKind kind = TargetKind::Job;
    TargetId id = 0;
    std::string name;
    /// A job's folder, or a process's command line.
    std::string detail;
    /// How many cores it kept busy between the two snapshots.
    double cores = 0;
    /// Jobs before processes, each in order of id.
    std::vector<TargetUse> children;
};

/// The top-level targets of `now`. With the same snapshot twice, every use is 0.
[[nodiscard]] std::vector<TargetUse> targetUse(const Snapshot &before, const Snapshot &now);

[[nodiscard]] std::string_view nameOf(TargetKind kind);

} // namespace corelane
