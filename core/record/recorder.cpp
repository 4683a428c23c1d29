#include "core/record/recorder.h"

#include "core/base/error.h"
#include "core/io/bytestream.h"
#include "core/io/filestamp.h"
#include "core/record/perfadvice.h"
#include "core/symbols/elffile.h"

#include <QFile>
#include <QTemporaryDir>

#include <csignal>

namespace corelane {
namespace {

using namespace std::chrono_literals;
using RecordClock = std::chrono::steady_clock;

std::int64_t sizeSoFar(const std::filesystem::path &file)
{
    return std::int64_t(stampOf(file).bytes);
}

/// perf fills in the size of the data section last of all.
bool isFinishedRecording(const std::filesystem::path &file)
{
    constexpr std::uint64_t dataSizeOffset = 48;
    return sizeSoFar(file) > 0
        && readPrefix(*openFile(file, dataSizeOffset), 8).find_first_not_of('\0') != std::string::npos;
}

/// One perf, from its start to its end.
class PerfRun {
public:
    PerfRun(const RecordRequest &request, const PerfCommand &command, std::atomic<std::int64_t> &bytesWritten)
        : m_newCommand(std::get_if<NewCommand>(&request.target)), m_duration(request.duration),
          m_output(command.output), m_bytesWritten(bytesWritten),
          m_perf(command.words(request), m_newCommand ? m_newCommand->folder : "")
    {
    }

    Ending finish(const std::stop_token &stop)
    {
        while (!m_perf.ending()) {
            takeErrors(10ms);
            // Until it has attached, perf would die of the signal and leave nothing.
            const bool canStop = m_attached || RecordClock::now() > m_started + 10s;
            const bool isDue = m_attached && m_duration && RecordClock::now() >= *m_attached + *m_duration;
            if (m_stopped)
                insist();
            else if (isDue || (stop.stop_requested() && canStop))
                interrupt();
        }
        takeErrors(0ms);
        m_perf.sendToDescendants(SIGTERM);
        return *m_perf.ending();
    }

    [[nodiscard]] bool wasStopped() const { return m_stopped.has_value(); }
    [[nodiscard]] bool hasAttached() const { return m_attached.has_value(); }
    [[nodiscard]] const std::string &errors() const { return m_errors; }

private:
    /// perf's closing lines name its temporary file. It writes one of them in several pieces.
    std::string withoutPerfSummary(std::string text)
    {
        for (std::size_t at = 0; m_isInSummary || (at = text.find("[ perf record: ", at)) != std::string::npos;) {
            const std::size_t end = text.find('\n', at);
            m_isInSummary = end == std::string::npos;
            if (m_isInSummary)
                return text.erase(at);
            text.erase(at, end + 1 - at);
        }
        return text;
    }

    void takeErrors(std::chrono::milliseconds timeout)
    {
        const std::string text = withoutPerfSummary(m_perf.readErrors(timeout));
        // perf writes its header before it lets the command run, so whatever came earlier is perf's own.
        m_bytesWritten = sizeSoFar(m_output);
        if (m_bytesWritten > 0 && !m_attached)
            m_attached = RecordClock::now();
        if (m_attached && m_newCommand)
            std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
        constexpr std::size_t keptBytes = 4096;
        m_errors += text;
        m_errors.erase(0, m_errors.size() - std::min(m_errors.size(), keptBytes));
    }

    void interrupt()
    {
        m_stopped = RecordClock::now();
        m_perf.noteDescendants();
        m_perf.send(SIGINT);
    }

    /// perf asks its command to end, and would wait for ever for one that does not.
    void insist()
    {
        if (RecordClock::now() > *m_stopped + 2s && !std::exchange(m_killedCommand, true)) {
            m_perf.noteDescendants();
            m_perf.sendToDescendants(SIGKILL);
        }
        if (RecordClock::now() > *m_stopped + 30s)
            m_perf.send(SIGKILL);
    }

    const NewCommand *m_newCommand;
    std::optional<std::chrono::milliseconds> m_duration;
    std::filesystem::path m_output;
    std::atomic<std::int64_t> &m_bytesWritten;
    ChildProcess m_perf;
    RecordClock::time_point m_started = RecordClock::now();
    std::optional<RecordClock::time_point> m_attached;
    std::optional<RecordClock::time_point> m_stopped;
    bool m_killedCommand = false;
    bool m_isInSummary = false;
    std::string m_errors;
};

/// Rights can come from the user, a setting or perf's own capabilities, so only a trial tells.
bool mayRecordWakes(RecordRequest request, PerfCommand command, const std::stop_token &stop)
{
    if (!seesTracepoints(request.roots))
        return false;
    request.target = NewCommand{{"true"}};
    command.recordsWakes = true;
    command.output.replace_filename("trial.data");
    std::atomic<std::int64_t> unseenBytes = 0;
    return PerfRun(request, command, unseenBytes).finish(stop) == Ending();
}

/// The file that is to be replaced, behind any links.
std::filesystem::path destinationOf(const std::filesystem::path &output)
{
    std::error_code error;
    std::filesystem::path path = std::filesystem::weakly_canonical(std::filesystem::absolute(output, error), error);
    if (path.filename().empty() || (std::filesystem::exists(path, error) && !std::filesystem::is_regular_file(path)))
        throw FileError(output, {}, "this is no regular file", "Give a file name for the recording.");
    if (ElfFile::open(path))
        throw FileError(output, {}, "this is a program or library", "Choose another name for the recording.");
    return path;
}

Recording runPerf(const RecordRequest &request, PerfCommand command, const std::stop_token &stop,
                  std::atomic<std::int64_t> &bytesWritten)
{
    for (int triesLeft = 5;; --triesLeft) {
        PerfRun run(request, command, bytesWritten);
        const Ending ending = run.finish(stop);
        if (isFinishedRecording(command.output)) {
            Recording recording{.bytes = sizeSoFar(command.output)};
            // perf ends as its command did, unless it was interrupted.
            if (command.pids.empty() && !run.wasStopped() && !stop.stop_requested())
                recording.commandEnding = ending;
            recording.commandErrors = command.pids.empty() ? run.errors() : "";
            return recording;
        }
        // perf gives up if one of a job's processes ends just before it attaches.
        const std::vector<TargetId> pids = resolveTarget(request);
        if (run.hasAttached() || pids == command.pids || triesLeft == 0)
            throw Error(explainFailure(request, command, ending, run.errors()));
        command.pids = pids;
    }
}

Recording record(const RecordRequest &request, const std::stop_token &stop, std::atomic<std::int64_t> &bytesWritten)
{
    PerfCommand command{.program = findPerf(request), .pids = resolveTarget(request)};
    const std::filesystem::path destination = destinationOf(request.output);
    // Beside the output, so that one rename replaces it.
    const QTemporaryDir folder(QFile::decodeName((destination.parent_path() / ".corelane-XXXXXX").c_str()));
    const auto unwritable = [&](const std::string &cause) {
        return FileError(request.output, {}, "cannot be written: " + cause, "Choose a writable folder.");
    };
    if (!folder.isValid())
        throw unwritable(folder.errorString().toStdString());
    command.output = QFile::encodeName(folder.filePath("perf.data")).toStdString();
    command.recordsWakes = mayRecordWakes(request, command, stop);

    Recording recording = runPerf(request, command, stop, bytesWritten);
    std::error_code error;
    std::filesystem::rename(command.output, destination, error);
    if (error)
        throw unwritable(error.message());
    recording.path = request.output;
    if (!command.recordsWakes)
        recording.notes.push_back(adviceWithoutWakes(request.roots));
    return recording;
}

} // namespace

std::future<Recording> Recorder::start(RecordRequest request)
{
    if (m_isRecording.exchange(true))
        throw Error("A recording is running already. Stop it first.");
    m_bytesWritten = 0;
    std::promise<Recording> promise;
    std::future<Recording> future = promise.get_future();
    m_worker = std::jthread(
        [this, request = std::move(request), promise = std::move(promise)](const std::stop_token &stop) mutable {
            // Whoever sees the result may start again at once.
            try {
                Recording recording = record(request, stop, m_bytesWritten);
                m_isRecording = false;
                promise.set_value(std::move(recording));
            } catch (const std::exception &) {
                m_isRecording = false;
                promise.set_exception(std::current_exception());
            }
        });
    return future;
}

} // namespace corelane
