#include "models/selection/find.h"
#include "tests/support/smallsystem.h"
#include "tests/support/suite.h"
#include "views/export/picture.h"
#include "views/export/reportlayout.h"
#include "views/timeline/hittest.h"
#include "views/timeline/lanepainter.h"
#include "views/timeline/ruler.h"
#include "views/timeline/timelinepainter.h"

#include <QPainter>
#include <QTextDocument>
#include <QXmlStreamReader>

namespace corelane::test {
namespace {

/// The timeline of a query, as the window would paint it.
class Shot {
public:
    explicit Shot(const Query &query, double ratio = 1, const std::vector<ThreadIndex> &selected = {})
        : scenes(buildScenes({.query = query, .selection = {selected}}, {}, {})),
          image(QSize(1000, 500) * ratio, QImage::Format_RGB32)
    {
        image.setDevicePixelRatio(ratio);
        image.fill(theme.background);
        QPainter painter(&image);
        layout = TimelineLayout(scenes, options, {0, 0, 1000, 500}, painter.fontMetrics(), true);
        paintTimeline(painter, frame());
    }

    [[nodiscard]] TimelineFrame frame() const
    {
        return {scenes, layout, options, theme, scenes.front().query.extent()};
    }

    /// The part of a core's lane that lies over `span`, a little short of its ends.
    [[nodiscard]] QRect boxOf(std::size_t core, Span span) const
    {
        QRect box = layout.rectOf(layout.rows.at(core + 1));
        box.setLeft(int(frame().scale().xOf(span.begin)) + 2);
        box.setRight(int(frame().scale().xOf(span.end)) - 2);
        return box;
    }

    /// The part of that box which has `colour`.
    [[nodiscard]] double shareOf(const QColor &colour, std::size_t core, Span span) const
    {
        const QRect box = boxOf(core, span);
        const QImage part =
            image.copy({box.topLeft() * image.devicePixelRatio(), box.size() * image.devicePixelRatio()});
        int count = 0;
        for (int y = 0; y < part.height(); ++y) {
            for (int x = 0; x < part.width(); ++x)
                count += int(part.pixel(x, y) == colour.rgb());
        }
        return double(count) / part.width() / part.height();
    }

    TimelineOptions options;
    Theme theme = Theme::light();
    std::vector<Scene> scenes;
    TimelineLayout layout;
    QImage image;
};

/// One thread that runs for `busy` of every 100 ns.
SmallSchedule flicker(std::size_t cores, Time runsOnCore, Time busy)
{
    SmallSchedule made(cores);
    for (std::uint32_t core = 0; core < cores; ++core) {
        const ThreadIndex thread = made.thread("flicker");
        for (Time run = 0; run < runsOnCore; ++run)
            made.run(thread, core, {100 * run, 100 * run + busy});
    }
    return made;
}

/// The labels from top to bottom, indented by dots, with a "+" after those that are folded.
QString outlineOf(const Query &query, const TimelineOptions &options = {})
{
    QStringList labels;
    const std::vector<Scene> scenes = buildScenes({.query = query, .options = options}, {}, {});
    for (const SceneRow &row : scenes.front().rows) {
        if (row.line == 0 && !row.node->label.empty())
            labels << QString(row.indent, '.') + QString::fromStdString(row.node->label)
                    + (row.isFolded && row.node->canFold() ? "+" : "");
    }
    return labels.join('|');
}

QString textOf(const ItemDetails &item)
{
    QStringList lines;
    const auto add = [&](const std::vector<Detail> &details) {
        for (const Detail &detail : details)
            lines << QString::fromStdString(detail.label + ": " + detail.text);
    };
    add(item.details);
    for (const DetailSection &section : item.sections)
        add(section.details);
    return lines.join('|');
}

QByteArray timelineAs(PictureFormat format, const Query &query)
{
    return encodePicture(preparePicture(*Registered<PictureKind>::find("timeline"), {.query = query}, {}), format);
}

} // namespace

class TestTimeline : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aDenseLaneIsAsFullAsItWasBusy_data()
    {
        QTest::addColumn<double>("ratio");
        QTest::addColumn<int>("busy");
        QTest::newRow("a tenth") << 1.0 << 10;
        QTest::newRow("a half at 1.5x") << 1.5 << 50;
        QTest::newRow("nine tenths at 2x") << 2.0 << 90;
    }

    void aDenseLaneIsAsFullAsItWasBusy()
    {
        QFETCH(double, ratio);
        QFETCH(int, busy);
        const Shot shot(flicker(1, 50'000, busy).query(), ratio);
        QVERIFY(std::abs(shot.shareOf(identityColour(0), 0, {0, 4'000'000}) - busy / 100.0) < 0.04);
    }

    void idleWaitAndUnknownEachHaveTheirOwnMark()
    {
        SmallSchedule made(2);
        made.run(made.thread("a"), 0, {0, 400'000});
        made.schedule.cores[1].waits = {{100'000, 200'000}};
        made.schedule.cores[1].unknown = {{200'000, 300'000}, {350'000, 350'001}};
        const Shot shot(made.query());
        QCOMPARE(shot.shareOf(shot.theme.mark, 1, {0, 100'000}), 0.0);
        QVERIFY(shot.shareOf(shot.theme.faded(shot.theme.mark, 0.8), 1, {0, 100'000}) > 0.03);
        QVERIFY(std::abs(shot.shareOf(shot.theme.mark, 1, {100'000, 200'000}) - 0.2) < 0.02);
        const double dotted = shot.shareOf(shot.theme.mark, 1, {200'000, 300'000});
        QVERIFY(dotted > 0.01 && dotted < 0.05);
        QVERIFY2(shot.shareOf(shot.theme.mark, 1, {340'000, 360'000}) > 0, "lost events keep a pixel");
        QVERIFY(tooltipAt(shot.frame(), shot.boxOf(1, {100'000, 200'000}).center()).contains("Waited"));
        QVERIFY(tooltipAt(shot.frame(), shot.boxOf(1, {0, 100'000}).center()).contains("Idle"));
    }

    void aFilterDoesNotMoveTheWaits()
    {
        SmallSchedule made = flicker(2, 50'000, 50);
        for (Time run = 0; run < 50'000; ++run)
            made.schedule.cores[0].waits.push_back({100 * run + 50, 100 * run + 75});
        Query query = made.query();
        const Shot whole(query);
        query.threads = {1};
        const Shot filtered(query);
        QRect upperHalf = whole.boxOf(0, {0, 4'000'000});
        upperHalf.setHeight(upperHalf.height() / 2 - 1);
        QVERIFY(whole.shareOf(whole.theme.mark, 0, {0, 4'000'000}) > 0.02);
        QCOMPARE(filtered.image.copy(upperHalf), whole.image.copy(upperHalf));
    }

    void aNarrowLegendTakesMoreLines()
    {
        SmallSchedule made = flicker(2, 5, 50);
        made.schedule.cores[0].waits = {{50, 60}};
        const auto svgAt = [query = made.query()](int width) {
            const PictureRequest request{.query = query, .width = width, .timeline = {.colourBy = ColourBy::Reason}};
            return encodePicture(preparePicture(*Registered<PictureKind>::find("timeline"), request, {}),
                                 PictureFormat::Svg);
        };
        const QByteArray narrow = svgAt(400);
        for (const char *entry : {">then blocked<", ">cut off<", ">idle<", ">wait<"})
            QVERIFY2(narrow.contains(entry), entry);
        QVERIFY(!narrow.contains("below the picture"));
    }

    void selectingDimsTheOtherThreads()
    {
        const Shot shot(flicker(2, 5, 100).query(), 1, {1});
        QCOMPARE(shot.shareOf(identityColour(0), 0, {0, 500}), 0.0);
        QVERIFY(shot.shareOf(identityColour(1), 1, {0, 500}) > 0.7);
        QCOMPARE(itemAt(shot.frame(), shot.boxOf(0, {200, 300}).center()),
                 runSelection(*shot.frame().query().schedule, 0, 2));
    }

    void theAverageOfRunningThreadsIsNotRoundedToPixels()
    {
        SmallSchedule made(1);
        const ThreadIndex thread = made.thread("a");
        made.run(thread, 0, {0, 34});
        made.run(thread, 0, {966, 1000});
        const Shot shot(made.query());
        QImage lanes(100, 500, QImage::Format_RGB32);
        QPainter painter(&lanes);
        Canvas canvas(painter, lanes.rect());
        const TimelineFrame frame = shot.frame();
        LanePainter lanePainter(frame, canvas);
        QCOMPARE(shot.layout.rows[1].track().paint(lanePainter, shot.layout.rows[1]), "6.8%");
        QCOMPARE(lanePainter.coreSums(shot.scenes.front()).average(), 0.068);
    }

    void manyCoresFitWithoutScrolling()
    {
        const Shot shot(flicker(112, 3, 50).query());
        const TimelineRow &last = *shot.layout.rowOf(shot.scenes.front(), {TrackKind::Core, 111});
        QVERIFY(shot.layout.lanes.contains(shot.layout.rectOf(last)));
        QCOMPARE(last.height, 3);
    }

    void processesFoldOverTheirThreadsAndTracks()
    {
        Query query = smallSystem().query();
        QVERIFY2(outlineOf(query).startsWith("Running|Core 0+|Core 1+|app 100+|ad 103|bd 104|"),
                 qPrintable(outlineOf(query)));
        query.threads = {0, 1, 2};
        const TimelineOptions options{.pins = {{TrackKind::Counter, 0}}, .folds = {{{TrackKind::Core, 1}, false}}};
        QCOMPARE(outlineOf(query, options),
                 "Running|Core 0+|Core 1|.Frequency|memory|app 100|.main 100|.render 101|.binder 102|.fetches|.memory");
        query.threads.reset();
        QVERIFY(outlineOf(query, {.folds = {{{TrackKind::Group, 0, "/app"}, false}}})
                    .contains(".binder 102|.3 idle threads+|"));
    }

    void poolsAndBriefProcessesTakeOneRowEach()
    {
        SmallSchedule made(1);
        Time now = 0;
        const auto process = [&](const std::string &name, Time length) {
            const ThreadIndex thread = made.thread(name);
            made.trace.threads[thread].pid = made.trace.threads[thread].tid;
            made.run(thread, 0, {now, now + length});
            now += length;
        };
        for (int compiler = 0; compiler < 100; ++compiler)
            process("cc1plus", 1000);
        process("ld", 20'000);
        for (const char *name : {"sh", "rm", "mv", "cat", "sed"})
            process(name, 10);
        QCOMPARE(outlineOf(made.query()), "Running|Core 0|cc1plus ×100+|ld 200|5 brief processes+");
    }

    void theCoresStayInViewWhileTheRestScrolls()
    {
        Shot shot(smallSystem().query());
        const QFontMetrics font{QFont()};
        TimelineLayout layout(shot.scenes, {}, {0, 0, 1000, 250}, font, true);
        const auto topOf = [&](const TrackId &track) {
            return layout.rectOf(*layout.rowOf(shot.scenes.front(), track)).top();
        };
        const std::pair before(topOf({TrackKind::Core, 1}), topOf({TrackKind::Thread, 14}));
        layout.scroll = layout.maximumScroll();
        QVERIFY(layout.scroll > 0);
        QCOMPARE(topOf({TrackKind::Core, 1}), before.first);
        QCOMPARE(topOf({TrackKind::Thread, 14}), before.second - layout.scroll);
        QCOMPARE(layout.rowAt(topOf({TrackKind::Thread, 14}) + 3)->node->label, "ld 114");
    }

    void aSliceGivesItsParentStatesFlowsAndArguments()
    {
        const Query query = smallSystem().query();
        const Selection layout = sliceSelection(*query.trace->slices, 0, 1);
        QCOMPARE(textOf(describeSelection(query, layout, {})),
                 "Lasted: 750 µs|When: 50 to 800 µs|On: main 100|Parent: frame|Running: 130 µs (17%)|Runnable: 20.0 µs "
                 "(2.7%)|"
                 "Blocked: 600 µs (80%)|To: fetch on fetches|view: Café list|rows: 12");
        const std::vector<Arrow> arrows = buildScenes({.query = query, .selection = layout}, {}, {}).front().arrows;
        QVERIFY(arrows.size() == 1 && arrows[0].from.time == 800'000 && arrows[0].from.line == 1
                && arrows[0].to.time == 820'000);
        QVERIFY(textOf(describeSelection(query, stateSelection(*query.schedule, 0, 1), {}))
                    .endsWith("Woken by: binder 102|750 µs: layout|890 µs: frame"));
        for (const char *text : {"CAFÉ", "rows"})
            QCOMPARE(findNext(query, text, {}, Direction::Forward, {}).hit, layout);
    }

    void instantsAndInterruptsAreDrawnAndCanBePicked()
    {
        Query query = smallSystem().query();
        query.threads = {0};
        const Shot shot(query);
        const QRect line = shot.layout.rectOf(*shot.layout.rowOf(shot.scenes.front(), {TrackKind::Slices, 0}));
        const QPoint instant(int(shot.frame().scale().xOf(950'000)) + 2, line.bottom() - 1);
        QVERIFY(shot.image.pixelColor(instant) != shot.theme.background);
        QCOMPARE(itemAt(shot.frame(), instant).name, "vsync");
        const QRect interrupt = shot.boxOf(0, {40'000, 60'000});
        QVERIFY(shot.shareOf(interruptColour(shot.theme, false), 0, {40'000, 60'000}) > 0.2);
        QCOMPARE(itemAt(shot.frame(), interrupt.topLeft() + QPoint(3, 1)).name, "irq/timer");
        QVERIFY(itemAt(shot.frame(), interrupt.bottomLeft()).isRun());
    }

    void aPictureFoldsRatherThanCutsItsLanes()
    {
        Trace trace;
        Slices slices{.names = {"call"}};
        for (ThreadIndex thread = 0; thread < 40; ++thread) {
            trace.threads.push_back({1, thread + 1, "rank"});
            slices.tracks.push_back({.thread = thread});
            for (std::uint32_t depth = 0; depth < 10; ++depth)
                slices.tracks.back().slices.push_back({{0, 100}, 0, depth});
        }
        trace.span = {0, 100};
        trace.slices = std::make_shared<const Slices>(std::move(slices));
        completeTargets(trace);
        const QByteArray svg = timelineAs(PictureFormat::Svg, queryOf(std::make_shared<const Trace>(std::move(trace))));
        QVERIFY(svg.contains(">rank 40<") && svg.contains("folded to fit") && !svg.contains("below the picture"));
        // The first threads stay open, and a folded one shows only its outermost slice.
        QVERIFY(svg.count(">call<") > 80);
    }

    void aReportOfDensePicturesCanBeMailed()
    {
        const auto noise = [](QPainter &painter, const QRect &area) {
            for (int cell = 0; cell < 36'000; ++cell)
                painter.fillRect(area.left() + cell % 120, area.top() + cell / 120, 1, 1,
                                 identityColour(std::size_t(cell)));
        };
        const Picture picture{.drawing = {noise, 300}, .theme = Theme::light(), .width = 200};
        QVERIFY(encodePicture(picture, PictureFormat::Svg).size() > 3'000'000);
        const std::string html = htmlOfReport({.pictures = {picture}}, "report.html");
        QVERIFY(html.size() < 3'000'000 && html.find("data:image/png") != std::string::npos);
    }

    void theRulerStepsFromOneOffset()
    {
        const auto labels = [](const Ruler &ruler) {
            QStringList texts{QString::fromStdString(ruler.offset)};
            for (const Ruler::Tick &tick : ruler.ticks)
                texts << QString::fromStdString(tick.label);
            return texts.join('|');
        };
        QCOMPARE(labels(makeRuler({7, 45'000'007}, 7, Axis::Nanoseconds, 3)), "|0|20 ms|40 ms");
        QCOMPARE(labels(makeRuler({1'200'009'000, 1'200'021'000}, 0, Axis::Nanoseconds, 3)),
                 "+1.2 s|10 µs|15 µs|20 µs");
        QCOMPARE(labels(makeRuler({0, 1'200'000}, 0, Axis::Steps, 3)), "|0|0.5M|1M");
        QCOMPARE(labels(makeRuler({-limits::time, limits::time}, -limits::time, Axis::Nanoseconds, 2)),
                 "|0|5,000,000,000 s");
    }

    void aVectorExportGrowsWithTheWidthNotTheEvents()
    {
        for (const PictureFormat format : {PictureFormat::Svg, PictureFormat::Pdf})
            QVERIFY(timelineAs(format, flicker(2, 200'000, 37).query()).size()
                    < 2 * timelineAs(format, flicker(2, 200, 37).query()).size());
    }

    void aHostileNameStaysText()
    {
        const QString shown = "<b>&\"␛[1m␊\ufffd</b>";
        SmallSchedule made(1);
        made.run(made.thread("<b>&\"\x1b[1m\n\xff</b>"), 0, {0, 100});
        made.trace.paths = {"</title><script>"};
        QXmlStreamReader svg(timelineAs(PictureFormat::Svg, made.query()));
        QStringList texts;
        while (!svg.atEnd()) {
            QVERIFY(svg.name() != QString("b") && svg.name() != QString("script"));
            if (svg.readNext() == QXmlStreamReader::Characters)
                texts << svg.text().toString();
        }
        QVERIFY2(!svg.hasError(), qPrintable(svg.errorString()));
        QVERIFY(texts.contains(shown));

        const Shot shot(made.query());
        QTextDocument tooltip;
        tooltip.setHtml(tooltipAt(shot.frame(), shot.boxOf(0, {0, 100}).center()));
        QVERIFY(tooltip.toPlainText().contains(shown));
    }
};

const Suite<TestTimeline> timelineSuite;

} // namespace corelane::test

#include "tst_timeline.moc"
