#include "core/trace/slices.h"
#include "tests/bench/bench.h"
#include "tests/bench/runsgenerator.h"
#include "tests/support/schedulebuilder.h"
#include "views/charts/customplot.h"
#include "views/timeline/timelinepainter.h"

#include <cmath>

namespace corelane::bench {
namespace {

constexpr QSize frameSize(1920, 1080);
constexpr std::uint32_t frameCores = generatedCores;

/// The mean time of a whole frame as the window draws it, with `1 / zoom` of the trace in view.
double frameSeconds(const std::vector<Scene> &scenes, double zoom)
{
    QImage frame(frameSize, QImage::Format_RGB32);
    QPainter painter(&frame);
    const TimelineOptions options;
    const Theme theme = Theme::light();
    const TimelineLayout layout(scenes, options, frame.rect(), painter.fontMetrics(), true);
    for (const TimelineRow &row : layout.visibleRows())
        row.track().prepare(*row.scene, {});
    const Time whole = scenes.front().query.extent().length();
    const auto length = Time(double(whole) / zoom);
    Time begin = (whole - length) / 3;
    const auto paint = [&] {
        // As in a pan, no two frames are the same.
        begin += length / 100;
        frame.fill(theme.background);
        paintTimeline(painter,
                      {.scenes = scenes,
                       .layout = layout,
                       .options = options,
                       .theme = theme,
                       .view = {begin, begin + length},
                       .precision = Precision::Quick});
    };
    // The first frame also brings the image's pages into memory.
    paint();
    constexpr int framesInPan = 5;
    const auto pan = [&] {
        for (int step = 0; step < framesInPan; ++step)
            paint();
    };
    return measure(pan, 1).cpuSeconds / framesInPan;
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
    const std::vector<Scene> fewRuns = buildScenes({test::queryOf(traceOfRuns(10'000))}, {}, {});
    const std::vector<Scene> manyRuns = buildScenes({test::queryOf(traceOfRuns(10'000'000))}, {}, {});
    const std::vector<Scene> withSelection =
        buildScenes({.query = manyRuns.front().query, .selection = {{0}}}, manyRuns, {});
    constexpr int zooms = 49;
    std::vector<double> few(zooms, HUGE_VAL);
    std::vector<double> many = few;
    std::vector<double> selected = few;
    // A zoom's repeats lie far apart, or one busy spell of the machine would decide which zoom is the worst.
    for (int round = 0; round < 8; ++round) {
        for (int step = 0; step < zooms; ++step) {
            const double zoom = std::exp2(step / 3.0);
            few[step] = std::min(few[step], frameSeconds(fewRuns, zoom));
            many[step] = std::min(many[step], frameSeconds(manyRuns, zoom));
        }
        for (int step = 0; step < zooms; ++step)
            selected[step] = std::min(selected[step], frameSeconds(withSelection, std::exp2(step / 3.0)));
    }
    double worstRatio = 0;
    for (int step = 0; step < zooms; ++step)
        worstRatio = std::max(worstRatio, many[step] / few[step]);
    const auto [customPlot, plainCustomPlot] = customPlotSeconds();
    printFigure("slowest 1920x1080 frame of 10,000 runs on 128 cores", std::ranges::max(few) * 1e3, "ms");
    printFigure("slowest frame of 10 million runs", std::ranges::max(many) * 1e3, "ms");
    printFigure("the same with a thread selected", std::ranges::max(selected) * 1e3, "ms");
    printFigure("QCustomPlot, 20,000 rectangles", customPlot * 1e3, "ms");
    printFigure("the same without antialiasing", plainCustomPlot * 1e3, "ms");
    printAtMost("10 million runs / 10,000 runs, at the worst zoom", worstRatio, 3);
    printAtMost("slowest frame of 10 million runs / QCustomPlot", std::ranges::max(many) / customPlot, 1.0 / 6);
}

/// Each thread has 200 calls, two deep, under a name of its own.
Query traceOfTracks(ThreadIndex tracks)
{
    Trace trace{.span = {0, 1'000'000}};
    Slices slices;
    for (ThreadIndex thread = 0; thread < tracks; ++thread) {
        trace.threads.push_back({1 + thread / 50, 100'000 + thread, "thread-" + std::to_string(thread)});
        slices.names.push_back("call-" + std::to_string(thread));
        SliceTrack &track = slices.tracks.emplace_back(SliceTrack{.thread = thread});
        for (Time begin = 0; begin < trace.span.end; begin += 10'000) {
            track.slices.push_back({{begin, begin + 9000}, thread});
            track.slices.push_back({{begin + 1000, begin + 6000}, thread, 1, std::uint32_t(track.slices.size() - 1)});
        }
    }
    trace.slices = std::make_shared<const Slices>(std::move(slices));
    completeTargets(trace);
    return test::queryOf(std::make_shared<const Trace>(std::move(trace)));
}

void benchTracks(Context & /*context*/)
{
    const std::vector<Scene> fewTracks = buildScenes({.query = traceOfTracks(100), .selection = {{0}}}, {}, {});
    const std::vector<Scene> manyTracks = buildScenes({.query = traceOfTracks(10'000), .selection = {{0}}}, {}, {});
    double worstRatio = 0;
    double slowest = 0;
    for (const double zoom : {1.0, 4.0, 16.0, 256.0}) {
        double few = HUGE_VAL;
        double many = HUGE_VAL;
        for (int round = 0; round < 8; ++round) {
            few = std::min(few, frameSeconds(fewTracks, zoom));
            many = std::min(many, frameSeconds(manyTracks, zoom));
        }
        worstRatio = std::max(worstRatio, many / few);
        slowest = std::max(slowest, many);
    }
    printFigure("slowest 1920x1080 frame of a pan over 10,000 tracks", slowest * 1e3, "ms");
    printAtMost("10,000 tracks / 100 tracks, at the worst zoom", worstRatio, 2);
}

const Registered<Benchmark> tracksBenchmark({"tracks", 15, benchTracks});
const Registered<Benchmark> timelineBenchmark({"timeline", 15, benchTimeline});

} // namespace
} // namespace corelane::bench
