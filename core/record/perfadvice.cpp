#include "core/record/perfadvice.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <QByteArray>
#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

namespace corelane {
namespace {

std::string explainRefusal(const RecordRequest &request, const PerfCommand &command)
{
    if (const long level = paranoidLevel(request.roots); level > 2)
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

long paranoidLevel(const SystemRoots &roots)
{
    const std::string setting = readKernelFile(roots.processes / "sys/kernel/perf_event_paranoid").value_or("2");
    return std::strtol(setting.c_str(), nullptr, 10);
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
    if (request.callGraph == "lbr" && (says("not supported") || says("doesn't support")))
        return "This CPU, or this virtual machine, has no last branch record for perf. Leave out --call-graph lbr.";
    // perf takes a refusal of its first trial for a kernel from before 2015.
    if (says("does not support recording context switch") || says("perf_event_paranoid") || says("No permission")
        || says("Operation not permitted"))
        return explainRefusal(request, command);
    std::error_code unknown;
    constexpr std::uintmax_t leastRoom = 1 << 20;
    if (says("No space left") || says("Disk quota") || ending.signal == SIGXFSZ
        || std::filesystem::space(command.output.parent_path(), unknown).available < leastRoom)
        return explainFullDisk(request);
    // The cause comes first, and pages of usage may follow.
    constexpr std::size_t quotedBytes = 400;
    errors = errors.substr(0, errors.find(" Usage: perf"));
    const QByteArray cause = QByteArray(errors.data(), qsizetype(errors.size())).simplified().left(quotedBytes);
    return fmt::format("perf {} and left no finished recording{}{}", describe(ending), cause.isEmpty() ? "." : ": ",
                       cause.toStdString());
}

std::string explainFullDisk(const RecordRequest &request)
{
    return fileMessage(request.output, {}, "there is no space left for the whole recording",
                       "Free some space, choose another folder, or record for a shorter time.");
}

} // namespace corelane
