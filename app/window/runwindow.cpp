#include "app/window/runwindow.h"

#include "app/window/mainwindow.h"
#include "core/base/error.h"
#include "models/document/savedview.h"
#include "views/window/appearance.h"

#include <QApplication>
#include <QThreadPool>

namespace corelane {

void runWindow(const WindowStart &start)
{
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty))
        throw Error("There is no display to open the window on. Without one, try `corelane summary PATH` or `corelane "
                    "report PATH -o report.html`.");
    std::string name = "corelane";
    std::array<char *, 2> arguments{name.data(), nullptr};
    int count = 1;
    const QApplication application(count, arguments.data());
    QApplication::setOrganizationName("corelane");
    QApplication::setDesktopFileName("corelane");
    installStyle();
    LatestJob::setWorkers(start.workers);
    {
        MainWindow window;
        window.session().document().setLoadOptions(start.load);
        if (!start.paths.empty()) {
            window.session().document().open(start.paths, [start](const Trace &trace, ViewState &view) {
                if (!start.viewFile.empty())
                    view = loadView(start.viewFile, trace);
                if (start.choice && *start.choice != view.choice)
                    view = {.choice = *start.choice, .threads = view.threads, .timeline = view.timeline};
                if (start.chooseThreads)
                    view.threads = start.chooseThreads(trace);
            });
        }
        window.show();
        QApplication::exec();
    }
    // The window's jobs have been told to stop, and its view is being stored. One may still ask for a chart.
    while (!QThreadPool::globalInstance()->waitForDone(10))
        QApplication::processEvents();
}

} // namespace corelane
