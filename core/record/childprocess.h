#pragma once

#include "core/record/procfs.h"

namespace corelane {

/// How a process ended: by a signal if that is not 0, else with an exit status.
struct Ending {
    int status = 0;
    int signal = 0;

    bool operator==(const Ending &) const = default;
};

/// "exited with status 3", "was ended by signal 11 (Segmentation fault)"
[[nodiscard]] std::string describe(Ending ending);

/// A program with our stdin and stdout, whose stderr we read. It never outlives this object, and gets SIGINT if the
/// thread that started it dies. Unlike `QProcess`, it passes arguments that are no UTF-8 unchanged.
class ChildProcess {
public:
    /// The first word is the program's path. An empty `folder` means ours.
    ChildProcess(std::vector<std::string> words, const std::filesystem::path &folder);
    ~ChildProcess();
    ChildProcess(const ChildProcess &) = delete;
    ChildProcess &operator=(const ChildProcess &) = delete;

    /// The next piece of its stderr, or nothing after `timeout`.
    [[nodiscard]] std::string readErrors(std::chrono::milliseconds timeout);
    /// Unset while it runs.
    [[nodiscard]] std::optional<Ending> ending();
    void send(int signal);

    /// Notes the processes below it, which can no longer be told from others once their parents have ended.
    void noteDescendants();
    void sendToDescendants(int signal) const;

private:
    int m_pid = -1;
    int m_errors = -1;
    std::optional<Ending> m_ending;
    std::map<TargetId, std::int64_t> m_descendantStartTicks;
};

} // namespace corelane
