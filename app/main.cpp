#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/io/childprocess.h"
#include "core/io/isolated.h"
#include "core/io/outputfile.h"

#include <QCoreApplication>

#include <dlfcn.h>

#include <csignal>

namespace {

using namespace corelane;
using namespace corelane::cli;

/// Adds the commands in app/cli/drawing. Their libraries take longer to load than many other commands take to run,
/// and a cluster's nodes may not have them. Returns why that failed, or nothing.
std::string loadDrawingCommands()
{
    if (dlopen(installedPart(CORELANE_DRAWING_MODULE).c_str(), RTLD_NOW))
        return {};
    return std::string("The window, export and report cannot be loaded: ") + dlerror()
        + ". Install Corelane and its libraries again, or use a subcommand that --help lists.";
}

int run(int argc, char **argv)
{
    CLI::App parser("Shows what ran on each core, and why the cores were not busy.", "corelane");
    parser.set_version_flag("--version", "corelane " CORELANE_VERSION);
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first != "--version" && !Registered<Command>::find(first)) {
        const std::string failure = loadDrawingCommands();
        if (!failure.empty() && first != "--help" && first != "-h")
            throw Error(failure);
        parser.footer(failure);
    }
    const Command *chosen = first.empty() ? nullptr : Registered<Command>::find(first);
    Action action;
    for (const Command &command : Registered<Command>::all()) {
        if (command.name.empty())
            continue;
        CLI::App *subcommand = parser.add_subcommand(std::string(command.name), std::string(command.summary));
        if (&command == chosen)
            action = command.define(*subcommand);
    }
    if (const Command *window = Registered<Command>::find(""); window && !chosen)
        action = window->define(parser);
    parser.require_subcommand(0, 1);
    try {
        parser.parse(argc, argv);
    } catch (const CLI::Success &request) {
        return parser.exit(request);
    } catch (const CLI::ParseError &error) {
        throw UsageError(std::string(error.what()) + ". Try --help.");
    }
    if (!chosen && !parser.get_subcommands().empty())
        throw UsageError("The subcommand comes first, before any option or path. Try --help.");
    const int status = action();
    flushResults();
    return status;
}

} // namespace

int main(int argc, char **argv)
{
    serveChildrenIfAsked(argc, argv);
    // A closed pipe or a file size limit is then an error from the write, and unfinished files are removed.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    QCoreApplication::setApplicationName("corelane");
    QCoreApplication::setApplicationVersion(CORELANE_VERSION);
    try {
        return run(argc, argv);
    } catch (const ClosedPipe &) {
        return Done;
    } catch (const UsageError &error) {
        printMessage("error", error.what());
        return WrongUsage;
    } catch (const std::bad_alloc &) {
        printMessage("error", "Out of memory. Open a shorter trace, or use a machine with more.");
    } catch (const std::exception &error) {
        printMessage("error", error.what());
    }
    return Failed;
}
