#include "app/window/mainwindow.h"
#include "tests/bench/bench.h"
#include "tests/bench/runsgenerator.h"
#include "tests/support/settle.h"
#include "views/export/exportdialog.h"
#include "views/panels/paneltabs.h"
#include "views/window/findbox.h"

#include <QAction>
#include <QLineEdit>
#include <QSpinBox>
#include <QTableView>
#include <QTimer>
#include <QTreeView>
#include <fmt/format.h>

namespace corelane::bench {
namespace {

/// The most CPU time that this thread spends on one event or on `step` itself, until all that follows is done.
double longestStall(const std::function<void()> &step)
{
    const auto threadSeconds = [] {
        timespec now{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        return double(now.tv_sec) + double(now.tv_nsec) / 1e9;
    };
    double last = threadSeconds();
    double longest = 0;
    QTimer ticks;
    QObject::connect(&ticks, &QTimer::timeout,
                     [&] { longest = std::max(longest, threadSeconds() - std::exchange(last, threadSeconds())); });
    ticks.start(0);
    step();
    test::settle();
    return longest;
}

using Steps = std::initializer_list<std::pair<const char *, std::function<void()>>>;

void printStalls(Steps steps)
{
    for (const auto &[what, step] : steps)
        printFigure(fmt::format("longest stall of the window's thread, {}", what), longestStall(step) * 1e3, "ms");
}

template<class Widget>
Widget &inFrontTab(const MainWindow &window)
{
    return *window.findChild<PanelTabs *>()->currentWidget()->findChild<Widget *>();
}

void benchManyRuns(MainWindow &window)
{
    Session &session = window.session();
    std::shared_ptr<const Trace> trace = traceOfRuns(10'000'000);
    const auto table = [&]() -> QTableView & { return inFrontTab<QTableView>(window); };
    std::optional<ExportDialog> exporting;
    printStalls({
        {"showing 10 million runs", [&] { session.document().setTrace(std::move(trace)); }},
        {"selecting a run", [&] { session.selection().goTo(runSelection(*session.query().schedule, 5, 1000)); }},
        {"finding a thread",
         [&] {
             window.findChild<QLineEdit *>("find")->setText("worker-77");
             window.findChild<FindBox *>()->step(Direction::Forward);
         }},
        {"choosing a range",
         [&] {
             session.setRange(Span{1'000'000, session.viewport().wholeSpan().end});
         }},
        {"listing the runs", [&] { window.findChild<PanelTabs *>()->showPanel("runs"); }},
        {"sorting them", [&] { table().sortByColumn(5, Qt::DescendingOrder); }},
        {"going to their end",
         [&] {
             inFrontTab<QSpinBox>(window).stepDown();
             table().scrollToBottom();
         }},
        {"selecting and copying a page",
         [&] {
             table().selectAll();
             table().actions().front()->trigger();
         }},
        {"previewing an export", [&] { exporting.emplace(session, "timeline").show(); }},
        {"closing the trace",
         [&] {
             exporting.reset();
             session.document().setTrace(nullptr);
         }},
    });
}

void benchManyThreads(MainWindow &window)
{
    Session &session = window.session();
    std::shared_ptr<const Trace> trace = traceOfRuns(1'000'000, 800);
    window.findChild<QAction *>("threadsWanted")->setChecked(true);
    QTreeView &tree = *window.findChild<QTreeView *>("threadTree");
    window.findChild<PanelTabs *>()->showPanel("threads");
    printStalls({
        {"showing 100,000 threads", [&] { session.document().setTrace(std::move(trace)); }},
        {"opening their tree", [&] { tree.expandAll(); }},
        {"choosing a range of them",
         [&] {
             session.setRange(Span{0, session.viewport().wholeSpan().end / 2});
         }},
        {"filtering them", [&] { window.findChild<QLineEdit *>("threadFilter")->setText("r-1"); }},
        {"selecting all of those", [&] { tree.selectAll(); }},
        {"pinning them",
         [&] { session.viewport().togglePins(tracksOfThreads(session.selection().current().threads)); }},
        {"showing only those", [&] { session.setThreadFilter(session.selection().current().threads); }},
        {"closing that trace", [&] { session.document().setTrace(nullptr); }},
    });
}

void benchManyFunctions(MainWindow &window, test::Scratch &scratch)
{
    std::string stacks;
    for (int function = 0; function < 300'000; ++function)
        stacks += fmt::format("main;function{} {}\n", function, 1 + function % 97);
    const std::filesystem::path profile = scratch.write("wide.folded", stacks);
    auto *tabs = window.findChild<PanelTabs *>();
    tabs->showPanel("functions");
    printStalls({
        {"showing 300,000 functions", [&] { window.session().document().open({profile}); }},
        {"opening their call tree", [&] { tabs->showPanel("calltree"); }},
        {"sorting it by name", [&] { inFrontTab<QTreeView>(window).sortByColumn(3, Qt::AscendingOrder); }},
        {"closing the profile", [&] { window.session().document().setTrace(nullptr); }},
    });
}

void benchWindow(Context &context)
{
    qputenv("XDG_CONFIG_HOME", context.scratch.path().c_str());
    qputenv("XDG_DATA_HOME", context.scratch.path().c_str());
    const std::filesystem::path drmemtrace = context.drmemtrace();
    MainWindow window;
    window.resize(1920, 1080);
    window.show();
    test::settle();
    printStalls({{"opening the drmemtrace", [&] { window.session().document().open({drmemtrace}); }},
                 {"simulating it", [&] { window.session().setChoice({ScheduleKind::Simulated}); }}});
    benchManyRuns(window);
    benchManyThreads(window);
    benchManyFunctions(window, context.scratch);
}

const Registered<Benchmark> windowBenchmark({"window", 16, benchWindow});

} // namespace
} // namespace corelane::bench
