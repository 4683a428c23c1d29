#include "core/io/isolated.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/io/cursor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <vector>

namespace corelane {
namespace {

// The pipe carries frames: a 32-bit length and that many bytes. A flagged frame is the last, and holds an error's
// text or, after success, nothing.
constexpr std::uint32_t lastFrameFlag = 1U << 31;
constexpr std::size_t pipeBlockBytes = std::size_t(64) << 10;
constexpr int childPipe = 3;
constexpr int hungStatus = 2;
/// CPU time, so that a busy machine does not look like a hang.
constexpr int silentCpuSeconds = 5;
constexpr int pollMilliseconds = 50;
/// For a child that is blocked, and so uses no CPU time.
constexpr int silentPolls = 60'000 / pollMilliseconds;

/// The child's end. It is global so that a signal handler can pass on what is pending.
struct Outbox {
    std::array<char, pipeBlockBytes> bytes{};
    std::size_t filled = 0;
    volatile std::sig_atomic_t hasProgressed = 0;

    void flush()
    {
        for (std::size_t sent = 0; sent < filled;) {
            const ssize_t count = ::write(childPipe, bytes.data() + sent, filled - sent);
            if (count < 0 && errno != EINTR)
                ::_exit(1);
            sent += std::size_t(std::max<ssize_t>(count, 0));
        }
        filled = 0;
    }

    void append(std::string_view data)
    {
        hasProgressed = 1;
        while (!data.empty()) {
            const std::size_t count = data.copy(bytes.data() + filled, bytes.size() - filled);
            data.remove_prefix(count);
            filled += count;
            if (filled == bytes.size())
                flush();
        }
    }

    void appendFrame(std::string_view data, std::uint32_t flags)
    {
        const auto header = std::bit_cast<std::array<char, 4>>(std::uint32_t(data.size()) | flags);
        append({header.data(), header.size()});
        append(data);
    }
} outbox; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void onChildSignal(int signal)
{
    if (signal == SIGPROF && outbox.hasProgressed != 0) {
        outbox.hasProgressed = 0;
        return;
    }
    outbox.flush();
    ::_exit(signal == SIGPROF ? hungStatus : 1);
}

[[noreturn]] void beChild(int pipe, const std::function<void(const SendMessage &)> &produce)
{
    // Holding another child's pipe open would hide that child's end from its parent.
    ::dup2(pipe, childPipe);
    ::closefrom(childPipe + 1);
    const int nowhere = ::open("/dev/null", O_WRONLY);
    ::dup2(nowhere, STDOUT_FILENO);
    ::dup2(nowhere, STDERR_FILENO);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF})
        (void)std::signal(signal, onChildSignal);
    const itimerval watchdog{{silentCpuSeconds, 0}, {silentCpuSeconds, 0}};
    ::setitimer(ITIMER_PROF, &watchdog, nullptr);

    try {
        produce([](std::string_view message) {
            if (message.size() > limits::recordBytes)
                throw Error("a record is longer than the limit");
            outbox.appendFrame(message, 0);
        });
        outbox.appendFrame({}, lastFrameFlag);
    } catch (const std::exception &error) {
        outbox.appendFrame(error.what(), lastFrameFlag);
    }
    outbox.flush();
    ::_exit(0);
}

class Child {
public:
    explicit Child(const std::function<void(const SendMessage &)> &produce)
    {
        std::array<int, 2> ends{-1, -1};
        m_pid = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
        if (m_pid == 0)
            beChild(ends[1], produce);
        const int failure = errno;
        ::close(ends[1]);
        m_pipe = ends[0];
        if (m_pid < 0) {
            ::close(m_pipe);
            throw Error("Cannot start a process to read the file: " + std::generic_category().message(failure) + ".");
        }
    }

    ~Child()
    {
        stop();
        ::close(m_pipe);
    }

    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;

    /// Appends to `bytes`. False once the child is gone or silent for too long.
    bool receive(std::string &bytes, const Job &job)
    {
        for (int polls = 0; polls < silentPolls; ++polls) {
            job.checkStop();
            pollfd request{m_pipe, POLLIN, 0};
            if (::poll(&request, 1, pollMilliseconds) <= 0)
                continue;
            const ssize_t count = ::read(m_pipe, m_block.data(), m_block.size());
            bytes.append(m_block.data(), std::size_t(std::max<ssize_t>(count, 0)));
            if (count >= 0)
                return count > 0;
        }
        m_hung = true;
        return false;
    }

    std::string causeOfDeath()
    {
        stop();
        return m_hung ? "the library that reads it hung" : "the library that reads it crashed";
    }

private:
    void stop()
    {
        if (m_pid < 0)
            return;
        ::kill(m_pid, SIGKILL);
        int status = 0;
        TEMP_FAILURE_RETRY(::waitpid(m_pid, &status, 0));
        m_hung |= WIFEXITED(status) && WEXITSTATUS(status) == hungStatus;
        m_pid = -1;
    }

    std::vector<char> m_block = std::vector<char>(pipeBlockBytes);
    pid_t m_pid = -1;
    int m_pipe = -1;
    bool m_hung = false;
};

} // namespace

std::optional<ChildFailure> runInChild(const std::function<void(const SendMessage &)> &produce,
                                       const std::function<void(std::string_view)> &consume, const Job &job)
{
    Child child(produce);
    std::string pending;
    while (child.receive(pending, job)) {
        Cursor frames(pending, std::endian::native);
        std::size_t used = 0;
        for (; frames.left() >= sizeof(std::uint32_t); used = frames.offset()) {
            const auto header = frames.read<std::uint32_t>();
            if ((header & ~lastFrameFlag) > frames.left())
                break;
            const std::string_view message = frames.bytes(header & ~lastFrameFlag);
            if ((header & lastFrameFlag) != 0)
                return message.empty() ? std::nullopt : std::optional(ChildFailure{std::string(message)});
            consume(message);
        }
        pending.erase(0, used);
    }
    return ChildFailure{child.causeOfDeath(), true};
}

} // namespace corelane
