#include "core/io/isolated.h"

#include "core/io/archive.h"
#include "core/io/childprocess.h"
#include "core/io/isolatedchild.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

namespace corelane {
namespace {

constexpr const char *serverArgument = "--serve-isolated-children";

/// To the server: a socket for a new child, which is answered with its pid, or the pid of a child to end.
struct ServerMessage {
    ServerMessage() = default;
    ServerMessage(const ServerMessage &) = delete;
    ServerMessage &operator=(const ServerMessage &) = delete;

    pid_t pid = 0;
    iovec body{&pid, sizeof pid};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{.msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

/// Starting the program takes as long as many a task, so it is started once, and forks a child for each.
class ForkServer {
public:
    static ForkServer &instance()
    {
        // Workers may need it until the very end. It leaves when its socket closes.
        static auto *server = new ForkServer;
        return *server;
    }

    pid_t startChild(const Descriptor &socket)
    {
        ServerMessage message;
        cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        const int number = socket.number();
        std::memcpy(CMSG_DATA(rights), &number, sizeof number);
        const std::lock_guard lock(m_mutex);
        if (::sendmsg(m_channel.ours.number(), &message.header, MSG_NOSIGNAL) < 0
            || TEMP_FAILURE_RETRY(::read(m_channel.ours.number(), &message.pid, sizeof message.pid)) <= 0
            || message.pid < 0)
            throw Error("Cannot start a process to read the file.");
        return message.pid;
    }

    void endChild(pid_t pid) const { m_channel.send(pack(pid)); }

private:
    ForkServer() { m_channel.theirs = Descriptor(); }

    std::mutex m_mutex;
    Channel m_channel;
    ChildProcess m_process{{"/proc/self/exe", serverArgument},
                           {.descriptors = {{m_channel.theirs.number(), STDIN_FILENO}}, .hasOwnGroup = true}};
};

class Child {
public:
    Child() : m_pid(ForkServer::instance().startChild(channel.theirs)) { channel.theirs = Descriptor(); }
    ~Child() { ForkServer::instance().endChild(m_pid); }
    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;

    Channel channel;

private:
    pid_t m_pid;
};

} // namespace

void prepareForChildren()
{
    ForkServer::instance();
}

void serveChildrenIfAsked(int argc, char **argv)
{
    if (argc != 2 || std::strcmp(argv[1], serverArgument) != 0)
        return;
    const int nowhere = ::open("/dev/null", O_WRONLY);
    ::dup2(nowhere, STDOUT_FILENO);
    ::dup2(nowhere, STDERR_FILENO);
    ::closefrom(STDERR_FILENO + 1);
    for (;;) {
        ServerMessage message;
        if (::recvmsg(STDIN_FILENO, &message.header, 0) <= 0)
            ::_exit(0);
        const cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
        if (!rights) {
            // Only now is the pid given up, so it cannot have become another process's.
            if (message.pid > 0 && ::kill(message.pid, SIGKILL) == 0)
                ::waitpid(message.pid, nullptr, 0);
            continue;
        }
        int socket = -1;
        std::memcpy(&socket, CMSG_DATA(rights), sizeof socket);
        const pid_t child = ::fork();
        if (child == 0) {
            ::prctl(PR_SET_PDEATHSIG, SIGKILL);
            ::dup2(STDOUT_FILENO, STDIN_FILENO);
            isolated::beChild(socket);
        }
        ::close(socket);
        ::send(STDIN_FILENO, &child, sizeof child, MSG_NOSIGNAL);
    }
}

std::optional<ChildFailure> runInChild(std::string_view task, std::string_view request,
                                       const std::function<void(std::string_view)> &consume, std::uint64_t bytesAtOnce,
                                       const Job &job)
{
    using namespace isolated;
    const ChildFailure hung{"the library that reads it hung", true};
    const Child child;
    child.channel.send(std::string(task) + '\0' + pack(bytesAtOnce));
    child.channel.send(request);
    ::shutdown(child.channel.ours.number(), SHUT_WR);

    std::string pending;
    // A child that is blocked uses no CPU time, so its own watchdog would never bark.
    for (int silentTicks = 0; silentTicks < 15 * silentTicksAllowed(bytesAtOnce);) {
        job.checkStop();
        const std::optional<std::string> bytes = child.channel.receive(blockBytes, tick);
        silentTicks = bytes ? 0 : silentTicks + 1;
        if (!bytes)
            continue;
        if (bytes->empty() || pending.size() > 2 * limits::recordBytes)
            return ChildFailure{"the library that reads it crashed"};
        pending += *bytes;
        Cursor frames(pending, std::endian::native);
        std::size_t used = 0;
        for (; frames.left() >= sizeof(std::uint32_t); used = frames.offset()) {
            const auto header = frames.read<std::uint32_t>();
            const std::uint32_t length = header & ~(lastFrameFlag | hungFlag);
            if (length > frames.left())
                break;
            const std::string_view message = frames.bytes(length);
            if ((header & hungFlag) != 0)
                return hung;
            if ((header & lastFrameFlag) != 0)
                return message.empty() ? std::nullopt : std::optional(ChildFailure{std::string(message)});
            consume(message);
        }
        pending.erase(0, used);
    }
    return hung;
}

} // namespace corelane
