#include "core/formats/ftrace/tracedat.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/ftrace/tracedatprint.h"
#include "core/io/decompress.h"

#include <QDeadlineTimer>
#include <QTemporaryFile>

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace corelane::ftrace {
namespace {

constexpr std::string_view traceDatMagic = "\x17\x08\x44tracing";

/// Only the forking thread lives on in the child, so nothing here or in the printer may take a lock of the program's
/// own or of Qt. glibc resets those of malloc and stdio.
[[noreturn]] void printInChild(const char *file, int output)
{
    constexpr int keptOutput = 3;
    // A crash is an expected answer: it gets no core dump, and no report from a handler of the parent.
    ::prctl(PR_SET_DUMPABLE, 0);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGILL, SIGPIPE})
        std::signal(fault, SIG_DFL);
    ::dup2(output, keptOutput);
    const int nowhere = ::open("/dev/null", O_WRONLY);
    ::dup2(nowhere, STDOUT_FILENO);
    ::dup2(nowhere, STDERR_FILENO);
    ::closefrom(keptOutput + 1);
    ::_exit(printTraceDat(file, keptOutput) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/// libtracecmd crashes on some damaged files, so it runs in a child process.
class TraceDatStream final : public ByteStream {
public:
    TraceDatStream(std::filesystem::path file, Job job) : m_file(std::move(file)), m_job(std::move(job))
    {
        const std::string plain = isTraceDat(readPrefix(*openFile(m_file), traceDatMagic.size())) ? m_file : inflate();
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0)
            failToStart(errno);
        m_child = ::fork();
        if (m_child == 0)
            printInChild(plain.c_str(), ends[1]);
        const int cause = errno;
        ::close(ends[1]);
        m_pipe = ends[0];
        if (m_child < 0) {
            ::close(m_pipe);
            failToStart(cause);
        }
    }

    ~TraceDatStream() override
    {
        ::close(m_pipe);
        if (m_child > 0) {
            ::kill(m_child, SIGKILL);
            reap();
        }
    }

    /// The text runs to about three times the size of the records.
    [[nodiscard]] std::uint64_t sourcePosition() const override { return position() / 3; }

private:
    [[noreturn]] void failToStart(int cause) const
    {
        throw FileError(m_file, {},
                        "no process could be started to read it: " + std::generic_category().message(cause));
    }

    [[noreturn]] void failAsDamaged() const
    {
        throw FileError(m_file, {}, "this trace.dat is damaged or truncated, and libtracecmd cannot read it",
                        "Copy or record it again.");
    }

    /// The library needs a file that it can seek in.
    std::filesystem::path inflate()
    {
        const std::unique_ptr<ByteStream> content = openDecompressed(m_file);
        const auto failToWrite = [&] {
            throw FileError(m_file, {}, "it cannot be unpacked: " + m_inflated.errorString().toStdString(),
                            "Make room in the temporary folder, or decompress it first.");
        };
        if (!m_inflated.open())
            failToWrite();
        std::vector<char> block(std::size_t(1) << 20);
        try {
            while (const auto count = qint64(content->read(block))) {
                m_job.checkStop();
                if (content->position() > limits::heldBytes)
                    throw FileError(m_file, {}, "it unpacks to more than " + formatBytes(limits::heldBytes),
                                    "Decompress it first.");
                if (m_inflated.write(block.data(), count) != count || !m_inflated.flush())
                    failToWrite();
            }
        } catch (const DamagedStream &) {
            failAsDamaged();
        }
        return m_inflated.filesystemFileName();
    }

    bool reap()
    {
        int status = 0;
        while (::waitpid(m_child, &status, 0) < 0 && errno == EINTR) {
        }
        m_child = 0;
        return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
    }

    std::size_t readSome(std::span<char> buffer) override
    {
        // Damage can also send the library into a loop.
        const QDeadlineTimer patience(std::chrono::seconds(20));
        while (m_child > 0) {
            m_job.checkStop();
            if (pollfd waiting{.fd = m_pipe, .events = POLLIN}; ::poll(&waiting, 1, 50) > 0) {
                const ssize_t count = ::read(m_pipe, buffer.data(), buffer.size());
                if (count > 0)
                    return std::size_t(count);
                if (count == 0 && !reap())
                    failAsDamaged();
            }
            if (m_child > 0 && patience.hasExpired())
                failAsDamaged();
        }
        return 0;
    }

    std::filesystem::path m_file;
    Job m_job;
    QTemporaryFile m_inflated;
    pid_t m_child = 0;
    int m_pipe = -1;
};

} // namespace

bool isTraceDat(std::string_view head)
{
    return head.starts_with(traceDatMagic);
}

std::unique_ptr<ByteStream> traceDatText(const std::filesystem::path &file, const Job &job)
{
    return std::make_unique<TraceDatStream>(file, job);
}

} // namespace corelane::ftrace
