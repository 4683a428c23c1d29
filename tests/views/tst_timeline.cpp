#include "tests/support/schedulebuilder.h"
#include "tests/support/suite.h"
#include "views/export/picture.h"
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
        : scenes(buildScenes({.query = query, .selected = selected}, {}, {})),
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
