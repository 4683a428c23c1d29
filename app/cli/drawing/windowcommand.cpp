#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/window/runwindow.h"
#include "core/base/error.h"

namespace corelane::cli {
namespace {

struct WindowArguments {
    std::vector<std::string> paths;
    std::string viewFile;
    std::vector<TargetId> pids;
    LoadArguments load;
    ScheduleArguments schedule;
};

Action defineWindow(CLI::App &parser)
{
    const auto given = std::make_shared<WindowArguments>();
    parser.add_option("PATH", given->paths, "A trace or profile to open in the window")->type_name("");
    parser.add_option("--view", given->viewFile, "A view saved from the window")->option_text("FILE");
    parser.add_option("--pid", given->pids, "Show only these processes")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("N,...");
    given->load.addTo(parser);
    given->schedule.addTo(parser);
    return [given] {
        std::error_code unreadable;
        if (!given->paths.empty() && given->paths.front() != "-"
            && !std::filesystem::exists(given->paths.front(), unreadable) && !unreadable)
            throw UsageError("\"" + given->paths.front() + "\" is neither a subcommand nor a file. Try --help.");
        Query settings;
        given->schedule.applyTo(settings);
        std::function<std::vector<ThreadIndex>(const Trace &)> chooseThreads;
        if (!given->pids.empty())
            chooseThreads = [given](const Trace &trace) { return threadsWithPids(trace, given->pids); };
        runWindow({.paths = {given->paths.begin(), given->paths.end()},
                   .load = given->load.options(),
                   .workers = given->load.job().workers,
                   .choice = given->schedule.choosesSchedule(settings) ? std::optional(settings.choice) : std::nullopt,
                   .viewFile = given->viewFile,
                   .chooseThreads = chooseThreads});
        return Done;
    };
}

const Registered<Command> windowCommand({.define = defineWindow});

} // namespace
} // namespace corelane::cli
