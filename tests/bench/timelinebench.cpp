#include "app/window/mainwindow.h"
#include "tests/bench/bench.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/settle.h"
#include "views/charts/customplot.h"
#include "views/panels/paneltabs.h"
#include "views/timeline/timelinepainter.h"

#include <QElapsedTimer>
#include <QTableView>
#include <fmt/format.h>

#include <random>

namespace corelane::bench {
namespace {

constexpr QSize frameSize(1920, 1080);
constexpr std::uint32_t frameCores = 128;

/// Ten seconds on 128 cores that are about 70% busy, each shared by 40 threads that queue before they run.
std::shared_ptr<const Trace> traceOfRuns(std::size_t runs)
{
    constexpr std::uint32_t threadsOnCore = 40;
    test::SmallSchedule made(frameCores);
    for (std::uint32_t thread = 0; thread < frameCores * threadsOnCore; ++thread)
        made.thread(fmt::format("worker-{}", thread));
    std::mt19937_64 random(1);
    const Time period = 10'000'000'000 / Time(runs / frameCores);
    for (std::uint32_t core = 0; core < frameCores; ++core) {
        Time now = 0;
        for (std::size_t run = 0; run < runs / frameCores; ++run) {
            const auto thread = ThreadIndex(core * threadsOnCore + random() % threadsOnCore);
            made.wake(thread, now);
            const Time begin = now + Time(random() % std::uint64_t(period * 6 / 10));
            now = begin + 1 + Time(random() % std::uint64_t(period * 14 / 10));
            made.run(thread, core, {begin, now});
        }
    }
    return made.build();
}

/// The time of a whole frame, from everything in view down to a 65,536th of it.
std::vector<double> frameSeconds(const std::shared_ptr<const Trace> &trace)
{
    const std::vector<Scene> scenes = buildScenes({test::queryOf(trace)}, {}, {});
    QImage frame(frameSize, QImage::Format_RGB32);
    QPainter painter(&frame);
    const TimelineOptions options;
    const Theme theme = Theme::light();
    const TimelineLayout layout(scenes, options, frame.rect(), painter.fontMetrics(), true);
    std::vector<double> seconds;
    for (Time length = trace->span.length(); seconds.size() <= 16; length /= 2) {
        Time begin = (trace->span.length() - length) / 3;
        const auto paint = [&] {
            // As in a pan, no two frames are the same.
            begin += length / 100;
            frame.fill(theme.background);
            paintTimeline(painter, {scenes, layout, options, theme, {begin, begin + length}});
        };
        seconds.push_back(measure(paint, 15).cpuSeconds);
    }
    return seconds;
}

/// As it draws by default, and with antialiasing turned off.
std::pair<double, double> customPlotSeconds()
{
    constexpr int rectangles = 20'000;
    QCustomPlot plot;
    plot.setViewport({QPoint(), frameSize});
    for (int index = 0; index < rectangles; ++index) {
        auto *rectangle = new QCPItemRect(&plot);
        const int column = index / int(frameCores);
        rectangle->topLeft->setCoords(column, index % frameCores);
        rectangle->bottomRight->setCoords(column + 0.7, index % frameCores + 0.9);
        rectangle->setBrush(identityColour(std::size_t(index)));
    }
    plot.xAxis->setRange(0, double(rectangles) / frameCores);
    plot.yAxis->setRange(0, frameCores);
    const auto replot = [&] { plot.replot(QCustomPlot::rpImmediateRefresh); };
    const double byDefault = measure(replot).cpuSeconds;
    plot.setNotAntialiasedElements(QCP::aeAll);
    return {byDefault, measure(replot).cpuSeconds};
}

void benchTimeline(Context & /*context*/)
{
    const std::vector<double> few = frameSeconds(traceOfRuns(10'000));
    const std::vector<double> many = frameSeconds(traceOfRuns(10'000'000));
    double worstRatio = 0;
    for (std::size_t zoom = 0; zoom < many.size(); ++zoom)
        worstRatio = std::max(worstRatio, many[zoom] / few[zoom]);
    const auto [customPlot, plainCustomPlot] = customPlotSeconds();
    printFigure("slowest 1920x1080 frame of 10,000 runs on 128 cores", std::ranges::max(few) * 1e3, "ms");
    printFigure("slowest frame of 10 million runs", std::ranges::max(many) * 1e3, "ms");
    printFigure("QCustomPlot, 20,000 rectangles", customPlot * 1e3, "ms");
    printFigure("the same without antialiasing", plainCustomPlot * 1e3, "ms");
    printAtMost("10 million runs / 10,000 runs, at the worst zoom", worstRatio, 3);
    printAtMost("slowest frame of 10 million runs / QCustomPlot", std::ranges::max(many) / customPlot, 1.0 / 6);
}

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
    window.resize(frameSize);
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

const Registered<Benchmark> timelineBenchmark({"timeline", 15, benchTimeline});
const Registered<Benchmark> windowBenchmark({"window", 16, benchWindow});

} // namespace
} // namespace corelane::bench
