#include "app/window/mainwindow.h"
#include "tests/bench/bench.h"
#include "tests/bench/runsgenerator.h"
#include "tests/support/settle.h"
#include "views/panels/paneltabs.h"

#include <QTableView>
#include <QTimer>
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

void benchWindow(Context &context)
{
    qputenv("XDG_CONFIG_HOME", context.scratch.path().c_str());
    qputenv("XDG_DATA_HOME", context.scratch.path().c_str());
    const std::shared_ptr<const Trace> trace = traceOfRuns(10'000'000);
    const std::filesystem::path drmemtrace = context.drmemtrace();
    MainWindow window;
    window.resize(1920, 1080);
    window.show();
    Session &session = window.session();
    auto *tabs = window.findChild<PanelTabs *>();
    const auto runsTable = [&] { return tabs->currentWidget()->findChild<QTableView *>(); };
    const std::initializer_list<std::pair<const char *, std::function<void()>>> steps{
        {"opening the drmemtrace", [&] { session.open({drmemtrace}); }},
        {"simulating it", [&] { session.setChoice({ScheduleKind::Simulated}); }},
        {"showing 10 million runs", [&] { session.setTrace(trace); }},
        {"selecting a run", [&] { session.goTo(runSelection(*trace->recorded, 5, 1000)); }},
        {"choosing a range",
         [&] {
             session.setRange(Span{1'000'000, trace->span.end});
         }},
        {"listing the runs", [&] { tabs->showPanel("runs"); }},
        {"sorting them", [&] { runsTable()->sortByColumn(5, Qt::DescendingOrder); }},
        {"scrolling to their end", [&] { runsTable()->scrollToBottom(); }},
    };
    test::settle();
    for (const auto &[what, step] : steps)
        printFigure(fmt::format("longest stall of the window's thread, {}", what), longestStall(step) * 1e3, "ms");
}

const Registered<Benchmark> windowBenchmark({"window", 16, benchWindow});

} // namespace
} // namespace corelane::bench
