#pragma once

#include "core/io/childprocess.h"
#include "core/record/procfs.h"
#include "core/trace/profile.h"

namespace corelane {

/// Keeps what names a recording's code, before a rebuild, a reboot or the end of a container takes it away.
class SymbolKeeper {
public:
    explicit SymbolKeeper(SystemRoots roots) : m_roots(std::move(roots)) {}

    /// Holds on to the files that a running process sees, which in a container are not ours, and to its program, which
    /// the command may delete or rebuild.
    void noteProcess(TargetId pid);

    /// Copies each binary into perf's build-id cache, and attaches each perf-PID.map to `recording`. Returns what could
    /// not be saved, and why. Throws `FileError` if the recording cannot be written.
    [[nodiscard]] std::vector<std::string> keep(const std::vector<Mapping> &code,
                                                const std::filesystem::path &recording) const;

private:
    struct SeenProcess {
        /// Paths that stay valid after the process has ended.
        std::filesystem::path root;
        std::filesystem::path temporaryFolder;
        std::filesystem::path program;
        /// The pid by which it knows itself.
        std::string ownPid;
        unsigned owner = 0;
        /// In seconds of the wall clock.
        std::int64_t started = 0;
    };

    [[nodiscard]] std::filesystem::path hold(const std::filesystem::path &path, int flags);
    [[nodiscard]] std::filesystem::path findBinary(const Mapping &mapping) const;
    void attachJitMap(std::int32_t pid, const std::filesystem::path &recording) const;

    SystemRoots m_roots;
    std::map<TargetId, SeenProcess> m_processes;
    /// By device and inode.
    std::map<std::pair<std::uint64_t, std::uint64_t>, Descriptor> m_held;
};

} // namespace corelane
