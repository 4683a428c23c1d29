#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/perf/mappedcode.h"
#include "core/io/outputfile.h"
#include "core/record/recorder.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <csignal>

namespace corelane::cli {
namespace {

struct RecordArguments {
    RecordRequest request;
    std::string output = request.output;
    std::optional<double> seconds;
    std::optional<TargetId> pid;
    std::optional<std::string> cgroup;
    std::vector<std::string> command;
    std::vector<std::string> variables;
};

std::atomic<bool> recordingInterrupted = false;

RecordRequest requestFrom(const RecordArguments &given)
{
    if (int(given.pid.has_value()) + int(given.cgroup.has_value()) + int(!given.command.empty()) != 1)
        throw UsageError("Say what to record: one of --pid N, --cgroup DIR and -- COMMAND.");
    if (!std::ranges::all_of(given.variables, isAssignment) || (given.command.empty() && !given.variables.empty()))
        throw UsageError("--env takes NAME=VALUE, and applies only to a new command.");
    RecordRequest request = given.request;
    request.output = given.output;
    request.listMappedCode = perf::mappedCode;
    const bool isSensibleDuration = !given.seconds || (*given.seconds > 0 && *given.seconds < 1e9);
    if (!isSensibleDuration)
        throw UsageError("--duration must be a time above 0, such as 10, 500ms or 2m.");
    if (given.seconds)
        request.duration = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(*given.seconds));
    if (given.pid)
        request.target = RunningProcess{*given.pid};
    else if (given.cgroup)
        request.target = RunningJob{*given.cgroup};
    else
        request.target = NewCommand{.words = given.command, .variables = given.variables};
    return request;
}

Recording recordUntilInterrupted(const RecordRequest &request)
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // A signal that the caller ignores, as nohup does, must not end the recording.
        if (std::signal(signal, [](int) { recordingInterrupted = true; }) == SIG_IGN && signal == SIGHUP)
            std::ignore = std::signal(signal, SIG_IGN);
    }
    Recorder recorder;
    std::future<Recording> result = recorder.start(request);
    bool needsHint = !std::holds_alternative<NewCommand>(request.target);
    while (result.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
        if (recordingInterrupted)
            recorder.stop();
        if (recorder.bytesWritten() > 0 && std::exchange(needsHint, false))
            printMessage("note", "Recording. Press Ctrl+C to stop.");
    }
    return result.get();
}

// Everything goes to stderr, since stdout is the command's.
void reportRecording(const RecordArguments &given, const Recording &recording)
{
    if (recording.commandEnding)
        printMessage(*recording.commandEnding == Ending() ? "note" : "warning",
                     fmt::format("{} {}.", given.command.front(), describe(*recording.commandEnding)));
    else if (!given.command.empty())
        printMessage("note", given.command.front() + " was stopped with the recording.");
    for (const std::string &note : recording.notes)
        printMessage("note", note);
    if (!recording.failure.empty())
        printMessage("error", recording.failure);
    if (!isStandardOutput(recording.path))
        printMessage("note",
                     fmt::format("Wrote {}{} ({}). Open it with: {}",
                                 recording.failure.empty() ? "" : "the part so far to ", recording.path.string(),
                                 formatBytes(recording.bytes), shellCommand({"corelane", recording.path})));
}

Action defineRecord(CLI::App &parser)
{
    const auto given = std::make_shared<RecordArguments>();
    parser.add_option("COMMAND", given->command, "A program to start, and its arguments, after --")->type_name("");
    parser.positionals_at_end();
    parser.add_option("-p,--pid", given->pid, "A running process, with its threads and new children")
        ->check(CLI::PositiveNumber)
        ->option_text("N");
    parser.add_option("--cgroup", given->cgroup, "A job's folder, as `corelane targets` lists it")->option_text("DIR");
    parser
        .add_option("-o,--output", given->output,
                    "Or - for stdout. An earlier recording is kept as FILE.old (default: perf.data)")
        ->option_text("FILE");
    parser.add_option("--duration", given->seconds, "Stop after this long: seconds, or 500ms, 10s, 2m")
        ->transform(
            CLI::AsNumberWithUnit(std::map<std::string, double>{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}}))
        ->option_text("TIME");
    parser
        .add_option("--frequency", given->request.frequency,
                    "Stack samples a second for each thread (default: 999, and fewer above 8 cores)")
        ->check(CLI::Range(1, 100'000))
        ->option_text("HZ");
    parser
        .add_option("--call-graph", given->request.callGraph,
                    "How stacks are taken (default: dwarf, which needs no frame pointers). dwarf,BYTES sets the size "
                    "of each copy")
        ->check([](const std::string &mode) {
            return QRegularExpression("^(fp|lbr|dwarf(,[0-9]+)?)$").match(mode.c_str()).hasMatch()
                ? ""
                : "choose dwarf, fp or lbr";
        })
        ->option_text("dwarf|fp|lbr");
    parser.add_flag_callback(
        "--no-waits", [given] { given->request.recordsWaits = false; }, "Leave out where threads wait, and on what");
    parser.add_option("--env", given->variables, "An environment variable for the command; may repeat")
        ->allow_extra_args(false)
        ->option_text("NAME=VALUE");
    parser.add_option("--perf", given->request.perf, "The perf program (default: perf in PATH)")->option_text("FILE");
    parser.footer("Records until the target ends, the duration is over or Ctrl+C is pressed. A command is ended with\n"
                  "the recording; a running target is left alone. The exit status is the command's, unless it was\n"
                  "ended with the recording.");
    return [given] {
        const Recording recording = recordUntilInterrupted(requestFrom(*given));
        reportRecording(*given, recording);
        const int status = recording.commandEnding.value_or(Ending()).exitStatus();
        return status == Done && !recording.failure.empty() ? int(Failed) : status;
    };
}

const Registered<Command> recordCommand({"record", "Record a command, a process or a job with perf", 110,
                                         defineRecord});

} // namespace
} // namespace corelane::cli
