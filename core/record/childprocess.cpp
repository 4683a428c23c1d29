#include "core/record/childprocess.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

namespace corelane {
namespace {

/// Runs between fork and exec, so it must not allocate.
[[noreturn]] void becomeProgram(char *const *arguments, const char *folder, int errors, pid_t parent)
{
    // Ignored signals stay ignored across exec, and Corelane ignores some.
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ})
        std::ignore = std::signal(signal, SIG_DFL);
    const bool isReady = prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && getppid() == parent && dup2(errors, STDERR_FILENO) >= 0
        && (*folder == '\0' || chdir(folder) == 0);
    if (isReady)
        execv(arguments[0], arguments);
    constexpr int notRunnable = 126;
    _exit(notRunnable);
}

} // namespace

std::string describe(Ending ending)
{
    if (ending.signal != 0)
        return fmt::format("was ended by signal {} ({})", ending.signal, strsignal(ending.signal));
    return fmt::format("exited with status {}", ending.status);
}

ChildProcess::ChildProcess(std::vector<std::string> words, const std::filesystem::path &folder)
{
    std::vector<char *> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
    const pid_t self = getpid();
    std::array<int, 2> pipe{-1, -1};
    if (pipe2(pipe.data(), O_CLOEXEC) == 0)
        m_pid = fork();
    if (m_pid == 0)
        becomeProgram(arguments.data(), folder.c_str(), pipe[1], self);
    const int cause = errno;
    close(pipe[1]);
    m_errors = pipe[0];
    if (m_pid < 0) {
        close(m_errors);
        throw FileError(words.front(), {}, "cannot be started: " + std::generic_category().message(cause));
    }
}

ChildProcess::~ChildProcess()
{
    if (!ending()) {
        kill(m_pid, SIGKILL);
        waitpid(m_pid, nullptr, 0);
    }
    close(m_errors);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it uses up what it returns.
std::string ChildProcess::readErrors(std::chrono::milliseconds timeout)
{
    pollfd wanted{.fd = m_errors, .events = POLLIN};
    if (poll(&wanted, 1, int(timeout.count())) <= 0)
        return {};
    std::string text(std::size_t(1) << 16, '\0');
    text.resize(std::size_t(std::max<ssize_t>(read(m_errors, text.data(), text.size()), 0)));
    // A closed pipe is always ready.
    if (text.empty())
        std::this_thread::sleep_for(timeout);
    return text;
}

std::optional<Ending> ChildProcess::ending()
{
    int status = 0;
    if (!m_ending && waitpid(m_pid, &status, WNOHANG) != 0)
        m_ending = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.status = WEXITSTATUS(status)};
    return m_ending;
}

void ChildProcess::send(int signal)
{
    if (!ending())
        kill(m_pid, signal);
}

void ChildProcess::noteDescendants()
{
    if (ending())
        return;
    const std::filesystem::path root = SystemRoots().processes;
    std::map<TargetId, std::map<TargetId, std::int64_t>> childrenOf;
    for (const TargetId pid : taskIdsIn(root)) {
        if (const std::optional<TaskStatus> status = readTaskStatus(root / std::to_string(pid)))
            childrenOf[status->parent][pid] = status->startTick;
    }
    for (std::vector<TargetId> parents{m_pid}; !parents.empty();) {
        const auto children = std::exchange(childrenOf[parents.back()], {});
        parents.pop_back();
        for (const auto &[pid, startTick] : children) {
            m_descendantStartTicks[pid] = startTick;
            parents.push_back(pid);
        }
    }
}

void ChildProcess::sendToDescendants(int signal) const
{
    for (const auto &[pid, startTick] : m_descendantStartTicks) {
        const std::optional<TaskStatus> status = readTaskStatus(SystemRoots().processes / std::to_string(pid));
        if (status && status->startTick == startTick)
            kill(pid_t(pid), signal);
    }
}

} // namespace corelane
