#include "core/trace/slices.h"
#include "tests/support/namedstacks.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "views/charts/chartkind.h"
#include "views/charts/chartview.h"
#include "views/charts/ticks.h"
#include "views/export/picture.h"
#include "views/panels/panel.h"
#include "views/panels/tableview.h"
#include "views/profile/flameview.h"

#include <QLineEdit>
#include <QListWidget>
#include <QTableView>
#include <QXmlStreamReader>

namespace corelane::test {
namespace {

const std::string hostileName = "<script>&\x1b\xff</text>";

/// Fills every chart but the sweep and the heap's. Thread 0 runs `early` from 5000 to 6000, and thread 1 then `late`.
SmallSchedule chartedSchedule()
{
    SmallSchedule small(2);
    small.run(small.thread(hostileName), 0, {5000, 6000}, EndReason::Sleep, hostileName);
    small.wake(small.thread("worker"), 5900, 0);
    small.run(1, 1, {6000, 9000}, EndReason::Exit);
    small.wake(0, 8000);
    small.run(0, 0, {8500, 9000}, EndReason::Exit);
    small.trace.slices =
        std::make_shared<Slices>(Slices{.names = {hostileName}, .tracks = {{.thread = 0, .slices = {{{5000, 5400}}}}}});
    small.trace.profiles = {std::make_shared<Profile>(
        profileOfNamedStacks({{"main|early|" + hostileName, 10, 5500, 0}, {"main|late", 30, 7000, 1}}))};
    return small;
}

std::shared_ptr<const Trace> chartedHeap()
{
    Trace trace{.paths = {"heap.profraw"}};
    addNamedAllocations(trace, {{"main@9|small@2", 50, 100, 0, 900}, {"main@7|large@4", 1, 4096, 800, 1}});
    return std::make_shared<Trace>(trace);
}

/// Empty if it is not well-formed, or has a script.
QString textOfSvg(const QByteArray &svg)
{
    QXmlStreamReader reader(svg);
    QString text;
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"script")
            return {};
        if (reader.isStartElement() && reader.name() == u"text")
            text += reader.readElementText() + '\n';
    }
    return reader.hasError() ? QString() : text;
}

std::unique_ptr<Panel> shownPanel(std::string_view name, Session &session)
{
    std::unique_ptr<Panel> panel(Registered<PanelKind>::find(name)->create(session));
    panel->resize(1400, 280);
    panel->show();
    return panel;
}

/// The cells of all the panel's tables but the main one.
QString sideTextOf(const Panel &panel)
{
    QStringList cells;
    for (const QTableView *view : panel.findChildren<QTableView *>()) {
        for (int row = 0; !qobject_cast<TableView *>(view->parent()) && row < view->model()->rowCount(); ++row) {
            for (int column = 0; column < view->model()->columnCount(); ++column)
                cells << view->model()->index(row, column).data().toString();
        }
    }
    return cells.join(' ');
}

} // namespace

class TestChartViews : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void exportsInEveryFormat_data()
    {
        QTest::addColumn<QString>("text");
        QTest::newRow("account") << "most in <script>&";
        QTest::newRow("utilization") << "Time (µs)";
        QTest::newRow("cores") << "Share of the range";
        QTest::newRow("run-lengths") << "Ended by exit";
        QTest::newRow("switches") << "<script>&";
        QTest::newRow("latency") << "<script>&";
        QTest::newRow("durations") << "<script>&";
        QTest::newRow("flamegraph") << "<script>&";
        QTest::newRow("heap") << "Cold, long-lived";
        QTest::newRow("sweep") << "This is a prediction";
    }

    void exportsInEveryFormat()
    {
        QFETCH(QString, text);
        const PictureKind &kind = *Registered<PictureKind>::find(QTest::currentDataTag());
        PictureRequest request{.query = kind.name == "sweep" ? openQuery(samplePath())
                                   : kind.name == "heap"     ? queryOf(chartedHeap())
                                                             : chartedSchedule().query()};
        request.query.options.switchesBy = "thread";
        const Picture picture = preparePicture(kind, request, {});
        QVERIFY(textOfSvg(encodePicture(picture, PictureFormat::Svg)).contains(text));
        QVERIFY(encodePicture(picture, PictureFormat::Pdf).startsWith("%PDF"));
        QCOMPARE(QImage::fromData(encodePicture(picture, PictureFormat::Png)).size(), picture.size());

        // A comparison with an empty range, at the smallest size.
        request.against = request.query;
        request.against->range = {-20, -10};
        request.width = request.height = 200;
        QVERIFY(!textOfSvg(encodePicture(preparePicture(kind, request, {}), PictureFormat::Svg)).isEmpty());
    }

    void theSweepStandsBesideTheIdealLine()
    {
        Query query = openQuery(samplePath());
        query.options.sweepCores = {4, 1, 2};
        const Chart chart = makeCharts(*Registered<ChartKind>::find("sweep"), {query}, {}).front();
        QCOMPARE(chart.series.front().values, std::vector<double>({1, 4}));
        QCOMPARE(chart.series.back().keys, std::vector<double>({1, 2, 4}));
        QVERIFY(chart.series.back().values.back() > 1 && chart.series.back().values.back() <= 4);
    }

    void ticksCarryTheirUnits()
    {
        const auto labelsOf = [](const ChartScale &scale) {
            QStringList labels{titleOf(scale)};
            for (const ScaleTick &tick : ticksOf(scale, Qt::Vertical, 1, QFontMetrics(QFont())))
                labels << tick.label;
            return labels.join('|');
        };
        QCOMPARE(labelsOf({"Time", Unit::Instant, Axis::Nanoseconds, 12'400'000, 12'600'000}),
                 "Time (ms)|12.4|12.5|12.6");
        QCOMPARE(labelsOf({"Time", Unit::Instant, Axis::Steps, 0, 4e6}), "Time (million steps)|0|2|4");
        QCOMPARE(labelsOf({"Length", Unit::Duration, Axis::Nanoseconds, 100, 9000, true}),
                 "Length (log scale)|100 ns|1 µs");
        QCOMPARE(labelsOf({"Busy", Unit::Share}), "Busy|0%|50%|100%");
    }

    void chartsAndTheRangeFollowEachOther()
    {
        Session session;
        session.document().setTrace(chartedSchedule().build());
        const auto panel = shownPanel("charts", session);
        auto *view = panel->findChild<ChartView *>();
        panel->findChild<QListWidget *>()->setCurrentRow(1);
        QTRY_COMPARE(view->chart().keys.most, 4000.0);
        QTest::mousePress(view, Qt::LeftButton, {}, view->placeOf({.key = 3000}).center().toPoint());
        QTest::mouseRelease(view, Qt::LeftButton, {}, view->placeOf({.key = 1000}).center().toPoint());
        const Span range = session.query().range.value();
        QVERIFY(std::abs(range.begin - 6000) < 10 && std::abs(range.end - 8000) < 10);
        QTRY_COMPARE(view->chart().keys.most, double(range.end - 5000));

        session.setRange({});
        panel->findChild<QListWidget *>()->setCurrentRow(3);
        QTRY_VERIFY(view->chart().headline.starts_with("3 runs"));
        QTest::mouseClick(view, Qt::LeftButton, {}, view->placeOf(view->chart().spots.back()).center().toPoint());
        QCOMPARE(session.selection().current().threads, std::vector<ThreadIndex>{1});
    }

    void flameBoxesFollowPixels()
    {
        std::vector<NamedStack> stacks{{"main|big|leaf", 5000}, {"main", 1000}};
        for (int index = 0; index < 4000; ++index)
            stacks.push_back({"main|f" + std::to_string(index) + "|leaf"});
        const CallTree tree = callTreeOf(profileOfNamedStacks(stacks), nullptr, CallDirection::TopDown, {});
        const auto outline = [&](std::uint32_t zoom) {
            QStringList boxes;
            for (const FlameBox &box : layOutFlames(tree, zoom, 100, 10))
                boxes << QString::asprintf("%d %.0f-%.0f %u", box.row, box.left, box.right, box.merged);
            return boxes;
        };
        QCOMPARE(outline(0), QStringList({"0 0-100 0", "1 0-100 0", "2 0-50 0", "2 50-90 4000", "3 0-50 0"}));
        QCOMPARE(outline(77), QStringList({"0 0-100 0", "1 0-100 0", "2 0-100 0", "3 0-100 0"}));
    }

    void theFlameGraphFollowsKeysAndTheSelection()
    {
        Session session;
        session.document().setTrace(chartedSchedule().build());
        const auto panel = shownPanel("flamegraph", session);
        auto *view = panel->findChild<FlameView *>();
        QTRY_VERIFY(view->tree());
        for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Right, Qt::Key_Return})
            QTest::keyClick(view, key);
        QCOMPARE(session.selection().currentName(), "early");
        QCOMPARE(view->tree()->functionOf(view->zoom()).name, "early");

        session.selection().select({.threads = {0}});
        QTRY_COMPARE(view->tree()->nodes.front().total.a, 10);
        QCOMPARE(view->tree()->functionOf(view->zoom()).name, "early");
        QTest::keyClicks(panel->findChild<QLineEdit *>(), "Early\r");
        QCOMPARE(session.query().options.name, "Early");
    }

    void functionsShowTheCallersOfTheCurrentName()
    {
        Session session;
        session.document().setTrace(chartedSchedule().build());
        const auto panel = shownPanel("functions", session);
        QTRY_COMPARE(sideTextOf(*panel), "30 main");
        session.selection().setCurrentName(hostileName);
        QTRY_COMPARE(sideTextOf(*panel), "10 early");
        session.setRange(Span{6500, 7500});
        QTRY_COMPARE(rowsOf(panel->findChild<TableView *>()->shown(), {"function", "self"}),
                     QStringList({"late 30", "main 0"}));
    }

    void allocationsSortByTheMetric()
    {
        Session session;
        session.document().setTrace(chartedHeap());
        const auto panel = shownPanel("allocations", session);
        QTRY_COMPARE(sideTextOf(*panel), "heap.c:4:0 large heap.c:7:0 main");
        session.setOptions({.heapMetric = "alloc_count"});
        QTRY_COMPARE(sideTextOf(*panel), "heap.c:2:0 small heap.c:9:0 main");
    }
};

const Suite<TestChartViews> chartViewsSuite;

} // namespace corelane::test

#include "tst_chartviews.moc"
