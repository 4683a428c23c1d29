#include "core/base/error.h"
#include "core/import/importer.h"
#include "tests/support/randomschedule.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <random>

#include <fmt/format.h>

namespace corelane::test {
namespace {

/// A importer whose threads `a`, `b` and `c` have the tids 1, 2 and 3.
struct ThreeThreads : Importer {
    ThreeThreads() : Importer("events") {}

    ThreadIndex a = threads.threadAt(1);
    ThreadIndex b = threads.threadAt(2);
    ThreadIndex c = threads.threadAt(3);
};

QString describeStates(const Trace &trace, ThreadIndex thread)
{
    QStringList states;
    for (const StateChange &change : trace.recorded->threads[thread]) {
        std::string text = fmt::format("{} {}", change.time, nameOf(change.state));
        if (change.woken && change.detail != noThread)
            text += fmt::format(" by {}", trace.threads[change.detail].tid);
        if (change.state == ThreadState::Blocked || change.state == ThreadState::Uninterruptible)
            text += " in " + trace.recorded->blockCauses.at(change.detail);
        states << QString::fromStdString(text);
    }
    return states.join(", ");
}

QStringList describeNesting(const Trace &trace, std::size_t track = 0)
{
    QStringList slices;
    for (const Slice &slice : trace.slices->tracks.at(track).slices)
        slices << QString::fromStdString(fmt::format("{} {}-{} @{}", trace.slices->names[slice.name], slice.span.begin,
                                                     slice.span.end, slice.depth));
    return slices;
}

} // namespace

class TestImporter : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theOrderOfEventsDoesNotMatter()
    {
        for (std::uint32_t seed = 1; seed <= 10; ++seed) {
            RandomSchedule expected = randomSchedule({.seed = seed});
            std::ranges::shuffle(expected.events, std::mt19937(seed));
            Importer importer("events");
            for (const KernelEvent &event : expected.events) {
                const ThreadIndex to = importer.threads.unlessIdle(event.to);
                if (event.isWake)
                    importer.schedule.wake(event.time, event.core, WakeKind::Wakeup, to, whoeverRuns);
                else
                    importer.schedule.contextSwitch(event.time, event.core, whoeverRuns, event.reason, to);
            }
            const Trace trace = importer.finish({});
            QCOMPARE(describeRuns(trace), expected.runs);
            QVERIFY(trace.warnings.empty());
        }
    }

    void aCoreIsUnknownUntilItsFirstSwitch()
    {
        ThreeThreads t;
        t.schedule.noteEvent(0, 5);
        t.schedule.contextSwitch(10, 2, t.a, EndReason::Preempt, t.b);
        t.schedule.contextSwitch(30, 2, t.b, EndReason::Exit, t.a);
        t.noteEvent(50);
        const Trace trace = t.finish({});
        QCOMPARE(trace.coreCount, 1);
        QCOMPARE(trace.recorded->cores[0].unknown, (std::vector<Span>{{0, 10}}));
        QCOMPARE(describeRuns(trace), QStringList({"2 2 10 30 exit", "2 1 30 50 end"}));
        QCOMPARE(describeStates(trace, t.a), "10 runnable, 30 running");
        QCOMPARE(describeStates(trace, t.b), "10 running, 30 absent");
    }

    void wakingIsAWakeOnlyWithoutWakeup()
    {
        for (const bool hasWakeup : {false, true}) {
            ThreeThreads t;
            t.schedule.contextSwitch(10, 0, t.a, EndReason::Sleep, t.b);
            t.schedule.wake(20, 0, WakeKind::Waking, t.a, whoeverRuns);
            if (hasWakeup)
                t.schedule.wake(25, 1, WakeKind::Wakeup, t.a, t.c);
            t.schedule.wake(26, 0, WakeKind::WakeupNew, t.b, t.c);
            t.schedule.contextSwitch(30, 0, t.b, EndReason::Preempt, t.a);
            const Trace trace = t.finish({});
            QCOMPARE(describeStates(trace, t.a),
                     QString("10 blocked in sleep, %1 runnable by 2, 30 running").arg(hasWakeup ? 25 : 20));
            QCOMPARE(describeStates(trace, t.b), "10 running, 30 runnable");
            QCOMPARE(t.schedule.wakes(), 2);
        }
    }

    void aGapIsUnknownFromTheLastEventBeforeIt()
    {
        ThreeThreads t;
        t.schedule.contextSwitch(10, 0, noThread, EndReason::Preempt, t.a);
        t.schedule.noteEvent(15, 0);
        t.schedule.gap(0, 7);
        t.schedule.contextSwitch(40, 0, whoeverRuns, EndReason::Preempt, t.b);
        const Trace trace = t.finish({});
        QCOMPARE(describeRuns(trace), QStringList({"0 1 10 15 lost", "0 2 40 40 end"}));
        QCOMPARE(trace.recorded->cores[0].unknown, (std::vector<Span>{{15, 40}}));
        QCOMPARE(describeStates(trace, t.a), "10 running, 15 unknown");
        QVERIFY(warnsOf(trace, "lost 7 events"));
    }

    void contradictionsEndRunsAsLost()
    {
        ThreeThreads t;
        t.schedule.contextSwitch(10, 0, noThread, EndReason::Preempt, t.a);
        t.schedule.contextSwitch(20, 0, t.b, EndReason::Sleep, t.c);
        t.schedule.contextSwitch(30, 1, noThread, EndReason::Preempt, t.c);
        t.noteEvent(40);
        const Trace trace = t.finish({});
        QCOMPARE(describeRuns(trace), QStringList({"0 1 10 20 lost", "0 3 20 30 lost", "1 3 30 40 end"}));
        QCOMPARE(trace.recorded->cores[0].unknown, (std::vector<Span>{{30, 40}}));
        QVERIFY(warnsOf(trace, "2 places"));
    }

    void aCutFileStopsEachCoreAtItsOwnLastEvent()
    {
        ThreeThreads t;
        t.schedule.contextSwitch(10, 0, whoeverRuns, EndReason::Sleep, t.a);
        t.schedule.noteEvent(20, 0);
        t.schedule.contextSwitch(30, 1, whoeverRuns, EndReason::Sleep, t.a);
        t.schedule.noteEvent(40, 1);
        t.schedule.stopCoresAtTheirLastEvents();
        const Trace trace = t.finish({});
        QCOMPARE(describeRuns(trace), QStringList({"0 1 10 20 end", "1 1 30 40 end"}));
        QVERIFY(trace.warnings.empty());
    }

    void halfSwitchesMakeRuns()
    {
        ThreeThreads t;
        t.schedule.setGapsAreIdle(false);
        t.schedule.seen(10, 0, t.a);
        t.schedule.fork(12, t.a, t.b);
        t.schedule.contextSwitch(19, 0, t.a, EndReason::Sleep, t.c);
        t.schedule.switchOut(20, 0, t.a, EndReason::Preempt);
        t.schedule.switchIn(22, 0, t.b);
        t.schedule.seen(25, 0, t.b);
        t.schedule.switchIn(30, 0, t.a);
        t.schedule.exit(35, t.a);
        t.schedule.switchOut(36, 0, whoeverRuns, EndReason::Sleep);
        const Trace trace = t.finish({});
        QCOMPARE(describeRuns(trace), QStringList({"0 1 10 20 preempt", "0 2 22 25 lost", "0 1 30 35 exit"}));
        QCOMPARE(describeStates(trace, t.b), "12 runnable by 1, 22 running, 25 unknown");
        QCOMPARE(trace.recorded->cores[0].unknown, (std::vector<Span>{{25, 30}}));
        QVERIFY(!trace.recorded->recordsWakes);
    }

    void sleepsAreNamedByWhatIsKnown()
    {
        ThreeThreads t;
        t.schedule.systemCall(5, t.a, "futex");
        t.schedule.contextSwitch(10, 0, t.a, EndReason::Sleep, t.b);
        t.schedule.contextSwitch(20, 0, t.b, EndReason::Uninterruptible, t.a);
        t.schedule.systemCall(21, t.a, "");
        t.schedule.wake(22, 0, WakeKind::Wakeup, t.b, noThread);
        t.schedule.blockedIn(23, t.b, "msleep");
        t.schedule.contextSwitch(30, 0, t.a, EndReason::Sleep, noThread);
        const Trace trace = t.finish({});
        QCOMPARE(describeStates(trace, t.a), "10 blocked in futex, 20 running, 30 blocked in sleep");
        QCOMPARE(describeStates(trace, t.b), "10 running, 20 uninterruptible in msleep, 22 runnable");
    }

    void slicesPairInTheirChannelAndNestInTheirThread()
    {
        ThreeThreads t;
        const auto main = t.slices.channelOf(t.a);
        const auto second = t.slices.addChannel();
        t.slices.end(main, 30);
        t.slices.end(main, 5);
        t.slices.begin(main, 10, {"outer"});
        t.slices.begin(second, 20, {"later"});
        t.slices.end(second, 40);
        t.slices.whole(main, 50, 60, {"child"});
        t.slices.whole(main, 50, 60, {"parent"});
        t.slices.begin(main, 60, {"open"});
        t.slices.whole(t.slices.addChannel({.name = "GPU"}), 0, std::nullopt, {"frame"});
        t.slices.heading(second).thread = t.a;
        QCOMPARE(t.slices.size(), 6);
        t.noteEvent(70);
        const Trace trace = t.finish({});
        QCOMPARE(
            describeNesting(trace),
            QStringList({"outer 10-30 @0", "later 20-40 @1", "parent 50-60 @0", "child 50-60 @1", "open 60-70 @0"}));
        QCOMPARE(describeNesting(trace, 1), QStringList({"frame 0-70 @0"}));
        QCOMPARE(trace.slices->tracks[1].name, "GPU");
        QCOMPARE(trace.slices->tracks[1].id, "global/slices/GPU");
        QCOMPARE(trace.slices->tracks[0].slices[1].parent, Slice::noParent);
        QCOMPARE(trace.slices->tracks[0].slices[3].parent, 2);
        QCOMPARE(trace.diagnostics, (std::vector<Diagnostic>{{"unmatched_end", 1}, {"unended_slice", 2}}));
        QVERIFY(trace.warnings.empty());
        QVERIFY(!trace.recorded);
    }

    void namesFollowCreditAndThenTime()
    {
        ThreeThreads t;
        t.threads.setName(t.a, "later", InfoSource::Scheduler, 20);
        t.threads.setName(t.a, "earlier", InfoSource::Scheduler, 10);
        t.threads.setName(t.a, "stale", InfoSource::Listed, 30);
        t.threads.setPid(t.a, 1, InfoSource::Listed);
        t.threads.setPid(t.a, 9, InfoSource::Hint);
        const ThreadIndex second = t.threads.startAnother(1);
        QCOMPARE(t.threads.threadAt(1), second);
        const Trace trace = t.finish({});
        QCOMPARE(trace.threads.size(), 4);
        QCOMPARE(trace.threads[t.a], (Thread{.pid = 1, .tid = 1, .name = "later"}));
        QCOMPARE(trace.processes, (std::vector<Process>{{.pid = 1, .name = "later"}}));
    }

    void noProcessIsItsOwnAncestor()
    {
        ThreeThreads t;
        t.threads.process(1).parent = 2;
        t.threads.process(2).parent = 1;
        t.threads.process(3).parent = 3;
        const Trace trace = t.finish({});
        QCOMPARE(trace.processes, (std::vector<Process>{{.pid = 1, .parent = 2}, {.pid = 2}, {.pid = 3}}));
    }

    void limitsAreRefused()
    {
        QVERIFY_THROWS_EXCEPTION(FileError, ThreeThreads().schedule.noteEvent(0, limits::cores));
        QVERIFY_THROWS_EXCEPTION(FileError, ThreeThreads().schedule.noteEvent(0, -1));
        ThreeThreads late;
        late.noteEvent(limits::time + 1);
        QVERIFY_THROWS_EXCEPTION(FileError, std::ignore = late.finish({}));
        ThreeThreads deep;
        for (std::size_t depth = 0; depth <= limits::depth; ++depth)
            deep.slices.begin(deep.slices.channelOf(deep.a), 0, {"again"});
        deep.noteEvent(1);
        QVERIFY_THROWS_EXCEPTION(FileError, std::ignore = deep.finish({}));
    }
};

const Suite<TestImporter> importerSuite;

} // namespace corelane::test

#include "tst_importer.moc"
