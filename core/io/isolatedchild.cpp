#include "core/io/isolatedchild.h"

#include "core/base/error.h"
#include "core/io/cursor.h"
#include "core/io/isolated.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace corelane::isolated {
namespace {

/// It is global so that a signal handler can pass on what is pending.
struct Outbox {
    int socket = -1;
    std::array<char, blockBytes> bytes{};
    std::size_t filled = 0;
    int allowedTicks = 0;
    volatile std::sig_atomic_t silentTicks = 0;

    void flush()
    {
        for (std::size_t sent = 0; sent < filled;) {
            const ssize_t count = ::write(socket, bytes.data() + sent, filled - sent);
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
        // The parent must hear of slow work too, and not only when the block is full.
        const bool wasSlow = silentTicks != 0;
        silentTicks = 0;
        const auto header = std::bit_cast<std::array<char, 4>>(std::uint32_t(data.size()) | flags);
        append({header.data(), header.size()});
        append(data);
        if (wasSlow)
            flush();
    }
} outbox; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void onChildSignal(int signal)
{
    if (signal == SIGPROF && outbox.silentTicks < outbox.allowedTicks) {
        outbox.silentTicks = outbox.silentTicks + 1;
        return;
    }
    if (signal == SIGPROF)
        outbox.appendFrame({}, lastFrameFlag | hungFlag);
    outbox.flush();
    ::_exit(1);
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

/// Every other system call fails from here on. `write` reaches only the socket and /dev/null.
void confine()
{
    const std::unique_ptr<void, void (*)(void *)> filter(seccomp_init(SCMP_ACT_ERRNO(EPERM)), &seccomp_release);
    const auto allow = [&](const char *call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
        seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(call),
                               unsigned(conditions.size()), conditions.begin());
    };
    for (const char *call :
         {"read",         "pread64",    "write",  "lseek",         "close",           "dup",
          "fstat",        "newfstatat", "statx",  "getdents64",    "readlink",        "readlinkat",
          "access",       "faccessat",  "getcwd", "mmap",          "munmap",          "mremap",
          "mprotect",     "madvise",    "brk",    "futex",         "rt_sigaction",    "rt_sigprocmask",
          "rt_sigreturn", "getpid",     "gettid", "clock_gettime", "clock_nanosleep", "sysinfo",
          "exit_group"})
        allow(call);
#ifdef __SANITIZE_ADDRESS__
    // The sanitizers probe memory through a pipe, and ask for the signal stack at each throw.
    allow("pipe2");
    allow("sigaltstack");
#endif
    allow("openat", {{2, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY}});
    allow("fcntl", {{1, SCMP_CMP_LE, F_GETFL, 0}});
    allow("tgkill", {{0, SCMP_CMP_EQ, scmp_datum_t(::getpid()), 0}});
    if (seccomp_load(filter.get()) != 0)
        throw Error("this system has no seccomp filters, without which the library that reads it is not run");
}

void doTask()
{
    std::string input;
    for (ssize_t count = 0; (count = ::read(outbox.socket, outbox.bytes.data(), blockBytes)) > 0;)
        input.append(outbox.bytes.data(), std::size_t(count));
    Cursor fields(input, std::endian::native);
    const IsolatedTask *task = Registered<IsolatedTask>::find(fields.bytes(input.find('\0')));
    fields.skip(1);
    const auto bytesAtOnce = fields.read<std::uint64_t>();

    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF})
        (void)std::signal(signal, onChildSignal);
    limitGrowth(limits::heldBytes + 16 * bytesAtOnce);
    outbox.allowedTicks = silentTicksAllowed(bytesAtOnce);
    constexpr timeval interval{0, std::chrono::microseconds(tick).count()};
    const itimerval watchdog{interval, interval};
    ::setitimer(ITIMER_PROF, &watchdog, nullptr);
    confine();
    task->run(fields.rest(), [](std::string_view message) {
        if (message.size() > limits::recordBytes)
            throw Error("a record is longer than the limit");
        outbox.appendFrame(message, 0);
    });
}

} // namespace

void beChild(int socket)
{
    outbox.socket = socket;
    try {
        doTask();
        outbox.appendFrame({}, lastFrameFlag);
    } catch (const std::bad_alloc &) {
        outbox.appendFrame("reading it takes too much memory", lastFrameFlag);
    } catch (const std::exception &error) {
        outbox.appendFrame(error.what(), lastFrameFlag);
    }
    outbox.flush();
    ::_exit(0);
}

} // namespace corelane::isolated
