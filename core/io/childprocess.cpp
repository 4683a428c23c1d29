#include "core/io/childprocess.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

namespace corelane {

Descriptor::~Descriptor()
{
    if (m_number >= 0)
        close(m_number);
}

Channel::Channel()
{
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("A helper program cannot be started: " + std::generic_category().message(errno) + ".");
    ours = Descriptor(ends[0]);
    theirs = Descriptor(ends[1]);
}

bool Channel::send(std::string_view bytes) const
{
    while (!bytes.empty()) {
        const ssize_t count = ::send(ours.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        bytes.remove_prefix(std::size_t(std::max<ssize_t>(count, 0)));
    }
    return true;
}

std::optional<std::string> Channel::receive(std::size_t count, std::chrono::milliseconds timeout) const
{
    pollfd wanted{.fd = ours.number(), .events = POLLIN};
    if (poll(&wanted, 1, int(timeout.count())) <= 0)
        return {};
    std::string bytes(count, '\0');
    bytes.resize(std::size_t(std::max<ssize_t>(read(ours.number(), bytes.data(), count), 0)));
    return bytes;
}

Ending Ending::ofWaitStatus(int status)
{
    return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.status = WEXITSTATUS(status)};
}

std::string describe(Ending ending)
{
    if (ending.signal != 0)
        return fmt::format("was ended by signal {} ({})", ending.signal, strsignal(ending.signal));
    return fmt::format("exited with status {}", ending.status);
}

ChildProcess::ChildProcess(std::vector<std::string> words, const ChildSetup &setup)
{
    std::vector<char *> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const auto &[ours, theirs] : setup.descriptors)
        posix_spawn_file_actions_adddup2(&actions, ours, theirs);
    // Ignored signals stay ignored across exec, and Corelane ignores some.
    sigset_t restored;
    sigemptyset(&restored);
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ})
        sigaddset(&restored, signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (setup.hasOwnGroup ? POSIX_SPAWN_SETPGROUP : 0));
    const int cause = posix_spawn(&m_pid, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (cause != 0)
        throw FileError(words.front(), {}, "cannot be started: " + std::generic_category().message(cause));
}

ChildProcess::~ChildProcess()
{
    send(SIGKILL);
    wait();
}

void ChildProcess::reap(int options)
{
    int status = 0;
    if (const int reaped = waitpid(m_pid, &status, options); reaped > 0 || (reaped < 0 && errno != EINTR))
        m_ending = Ending::ofWaitStatus(status);
}

std::optional<Ending> ChildProcess::ending()
{
    if (!m_ending)
        reap(WNOHANG);
    return m_ending;
}

Ending ChildProcess::wait()
{
    while (!m_ending)
        reap(0);
    return *m_ending;
}

void ChildProcess::send(int signal)
{
    if (!ending())
        kill(m_pid, signal);
}

std::filesystem::path installedPart(std::string_view name)
{
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/corelane" / name;
}

} // namespace corelane
