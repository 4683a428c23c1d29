#include "core/analysis/findings/findings.h"
#include "core/analysis/profile/queryprofile.h"
#include "core/formats/load.h"
#include "core/import/merge/merge.h"
#include "core/import/waits/handovers.h"
#include "core/query/tablekind.h"
#include "core/trace/synchronization.h"
#include "tests/support/loggedprogram.h"
#include "tests/support/perfwriter.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

namespace corelane::test {
namespace {

Query queryOfRun(std::vector<Actions> threads, std::size_t cores = 2)
{
    return queryOf(recordLogged({std::move(threads), cores}));
}

Actions holding(std::int64_t lock, const Action &inside)
{
    return {{Action::Lock, lock, inside.function}, inside, {Action::Unlock, lock, inside.function}};
}

Actions operator+(Actions first, const Actions &second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

QString topFindingOf(const Query &query, const FindingThresholds &thresholds = {})
{
    const std::vector<Finding> findings = findingsOf(query, {}, thresholds);
    if (findings.empty())
        return "none";
    const Finding &top = findings.front();
    return QString::fromStdString(std::string(nameOf(top.kind)) + ' ' + top.evidence.name + ' ' + top.object).trimmed();
}

double numberIn(const Table &table, std::size_t row, std::string_view column)
{
    return double(table.cell(row, table.findColumn(column).value()).number().value());
}

/// Programs, each under the finding that was planted in it.
std::map<QString, Query> plantedPrograms()
{
    const Actions parse{{Action::Work, ms, "parse"}};
    const auto round = [](const Action &share, const Actions &between) {
        return timesOver(20, Actions{share, {Action::Barrier, 2}} + between + Actions{{Action::Barrier, 2}});
    };
    const Action even{Action::Work, 4 * ms, "inside"};
    return {
        {"contention post lock1",
         queryOfRun(std::vector(
             4,
             timesOver(30,
                       parse + holding(1, {Action::Work, 3 * ms, "post"}) + holding(2, {Action::Work, 1, "count"}))))},
        {"contention nap lock1",
         queryOfRun(std::vector(2, timesOver(20, parse + holding(1, {Action::Sleep, 5 * ms, "nap"}))))},
        {"straggler edge", queryOfRun({round({Action::Work, 12 * ms, "edge"}, {}), round(even, {})})},
        {"serial check", queryOfRun({round(even, {{Action::Work, 8 * ms, "check"}}), round(even, {})})},
        {"stage filter",
         queryOfRun({timesOver(60, {{Action::Work, 3 * ms, "filter"}, {Action::Post, 2}}),
                     timesOver(60, {{Action::Take, 2, "pop"}, {Action::Work, ms / 2, "write"}})})},
        {"serial merge",
         queryOfRun({timesOver(20,
                               {{Action::Work, 8 * ms, "merge"},
                                {Action::Post, 1},
                                {Action::Post, 2},
                                {Action::Take, 3, "collect"},
                                {Action::Take, 3, "collect"}}),
                     timesOver(20, {{Action::Take, 1, "pop"}, {Action::Work, 8 * ms, "map"}, {Action::Post, 3}}),
                     timesOver(20, {{Action::Take, 2, "pop"}, {Action::Work, 8 * ms, "map"}, {Action::Post, 3}})})},
        {"sleeping back_off",
         queryOfRun({timesOver(30, parse + Actions{{Action::Sleep, 9 * ms, "back_off"}}),
                     timesOver(2, {{Action::Sleep, 140 * ms, "sweep"}})})},
        {"deadlock wants2 lock2",
         queryOfRun({{{Action::Lock, 1, "takes1"}, parse[0], {Action::Lock, 2, "wants2"}},
                     {{Action::Lock, 2, "takes2"}, parse[0], {Action::Lock, 1, "wants1"}}})},
        {"none", queryOfRun(std::vector(2, timesOver(100, holding(1, {Action::Work, 1, "take"}) + parse)))},
    };
}

class TestWaits : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() { m_programs = plantedPrograms(); }

    void findsWhatWasPlanted()
    {
        using Thresholds = FindingThresholds;
        for (const auto &[planted, query] : m_programs) {
            QCOMPARE(topFindingOf(query), planted);
            for (double Thresholds::*number :
                 {&Thresholds::fewestHandovers, &Thresholds::mostMutualWaiting, &Thresholds::leastStageTime,
                  &Thresholds::mostPaceOfOthers, &Thresholds::mostWaitingOfStage, &Thresholds::shortestDeadlock,
                  &Thresholds::leastDominance}) {
                for (const double factor : {0.5, 2.0}) {
                    Thresholds changed;
                    changed.*number *= factor;
                    QCOMPARE(topFindingOf(query, changed), planted);
                }
            }
        }
    }

    void aLockHasItsHolderAndItsGain()
    {
        const Query &query = m_programs["contention post lock1"];
        const Table locks = makeTable("locks", query, {});
        QCOMPARE(rowsOf(locks, {"name", "acquisitions", "holder", "file", "line"}),
                 (QStringList{"lock1 120 post app.c 7", "lock2 120 count app.c 7"}));
        QVERIFY(std::abs(numberIn(locks, 0, "held_ns") / ms - 362) < 15);
        QCOMPARE(rowsOf("waits", query, {"function", "kind", "object"}).first(), "post mutex lock1");
        const Finding top = findingsOf(query, {}).front();
        QVERIFY2(top.text.find("lock1, held in post (app.c:7)") != std::string::npos, top.text.c_str());
        QVERIFY(std::abs(top.gain.value() - 1.0 / 3) < 0.04);
    }

    void theThreadThatALockLeftBehindIsNoStraggler()
    {
        const auto turns = [](int times) {
            return timesOver(times,
                             holding(1, {Action::Work, 4 * ms, "post"}) + Actions{{Action::Work, ms / 2, "parse"}});
        };
        QCOMPARE(rowsOf("findings", queryOfRun({turns(30), turns(50)}), {"kind"}), QStringList("contention"));
    }

    void aThreadThatRunsAloneHasItsLine()
    {
        const Finding top = findingsOf(queryOfRun({{{Action::Work, 100 * ms, "load"}}}), {}).at(0);
        QVERIFY2(top.line == 7 && top.text.find("mostly in load (app.c:7);") != std::string::npos, top.text.c_str());
    }

    void aSleepIsNotCreditedWithItsFunctionsWork()
    {
        const Actions round{{Action::Work, 16 * ms, "main"}, {Action::Sleep, 4 * ms, "main"}};
        Trace trace = *recordLogged({{timesOver(10, round)}});
        Synchronization named = *trace.synchronization;
        for (Wait &wait : named.waits)
            wait.object = 0;
        named.objects = {{.name = "usleep"}};
        trace.synchronization = std::make_shared<const Synchronization>(named);
        const Finding top = findingsOf(queryOf(std::make_shared<const Trace>(trace)), {}).at(0);
        QVERIFY2(top.kind == FindingKind::Sleeping && top.gain.value_or(0) < 0.15, top.text.c_str());
    }

    void aLockInsideAnotherDoesNotHideTheGain()
    {
        const Actions nested = Actions{{Action::Lock, 1, "post"}} + holding(2, {Action::Work, 4 * ms, "post"})
            + Actions{{Action::Unlock, 1, "post"}, {Action::Work, ms / 2, "parse"}};
        const Finding top = findingsOf(queryOfRun(std::vector(2, timesOver(30, nested))), {}).at(0);
        QVERIFY2(top.object == "lock1" && top.gain > 0.4 && top.change.faster.size() == 1, top.text.c_str());
    }

    void aSemaphoreOfOneAndASharedMutexAreLocks()
    {
        SmallSchedule small(2);
        small.run(small.thread("a"), 0, {0, 100});
        small.run(small.thread("b"), 1, {0, 100});
        const auto holdsOf = [&](WaitLogCall call, WaitLogAction take, WaitLogAction give,
                                 std::uint64_t secondAddress) {
            std::vector<LoggedCall> calls;
            for (const ThreadIndex thread : {0U, 1U}) {
                for (const auto &[time, action] :
                     {std::pair(10 + 40 * Time(thread), take), {30 + 40 * Time(thread), give}})
                    calls.push_back({.span = {time, time},
                                     .object = thread == 0 ? 0x1011 : secondAddress,
                                     .thread = thread,
                                     .addressSpace = thread + 1,
                                     .action = action,
                                     .call = call});
            }
            return linkCalls(calls, *small.build(), {}).holdsOf(0).size();
        };
        QCOMPARE(holdsOf(WaitLogSemaphore, WaitLogBegin, WaitLogSignal, 0x1011), 2);
        QCOMPARE(holdsOf(WaitLogSemaphore, WaitLogSignal, WaitLogBegin, 0x1011), 0);
        QCOMPARE(holdsOf(WaitLogMutex, WaitLogAcquire, WaitLogRelease, 0x7011), 2);
        QCOMPARE(holdsOf(WaitLogMutex, WaitLogAcquire, WaitLogRelease, 0x7021), 1);
    }

    void aHousekeeperIsNotCritical()
    {
        const Table waits = makeTable("waits", m_programs["sleeping back_off"], {});
        QCOMPARE(rowsOf(waits, {"function", "kind", "count"}), (QStringList{"back_off sleep 30", "sweep sleep 2"}));
        QVERIFY(numberIn(waits, 1, "wait_ns") > numberIn(waits, 0, "wait_ns"));
        QCOMPARE(numberIn(waits, 0, "critical_ns"), numberIn(waits, 0, "wait_ns"));
        QCOMPARE(numberIn(waits, 1, "critical_ns"), 0);
    }

    void aDeadlockGivesItsCycle()
    {
        const QString text = QString::fromStdString(findingsOf(m_programs["deadlock wants2 lock2"], {}).front().text);
        QVERIFY2(text.contains("(101) holds lock1, taken in takes1 (app.c:7), and waits for lock2 in wants2 (app.c:7)"),
                 qPrintable(text));
        QVERIFY2(text.contains("(102) holds lock2, taken in takes2 (app.c:7), and waits for lock1 in wants1 (app.c:7)"),
                 qPrintable(text));
    }

    void theCriticalPathFollowsHandovers()
    {
        const QStringList path = rowsOf("critical-path", m_programs["stage filter"], {"tid", "state"});
        QCOMPARE(path, (QStringList{"101 running", "102 runnable", "102 running"}));
    }

    void wallTimeIsEachThreadsLife()
    {
        Query query = m_programs["sleeping back_off"];
        query.threads = {0};
        query.options.event = "off-cpu";
        QCOMPARE(rowsOf("functions", query, {"function"}), QStringList{"back_off"});
        query.options.event = "wall";
        double all = 0;
        for (const Sample &sample : profileOf(query, {})->samples)
            all += double(sample.value);
        QVERIFY(std::abs(all / double(query.span().length()) - 1) < 0.001);
    }

    void theMachineIsBlamedOnlyWithEvidence()
    {
        // Two threads share one core of two.
        Trace trace = *recordLogged({std::vector(2, Actions{{Action::Work, 100 * ms, "job"}})});
        trace.availableCores = 2;
        const Time span = trace.span.length();
        const auto kindWith = [&](MachineReading last) {
            Synchronization synchronization = *trace.synchronization;
            synchronization.readings = {{}, last};
            trace.synchronization = std::make_shared<const Synchronization>(synchronization);
            return topFindingOf(queryOf(std::make_shared<const Trace>(trace)));
        };
        QCOMPARE(kindWith({span, span, 0}), "imbalance");
        QCOMPARE(kindWith({span, 2 * span, 0}), "displaced");
        QCOMPARE(kindWith({span, span, span}), "throttled");
        trace.counts = {{"recorder_ns", span}};
        QCOMPARE(kindWith({span, 2 * span, 0}), "none");
    }

    void withoutALogItSaysHowToGetOne()
    {
        Trace trace = *m_programs["sleeping back_off"].trace;
        trace.synchronization = nullptr;
        const Query query = queryOf(std::make_shared<const Trace>(trace));
        QVERIFY(findingsOf(query, {}).front().text.find("corelane record -- COMMAND") != std::string::npos);
        QVERIFY(makeTable("locks", query, {}).notes.front().find("corelane record -- COMMAND") != std::string::npos);
        QCOMPARE(rowsOf("waits", query, {"kind", "count"}), QStringList{"other 32"});
    }

    void futexTracepointsTellMutexesFromOtherWords()
    {
        const auto waitOn = [](int second, const char *call) {
            return fmt::format("a-7 [000] {0}.0: {1}\n"
                               "a-7 [000] {0}.1: sched_switch: a:7 [1] S ==> x:0 [1]\n"
                               "x-0 [000] {0}.3: sched_switch: x:0 [1] R ==> a:7 [1]\n"
                               "a-7 [000] {0}.4: sys_futex -> 0x0\n",
                               second, call);
        };
        Scratch scratch;
        const Query query = queryOf(loadTrace(
            {scratch.write("t",
                           waitOn(1, "sys_futex(uaddr: 1010, op: 80, val: 2)")
                               + waitOn(2, "sys_enter_futex: uaddr: 0x00001010, op: 0x00000089, val: 0x00000002")
                               + waitOn(3, "sys_futex(uaddr: 20a0, op: 80, val: 2)")
                               + waitOn(4, "sys_futex(uaddr: 20a0, op: 80, val: 4)"))},
            {}, {}));
        QCOMPARE(rowsOf("locks", query, {"name", "contended", "wait_ns"}), {"futex 0x1010 2 400000000"});
        QVERIFY(rowsOf("waits", query, {"kind", "object", "count"}).contains("other futex 0x20a0 2"));
    }

    void perfsOffCpuSumsFillWaitsInBothOfTheirForms()
    {
        const auto user = std::uint64_t(PERF_CONTEXT_USER);
        for (const bool isInRawData : {false, true}) {
            const std::uint64_t common = PerfEvent::usualFields | PERF_SAMPLE_PERIOD | PERF_SAMPLE_IDENTIFIER;
            PerfWriter writer(
                {{.fields = common},
                 {.fields = isInRawData ? common | PERF_SAMPLE_RAW : common, .config = PERF_COUNT_SW_BPF_OUTPUT}});
            writer.eventName(1, "offcpu-time");
            writer.sample({.time = 10 * ms, .pid = 7}, 0x10);
            writer.sample({.time = 90 * ms, .pid = 7}, 0x10);
            const PerfOrigin madeUp{.time = -(std::int64_t(1) << 32),
                                    .pid = 7,
                                    .event = 1,
                                    .period = std::uint64_t(isInRawData ? 0 : 70 * ms)};
            const std::string raw = writer.number(7, 4) + writer.number(7, 4) + writer.number(70 * ms)
                + writer.number(2) + writer.number(user) + writer.number(0x20) + writer.number(0) + writer.number(0, 4);
            if (isInRawData)
                writer.sample(madeUp, 0, {}, raw);
            else
                writer.sample(madeUp, 0x20, {user, 0x20});
            Scratch scratch;
            Query query = queryOf(loadTrace({scratch.write("perf.data", writer.bytes())}, {}, {}));
            QCOMPARE(query.trace->span, (Span{10 * ms, 90 * ms}));
            QCOMPARE(rowsOf("waits", query, {"function", "wait_ns"}), {"0x20 70000000"});
            query.options.event = "off-cpu";
            QCOMPARE(rowsOf("functions", query, {"function", "self_period"}), {"0x20 70000000"});
        }
    }

    void mergedRecordingsKeepAllTheirWaits()
    {
        std::vector<MergeInput> inputs;
        QStringList expected;
        for (const char *name : {"contention post lock1", "sleeping back_off"}) {
            inputs.push_back({*m_programs[name].trace, name});
            expected += rowsOf("waits", m_programs[name], {"function", "kind", "object", "count", "wait_ns"});
        }
        Trace merged = mergeTraces(std::move(inputs), {});
        completeTargets(merged);
        QStringList found = rowsOf("waits", queryOf(std::make_shared<const Trace>(std::move(merged))),
                                   {"function", "kind", "object", "count", "wait_ns"});
        expected.sort();
        found.sort();
        QCOMPARE(found, expected);
    }

private:
    std::map<QString, Query> m_programs;
};

const Suite<TestWaits> waitsSuite;

} // namespace
} // namespace corelane::test

#include "tst_waits.moc"
