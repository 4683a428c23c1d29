#include "app/window/mainwindow.h"
#include "core/base/error.h"
#include "models/threads/threadrows.h"
#include "tests/support/randomdrmemtrace.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/settle.h"
#include "tests/support/smallsystem.h"
#include "tests/support/suite.h"
#include "views/export/exportdialog.h"
#include "views/panels/paneltabs.h"
#include "views/panels/tableview.h"
#include "views/profile/sidetable.h"
#include "views/timeline/timelinewidget.h"
#include "views/window/commandpalette.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QDir>
#include <QDockWidget>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollBar>
#include <QSettings>
#include <QSpinBox>
#include <QTableView>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeView>

#include <future>

namespace corelane::test {

class TestMainWindow : public QObject {
    Q_OBJECT

    std::unique_ptr<MainWindow> m_window;

    [[nodiscard]] Session &session() const { return m_window->session(); }
    [[nodiscard]] TimelineWidget &timeline() const { return *m_window->findChild<TimelineWidget *>(); }
    [[nodiscard]] PanelTabs &tabs() const { return *m_window->findChild<PanelTabs *>(); }
    [[nodiscard]] QString labelText(const char *name) const { return m_window->findChild<QLabel *>(name)->text(); }

    [[nodiscard]] QPoint pointOf(std::size_t core, Time time) const
    {
        const TimelineLayout &layout = timeline().geometryOfRows();
        return {int(layout.scale(session().viewport().span()).xOf(time)),
                layout.rectOf(layout.rows.at(core + 1)).center().y()};
    }

    void open(const std::filesystem::path &path) const
    {
        session().document().open({path});
        settle();
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const
    {
        QTest::keyClick(&timeline(), key, modifiers);
        settle();
    }

    void drag(QPoint from, QPoint to, Qt::MouseButton button) const
    {
        QWidget *lanes = timeline().viewport();
        QTest::mousePress(lanes, button, {}, from);
        QMouseEvent move(QEvent::MouseMove, to, lanes->mapToGlobal(to), Qt::NoButton, button, {});
        QApplication::sendEvent(lanes, &move);
        QTest::mouseRelease(lanes, button, {}, to);
        settle();
    }

    /// The sample's longest run of the thread that did most: the late job.
    [[nodiscard]] Selection stragglingRun() const
    {
        const Query &query = session().query();
        const auto busiest = std::ranges::max_element(query.trace->threads, {},
                                                      [](const Thread &thread) { return thread.totals->instructions; });
        Selection longest;
        for (std::size_t core = 0; core < query.schedule->cores.size(); ++core) {
            for (std::size_t index = 0; index < query.schedule->cores[core].runs.size(); ++index) {
                const Selection run = runSelection(*query.schedule, core, index);
                if (run.threads.front() == busiest - query.trace->threads.begin()
                    && run.span.length() > longest.span.length())
                    longest = run;
            }
        }
        return longest;
    }

    void click(const Selection &run) const
    {
        QTest::mouseClick(timeline().viewport(), Qt::LeftButton, {},
                          pointOf(run.track.index, run.span.begin + run.span.length() / 2));
        settle();
    }

    void openSmallSystem() const
    {
        session().document().setTrace(smallSystem().build());
        settle();
    }

    void followHeadlineLink(const QString &start) const
    {
        const QString link = QRegularExpression("href='(\\d+)'[^>]*>" + start).match(labelText("headline")).captured(1);
        QVERIFY2(!link.isEmpty(), qPrintable(labelText("headline")));
        Q_EMIT m_window->findChild<QLabel *>("headline")->linkActivated(link);
        settle();
    }

    void runCommand(const QString &typed) const
    {
        press(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
        QTest::keyClicks(m_window->findChild<CommandPalette *>()->findChild<QLineEdit *>(), typed + '\r');
        settle();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        m_window->activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    }

private Q_SLOTS:
    void init()
    {
        QDir(qEnvironmentVariable("XDG_DATA_HOME")).removeRecursively();
        QApplication::setOrganizationName("corelane");
        QSettings().clear();
        m_window = std::make_unique<MainWindow>();
        m_window->resize(1500, 900);
        m_window->show();
        QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    }

    void cleanup()
    {
        m_window.reset();
        settle();
    }

    void theEmptyWindowOffersTheSampleWhoseHeadlineNamesTheCause()
    {
        const QList<QPushButton *> buttons = m_window->findChildren<QPushButton *>();
        QTest::mouseClick(*std::ranges::find(buttons, "Open the sample", &QPushButton::text), Qt::LeftButton);
        settle();
        QVERIFY2(labelText("headline").contains("cache_lock, held in store_thumbnail"),
                 qPrintable(labelText("headline")));
        QVERIFY(session().query().trace->warnings.empty());
        (*std::ranges::find(buttons, "Open the drmemtrace sample", &QPushButton::text))->click();
        settle();
        QVERIFY(timeline().isVisible());
        QVERIFY2(labelText("headline").contains("1.2 of 2 cores busy"), qPrintable(labelText("headline")));
        Q_EMIT m_window->findChild<QLabel *>("headline")->linkActivated("1");
        QVERIFY(session().query().range && !session().selection().current().threads.empty());
        QVERIFY(QSettings().value("files/recent").toStringList().front().endsWith("pipeline.trace"));
    }

    void aFailureNamesTheFileAndANextStep()
    {
        Scratch scratch;
        open(scratch.write("<b>notes.txt", "nothing of use"));
        QCOMPARE(session().document().status(), Document::Status::Failed);
        QVERIFY(labelText("startMessage").contains("<b>notes.txt: this is no trace"));
        QVERIFY(!timeline().isVisible());
    }

    void cancelEndsALoad()
    {
        session().document().open({samplePath()});
        QTest::mouseClick(m_window->findChild<QToolButton *>("cancel"), Qt::LeftButton);
        settle();
        QCOMPARE(session().document().status(), Document::Status::Empty);
    }

    void lanesShowDuringALoadAndARangeChosenThenStays()
    {
        Scratch scratch;
        LatestJob::setWorkers(1);
        std::promise<void> mayFinish;
        session().document().open(
            {writeDrmemtrace(scratch, randomDrInputs(1, 8, 200))},
            [allowed = mayFinish.get_future().share()](const Trace &, ViewState &) { allowed.wait(); });
        LatestJob::setWorkers(0);
        QTRY_VERIFY_WITH_TIMEOUT(labelText("headline").contains("still being read"), 120'000);
        QVERIFY(timeline().isVisible() && session().query().trace->threads.size() < 8);
        const Span range = session().query().extent();
        session().setRange(range);
        mayFinish.set_value();
        settle();
        QCOMPARE(session().query().trace->threads.size(), 8);
        QCOMPARE(session().query().range, range);
        QVERIFY(!labelText("headline").contains("still being read"));
    }

    void aDamagedTraceOpensUnderABanner()
    {
        Scratch scratch;
        std::filesystem::copy(samplePath(), scratch.path("cut"));
        std::filesystem::resize_file(scratch.path("cut/drmemtrace.pipeline.09061.7824.trace.zip"), 50'000);
        open(scratch.path("cut"));
        QVERIFY(timeline().isVisible() && m_window->findChild<QWidget *>("damage")->isVisible());
        QVERIFY(m_window->findChild<QWidget *>("damage")->findChild<QLabel *>()->text().contains("09061"));
    }

    void oneClickOnTheStragglerNamesItsFunction()
    {
        open(samplePath());
        click(stragglingRun());
        QCOMPARE(session().selection().current(), stragglingRun());
        QCOMPARE(session().viewport().span(), session().viewport().wholeSpan());
        QVERIFY(m_window->findChild<QTextBrowser *>("selectionText")->toPlainText().contains("insertion_sort"));
        QCOMPARE(m_window->findChild<QTreeView *>("threadTree")->selectionModel()->selectedRows().size(), 1);
    }

    void theKeysMoveTheViewAndTheSelection()
    {
        open(samplePath());
        const Selection run = stragglingRun();
        click(run);
        press(Qt::Key_F);
        const Span fitted = session().viewport().span();
        QVERIFY(fitted.contains(run.span.begin) && fitted.length() < 2 * run.span.length());
        press(Qt::Key_W);
        QVERIFY(session().viewport().span().length() < fitted.length());
        const Time before = session().viewport().span().begin;
        press(Qt::Key_A);
        QVERIFY(session().viewport().span().begin < before);
        press(Qt::Key_0);
        QCOMPARE(session().viewport().span(), session().viewport().wholeSpan());
        press(Qt::Key_Comma);
        QVERIFY(session().selection().current().threads == run.threads
                && session().selection().current().span.end <= run.span.begin);
        press(Qt::Key_Period);
        QCOMPARE(session().selection().current(), run);
        press(Qt::Key_O);
        QCOMPARE(session().query().threads, run.threads);
        QTest::mouseClick(m_window->findChild<QToolButton *>("threadsChip"), Qt::LeftButton);
        QVERIFY(!session().query().threads);
    }

    void aDraggedRangeRecomputesTheTables()
    {
        open(samplePath());
        tabs().showPanel("runs");
        settle();
        const QAbstractItemModel &runs = *tabs().currentWidget()->findChild<QTableView *>()->model();
        const int allRuns = runs.rowCount();
        drag(pointOf(0, 100'000'000), pointOf(0, 150'000'000), Qt::LeftButton);
        QVERIFY(std::abs(session().query().range.value().length() - 50'000'000) < 1'000'000);
        QCOMPARE(runs.rowCount(), rowsOf("runs", session().query(), {"tid"}).size());
        QVERIFY(runs.rowCount() < allRuns);
        press(Qt::Key_Escape);
        QCOMPARE(runs.rowCount(), allRuns);
    }

    void theWheelZoomsTheOverviewPansAndHistoryReturns()
    {
        open(samplePath());
        QWidget *lanes = timeline().viewport();
        const QPoint at = pointOf(0, 100'000'000);
        QWheelEvent wheel(at, lanes->mapToGlobal(at), {}, {0, 5 * 120}, {}, Qt::ControlModifier, {}, false);
        QApplication::sendEvent(lanes, &wheel);
        const Span zoomed = session().viewport().span();
        QVERIFY(zoomed.contains(100'000'000) && zoomed.length() < session().viewport().wholeSpan().length() / 4);
        QTest::mouseClick(lanes, Qt::LeftButton, {}, timeline().geometryOfRows().overview.bottomRight());
        QCOMPARE(session().viewport().span(),
                 Span(session().viewport().wholeSpan().end - zoomed.length(), session().viewport().wholeSpan().end));
        press(Qt::Key_Left, Qt::AltModifier);
        QVERIFY(session().viewport().span().contains(100'000'000));
    }

    void findAndATablesRowLeadToARun()
    {
        open(samplePath());
        auto *find = m_window->findChild<QLineEdit *>("find");
        QTest::keyClicks(find, "9061\r");
        settle();
        QCOMPARE(session().query().trace->threads.at(session().selection().current().threads.at(0)).tid, 9061);

        tabs().showPanel("runs");
        settle();
        auto &rows = *tabs().currentWidget()->findChild<QTableView *>();
        Q_EMIT rows.activated(rows.model()->index(3, 0));
        QCOMPARE(
            QString::number(session().query().trace->threads.at(session().selection().current().threads.at(0)).tid),
            rowsOf("runs", session().query(), {"tid"}).at(3));
    }

    void theRowOfTheRestPinsNothingAndGivesItsHighlightBack()
    {
        constexpr Time count = ThreadRows::mostSiblings + 5;
        SmallSchedule made(1);
        for (Time thread = 0; thread < count; ++thread)
            made.run(made.thread("pool"), 0, {10 * thread, 10 * thread + (thread == count - 1 ? 9 : 5)});
        session().document().setTrace(made.build());
        settle();
        session().selection().select({.threads = {ThreadIndex(count - 1)}});
        auto &tree = *m_window->findChild<QTreeView *>("threadTree");
        const QModelIndex pool = tree.selectionModel()->selectedRows().at(0).parent();
        Q_EMIT tree.activated(tree.model()->index(int(ThreadRows::mostSiblings), 0, pool));
        QVERIFY(session().viewport().options().pins.empty());

        for (const Time end : {10 * (count - 1), 10 * count}) {
            session().setRange(Span{0, end});
            settle();
            QCOMPARE(tree.selectionModel()->hasSelection(), end == 10 * count);
        }
    }

    void aRightDragPans()
    {
        open(samplePath());
        session().viewport().setSpan({100'000'000, 200'000'000});
        drag(pointOf(0, 170'000'000), pointOf(0, 120'000'000), Qt::RightButton);
        QVERIFY(std::abs(session().viewport().span().begin - 150'000'000) < 1'000'000);
    }

    void aTraceThatFillsTheRangeOfTimesCanBeBrowsed()
    {
        Scratch scratch;
        open(scratch.write("ages.json", R"([{"ph":"X","pid":1,"tid":1,"name":"a","ts":-4600000000000000,"dur":1},
                                            {"ph":"X","pid":1,"tid":1,"name":"b","ts":4600000000000000,"dur":1}])"));
        const Span whole = session().viewport().wholeSpan();
        QVERIFY(whole.length() > limits::time);
        press(Qt::Key_W);
        for (int step = 0; step < 3; ++step)
            press(Qt::Key_D);
        QCOMPARE(session().viewport().span().end, whole.end);
        drag({500, 100}, {90'000, 100}, Qt::RightButton);
        QCOMPARE(session().viewport().span().begin, whole.begin);
        session().viewport().fit(whole);
        press(Qt::Key_S);
        QCOMPARE(session().viewport().span(), whole);
    }

    void everyTabWorksOnEveryScheduleAndInAComparison()
    {
        open(samplePath());
        session().comparison().compareWithSchedule({ScheduleKind::Simulated, {.cores = 2}});
        for (const ScheduleKind kind : {ScheduleKind::Simulated, ScheduleKind::Replay, ScheduleKind::Recorded}) {
            session().setChoice({kind});
            settle();
            QCOMPARE(session().query().schedule->kind, kind);
            QCOMPARE(timeline().geometryOfRows().rows.front().node->id.kind, TrackKind::Heading);
            for (const PanelTabs::Listed &tab : tabs().listed()) {
                tabs().showPanel(tab.name);
                settle();
                QVERIFY2(tabs().currentWidget()->findChild<Panel *>()->isVisible(), qPrintable(tab.name));
            }
        }
    }

    void aComparisonShowsTheOthersDamageAndOutlivesLocatingABinary()
    {
        Scratch scratch;
        std::filesystem::copy(samplePath(), scratch.path("cut"));
        std::filesystem::resize_file(scratch.path("cut/drmemtrace.pipeline.09061.7824.trace.zip"), 50'000);
        open(samplePath());
        session().comparison().compareWith({scratch.path("cut")});
        settle();
        session().document().addBinary(samplePath().parent_path() / "pipeline");
        settle();
        QVERIFY(session().against());
        QVERIFY(m_window->findChild<QWidget *>("damage")->findChild<QLabel *>()->text().startsWith("B: "));
        QVERIFY_THROWS_EXCEPTION(
            UsageError,
            session().saver().overwriteGuard()(scratch.path("cut/drmemtrace.pipeline.09061.7824.trace.zip")));
    }

    void aRangeInTimeDoesNotApplyToAScheduleInSteps()
    {
        open(samplePath());
        session().comparison().compareWithSchedule({ScheduleKind::Simulated});
        settle();
        session().setRange(Span{1'000'000, 2'000'000});
        QVERIFY(!session().against()->range);
        QCOMPARE(session().viewport().wholeSpan(), session().query().extent());
    }

    void aProfileOpensOnItsFlameGraphAndTable()
    {
        Scratch scratch;
        open(samplePath());
        open(scratch.write("cpu.folded", "main;parse 3\nmain;draw 9\n"));
        QVERIFY(!timeline().isVisible());
        QVERIFY(m_window->centralWidget()->findChild<Panel *>()->isVisible());
        QCOMPARE(tabs().currentWidget()->objectName(), "functions");
        open(samplePath());
        QCOMPARE(tabs().currentWidget()->objectName(), "findings");
    }

    void noHiddenTabKeepsAClosedTrace()
    {
        const std::weak_ptr<const Trace> watched = [this] {
            open(samplePath());
            return session().query().trace;
        }();
        for (const PanelTabs::Listed &tab : tabs().listed()) {
            tabs().showPanel(tab.name);
            settle();
        }
        session().document().setTrace(nullptr);
        settle();
        QVERIFY(watched.expired());
    }

    void theCachesTabShowsBothSidesOfAComparison()
    {
        open(samplePath());
        session().comparison().compareWithSchedule({ScheduleKind::Simulated});
        tabs().showPanel("caches");
        settle();
        QVERIFY(tabs().currentWidget()->findChild<TableView *>()->shown().findColumn("misses_change"));
    }

    void aLaterPageCopiesItsOwnRowsInOrder()
    {
        TableView view;
        view.setTable(
            {.columns = {{"n", "N"}}, .rowCount = TableModel::pageRows + 3, .cell = [](std::size_t row, std::size_t) {
                 return Cell(std::int64_t(row - TableModel::pageRows));
             }});
        settle();
        view.findChild<QSpinBox *>()->stepUp();
        QTableView &rows = *view.findChild<QTableView *>();
        QCOMPARE(rows.model()->rowCount(), 3);
        for (const int row : {2, 0})
            rows.selectionModel()->select(rows.model()->index(row, 0), QItemSelectionModel::Select);
        rows.actions().front()->trigger();
        settle();
        QCOMPARE(QApplication::clipboard()->text(), "n\n0\n2\n");
    }

    void aSideTableOpensOnThePageOfItsCentralRow()
    {
        SideTable side;
        side.setTable({.columns = {{"n", "N"}},
                       .rowCount = TableModel::pageRows + 3,
                       .cell = [](std::size_t row, std::size_t) { return Cell(std::int64_t(row)); }},
                      TableModel::pageRows + 1);
        settle();
        QCOMPARE(side.model()->index(1, 0).data().toString(), "250,001");
    }

    void aWorkerPaintsAChartAsTheWindowsThreadDoes()
    {
        open(samplePath());
        const Picture picture =
            preparePicture(*Registered<PictureKind>::find("account"), pictureRequestOf(session()), {});
        QByteArray painted;
        LatestJob job;
        job.start([picture](const Job &) { return encodePicture(picture, PictureFormat::Png); },
                  [&](const QByteArray &bytes) { painted = bytes; });
        settle();
        QCOMPARE(painted, encodePicture(picture, PictureFormat::Png));
    }

    void theExportDialogsCommandGivesTheSamePicture_data()
    {
        QTest::addColumn<bool>("compares");
        QTest::newRow("one schedule") << false;
        QTest::newRow("a comparison with B moved") << true;
    }

    void theExportDialogsCommandGivesTheSamePicture()
    {
        open(samplePath());
        session().viewport().setSpan({90'000'000, 260'000'000});
        session().setRange(Span{100'000'000, 200'000'000});
        session().viewport().setOptions({.pins = {{TrackKind::Thread, 4}, {TrackKind::Thread, 0}},
                                         .colourBy = ColourBy::Reason,
                                         .showsCriticalPath = true,
                                         .compareOffset = 30'000'000});
        QFETCH(bool, compares);
        if (compares)
            session().comparison().compareWithSchedule({ScheduleKind::Recorded});
        settle();
        const ExportDialog dialog(session(), "timeline", m_window.get());
        settle();
        Scratch scratch;
        std::vector<std::string> words;
        for (const QString &word : dialog.findChild<QPlainTextEdit *>("exportCommand")->toPlainText().split(' ').mid(1))
            words.push_back(word == "timeline.png" ? scratch.path("timeline.png").string() : word.toStdString());
        QCOMPARE(runCorelane(words).status, 0);
        const Picture picture =
            preparePicture(*Registered<PictureKind>::find("timeline"), pictureRequestOf(session()), {});
        QCOMPARE(QImage(scratch.path("timeline.png").c_str()),
                 QImage::fromData(encodePicture(picture, PictureFormat::Png)));
    }

    void twoClicksLeadFromAWholeSystemToWhoWokeTheApp()
    {
        openSmallSystem();
        followHeadlineLink("app 100%");
        QCOMPARE(m_window->findChild<QToolButton *>("threadsChip")->text(), "Only app 100  ×");
        followHeadlineLink("longest stall: 600 µs in frame › layout");
        QVERIFY(m_window->findChild<QTextBrowser *>("selectionText")->toPlainText().contains("binder 102"));

        press(Qt::Key_C);
        tabs().showPanel("critical-path");
        settle();
        const std::vector<PathStretch> &path = timeline().currentFrame().scenes.front().path;
        QCOMPARE(path.back(), (PathStretch{{500'000, 700'000}, 2, ThreadState::Running}));
        QCOMPARE(tabs().currentWidget()->findChild<TableView *>()->shown().rowCount, path.size());
        press(Qt::Key_C);
        QVERIFY(timeline().currentFrame().scenes.front().path.empty());
    }

    void aProcessUnfoldsWhenItsThreadIsSelectedAndIsChosenInOneClick()
    {
        openSmallSystem();
        const auto rowOfBinder = [this] {
            return *timeline().geometryOfRows().rowOf(timeline().currentFrame().scenes.front(), {TrackKind::Thread, 2});
        };
        QCOMPARE(rowOfBinder().node->label, "app 100");
        QTest::mouseClick(timeline().viewport(), Qt::LeftButton, {},
                          timeline().geometryOfRows().filterButtonOf(rowOfBinder()).center());
        QCOMPARE(session().query().threads.value().size(), 6U);
        session().setThreadFilter(std::nullopt);
        settle();
        click(runSelection(*session().query().schedule, 0, 2));
        QCOMPARE(rowOfBinder().node->label, "binder 102");
    }

    void theLanesGetMostOfTheWindow()
    {
        for (const auto &[size, least] : {std::pair(QSize(1920, 1080), 0.55), {QSize(1366, 768), 0.45}}) {
            m_window->resize(size);
            SmallSchedule made = smallSystem();
            for (Time thread = 0; thread < 60; ++thread)
                made.run(made.thread(QString(thread % 30 + 1, QChar('p' + int(thread / 30))).toStdString()), 1,
                         {990'000 + thread, 990'001 + thread});
            session().document().setTrace(made.build());
            session().setThreadFilter(std::nullopt);
            session().viewport().setOptions({.folds = {{{TrackKind::Group, 0, "/app"}, false}}});
            settle();
            const QRect lanes = timeline().geometryOfRows().lanes;
            QVERIFY2(lanes.width() * lanes.height() >= least * size.width() * size.height(),
                     qPrintable(QString("%1x%2").arg(lanes.width()).arg(lanes.height())));
        }
    }

    void thePaletteAndTheKeysReachEverything()
    {
        openSmallSystem();
        runCommand("thread rend");
        QCOMPARE(session().selection().current().threads, std::vector<ThreadIndex>{1});
        runCommand("table stalls");
        QCOMPARE(tabs().currentWidget()->objectName(), "stalls");
        runCommand("pin or unpin");
        QCOMPARE(session().viewport().options().pins.size(), 1U);
        press(Qt::Key_5, Qt::ControlModifier);
        QCOMPARE(tabs().currentWidget()->objectName(), "slices");

        press(Qt::Key_F, Qt::ControlModifier);
        auto *find = m_window->findChild<QLineEdit *>("find");
        QTest::keyClicks(find, "frame\r");
        settle();
        QTest::keyClick(find, Qt::Key_Escape);
        QVERIFY(timeline().hasFocus());
        press(Qt::Key_BracketLeft);
        press(Qt::Key_Period);
        press(Qt::Key_BracketRight);
        QCOMPARE(session().query().range, Span(10'000, 950'000));
    }

    void theOlderRunIsAAndReopeningRestoresEverything()
    {
        Scratch scratch;
        const auto phases = [&](const char *name, int length) {
            std::string json = "[";
            for (int tid = 1; tid <= 60; ++tid)
                json += QString(R"({"ph":"X","pid":1,"tid":%1,"name":"work","ts":0,"dur":%2},)")
                            .arg(tid)
                            .arg(length)
                            .toStdString();
            json.back() = ']';
            return scratch.write(name, json);
        };
        const std::filesystem::path before = phases("before.json", 1200);
        const std::filesystem::path after = phases("after.json", 780);
        std::filesystem::last_write_time(before, std::filesystem::last_write_time(after) - std::chrono::hours(1));
        open(after);
        session().comparison().compareWith({before});
        settle();
        QVERIFY2(labelText("headline").startsWith("<b>35% faster"), qPrintable(labelText("headline")));
        QCOMPARE(session().query().trace->paths.front(), before);

        session().selection().select(sliceSelection(*session().query().trace->slices, 3, 0));
        tabs().showPanel("threads");
        settle();
        timeline().verticalScrollBar()->setValue(200);
        const ViewState left = session().viewState();
        QVERIFY(left.comparison && left.selection.span && left.position.scroll == 200);
        session().document().open({samplePath()});
        tabs().showPanel("slices");
        settle();
        open(before);
        QCOMPARE(session().viewState(), left);
        QCOMPARE(tabs().currentWidget()->objectName(), "threads");

        session().comparison().swap();
        settle();
        QCOMPARE(session().against().value().trace->paths.front(), before);
    }

    void theThemeAndTheDocksPersist()
    {
        open(samplePath());
        m_window->findChild<QAction *>("darkTheme")->trigger();
        m_window->findChild<QAction *>("selectionWanted")->trigger();
        m_window->close();
        m_window = std::make_unique<MainWindow>();
        m_window->show();
        open(samplePath());
        QCOMPARE(timeline().viewport()->grab().toImage().pixelColor(2, 2), Theme::dark().background);
        QVERIFY(!m_window->findChild<QDockWidget *>("selectionDock")->isVisible());
        QVERIFY(m_window->findChild<QDockWidget *>("tablesDock")->isVisible());
    }
};

const Suite<TestMainWindow> mainWindowSuite;

} // namespace corelane::test

#include "tst_mainwindow.moc"
