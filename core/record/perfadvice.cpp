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

} // namespace corelane
