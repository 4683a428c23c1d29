#pragma once

#include "core/io/childprocess.h"
#include "core/record/request.h"

namespace corelane {

/// A command under core/record/launcher. Its process exists at once, so that perf can attach, but runs nothing until
/// it is released. Unless it ends by itself, it ends with this object or with Corelane, as does all that it started.
class LaunchedCommand {
public:
    /// With `keepsStdoutFree`, it writes to our stderr in place of our stdout.
    LaunchedCommand(const NewCommand &command, bool keepsStdoutFree);
    ~LaunchedCommand();
    LaunchedCommand(const LaunchedCommand &) = delete;
    LaunchedCommand &operator=(const LaunchedCommand &) = delete;

    [[nodiscard]] TargetId pid() const { return m_pid; }
    /// The parent of the command, and of the orphans that it leaves.
    [[nodiscard]] TargetId launcherPid() const { return m_launcher.pid(); }

    /// Each variable is NAME=VALUE, and the last of a name holds.
    void release(const std::vector<std::string> &variables);
    /// Unset if it still runs after `timeout`.
    [[nodiscard]] std::optional<Ending> waitForEnd(std::chrono::milliseconds timeout);
    /// Ends it and all that it started: by SIGTERM, and 2 seconds later by SIGKILL.
    void terminate();
    /// The last that it wrote to stderr, if it `keepsErrors`.
    [[nodiscard]] const std::string &errors() const { return m_lastErrors; }

private:
    [[nodiscard]] ChildSetup setupFor(const NewCommand &command, bool keepsStdoutFree) const;
    void passOnErrors();

    Channel m_control;
    Channel m_errors;
    ChildProcess m_launcher;
    TargetId m_pid = 0;
    std::optional<Ending> m_ending;
    std::string m_lastErrors;
};

} // namespace corelane
