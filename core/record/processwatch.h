#pragma once

#include "core/io/recordinginfo.h"
#include "core/record/procfs.h"

namespace corelane {

/// The time that perf gives an event of this moment.
[[nodiscard]] std::int64_t recordingClock();

/// The live threads of these processes, with their states.
[[nodiscard]] std::vector<InitialThread> threadsOf(const std::vector<TargetId> &pids, const SystemRoots &roots);

/// Reads the command lines of some processes and of all that they start, for as long as it is polled. perf records
/// only names. A process that lives for less than a millisecond or two can be missed.
class ProcessWatch {
public:
    /// Children of `adopter` are watched too, but it is not. `onNewProgram` hears of each new command line.
    ProcessWatch(SystemRoots roots, const std::vector<TargetId> &pids, TargetId adopter,
                 std::function<void(TargetId)> onNewProgram);

    /// Returns how soon it should be called again.
    std::chrono::milliseconds poll();
    /// The latest that was seen of a process which still runs. Empty if nothing was.
    [[nodiscard]] std::vector<std::string> wordsOf(TargetId pid) const;
    [[nodiscard]] std::vector<SeenCommandLine> commandLines() const;

private:
    struct Watched {
        /// Stays with the process, even if its pid is given to another.
        std::int64_t startTick = 0;
        std::int64_t found = 0;
        std::int64_t due = 0;
        SeenCommandLine seen;
    };

    [[nodiscard]] TargetId newestPid() const;
    void consider(TargetId pid, std::int64_t now);
    /// False if it has ended.
    bool look(Watched &process);

    SystemRoots m_roots;
    TargetId m_adopter;
    std::function<void(TargetId)> m_onNewProgram;
    TargetId m_newestPid;
    std::int64_t m_lastFind = recordingClock();
    std::map<TargetId, Watched> m_running;
    std::vector<SeenCommandLine> m_ended;
};

} // namespace corelane
