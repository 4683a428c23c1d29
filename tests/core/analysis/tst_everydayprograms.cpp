#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/processes.h"
#include "core/analysis/schedule/stalls.h"
#include "core/trace/profile.h"
#include "core/trace/slices.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace corelane::test {

/// Verdicts on the shapes that real recordings have: single threads, shells, builds, quotas and whole machines.
class TestEverydayPrograms : public QObject {
    Q_OBJECT

    static constexpr Time us = 1000;

    /// What perf records for an ordinary user: one program's switches, forks and exits.
    static SmallSchedule userRecording(std::size_t lanes, std::size_t availableCores)
    {
        SmallSchedule small(lanes);
        small.schedule.recordsWakes = small.schedule.gapsAreIdle = false;
        small.trace.availableCores = availableCores;
        return small;
    }

    static ThreadIndex process(SmallSchedule &small, const std::string &name, const std::string &commandLine = {},
                               std::optional<TargetId> parent = {})
    {
        const ThreadIndex thread = small.thread(name);
        const TargetId pid = small.trace.threads[thread].tid;
        small.trace.threads[thread].pid = pid;
        small.trace.processes.push_back({.pid = pid, .parent = parent, .commandLine = commandLine});
        return thread;
    }

    static QStringList kindsOf(const Query &query) { return rowsOf("findings", query, {"kind"}); }

private Q_SLOTS:
    void oneThreadIsSerialOnTheCoresThatItCouldUse()
    {
        for (const std::uint32_t lanes : {1, 2}) {
            SmallSchedule small = userRecording(lanes, 4);
            const ThreadIndex gzip = small.thread("gzip");
            small.run(gzip, 0, {0, 50 * ms}, EndReason::Preempt);
            small.run(gzip, lanes - 1, {50 * ms, 100 * ms}, EndReason::Exit);
            QCOMPARE(headline(accountOf(small.query(), {})), "1.0 of 4 cores busy");
            QCOMPARE(rowsOf("findings", small.query(), {"kind", "share"}), QStringList("serial 0.75"));
        }
    }

    void waitingForACoreIsNotRunning()
    {
        SmallSchedule small = userRecording(1, 2);
        const ThreadIndex gzip = small.thread("gzip");
        small.run(gzip, 0, {0, 30 * ms}, EndReason::Preempt);
        small.run(gzip, 0, {71 * ms, 100 * ms}, EndReason::Exit);
        QVERIFY(findingsOf(small.query(), {})
                    .at(0)
                    .text.starts_with("Only gzip (100) has work for 100% of the time, and runs for 59%"));
    }

    void aShellLoopIsSerial()
    {
        for (const bool recordsWakes : {false, true}) {
            SmallSchedule small = userRecording(2, 2);
            small.schedule.recordsWakes = recordsWakes;
            const ThreadIndex shell = process(small, "sh");
            for (Time time = 0; time < 100 * ms; time += ms) {
                const ThreadIndex child = process(small, "true");
                small.run(shell, 0, {time, time + 100 * us});
                small.wake(child, time + 90 * us, shell);
                small.run(child, 1, {time + 110 * us, time + 600 * us}, EndReason::Exit);
                if (recordsWakes)
                    small.wake(shell, time + 240 * us, child);
                small.run(shell, 0, {time + 250 * us, time + 320 * us});
                if (recordsWakes)
                    small.wake(shell, time + 990 * us, child);
            }
            small.run(shell, 0, {100 * ms, 101 * ms}, EndReason::Exit);
            QCOMPARE(kindsOf(small.query()), QStringList("serial"));
        }
    }

    void aGoroutineThatMovesBetweenThreadsIsSerial()
    {
        SmallSchedule small(2);
        const std::array threads{small.thread("app"), small.thread("app"), small.thread("app")};
        for (Time turn = 0; turn < 60; ++turn) {
            small.wake(threads.at(turn % 3), turn * ms, turn == 0 ? noThread : threads.at((turn + 2) % 3));
            small.run(threads.at(turn % 3), std::uint32_t(turn % 2), {turn * ms, (turn + 1) * ms});
        }
        QCOMPARE(kindsOf(small.query()), QStringList("contention"));
        small.trace.profiles = {std::make_shared<const Profile>(Profile{.periodNanoseconds = ms,
                                                                        .timed = true,
                                                                        .functions = {{"runtime.goexit.abi0"}},
                                                                        .locations = {{.frames = {Frame()}}},
                                                                        .stacks = {{0}},
                                                                        .samples = {{1, 1, 0, threads[0]}}})};
        QCOMPARE(kindsOf(small.query()), QStringList("serial"));
    }

    void javasSecondThreadIsItsMainOne()
    {
        for (const auto &[name, kind] : {std::pair("java", "serial"), {"worker", "straggler"}}) {
            SmallSchedule small(2);
            const ThreadIndex first = small.thread("java");
            small.run(first, 0, {0, ms});
            small.run(small.thread(name), 0, {ms, 100 * ms}, EndReason::Exit);
            small.run(small.thread("C2 CompilerThre"), 1, {ms, 10 * ms});
            QCOMPARE(kindsOf(small.query()), QStringList(kind));
        }
    }

    void aChildsExitWakesItsParentThoughTheWakerIsNotRecorded()
    {
        // perf stops following a child just before it wakes its parent.
        SmallSchedule small = userRecording(2, 2);
        small.schedule.recordsWakes = true;
        const ThreadIndex shell = process(small, "bash");
        for (Time time = 0; time < 100 * ms; time += ms) {
            const ThreadIndex child = process(small, "true");
            small.run(shell, 0, {time, time + 200 * us});
            small.wake(child, time + 200 * us, shell);
            small.run(child, 1, {time + 200 * us, time + ms}, EndReason::Exit);
            small.wake(shell, time + ms);
        }
        small.run(shell, 0, {100 * ms, 110 * ms}, EndReason::Exit);
        QCOMPARE(rowsOf("findings", small.query(), {"kind", "share"}), QStringList("serial 0.5"));
    }

    void theCriticalPathOfABuildFollowsForksAndExits()
    {
        SmallSchedule small = userRecording(2, 2);
        const ThreadIndex make = process(small, "make", "make -j2");
        const ThreadIndex slow = process(small, "cc", "cc slow.c");
        const ThreadIndex quick = process(small, "cc", "cc quick.c");
        small.run(make, 0, {0, 10});
        small.wake(slow, 4, make);
        small.wake(quick, 8, make);
        small.run(slow, 1, {5, 90}, EndReason::Exit);
        small.run(quick, 0, {10, 30}, EndReason::Exit);
        small.run(make, 0, {32, 35});
        small.run(make, 0, {92, 100}, EndReason::Exit);
        QCOMPARE(rowsOf("critical-path", small.query(), {"command", "state", "start", "end"}),
                 (QStringList{"make -j2 running 0 4", "cc slow.c runnable 4 5", "cc slow.c running 5 90",
                              "make -j2 blocked 90 92", "make -j2 running 92 100"}));
    }

    void anExitLongBeforeAWakeUpDidNotCauseIt()
    {
        SmallSchedule small = userRecording(2, 2);
        const ThreadIndex shell = process(small, "sh");
        const ThreadIndex child = process(small, "true");
        small.run(shell, 0, {0, ms});
        small.wake(child, ms, shell);
        small.run(child, 1, {ms, 2 * ms}, EndReason::Exit);
        small.run(shell, 0, {900 * ms, 901 * ms}, EndReason::Exit);
        QCOMPARE(rowsOf("critical-path", small.query(), {"name", "state"}),
                 (QStringList{"sh running", "sh blocked", "sh running"}));
    }

    void theCriticalPathOfAStallLeadsToItsWaker()
    {
        SmallSchedule small(2);
        const ThreadIndex main = small.thread("main");
        const ThreadIndex server = small.thread("server");
        small.run(main, 0, {0, 10});
        small.wake(server, 9, main);
        small.run(server, 1, {15, 60});
        small.wake(main, 50, server);
        small.run(main, 0, {55, 70});
        Query query = small.query();
        query.range = {10, 50};
        query.threads = {main};
        QCOMPARE(rowsOf("critical-path", query, {"name", "state", "start", "end"}),
                 (QStringList{"server runnable 10 15", "server running 15 50"}));
    }

    void coresThatAQuotaWithholdsAreNotFree()
    {
        SmallSchedule small = userRecording(4, 1);
        for (std::uint32_t core = 0; core < 4; ++core) {
            const ThreadIndex thread = small.thread("worker");
            for (Time time = 0; time < 1000 * ms; time += 100 * ms)
                small.run(thread, core, {time, time + 25 * ms}, EndReason::Preempt);
            small.run(thread, core, {1000 * ms, 1000 * ms}, EndReason::Exit);
        }
        Query query = small.query();
        QCOMPARE(headline(accountOf(query, {})), "1.0 of 1 core busy");
        QCOMPARE(kindsOf(query), QStringList("oversubscribed"));
        query.range = {0, 40 * ms};
        const Account burst = accountOf(query, {});
        QCOMPARE(headline(burst), "2.5 of 3 cores busy");
        QVERIFY(burst.totals.total() == 3 * 40 * ms);
    }

    void unknownTimeIsNoEvidence()
    {
        SmallSchedule small(3);
        small.run(small.thread("main"), 0, {0, 100 * ms}, EndReason::Exit);
        const ThreadIndex worker = small.thread("worker");
        small.wake(worker, ms, 0);
        small.run(worker, 1, {90 * ms, 100 * ms}, EndReason::Exit);
        QCOMPARE(kindsOf(small.query()).value(0), "imbalance");
        small.schedule.cores[1].unknown = {{0, 90 * ms}};
        QCOMPARE(kindsOf(small.query()), QStringList());
        QVERIFY(caveatsOf(*small.query().schedule).at(0).starts_with("A core is unknown for 90%"));
    }

    void aWholeSystemHasOnlyTheFindingsOfAMachine()
    {
        const auto twoProcesses = [](bool areRelated) {
            SmallSchedule small(4);
            const ThreadIndex app = process(small, "app", "app --fast");
            const ThreadIndex other = process(small, "other", "", areRelated ? 100 : 1);
            small.run(app, 0, {0, 100 * ms}, EndReason::Exit);
            small.wake(other, 0, app);
            small.run(other, 1, {0, ms}, EndReason::Exit);
            return small.query();
        };
        QCOMPARE(kindsOf(twoProcesses(true)), QStringList("serial"));
        Query query = twoProcesses(false);
        QVERIFY(isWholeSystem(query));
        QCOMPARE(kindsOf(query), QStringList());
        QCOMPARE(rowsOf("processes", query, {"pid", "name", "parent", "cpu_ns", "command"}),
                 (QStringList{"100 app null 100000000 app --fast", "101 other 1 1000000 "}));
        query.threads = busiestProcesses(query, {}).front().threads;
        QCOMPARE(kindsOf(query), QStringList("serial"));
    }

    void samplesAddUpByThreadAndProcess()
    {
        SmallSchedule small(1);
        const ThreadIndex main = small.thread("main");
        const ThreadIndex worker = small.thread("worker");
        const ThreadIndex child = process(small, "child");
        small.run(main, 0, {0, 100});
        Profile cycles{
            .name = "cycles:u",
            .timed = true,
            .hasPeriods = true,
            .functions = {{"work"}},
            .locations = {{.frames = {{}}}},
            .stacks = {{0}},
            .samples = {{1, 10, 0, main, 1}, {2, 20, 0, worker, 1}, {3, 20, 0, worker, 1}, {50, 50, 0, child, 1}}};
        small.trace.profiles = {std::make_shared<Profile>(cycles)};
        cycles.name = "page-faults";
        cycles.samples = {{2, 7, 0, worker, 1}};
        small.trace.profiles.push_back(std::make_shared<Profile>(cycles));
        Query query = small.query();
        QCOMPARE(rowsOf("threads", query, {"name", "samples"}), (QStringList{"main 1", "worker 2", "child 1"}));
        QCOMPARE(rowsOf("processes", query, {"name", "samples"}), (QStringList{"main 3", "child 1"}));
        query.options.groupBy = "process";
        QCOMPARE(rowsOf("functions", query, {"pid", "self", "self_share", "self_page_faults"}),
                 (QStringList{"100 3 0.5 7", "102 1 0.5 0"}));
        query.options.groupBy = "thread";
        query.range = {0, 10};
        QCOMPARE(rowsOf("functions", query, {"name", "self", "self_share"}),
                 (QStringList{"worker 2 0.8", "main 1 0.2"}));
    }

    void stallsAreWaitsForACoreAndBlocksInsideSlices()
    {
        SmallSchedule small(2);
        const ThreadIndex main = small.thread("main");
        const ThreadIndex server = small.thread("server");
        small.run(main, 0, {0, 10}, EndReason::Block, "futex");
        small.run(server, 0, {10, 80});
        small.wake(main, 60, server);
        small.run(main, 0, {80, 100});
        small.wake(main, 900);
        small.run(main, 0, {900, 910}, EndReason::Exit);
        small.trace.slices = std::make_shared<Slices>(
            Slices{.names = {"frame", "measure", "draw"},
                   .tracks = {{.thread = main,
                               .slices = {{{0, 95}, 0}, {{1, 4}, 1, 1, 0}, {{5, 90}, 2, 1, 0}, {{6, 8}, 1, 2, 2}}}}});
        const Query query = small.query();
        QCOMPARE(rowsOf("stalls", query, {"tid", "state", "start", "end", "slices", "waker", "ran_instead", "cause"}),
                 (QStringList{R"(100 blocked 10 60 ["frame","draw"] 101 null futex)",
                              R"(100 runnable 60 80 ["frame","draw"] 101 101 )"}));
        const std::vector<Stall> longest = longestStalls(query, {}, 1);
        QCOMPARE(longest.size(), 1U);
        QCOMPARE(describeStall(query, longest[0]),
                 "main 100 is blocked for 50 ns in frame › draw, until server 101 wakes it");
    }
};

const Suite<TestEverydayPrograms> everydayProgramsSuite;

} // namespace corelane::test

#include "tst_everydayprograms.moc"
