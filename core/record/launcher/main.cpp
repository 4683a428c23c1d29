// Starts the command of a recording, and sees to it that none of its processes outlives the recording.
//
//     corelane-launcher SOCKET FOLDER PROGRAM [ARGUMENT...]
//
// It sends the command's pid over the descriptor SOCKET, and later its wait status, each as an int. The command waits
// until it is sent its variables: NAME=VALUE and a NUL for each, and one more NUL. Once the other end of the socket
// closes, however that came about, the command and all that it started are ended.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

[[noreturn]] void becomeCommand(int socket, const char *folder, char **words)
{
    const std::string_view end("\0\0", 2);
    std::string variables(1, '\0');
    for (std::array<char, 4096> block{}; !variables.ends_with(end);) {
        const ssize_t count = read(socket, block.data(), block.size());
        if (count <= 0)
            _exit(1);
        variables.append(block.data(), std::size_t(count));
    }
    for (char *variable = &variables[1]; *variable != '\0'; variable += std::strlen(variable) + 1)
        putenv(variable);
    if (*folder == '\0' || chdir(folder) == 0)
        execvp(words[0], words);
    const int cause = errno;
    std::ignore = std::fprintf(stderr, "corelane: error: %s cannot be started: %s\n", words[0], std::strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

void signalDescendants(int signal)
{
    std::multimap<pid_t, pid_t> children;
    std::error_code failure;
    for (std::filesystem::directory_iterator task("/proc", failure), end; task != end; task.increment(failure)) {
        // "PID (NAME) STATE PARENT ...", where only the name can hold a parenthesis.
        std::string line;
        std::getline(std::ifstream(task->path() / "stat"), line, '\0');
        if (const std::size_t name = line.rfind(") "); name != std::string::npos && name + 4 < line.size())
            children.emplace(std::stoi(line.substr(name + 4)), std::stoi(line));
    }
    for (std::vector parents{getpid()}; !parents.empty();) {
        const pid_t parent = parents.back();
        parents.pop_back();
        while (const auto child = children.extract(parent)) {
            kill(child.mapped(), signal);
            parents.push_back(child.mapped());
        }
    }
}

/// Orphans become our children, so none is left once there is no child.
void endDescendants()
{
    signalDescendants(SIGTERM);
    const auto start = std::chrono::steady_clock::now();
    for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
        if (ended > 0)
            continue;
        // One that has changed its user, or hangs in the kernel, cannot be ended.
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited > 10s)
            return;
        if (waited > 2s)
            signalDescendants(SIGKILL);
        std::this_thread::sleep_for(5ms);
    }
}

int supervise(int socket, pid_t command, const sigset_t &blocked)
{
    std::array watched{pollfd{.fd = socket, .events = POLLRDHUP},
                       pollfd{.fd = signalfd(-1, &blocked, 0), .events = POLLIN}};
    send(socket, &command, sizeof command, MSG_NOSIGNAL);
    while (poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
        signalfd_siginfo unused{};
        std::ignore = read(watched[1].fd, &unused, sizeof unused);
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == command)
                send(socket, &status, sizeof status, MSG_NOSIGNAL);
        }
    }
    endDescendants();
    return 0;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const int socket = std::stoi(argv[1]);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    // A signal to the whole process group is for the command and for Corelane.
    sigset_t blocked;
    sigset_t inherited;
    sigemptyset(&blocked);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT})
        sigaddset(&blocked, signal);
    sigprocmask(SIG_BLOCK, &blocked, &inherited);
    const pid_t command = fork();
    if (command == 0) {
        sigprocmask(SIG_SETMASK, &inherited, nullptr);
        becomeCommand(socket, argv[2], argv + 3);
    }
    return command < 0 ? 1 : supervise(socket, command, blocked);
}
