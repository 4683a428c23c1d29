#include "core/record/perfcommand.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/record/perfadvice.h"
#include "core/record/snapshot.h"

#include <QStandardPaths>
#include <fmt/format.h>

#include <sys/resource.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <bit>
#include <climits>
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
    const auto isPath = [](const std::string &variable) { return variable.starts_with("PATH="); };
    if (!program.empty() || std::ranges::any_of(command.variables, isPath))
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
        return status && !status->hasExited();
    });
}

/// The rate is the event's own, since -F would thin out the tracepoints too.
std::string sampledEvent(const RecordRequest &request)
{
    // One perf compresses the stack copies of all cores.
    constexpr int copiesEachSecond = 8000;
    const int bearable = request.callGraph.starts_with("dwarf") ? copiesEachSecond / int(Job().workerCount()) : INT_MAX;
    const int frequency = request.frequency.value_or(std::clamp(bearable, 97, 999));
    // cpu-clock also works in a virtual machine, but only the CPU's own counters come with branch records.
    return request.callGraph == "lbr" ? fmt::format("cycles/freq={},name=cycles/", frequency)
                                      : fmt::format("cpu-clock/period={},name=cpu-clock/", 1'000'000'000 / frequency);
}

/// For each CPU. Every user may lock perf's usual size on each, and then as much again as their limit allows.
std::uint64_t bufferBytes()
{
    constexpr std::uint64_t usual = 512 << 10;
    constexpr std::uint64_t mostInAll = 256 << 20;
    rlimit limit{};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    const std::uint64_t allowed = geteuid() == 0 ? mostInAll : std::min<std::uint64_t>(limit.rlim_cur, mostInAll);
    return std::bit_floor(std::min(usual + allowed / std::uint64_t(sysconf(_SC_NPROCESSORS_ONLN)), 16 * usual));
}

/// Rights can come from the user, a setting or perf's own capabilities.
bool mayHaveKernelRights(const std::filesystem::path &perf, const SystemRoots &roots)
{
    return paranoidLevel(roots) < 2 || getxattr(perf.c_str(), "security.capability", nullptr, 0) > 0
        || statusField(roots.processes / "self", "CapEff").find_first_not_of('0') != std::string::npos;
}

} // namespace

std::filesystem::path findPerf(const RecordRequest &request)
{
    std::filesystem::path program = findProgram(request.perf, {});
    if (program.empty())
        throw Error(
            fmt::format("Recording needs the program {}, which was not found. {}, run: sudo apt install linux-perf",
                        request.perf, request.perf == "perf" ? "On Debian" : "Check that name or, for Debian's perf"));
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
    using enum PerfFeature;
    std::vector<std::string> words{program, "record", "--switch-events", "--sample-cpu", "-k", "monotonic"};
    // A compressed recording has no other build IDs, and without them a rebuilt program would get wrong names.
    const bool isCompressed = features.contains(BuildIdsInMappings) && features.contains(Compression);
    // perf's own 8 KiB are too few for a deep stack, but the most that is bearable without compression.
    const std::string callGraph = request.callGraph == "dwarf" && isCompressed ? "dwarf,32768" : request.callGraph;
    words.insert(words.end(), {"-e", sampledEvent(request), "--call-graph", callGraph});
    if (features.contains(LargeBuffers))
        words.insert(words.end(), {"-m", std::to_string(bufferBytes() >> 10) + "K"});
    if (features.contains(UserStacksOnly) && !features.contains(KernelStacks))
        words.emplace_back("--user-callchains");
    if (features.contains(IgnoresBpf))
        words.emplace_back("--no-bpf-event");
    if (features.contains(BuildIdsInMappings))
        words.emplace_back("--buildid-mmap");
    if (isCompressed)
        words.emplace_back("-z");
    // Switches can be a hundred times as frequent as samples, and a wait's innermost callers are enough.
    if (features.contains(SwitchStacks))
        words.insert(words.end(),
                     {"-e",
                      fmt::format("context-switches/period=1,name=context-switches,call-graph={}/",
                                  request.callGraph == "fp" ? "fp" : "dwarf,stack-size=2048")});
    if (features.contains(Wakes)) {
        for (const char *event : {"sched_waking", "sched_wakeup_new"})
            words.insert(words.end(), {"-e", fmt::format("sched:{}/call-graph=no/", event)});
    }
    words.insert(words.end(), {"-o", output, "-p", fmt::format("{}", fmt::join(pids, ","))});
    return words;
}

PerfCommand planPerfCommand(const RecordRequest &request)
{
    using enum PerfFeature;
    PerfCommand command{.program = findPerf(request),
                        .pids = resolveTarget(request),
                        .features = {UserStacksOnly, IgnoresBpf, BuildIdsInMappings, Compression, LargeBuffers}};
    if (mayHaveKernelRights(command.program, request.roots))
        command.features.insert(KernelStacks);
    if (const auto *launched = std::get_if<NewCommand>(&request.target))
        command.preloading = preloadingOf(findProgram(launched->words.front(), launched->folder));
    if (request.recordsWaits && command.preloading != Preloading::Works && command.features.contains(KernelStacks))
        command.features.insert(SwitchStacks);
    if (seesTracepoints(request.roots))
        command.features.insert(Wakes);
    return command;
}

} // namespace corelane
