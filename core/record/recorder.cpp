#include "core/record/recorder.h"

#include "core/base/error.h"
#include "core/io/filestamp.h"
#include "core/io/outputfile.h"
#include "core/io/phasefiles.h"
#include "core/record/cpulimits.h"
#include "core/record/launchedcommand.h"
#include "core/record/machinewatch.h"
#include "core/record/perfadvice.h"
#include "core/record/perfprocess.h"
#include "core/record/processwatch.h"
#include "core/record/recordingfile.h"
#include "core/record/symbolkeeper.h"

#include <fstream>

namespace corelane {
namespace {

/// One recording, from the checks of its request to the finished file.
class RecordingRun {
public:
    RecordingRun(const RecordRequest &request, std::atomic<std::int64_t> &bytesWritten)
        : m_request(request), m_newCommand(std::get_if<NewCommand>(&request.target)), m_bytesWritten(bytesWritten),
          m_perfCommand(planPerfCommand(request)), m_file(request.output), m_recording{.path = request.output}
    {
        m_perfCommand.output = m_file.path();
    }

    Recording run(const std::stop_token &stop)
    {
        start();
        follow(stop);
        m_machine->poll(m_info.affinity, true);
        const Ending perfEnding = m_perf->finish();
        // Ctrl+C reaches the command too, perhaps before it reaches us.
        if (stop.stop_requested())
            m_recording.commandEnding.reset();
        if (m_command && !m_recording.commandEnding)
            m_command->terminate();
        m_recording.commandErrors = m_command ? m_command->errors() : "";

        if (m_file.isFinished())
            attach();
        else
            m_recording.failure = explainFailure(m_request, m_perfCommand, perfEnding, m_perf->errors());
        if (!m_file.isStarted())
            throw Error(m_recording.failure);
        m_recording.bytes = std::int64_t(stampOf(m_file.path()).bytes);
        m_file.commit();
        if (!m_perfCommand.features.contains(PerfFeature::Wakes) && !(m_waitLog && m_whyNoWaits.empty()))
            m_recording.notes.push_back(adviceWithoutWakes(m_request.roots));
        if (m_request.recordsWaits && !m_whyNoWaits.empty())
            m_recording.notes.push_back("It has no log of waits: " + m_whyNoWaits
                                        + (m_perfCommand.features.contains(PerfFeature::SwitchStacks)
                                               ? " The kernel's stack at each switch stands in for it."
                                               : " As root, the kernel would give a stack at each switch instead."));
        return m_recording;
    }

private:
    void start()
    {
        if (m_newCommand)
            m_perfCommand.pids = {m_command.emplace(*m_newCommand, isStandardOutput(m_request.output)).pid()};
        m_perf = attachPerf(m_request, m_perfCommand);
        const std::vector<TargetId> &pids = m_perfCommand.pids;
        if (!m_command) {
            m_info.start = recordingClock();
            m_info.threads = threadsOf(pids, m_request.roots);
        }
        m_info.affinity = affinityOf(pids, m_request.roots);
        m_info.quota = quotaOf(pids, m_request.roots);
        m_watch.emplace(m_request.roots, pids, m_command ? m_command->launcherPid() : -1,
                        std::bind_front(&SymbolKeeper::noteProcess, &m_symbols));
        m_machine.emplace(m_request.roots, pids, m_perf->pid()).poll(m_info.affinity);
        if (m_command)
            m_command->release(variablesForCommand());
    }

    /// NAME=VALUE for each variable that the command gets beyond ours.
    [[nodiscard]] std::vector<std::string> variablesForCommand()
    {
        std::vector<std::string> variables = variablesWithWaitLog();
        if (std::ofstream(phaseList()))
            variables.push_back(std::string(phaseListVariable) + "=" + phaseList().native());
        return variables;
    }

    [[nodiscard]] std::filesystem::path phaseList() const { return m_file.folder() / "phases"; }

    [[nodiscard]] std::vector<std::string> variablesWithWaitLog()
    {
        m_whyNoWaits = m_perfCommand.preloading == Preloading::Works
            ? ""
            : "the program is static, Go's, or built for another C library.";
        if (!m_request.recordsWaits || m_perfCommand.preloading == Preloading::Unsafe)
            return m_newCommand->variables;
        try {
            return m_waitLog.emplace().addedTo(m_newCommand->variables);
        } catch (const Error &error) {
            m_whyNoWaits = error.what();
            return m_newCommand->variables;
        }
    }

    /// Returns when the target has ended, or the recording is to.
    void follow(const std::stop_token &stop)
    {
        const auto started = std::chrono::steady_clock::now();
        const auto isDue = [&] {
            return m_request.duration && std::chrono::steady_clock::now() >= started + *m_request.duration;
        };
        bool hasEnded = false;
        while (!hasEnded && !isDue() && !stop.stop_requested()) {
            m_machine->poll(m_info.affinity);
            std::chrono::milliseconds pause = m_watch->poll();
            if (m_request.duration)
                pause = std::min(pause,
                                 std::chrono::ceil<std::chrono::milliseconds>(started + *m_request.duration
                                                                              - std::chrono::steady_clock::now()));
            pause = std::max(pause, std::chrono::milliseconds(0));
            m_bytesWritten = std::max<std::int64_t>(std::int64_t(stampOf(m_file.path()).bytes), 1);
            // A command runs on even if perf has failed.
            if (m_command) {
                noteAffinityOfWrapped();
                m_recording.commandEnding = m_command->waitForEnd(pause);
                hasEnded = m_recording.commandEnding.has_value();
            } else {
                std::this_thread::sleep_for(pause);
                hasEnded = m_perf->hasEnded();
            }
        }
        if (!hasEnded)
            m_info.end = recordingClock();
    }

    /// `taskset 1 PROGRAM` limits the program from outside. A program that pins its own threads could have used more.
    void noteAffinityOfWrapped()
    {
        const auto isWrapper = [](const std::vector<std::string> &words) {
            const std::string name = words.empty() ? "" : std::filesystem::path(words.front()).filename();
            return words.empty() || name == "taskset" || name == "numactl" || name == "corelane-launcher";
        };
        if (m_hasLeftWrapper || !isWrapper(m_newCommand->words) || isWrapper(m_watch->wordsOf(m_command->pid())))
            return;
        m_hasLeftWrapper = true;
        if (std::vector affinity = affinityOf({m_command->pid()}, m_request.roots); !affinity.empty())
            m_info.affinity = std::move(affinity);
    }

    [[nodiscard]] std::vector<Mapping> mappedCode() const
    try {
        return m_request.listMappedCode ? m_request.listMappedCode(m_file.path(), {}) : std::vector<Mapping>();
    } catch (const Error &) {
        // Opening the recording will say what is wrong with it.
        return {};
    }

    /// Adds what perf does not write. Without room for it, the recording is still worth keeping.
    void attach()
    {
        if (m_command)
            m_info.command = {.pid = m_command->pid(), .words = m_newCommand->words};
        m_info.commandLines = m_watch->commandLines();
        const std::vector<Mapping> code = mappedCode();
        try {
            attachRecordingInfo(m_file.path(), m_info);
            attachPhaseTraces(m_file.path(), phaseList());
            m_machine->attachTo(m_file.path());
            if (m_waitLog && !m_waitLog->isEmpty())
                m_waitLog->attachTo(m_file.path());
            else if (m_whyNoWaits.empty())
                m_whyNoWaits = "the program did not load the library, as one that is set-user-ID does not.";
            m_recording.notes = m_symbols.keep(code, m_file.path());
        } catch (const FileError &) {
            m_recording.failure = explainFullDisk(m_request);
        }
    }

    const RecordRequest &m_request;
    const NewCommand *m_newCommand;
    std::atomic<std::int64_t> &m_bytesWritten;
    PerfCommand m_perfCommand;
    RecordingFile m_file;
    std::optional<LaunchedCommand> m_command;
    std::unique_ptr<PerfProcess> m_perf;
    SymbolKeeper m_symbols{m_request.roots};
    std::optional<ProcessWatch> m_watch;
    std::optional<MachineWatch> m_machine;
    std::optional<WaitLogFile> m_waitLog;
    std::string m_whyNoWaits = "only a command that Corelane starts can have one.";
    bool m_hasLeftWrapper = false;
    RecordingInfo m_info;
    Recording m_recording;
};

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
                Recording recording = RecordingRun(request, m_bytesWritten).run(stop);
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
