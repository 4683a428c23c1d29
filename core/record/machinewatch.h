#pragma once

#include "core/record/procfs.h"

#include <map>

namespace corelane {

/// Notes, ten times a second, how busy a program's cores are and how long its quota has stopped it. A recording of
/// one program shows neither.
class MachineWatch {
public:
    MachineWatch(SystemRoots roots, const std::vector<TargetId> &pids, int perfPid);

    /// Takes a reading of these cores if one is due, or if it `isLast`.
    void poll(const std::vector<std::int64_t> &cpus, bool isLast = false);
    /// Throws `FileError`.
    void attachTo(const std::filesystem::path &recording) const;

private:
    [[nodiscard]] std::int64_t throttledTime() const;
    [[nodiscard]] std::int64_t recorderTime() const;

    SystemRoots m_roots;
    int m_perfPid;
    std::int64_t m_recorderAtStart;
    std::vector<std::filesystem::path> m_cgroups;
    /// By cpu, as of the latest reading.
    std::map<std::int64_t, std::int64_t> m_idle;
    std::int64_t m_latest = 0;
    std::int64_t m_busy = 0;
    /// As they are stored.
    std::string m_readings;
};

} // namespace corelane
