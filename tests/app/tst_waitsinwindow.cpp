#include "app/window/mainwindow.h"
#include "models/document/savedview.h"
#include "models/selection/waitdetails.h"
#include "tests/support/loggedprogram.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/settle.h"
#include "tests/support/suite.h"
#include "views/export/reportlayout.h"
#include "views/panels/paneltabs.h"
#include "views/timeline/hittest.h"
#include "views/timeline/timelinewidget.h"

#include <QtWidgets>

namespace corelane::test {

/// Waits, locks and predictions in the window, on two threads that mostly take turns at one lock.
class TestWaitsInWindow : public QObject {
    Q_OBJECT

    std::unique_ptr<MainWindow> m_window;
    std::shared_ptr<const Trace> m_trace;

    [[nodiscard]] Session &session() const { return m_window->session(); }
    [[nodiscard]] TimelineWidget &timeline() const { return *m_window->findChild<TimelineWidget *>(); }
    [[nodiscard]] QString details() const
    {
        return m_window->findChild<QTextBrowser *>("selectionText")->toPlainText();
    }

    [[nodiscard]] QTableView &firstRowOf(const char *table) const
    {
        auto &tabs = *m_window->findChild<PanelTabs *>();
        tabs.showPanel(table);
        settle();
        auto &rows = *tabs.currentWidget()->findChild<QTableView *>();
        rows.selectRow(0);
        settle();
        return rows;
    }

    static void choose(const QWidget &owner, const QString &text)
    {
        const QList<QAction *> actions = owner.actions();
        const auto found = std::ranges::find(actions, text, &QAction::text);
        QVERIFY2(found != actions.end() && (*found)->isVisible(), qPrintable(text));
        (*found)->trigger();
        settle();
    }

    [[nodiscard]] QList<QToolButton *> chips() const
    {
        QList<QToolButton *> shown = m_window->findChildren<QToolButton *>("changeChip");
        shown.removeIf([](const QToolButton *chip) { return chip->isHidden(); });
        return shown;
    }

private Q_SLOTS:
    void init()
    {
        const Actions turns = timesOver(6,
                                        {{Action::Work, ms, "parse"},
                                         {Action::Lock, 1, "post"},
                                         {Action::Work, 8 * ms, "post"},
                                         {Action::Unlock, 1, "post"}});
        m_trace = recordLogged({.threads = {turns, turns}, .cores = 2});
        QSettings().clear();
        m_window = std::make_unique<MainWindow>();
        m_window->resize(1700, 900);
        m_window->show();
        session().document().setTrace(m_trace);
        settle();
    }

    void cleanup()
    {
        m_window.reset();
        settle();
    }

    void aWaitNamesItsLockAndTheHolderWithAnArrowFromTheRelease()
    {
        std::ignore = firstRowOf("locks");
        const Selection wait = session().selection().current();
        QVERIFY(wait.isRunOrState() && !wait.isRun());
        for (const char *part : {"lock1 (mutex)", "post (app.c:7)", "Held by", "Where the holder took it"})
            QVERIFY2(details().contains(part), qPrintable(details()));
        const std::vector<Arrow> &arrows = timeline().currentFrame().scenes.front().arrows;
        QCOMPARE(arrows.size(), 1U);
        QCOMPARE(arrows.front().from.track, (TrackId{TrackKind::Thread, 1 - wait.threads.front()}));
        QCOMPARE(arrows.front().to.time, wait.span.end);
        const Picture picture =
            preparePicture(*Registered<PictureKind>::find("timeline"), {.query = session().query()}, {});
        QVERIFY(encodePicture(picture, PictureFormat::Svg).contains(">lock1<"));
    }

    void eachBlockOfOneCallHasItsOwnRelease()
    {
        Trace trace;
        Synchronization all;
        all.holds = {{{0, 10}, 1}, {{11, 30}, 2}};
        trace.synchronization = std::make_shared<const Synchronization>(all);
        const Query query{.trace = std::make_shared<const Trace>(trace), .schedule = m_trace->recorded};
        const Wait wait{.span = {5, 32}, .released = 30, .thread = 0, .waker = 2, .object = 0};
        QCOMPARE(releaseOf(query, wait, {5, 12}).value().thread, 1U);
        QCOMPARE(releaseOf(query, wait, {13, 31}).value().thread, 2U);
    }

    void aPinnedLockShowsWhoHeldItAndWhoQueued()
    {
        choose(firstRowOf("locks"), "Pin lock1 as a lane");
        const TimelineFrame frame = timeline().currentFrame();
        const QRect holds =
            frame.layout.rectOf(*frame.layout.rowOf(frame.scenes.front(), {TrackKind::Lock, 0, "lock1"}));
        const QPoint point(int(frame.scale().xOf(5'000'000)), holds.center().y());
        QVERIFY(tooltipAt(frame, point + QPoint(0, holds.height())).contains("1.0"));
        QTest::mouseClick(timeline().viewport(), Qt::LeftButton, {}, point);
        settle();
        QVERIFY2(details().contains("Held for") && details().contains("Queued behind it"), qPrintable(details()));
        QCOMPARE(session().selection().current().threads, std::vector<ThreadIndex>{0});
    }

    void changesStackThePredictionAndAreChipsThatViewsKeep()
    {
        choose(firstRowOf("locks"), "What if post were twice as fast?");
        const double part =
            double(session().against().value().extent().length()) / double(session().query().extent().length());
        QVERIFY2(part > 0.45 && part < 0.6, qPrintable(QString::number(part)));
        QCOMPARE(session().query().choice.kind, ScheduleKind::Recorded);
        QVERIFY(m_window->findChild<QLabel *>("prediction")->text().contains("times as fast"));
        choose(firstRowOf("locks"), "What if there were no lock1?");
        m_window->findChild<QSlider *>()->setValue(3);
        settle();
        QCOMPARE(session().against()->choice.whatIf, (WhatIf{3, {{"post"}}, {"lock1"}}));
        QCOMPARE(chips().size(), 2);

        const Scratch scratch;
        session().viewport().togglePins({{TrackKind::Lock, 0, "lock1"}});
        saveView(scratch.path("view.json"), *m_trace, session().viewState());
        QCOMPARE(loadView(scratch.path("view.json"), *m_trace), session().viewState());
        chips().front()->click();
        settle();
        QCOMPARE(chips().size(), 1);
        QCOMPARE(chips().front()->text(), "without lock1  ×");
    }

    void oneClickInTheHeadlineShowsThePredictedGain()
    {
        auto &headline = *m_window->findChild<QLabel *>("headline");
        // As after a click on the finding.
        session().setRange(Span{0, 30'000'000});
        settle();
        const QString link = QRegularExpression("href='(\\d+)'[^>]*>predicted gain").match(headline.text()).captured(1);
        QVERIFY2(headline.text().contains("lock1") && !link.isEmpty(), qPrintable(headline.text()));
        Q_EMIT headline.linkActivated(link);
        settle();
        QVERIFY2(headline.text().contains(QRegularExpression("Predicted: \\d+% faster")), qPrintable(headline.text()));
    }

    void theReportHasTheScalingCurveAndTheTopGains()
    {
        const Report report = prepareReport({.query = session().query()}, {});
        QVERIFY(std::ranges::count(report.pictures, QString("Speed-up by cores"), &Picture::title) == 1);
        QVERIFY2(reportOpening(report).find("post twice as fast") != std::string::npos, reportOpening(report).c_str());
    }
};

const Suite<TestWaitsInWindow> waitsInWindowSuite;

} // namespace corelane::test

#include "tst_waitsinwindow.moc"
