#include "app/cli/drawing/offscreen.h"

#include "app/cli/console.h"

#include <QApplication>

#include <array>

namespace corelane::cli {

Action offscreen(Action action)
{
    return [action = std::move(action)] {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        // Qt complains where there is no session, and so no runtime folder; drawing puts nothing there.
        qInstallMessageHandler([](QtMsgType, const QMessageLogContext &, const QString &message) {
            if (!message.contains("XDG_RUNTIME_DIR"))
                printMessage("warning", message.toStdString());
        });
        std::string name = "corelane";
        std::array<char *, 2> arguments{name.data(), nullptr};
        int count = 1;
        const QApplication application(count, arguments.data());
        return action();
    };
}

} // namespace corelane::cli
