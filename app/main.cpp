#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/windowcommand.h"
#include "core/base/error.h"

#include <QApplication>

#include <csignal>

namespace {

using namespace corelane;
using namespace corelane::cli;

int runCommand(const Command &command, const Action &action, char **argv)
{
    if (!command.paints)
        return action();
    qputenv("QT_QPA_PLATFORM", "offscreen");
    // Qt complains where there is no session, and so no runtime folder; drawing puts nothing there.
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext &, const QString &message) {
        if (!message.contains("XDG_RUNTIME_DIR"))
            printMessage("warning", message.toStdString());
    });
    int programOnly = 1;
    const QApplication application(programOnly, argv);
    return action();
}

int run(int argc, char **argv)
{
    CLI::App parser("Shows what ran on each core, and why the cores were not busy.", "corelane");
    parser.set_version_flag("--version", "corelane " CORELANE_VERSION);
    const Command *chosen = Registered<Command>::find(argc > 1 ? argv[1] : "");
    Action action;
    for (const Command &command : Registered<Command>::all()) {
        CLI::App *subcommand = parser.add_subcommand(std::string(command.name), std::string(command.summary));
        if (&command == chosen)
            action = command.define(*subcommand);
    }
    if (!chosen)
        action = defineWindow(parser);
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
    const int status = chosen ? runCommand(*chosen, action, argv) : action();
    flushResults();
    return status;
}

} // namespace

int main(int argc, char **argv)
{
    // A closed pipe or a file size limit is then an error from the write, which is reported like any other.
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    QCoreApplication::setApplicationName("corelane");
    QCoreApplication::setApplicationVersion(CORELANE_VERSION);
    try {
        return run(argc, argv);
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
