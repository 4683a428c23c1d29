#include "core/record/perfcommand.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/record/snapshot.h"

#include <QStandardPaths>
#include <QSysInfo>
#include <QVersionNumber>
#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ranges>

namespace corelane {
namespace {

/// Empty if there is none. As in a shell, only a name without a slash is looked for in PATH.
std::filesystem::path findProgram(const std::string &name, const std::filesystem::path &folder)
{
    if (name.find('/') == std::string::npos)
        return QStandardPaths::findExecutable(QString::fromStdString(name)).toStdString();
    const std::filesystem::path path = std::filesystem::absolute(folder / name);
    std::error_code missing;
    return std::filesystem::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0 ? path : "";
}

void checkCommand(const NewCommand &command, const std::filesystem::path &output)
{
    std::error_code missing;
    if (command.words.empty())
        throw UsageError("There is nothing to record. Give a command, a process or a job.");
    if (!command.folder.empty() && !std::filesystem::is_directory(command.folder, missing))
        throw FileError(command.folder, {}, "this is no folder", "Choose another one to run the command in.");
    const std::string &name = command.words.front();
    const std::filesystem::path program = findProgram(name, command.folder);
    if (std::filesystem::equivalent(program, output, missing))
        throw UsageError(output.string() + " is the program to record. Choose another name for the output.");
    if (!program.empty())
        return;
    if (!std::filesystem::is_regular_file(command.folder / name, missing))
        throw FileError(name, {}, "there is no such program", "Check its name, or give its path.");
    if (name.find('/') == std::string::npos)
        throw FileError(name, {}, "there is no such program in PATH", "Write it as ./" + name);
    throw FileError(name, {}, "this file may not be run", "Allow it with: " + shellCommand({"chmod", "+x", name}));
}

std::vector<TargetId> pidsOf(const RunningJob &job, const SystemRoots &roots)
{
    Snapshot snapshot = snapshotJob(job.folder, roots, {});
    snapshot.processes.erase(getpid());
    if (snapshot.processes.empty())
        throw FileError(job.folder, {}, "this job has no processes", "`corelane targets` lists those that have.");
    const auto pids = std::views::keys(snapshot.processes);
    return {pids.begin(), pids.end()};
}

bool isRunning(TargetId pid, const SystemRoots &roots)
{
    const std::filesystem::path threads = roots.processes / std::to_string(pid) / "task";
    return std::ranges::any_of(foldersIn(threads), [](const std::filesystem::path &thread) {
        const std::optional<TaskStatus> status = readTaskStatus(thread);
        return status && !status->hasExited;
    });
}

std::string explainRefusal(const RecordRequest &request, const PerfCommand &command)
{
    const std::string setting = readKernelFile(request.roots.processes / "sys/kernel/perf_event_paranoid").value_or("");
    if (const long level = std::strtol(setting.c_str(), nullptr, 10); level > 2)
        return fmt::format("Recording is not allowed, because kernel.perf_event_paranoid is {}. To let users record "
                           "their own programs until the next boot, run: sudo sysctl kernel.perf_event_paranoid=2",
                           level);
    for (const TargetId pid : command.pids) {
        struct stat status {};
        const bool exists = ::stat((request.roots.processes / std::to_string(pid)).c_str(), &status) == 0;
        if (exists && geteuid() != 0 && status.st_uid != geteuid())
            return fmt::format("Process {} belongs to another user. To record it, run: sudo {}", pid,
                               shellCommand(recordCommandLine(request)));
    }
    return fmt::format("The kernel does not let perf record here. In a container, start it with --cap-add PERFMON; "
                       "otherwise run: sudo {}",
                       shellCommand(recordCommandLine(request)));
}

} // namespace

std::filesystem::path findPerf(const RecordRequest &request)
{
    std::filesystem::path program = findProgram(request.perf, {});
    if (program.empty())
        throw Error(fmt::format("Recording needs the program {}, which is not installed. On Debian, run: sudo apt "
                                "install linux-perf",
                                request.perf));
    return program;
}

std::vector<TargetId> resolveTarget(const RecordRequest &request)
{
    if (const auto *job = std::get_if<RunningJob>(&request.target))
        return pidsOf(*job, request.roots);
    if (const auto *process = std::get_if<RunningProcess>(&request.target)) {
        if (!isRunning(process->pid, request.roots))
            throw Error(fmt::format("Process {} does not exist, or has ended. `corelane targets` lists those that run.",
                                    process->pid));
        return {process->pid};
    }
    checkCommand(std::get<NewCommand>(request.target), request.output);
    return {};
}

std::vector<std::string> PerfCommand::words(const RecordRequest &request) const
{
    // cpu-clock also works in a virtual machine, and a user may ask only for user call chains. Watching for BPF
    // programs would delay the end by up to a second.
    std::vector<std::string> words{program, "record", "--switch-events", "--sample-cpu", "--no-bpf-event", "-z"};
    words.insert(words.end(), {"-e", "cpu-clock", "-F", std::to_string(request.frequency), "-g", "--user-callchains"});
    // A compressed recording has no other build IDs, and without them a rebuilt program would get wrong names.
    if (QVersionNumber::fromString(QSysInfo::kernelVersion()) >= QVersionNumber(5, 12))
        words.emplace_back("--buildid-mmap");
    if (recordsWakes) {
        for (const char *event : {"sched_waking", "sched_wakeup_new"})
            words.insert(words.end(), {"-e", fmt::format("sched:{}/period=1,call-graph=no/", event)});
    }
    words.insert(words.end(), {"-o", output});
    if (const auto *command = std::get_if<NewCommand>(&request.target)) {
        words.emplace_back("--");
        words.insert(words.end(), command->words.begin(), command->words.end());
    } else {
        words.insert(words.end(), {"-p", fmt::format("{}", fmt::join(pids, ","))});
    }
    return words;
}

bool seesTracepoints(const SystemRoots &roots)
{
    return readKernelFile(roots.tracing / "events/sched/sched_waking/id").has_value();
}

std::string adviceWithoutWakes(const SystemRoots &roots)
{
    std::error_code unreadable;
    const bool isUnmounted = std::filesystem::is_empty(roots.tracing, unreadable);
    std::string fix = "They need the scheduler's tracepoints, which this system does not offer.";
    if (isUnmounted)
        fix = "To get them, record as root after: sudo mount -t tracefs nodev " + shellCommand({roots.tracing});
    else if (geteuid() != 0 && std::filesystem::exists(roots.tracing, unreadable))
        fix = "To get them, record with sudo.";
    return "Wake-ups cannot be recorded here, so the analysis lacks who woke each thread and how long it then queued. "
        + fix;
}

std::string explainFailure(const RecordRequest &request, const PerfCommand &command, Ending ending,
                           std::string_view errors)
{
    const auto says = [&](std::string_view text) { return errors.find(text) != std::string_view::npos; };
    if (says("error mapping pages"))
        return "perf may not lock enough memory for its buffers. End your other recordings, or run: sudo sysctl "
               "kernel.perf_event_mlock_kb=2048";
    if (says("perf_event_paranoid") || says("No permission") || says("Operation not permitted"))
        return explainRefusal(request, command);
    if (says("No space left") || says("Disk quota") || ending.signal == SIGXFSZ)
        return fileMessage(request.output, {}, "there is no room for the recording",
                           "Free some space, choose another folder, or record for a shorter time.");
    constexpr std::size_t quotedBytes = 400;
    const QByteArray last = QByteArray(errors.data(), qsizetype(errors.size())).simplified().right(quotedBytes);
    return fmt::format("perf {} and left no finished recording{}{}", describe(ending), last.isEmpty() ? "." : ": ",
                       last.toStdString());
}

std::string describe(Ending ending)
{
    if (ending.signal != 0)
        return fmt::format("was ended by signal {} ({})", ending.signal, strsignal(ending.signal));
    return fmt::format("exited with status {}", ending.status);
}

} // namespace corelane
