#include "core/io/isolated.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/io/cursor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <vector>

namespace corelane {
namespace {

// The pipe carries frames: a 32-bit length and that many bytes. A flagged frame is the last, and holds an error's
// text or, after success, nothing.
constexpr std::uint32_t lastFrameFlag = 1U << 31;
constexpr std::size_t pipeBlockBytes = std::size_t(64) << 10;
constexpr int childPipe = 3;
constexpr int hungStatus = 2;
/// The watchdog's ticks are of CPU time, so that a busy machine does not look like a hang.
constexpr int tickMilliseconds = 100;
constexpr int pollMilliseconds = 50;

struct Allowance {
    explicit Allowance(std::uint64_t bytesAtOnce)
        : silentTicks(20 + int(std::min<std::uint64_t>(bytesAtOnce >> 20, 1'000'000))),
          memoryBytes(limits::heldBytes + 16 * bytesAtOnce)
    {
    }

    /// For a child that is blocked, and so uses no CPU time.
    [[nodiscard]] int silentPolls() const { return 15 * silentTicks * (tickMilliseconds / pollMilliseconds); }

    int silentTicks;
    /// Beyond what it inherits.
    std::uint64_t memoryBytes;
};

/// The child's end. It is global so that a signal handler can pass on what is pending.
struct Outbox {
    std::array<char, pipeBlockBytes> bytes{};
    std::size_t filled = 0;
    int allowedTicks = 0;
    volatile std::sig_atomic_t silentTicks = 0;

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
        // The parent must hear of slow work too, and not only when the block is full.
        if (silentTicks != 0) {
            silentTicks = 0;
            flush();
        }
    }
} outbox; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void onChildSignal(int signal)
{
    if (signal == SIGPROF && outbox.silentTicks < outbox.allowedTicks) {
        outbox.silentTicks = outbox.silentTicks + 1;
        return;
    }
    outbox.flush();
    ::_exit(signal == SIGPROF ? hungStatus : 1);
}

void limitGrowth(std::uint64_t bytes)
{
    constexpr int dataField = 6;
    std::ifstream fields("/proc/self/statm");
    std::uint64_t pages = 0;
    for (int field = 0; field < dataField; ++field)
        fields >> pages;
    if (rlimit limit{}; fields && ::getrlimit(RLIMIT_DATA, &limit) == 0) {
        limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, pages * std::uint64_t(::getpagesize()) + bytes);
        ::setrlimit(RLIMIT_DATA, &limit);
    }
}

[[noreturn]] void beChild(int pipe, const std::function<void(const SendMessage &)> &produce, Allowance allowance)
{
    // Holding another child's pipe open would hide that child's end from its parent.
    ::dup2(pipe, childPipe);
    ::closefrom(childPipe + 1);
    const int nowhere = ::open("/dev/null", O_WRONLY);
    ::dup2(nowhere, STDOUT_FILENO);
    ::dup2(nowhere, STDERR_FILENO);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF})
        (void)std::signal(signal, onChildSignal);
    limitGrowth(allowance.memoryBytes);
    outbox.allowedTicks = allowance.silentTicks;
    constexpr timeval tick{0, tickMilliseconds * 1000L};
    const itimerval watchdog{tick, tick};
    ::setitimer(ITIMER_PROF, &watchdog, nullptr);

    try {
        produce([](std::string_view message) {
            if (message.size() > limits::recordBytes)
                throw Error("a record is longer than the limit");
            outbox.appendFrame(message, 0);
        });
        outbox.appendFrame({}, lastFrameFlag);
    } catch (const std::bad_alloc &) {
        outbox.appendFrame("reading it takes too much memory", lastFrameFlag);
    } catch (const std::exception &error) {
        outbox.appendFrame(error.what(), lastFrameFlag);
    }
    outbox.flush();
    ::_exit(0);
}

class Child {
public:
    Child(const std::function<void(const SendMessage &)> &produce, Allowance allowance)
        : m_silentPolls(allowance.silentPolls())
    {
        std::array<int, 2> ends{-1, -1};
        m_pid = ::pipe2(ends.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
        if (m_pid == 0)
            beChild(ends[1], produce, allowance);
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
        for (int polls = 0; polls < m_silentPolls; ++polls) {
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

    ChildFailure causeOfDeath()
    {
        stop();
        return {m_hung ? "the library that reads it hung" : "the library that reads it crashed", m_hung};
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
    int m_silentPolls;
    pid_t m_pid = -1;
    int m_pipe = -1;
    bool m_hung = false;
};

} // namespace

std::optional<ChildFailure> runInChild(const std::function<void(const SendMessage &)> &produce,
                                       const std::function<void(std::string_view)> &consume, std::uint64_t bytesAtOnce,
                                       const Job &job)
{
    Child child(produce, Allowance(bytesAtOnce));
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
    return child.causeOfDeath();
}

} // namespace corelane
