#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "views/panels/panel.h"
#include "views/panels/tableview.h"
#include "views/schedule/schedulebar.h"
#include "views/schedule/schedulerpanel.h"
#include "views/schedule/threadrules.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

namespace corelane::test {
namespace {

QAbstractButton *buttonTitled(const QWidget &parent, const QString &title)
{
    const auto buttons = parent.findChildren<QAbstractButton *>();
    return *std::ranges::find(buttons, title, &QAbstractButton::text);
}

} // namespace

class TestScheduleControls : public QObject {
    Q_OBJECT

    std::shared_ptr<const Trace> m_sample;

private Q_SLOTS:
    void initTestCase() { m_sample = openQuery(samplePath()).trace; }

    void theSliderPredictsOrSimulatesBeforeItIsReleased()
    {
        Session session;
        const ScheduleBar bar(session);
        session.document().setTrace(m_sample);
        auto *slider = bar.findChild<QSlider *>();
        slider->setValue(4);
        QTRY_COMPARE(session.query().choice, (ScheduleChoice{.kind = ScheduleKind::Predicted, .whatIf = {.cores = 4}}));
        QVERIFY(bar.findChild<QLabel *>("prediction")->text().contains("times as fast"));
        buttonTitled(bar, "Simulated")->click();
        slider->setSliderDown(true);
        for (const int cores : {2, 3, 7})
            slider->setSliderPosition(cores);
        QTRY_COMPARE(session.query().choice, (ScheduleChoice{ScheduleKind::Simulated, {.cores = 7}}));
        QCOMPARE(session.query().schedule->cores.size(), 7);
        QCOMPARE(bar.findChild<QSpinBox *>()->value(), 7);
        QVERIFY(buttonTitled(bar, "Simulated")->isChecked());
        buttonTitled(bar, "Replay")->click();
        QTRY_COMPARE(session.query().schedule->kind, ScheduleKind::Replay);
    }

    void whatATraceCannotGiveIsDisabledAndSaysWhy()
    {
        Session session;
        const ScheduleBar bar(session);
        const SchedulerPanel panel(session);
        session.document().setTrace(std::make_shared<Trace>());
        QVERIFY(!buttonTitled(bar, "Simulated")->isEnabled() && !bar.findChild<QSlider *>()->isEnabled());
        QVERIFY(buttonTitled(bar, "Replay")->toolTip().contains("needs a drmemtrace"));
        QVERIFY(!panel.findChild<QWidget *>("--quantum")->isEnabled());
        QVERIFY(panel.findChild<QLabel *>("schedulerStatus")->text().contains("needs a drmemtrace"));
    }

    void theRulesOfferEveryThread()
    {
        Session session;
        const SchedulerPanel panel(session);
        session.document().setTrace(m_sample);
        QAbstractItemModel *threads = panel.findChild<ThreadRules *>()->findChild<QComboBox *>()->model();
        const QAbstractItemModelTester tester(threads);
        QCOMPARE(threads->rowCount(), int(m_sample->threads.size()));
        QCOMPARE(threads->index(2, 0).data().toString().toStdString(), labelOf(m_sample->threads[2]));
    }

    void thePanelEditsAndResetsEveryOption()
    {
        Session session;
        const ScheduleBar bar(session);
        const SchedulerPanel panel(session);
        session.document().setTrace(m_sample);
        const TargetId tid = m_sample->threads[2].tid;
        panel.findChild<QDoubleSpinBox *>("--quantum")->setValue(5000);
        panel.findChild<QCheckBox *>("--round-robin")->click();
        session.selection().select({.threads = {2}});
        panel.findChild<QPushButton *>("addRule")->click();
        auto *rules = panel.findChild<QTableWidget *>();
        rules->item(0, 1)->setData(Qt::EditRole, -3);
        rules->item(0, 2)->setText("1-2");
        const SchedulerOptions expected{
            .quantum = 5000, .roundRobin = true, .priorities = {{tid, -3}}, .bindings = {{tid, {1, 2}}}};
        QTRY_COMPARE(session.query().choice, (ScheduleChoice{ScheduleKind::Simulated, expected}));

        rules->item(0, 2)->setText("first");
        QCOMPARE(rules->item(0, 2)->text(), "1,2");
        rules->item(0, 2)->setText("9");
        auto *failure = bar.findChild<QLabel *>("scheduleFailure");
        QTRY_VERIFY(!failure->isHidden());
        QVERIFY(failure->toolTip().contains("bound to core 9"));

        panel.findChild<QPushButton *>("resetOptions")->click();
        QCOMPARE(session.choice().options, SchedulerOptions());
        QCOMPARE(rules->rowCount(), 0);
        QVERIFY(failure->isHidden());
    }

    void theRecordsPanelShowsTheSelectedRun()
    {
        Session session;
        session.document().setTrace(m_sample);
        session.setChoice({ScheduleKind::Simulated, {.cores = 1, .quantum = 500}});
        QTRY_COMPARE(session.query().choice.kind, ScheduleKind::Simulated);
        const std::unique_ptr<Panel> panel(Registered<PanelKind>::find("records")->create(session));
        panel->show();
        const CoreLane &core = session.query().schedule->cores[0];
        session.selection().select(runSelection(*session.query().schedule, 0, 3));
        const auto *view = panel->findChild<TableView *>();
        QTRY_VERIFY(view->shown().rowCount > 0);
        const QStringList ordinals = rowsOf(view->shown(), {"instruction"});
        QCOMPARE(ordinals.last().toLongLong(), core.instructions[3].first + core.instructions[3].count);
        QVERIFY(ordinals.first().toLongLong() >= core.instructions[3].first);
    }

    void theCachesPanelFollowsItsChoices()
    {
        Session session;
        session.document().setTrace(m_sample);
        const std::unique_ptr<Panel> panel(Registered<PanelKind>::find("caches")->create(session));
        panel->show();
        QTest::keyClick(panel->findChild<QComboBox *>("Cache size"), Qt::Key_Up);
        QCOMPARE(session.query().options.cacheBytes, 16 << 10);
        const auto *view = panel->findChild<TableView *>();
        QTRY_VERIFY(view->shown().rowCount > 0 && view->shown().notes.front().find("16.0 KiB") != std::string::npos);
    }

    void theCommandLineChoosesSchedules()
    {
        const auto run = [](std::vector<std::string> words) {
            words.insert(words.end(), {samplePath().string(), "--no-cache"});
            return runCorelane(words);
        };
        QVERIFY(run({"summary", "--quantum", "900"}).out.contains("simulated schedule on 4 cores"));
        QCOMPARE(run({"table", "sweep", "--cores", "1,2,4", "--format", "csv"}).out.count('\n'), 4);
        QCOMPARE(run({"table", "cores", "--cores", "1,2"}).status, 2);
        QCOMPARE(run({"table", "cores", "--bind", "nonsense"}).status, 2);
        QCOMPARE(run({"records", "--cores", "2", "--core", "2"}).status, 2);
        QCOMPARE(run({"records", "--limit", "30"}).out.count('\n'), 31);
        const QString part =
            run({"records", "--schedule", "simulated", "--cores", "1", "--core", "0", "--from", "100", "--to", "102"})
                .out;
        QCOMPARE(part.count(QRegularExpression(R"(\d  (instruction|\w+ jump|\w+ call|return) )")), 2);
    }
};

const Suite<TestScheduleControls> scheduleControlsSuite;

} // namespace corelane::test

#include "tst_schedulecontrols.moc"
