#include "core/base/error.h"
#include "core/query/tablekind.h"
#include "models/document/history.h"
#include "models/document/savedview.h"
#include "models/selection/find.h"
#include "models/selection/itemdetails.h"
#include "models/tables/tablemodel.h"
#include "models/threads/threadtreemodel.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/settle.h"
#include "tests/support/suite.h"
#include "views/timeline/track.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QStandardPaths>
#include <QThread>

namespace corelane::test {
namespace {

/// `main` wakes `worker` at 40, which queues behind `other` and runs from 60; then `main` runs again.
SmallSchedule handOver()
{
    SmallSchedule made(2);
    const ThreadIndex main = made.thread("main");
    const ThreadIndex worker = made.thread("worker");
    const ThreadIndex other = made.thread("other");
    made.run(main, 0, {0, 50}, EndReason::Sleep, "futex");
    made.run(other, 1, {10, 60}, EndReason::Exit);
    made.wake(worker, 40, main);
    made.run(worker, 1, {60, 900}, EndReason::Exit);
    made.wake(main, 900, worker);
    made.run(main, 1, {900, 1000}, EndReason::End);
    return made;
}

QStringList columnOf(const QAbstractItemModel &model, int column, const QModelIndex &parent = {})
{
    QStringList texts;
    for (int row = 0; row < model.rowCount(parent); ++row)
        texts << model.index(row, column, parent).data().toString();
    return texts;
}

/// A file as version 1 wrote it. It must open in every later release, so it is never changed.
constexpr std::string_view viewOfVersion1 = R"({
    "corelane_view": 1, "trace_span": [0, 1000], "schedule": "simulated",
    "scheduler": {"cores": 3, "quantum": 500, "blocking_switch_us": 1, "syscall_switch_us": 2, "block_scale": 0.5,
        "block_max_us": 3, "time_units_per_us": 2.5, "migration_threshold_us": 4, "rebalance_period_us": 5,
        "steal_period": 6, "exit_if_fraction_left": 0, "layout_seed": 7, "round_robin": true, "ignore_timestamps": true,
        "no_direct_switches": true, "infinite_timeouts": true,
        "priorities": [{"tid": 101, "priority": -2}], "bindings": [{"tid": 100, "cores": [0, 2]}]},
    "zoom": [10, 1152921504606846977], "range": [20, 30], "threads": ["/100/100", "/100/102"],
    "pins": ["/100/102", "/100/101"], "folded": ["/100/101"], "marks": [{"time": 25, "axis": "steps", "note": "é <b>"}],
    "colour_by": "reason", "critical_path": true, "compare_offset": -8})";

ViewState stateOfVersion1()
{
    return {
        .choice = {ScheduleKind::Simulated,
                   {3, 500, 1, 2, 0.5, 3, 2.5, 4, 5, 6, 0, 7, true, true, true, true, {{101, -2}}, {{100, {0, 2}}}}},
        .zoom = Span{10, (Time(1) << 60) + 1},
        .range = Span{20, 30},
        .threads = std::vector<ThreadIndex>{0, 2},
        .timeline = {.pins = {{TrackKind::Thread, 2}, {TrackKind::Thread, 1}},
                     .folds = {{{TrackKind::Thread, 1}, true}},
                     .marks = {{25, Axis::Steps, "é <b>"}},
                     .colourBy = ColourBy::Reason,
                     .showsCriticalPath = true,
                     .compareOffset = -8}};
}

} // namespace

class TestSession : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTableSortsExactlyAndFilters()
    {
        TableModel model;
        const QAbstractItemModelTester tester(&model);
        using Row = std::pair<std::string, std::int64_t>;
        const std::int64_t huge = std::int64_t(1) << 62;
        model.setTable(
            TableBuilder<Row>()
                .column({"name", "Name", Unit::Text}, [](const Row &row) { return row.first; })
                .column({.name = "n", .title = "N", .hasBar = true}, [](const Row &row) { return row.second; })
                .build({{"beta", huge}, {"Alphabet", huge + 1}, {"gamma", huge / 2}}));
        settle();
        model.sort(1, Qt::DescendingOrder);
        settle();
        QCOMPARE(columnOf(model, 0), QStringList({"Alphabet", "beta", "gamma"}));
        QCOMPARE(model.index(2, 1).data(TableModel::barRole).toDouble(), 0.5);
        model.sort(0, Qt::DescendingOrder);
        model.setFilter("BET");
        settle();
        QCOMPARE(columnOf(model, 0), QStringList({"beta", "Alphabet"}));
    }

    void tenMillionRowsAreMadeOnDemand()
    {
        const auto cellsMade = std::make_shared<std::atomic<int>>();
        TableModel model;
        model.setTable(
            {.columns = {{"n", "N"}}, .rowCount = 10'000'000, .cell = [cellsMade](std::size_t row, std::size_t) {
                 ++*cellsMade;
                 return Cell(std::int64_t(row));
             }});
        settle();
        model.setPage(model.pageCount() - 1);
        QCOMPARE(model.shownRow(model.rowCount()), 10'000'000U);
        QCOMPARE(model.index(model.rowCount() - 1, 0).data().toString(), "9,999,999");
        QCOMPARE(cellsMade->load(), 1);

        model.setTable(TableBuilder<int>().column({"n", "N"}, [](int row) { return std::int64_t(row); }).build({7}));
        settle();
        QCOMPARE(columnOf(model, 0), QStringList{"7"});
    }

    void theTreeFoldsPoolsAndBriefProcessesAndFollowsTheRange()
    {
        SmallSchedule made(1);
        made.run(made.thread("app"), 0, {0, 500});
        for (int worker = 0; worker < 10; ++worker)
            made.run(made.thread("worker-" + std::to_string(worker)), 0, {500 + 50 * worker, 550 + 50 * worker});
        for (TargetId pid = 200; pid < 206; ++pid) {
            Thread &brief = made.trace.threads[made.thread("sh")];
            brief.pid = brief.tid = pid;
            made.trace.processes.push_back({.pid = pid, .parent = SmallSchedule::pid});
        }
        Session session;
        ThreadTreeModel model(session);
        const QAbstractItemModelTester tester(&model);
        session.document().setTrace(made.build());
        settle();
        QCOMPARE(columnOf(model, 0), QStringList{"app 100 and children"});
        QCOMPARE(columnOf(model, 0, model.index(0, 0)), QStringList({"app 100", "worker ×10", "6 brief processes"}));
        QCOMPARE(columnOf(model, 1, model.index(0, 0)), QStringList({"50%", "50%", "0%"}));
        session.setRange(Span{400, 800});
        settle();
        QCOMPARE(columnOf(model, 1, model.index(0, 0)), QStringList({"25%", "75%", "0%"}));

        const QPersistentModelIndex app = model.indexOf(0);
        model.sort(ThreadTreeModel::Share, Qt::DescendingOrder);
        settle();
        QCOMPARE(columnOf(model, 0, model.index(0, 0)), QStringList({"worker ×10", "app 100", "6 brief processes"}));
        QVERIFY(app.row() == 1 && app == model.indexOf(0));
        model.setFilter("WORKER-7");
        settle();
        QCOMPARE(columnOf(model, 0, model.index(0, 0)), QStringList{"worker ×10"});
        QCOMPARE(model.threadsOf(model.index(0, 0)), std::vector<ThreadIndex>{8});
        QVERIFY(!model.indexOf(0).isValid());
    }

    void siblingsPastTheLimitShareOneRow()
    {
        constexpr std::size_t count = ThreadRows::mostSiblings + 10;
        Trace trace;
        std::vector<double> work;
        for (TargetId tid = 0; tid < TargetId(count); ++tid) {
            trace.threads.emplace_back().tid = tid;
            work.push_back(double(tid));
        }
        completeTargets(trace);
        const ThreadRows rows = arrangeThreads(buildThreadTree(trace, work), work, {ThreadOrder::By::Share, true});
        const std::vector<std::uint32_t> &shown = rows.tree.nodes.front().children;
        QCOMPARE(shown.size(), ThreadRows::mostSiblings + 1);
        QCOMPARE(rows.tree.nodes[shown.front()].thread, count - 1);
        QCOMPARE(rows.tree.threadsBelow(shown.back()), (std::vector<ThreadIndex>{9, 8, 7, 6, 5, 4, 3, 2, 1, 0}));
        QCOMPARE(rows.shares[shown.back()], 45.0);
        QCOMPARE(rows.tree.nodes[rows.nodeOfThread[9]].row, ThreadRows::notShown);
    }

    void aClosedTraceIsFreedByAWorker()
    {
        std::atomic<QThread *> freedOn = nullptr;
        Session session;
        const Trace trace;
        session.document().setTrace({&trace, [&](const Trace *) { freedOn = QThread::currentThread(); }});
        session.document().setTrace(nullptr);
        settle();
        QVERIFY(freedOn != nullptr && freedOn != QThread::currentThread());
    }

    void processesThatAreEachOthersParentsAreStillShown()
    {
        Trace trace{.threads = {{1, 1}, {2, 2}}, .processes = {{.pid = 1, .parent = 2}, {.pid = 2, .parent = 1}}};
        completeTargets(trace);
        QCOMPARE(buildThreadTree(trace, {1, 1}).threadsBelow(0).size(), 2U);
    }

    void aRunSaysWhoWokeItAndWhatRanInstead()
    {
        const Query query = handOver().query();
        const Selection run = runSelection(*query.schedule, 1, 1);
        QStringList lines;
        for (const Detail &detail : describeSelection(query, run, {}).details)
            lines << QString::fromStdString(detail.label + ": " + detail.text);
        QCOMPARE(lines,
                 QStringList({"Ran: 840 ns on Core 1", "When: 60 to 900 ns", "Ended: exited", "Woken by: main 100",
                              "Queued first: 20 ns", "Ran instead: other 102, 20 ns"}));
        QCOMPARE(wakerOf(query, run), runSelection(*query.schedule, 0, 0));
        QCOMPARE(neighbourOf(query, *wakerOf(query, run), Direction::Forward), runSelection(*query.schedule, 1, 2));
        QVERIFY(!neighbourOf(query, run, Direction::Backward));
    }

    void findStepsInTimeOrderAndWraps()
    {
        const Query query = handOver().query();
        Selection at;
        QStringList steps;
        for (const Direction direction :
             {Direction::Forward, Direction::Forward, Direction::Forward, Direction::Backward, Direction::Backward}) {
            const FindResult result = findNext(query, "MAIN", at, direction, {});
            at = result.hit.value();
            steps << QString("%1/%2@%3").arg(result.position).arg(result.count).arg(at.span.begin);
        }
        QCOMPARE(steps, QStringList({"1/2@0", "2/2@900", "1/2@0", "2/2@900", "1/2@0"}));
        QVERIFY(!findNext(query, "nobody", at, Direction::Forward, {}).hit);
    }

    void historyGoesBackAndForward()
    {
        Session session;
        History history(session);
        session.document().setTrace(handOver().build());
        QVERIFY(!history.canGo(Direction::Backward));
        session.viewport().setSpan({900, 1100});
        session.setThreadFilter(std::vector<ThreadIndex>{1});
        QCOMPARE(session.viewport().span(), Span({800, 1000}));
        history.go(Direction::Backward);
        QCOMPARE(session.viewState(), ViewState());
        history.go(Direction::Forward);
        QCOMPARE(session.viewport().span(), Span({800, 1000}));
        QVERIFY(session.query().threads);
    }

    void aStaleResultIsDropped()
    {
        LatestJob job;
        QList<int> delivered;
        for (const int value : {1, 2})
            job.start([value](const Job &) { return value; }, [&](int result) { delivered << result; });
        settle();
        QCOMPARE(delivered, QList{2});
    }

    void aViewOfVersion1OpensWholeAndSavesBack()
    {
        Scratch scratch;
        const std::shared_ptr<const Trace> trace = handOver().build();
        QCOMPARE(loadView(scratch.write("old.json", viewOfVersion1), *trace), stateOfVersion1());
        QCOMPARE(loadView(scratch.write("bom.json", "\xef\xbb\xbf\r\n" + std::string(viewOfVersion1)), *trace),
                 stateOfVersion1());
        saveView(scratch.path("new.json"), *trace, stateOfVersion1());
        QCOMPARE(loadView(scratch.path("new.json"), *trace), stateOfVersion1());
    }

    void aBadViewIsRefused_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        QTest::newRow("newer") << R"({"corelane_view": 3})"
                               << "has version 3";
        QTest::newRow("cut short") << R"({"corelane_view": 1, "zoom": [1)"
                                   << "not JSON";
        QTest::newRow("other JSON") << "[1]"
                                    << "not a Corelane view";
        QTest::newRow("other trace") << R"({"corelane_view": 1, "pins": ["/7/7"]})"
                                     << "no thread";
        QTest::newRow("backwards") << R"({"corelane_view": 1, "range": [5, 1]})"
                                   << "\"range\"";
        QTest::newRow("options of the wrong shape") << R"({"corelane_view": 1, "scheduler": [4]})"
                                                    << "\"scheduler\"";
        QTest::newRow("wrong type") << R"({"corelane_view": 1, "scheduler": {"cores": "4"}})"
                                    << "\"cores\"";
    }

    void aBadViewIsRefused()
    {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        Scratch scratch;
        try {
            std::ignore = loadView(scratch.write("view.json", text.toStdString()), *handOver().build());
            QFAIL("it was accepted");
        } catch (const FileError &error) {
            QVERIFY2(QString(error.what()).contains(cause), error.what());
        }
    }

    void theViewReturnsUnlessANewerReleaseStoredIt()
    {
        Session session;
        session.document().open({samplePath()});
        settle();
        session.setChoice({ScheduleKind::Simulated, {.cores = 3}});
        settle();
        session.viewport().setSpan({1000, 5000});
        session.viewport().setOptions({.pins = {{TrackKind::Thread, 4}}, .marks = {{2000, Axis::Steps, "here"}}});
        const ViewState left = session.viewState();
        session.document().rememberView();
        settle();
        Session later;
        later.document().open({samplePath() / ""});
        settle();
        QCOMPARE(later.viewState(), left);

        const std::filesystem::path folder =
            QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString() + "/corelane/views";
        const std::filesystem::path stored = std::filesystem::directory_iterator(folder)->path();
        Scratch().write(stored, R"({"corelane_view": 99})");
        const QSignalSpy problems(&later, &Session::problemMet);
        later.document().open({samplePath()});
        settle();
        later.viewport().setSpan({7, 700});
        later.document().rememberView();
        settle();
        QCOMPARE(problems.size(), 1);
        QCOMPARE(contentOf(stored), R"({"corelane_view": 99})");
    }
};

const Suite<TestSession> sessionSuite;

} // namespace corelane::test

#include "tst_session.moc"
