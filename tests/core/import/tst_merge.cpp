#include "core/base/error.h"
#include "core/formats/load.h"
#include "core/import/merge/clockmap.h"
#include "core/import/rangecheck.h"
#include "core/io/phasefiles.h"
#include "tests/support/describeslices.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/perfwriter.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

namespace corelane::test {
namespace {

/// Thread 7 of process 5 runs from 10 to 20 µs after the monotonic clock's first second.
const std::string scheduleOnMonotonic =
    "app-7 (5) [000] 0.000000: tracing_mark_write: trace_event_clock_sync: parent_ts=1.0\n"
    "x-0 [000] 0.000010: sched_switch: x:0 [1] R ==> app:7 [1]\n"
    "app-7 (5) [000] 0.000020: sched_switch: app:7 [1] S ==> x:0 [1]\n";

/// The same thread is in a phase from 12 to 18 µs, on a raw clock that is half a second behind.
std::filesystem::path writePhases(Scratch &scratch)
{
    scratch.write("p.0.def", "DUI12ab\nDTRf4240\nDP1NM\"main\"\nDF1G0NM\"phase\"\n");
    scratch.write("p.1.def", "DCMT\"ppaml clock 1 500000000 1000000000\"\nDCMT\"ppaml thread 1 5 7\"\n");
    scratch.write("p.1.events", "7a12c\n*1\nE1\n7a132\n*1\nL1\n");
    return scratch.write("p.otf", "1:1\n");
}

} // namespace

class TestMerge : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void threadsJoinByIdAndClocksByWhatTheFilesState()
    {
        Scratch scratch;
        const std::filesystem::path json =
            scratch.write("t.json", R"({"metadata":{"clock-domain":"LINUX_CLOCK_MONOTONIC"},"traceEvents":[
            {"ph":"X","name":"call","pid":5,"tid":7,"ts":1000013,"dur":2,"args":{"a":1},"bind_id":1,"flow_out":true},
            {"ph":"X","name":"other","pid":6,"tid":7,"ts":1000025,"dur":5,"bind_id":1,"flow_in":true}]})");
        const auto trace = loadTrace({json, writePhases(scratch), scratch.write("k.txt", scheduleOnMonotonic)}, {}, {});
        QVERIFY(trace->warnings.empty() && isInRange(*trace));
        QCOMPARE(rowsOf("threads", queryOf(trace), {"pid", "tid", "name", "cpu_ns"}),
                 QStringList({"5 7 app 10000", "6 7  0"}));
        QCOMPARE(describeSlices(*trace),
                 QStringList({"thread 7: other 25000-30000", "thread 7: phase 12000-18000",
                              "thread 7: phase > call 13000-15000 a=1"}));
        QCOMPARE(describeFlows(*trace), QStringList("call@13000 > other@25000"));
        QCOMPARE(trace->recorded->cores.at(0).unknown.back(), Span(20'000, 30'000));
        QCOMPARE(trace->processes.size(), 2);
    }

    void unrelatedClocksAreWarnedOfAndCanBeShifted()
    {
        Scratch scratch;
        const std::string kernel = scratch.write("k.txt", scheduleOnMonotonic);
        const std::string json =
            scratch.write("t.json", R"([{"ph":"X","name":"call","pid":5,"tid":7,"ts":513,"dur":2}])");
        const auto trace = loadTrace({kernel, json}, {}, {});
        QVERIFY(warnsOf(*trace, "cannot be related") && warnsOf(*trace, "t.json=-513000ns"));
        for (const LoadOptions &options :
             {LoadOptions{.shifts = {{json, -500'000}}}, LoadOptions{.shifts = {{kernel, 500'000}}}}) {
            const auto shifted = loadTrace({kernel, json}, options, {});
            QCOMPARE(describeSlices(*shifted), QStringList("thread 7: call 13000-15000"));
            QVERIFY(shifted->warnings.empty());
            QCOMPARE(argumentsFor(queryOf(shifted)).at(2), "--shift");
        }
        const Finished run = runCorelane({"table", "slices", kernel, json, "--shift", json + "=-0.5ms", "--to", "14000",
                                          "--format", "csv", "--no-cache"});
        QVERIFY2(run.out.contains("call,1,1000,") && run.err.isEmpty(), qPrintable(run.out + run.err));
        QCOMPARE(runCorelane({"summary", kernel, json, "--shift", "typo=1ms"}).status, 2);
        QVERIFY_THROWS_EXCEPTION(UsageError, std::ignore = loadTrace({kernel, samplePath()}, {}, {}));
    }

    void onlyTheKernelsIdsJoinByNumber()
    {
        Scratch scratch;
        const auto slice = [&](const std::string &name, const std::string &ids) {
            return scratch.write(name, fmt::format(R"([{{"ph":"X","ts":1,"dur":1,"name":"{}",{}}}])", name, ids));
        };
        const auto trace =
            loadTrace({scratch.write("k", "x-0 [000] 0.000010: sched_switch: x:0 [1] R ==> init:1 [1]\n"),
                       slice("a", R"("pid":"gpu","tid":"copy")"), slice("b", R"("pid":"net","tid":"io")"),
                       slice("c", R"("pid":"gpu","tid":"copy")"), slice("d", R"("pid":0,"tid":1)")},
                      {}, {});
        QCOMPARE(rowsOf("threads", queryOf(trace), {"name"}).size(), 4);
        QCOMPARE(describeSlices(*trace),
                 QStringList({"thread 1: d 1000-2000", "thread 2: a 1000-2000", "thread 2: a > c 1000-2000",
                              "thread 4: b 1000-2000"}));
        QVERIFY(!trace->threads[0].pid && isInRange(*trace));
    }

    void profilesOfOneEventAddUp()
    {
        Scratch scratch;
        const auto trace =
            loadTrace({scratch.write("a", "main;read 3\n"), scratch.write("b", "main;sort 5\nmain;read 1\n")}, {}, {});
        QCOMPARE(rowsOf("functions", queryOf(trace), {"function", "self", "total"}),
                 QStringList({"sort 5 5", "read 4 4", "main 0 9"}));
    }

    void clangSaysWhenItStarted()
    {
        Scratch scratch;
        const auto compile = [&](const std::string &pid, const std::string &start) {
            return scratch.write(pid,
                                 R"({"traceEvents":[{"ph":"X","name":"cc","ts":0,"dur":2,"tid":0,"pid":)" + pid
                                     + R"(}],"beginningOfTime":)" + start + "}");
        };
        const auto trace = loadTrace({compile("5", "1700000000000000"), compile("6", "1700000000000007")}, {}, {});
        QVERIFY(trace->warnings.empty());
        QCOMPARE(trace->span, Span(0, 9000));
    }

    void eachScheduleKeepsItsCores()
    {
        using namespace proto;
        const std::string guest = bytes(1, switchEvent(2, 0, 0, 7) + switchEvent(6, 7, 1, 0)) + number(98, 3);
        const auto trace = loadTrace(
            {Scratch().write("t", bundlePacket(0, switchEvent(1, 0, 0, 7) + switchEvent(9, 7, 1, 0)) + packet(guest))},
            {}, {});
        QCOMPARE(rowsOf("threads", queryOf(trace), {"tid", "job", "cpu_ns"}), QStringList({"7 / 8", "7 /machine 3 4"}));
        QCOMPARE(labelOf(trace->recorded->cores.at(1)), "Core 0 of machine 3");
        QCOMPARE(trace->recorded->cores.at(1).unknown, (std::vector<Span>{{1, 2}, {6, 9}}));
        QVERIFY(isInRange(*trace) && warnsOf(*trace, "cannot be related"));
    }

    void clocksDriftJumpAndStartAnew()
    {
        using enum SystemClock;
        constexpr Time second = 1'000'000'000;
        const std::vector<ClockSync> own{{Monotonic}, {Realtime, 0, 1000 * second}};
        const auto mapOf = [&](const std::vector<ClockSync> &from) {
            return ClockMap::between(from, own, true, 0).value();
        };
        QCOMPARE(mapOf({{Monotonic, 0, 5}, {Monotonic, second, second + 405}})(second / 2), second / 2 + 205);
        const ClockMap slept = mapOf({{Monotonic, 0, 0}, {Monotonic, 62 * second, 2 * second}});
        QVERIFY(slept(second) == second && slept(30 * second) == 2 * second && slept(63 * second) == 3 * second);
        QCOMPARE(mapOf({{Monotonic}, {Realtime, 0, 5000 * second}})(1), 4000 * second + 1);
        QVERIFY(!ClockMap::between(std::vector<ClockSync>{{Monotonic}}, own, false, 0));
    }

    void aRecordingCarriesItsPhases()
    {
        Scratch scratch;
        PerfWriter writer(std::vector<PerfEvent>{{.clockId = 1}});
        writer.switchIn({1'000'010'000, 0, 5, 7});
        writer.switchOut({1'000'020'000, 0, 5, 7});
        const std::filesystem::path recording = scratch.write("run.data", writer.bytes());
        const std::string events = writePhases(scratch).replace_extension(".1.events");
        attachPhaseTraces(recording, scratch.write("list", events + '\0' + "/gone.1.events" + '\0' + events + '\0'));
        std::filesystem::remove(events);
        const auto trace = loadTrace({recording}, {}, {});
        QCOMPARE(describeSlices(*trace), QStringList("thread 7: phase 1000012000-1000018000"));
        QVERIFY(trace->threads.size() == 1 && trace->format == "perf" && trace->warnings.empty());
        QCOMPARE(describeSlices(*loadTrace({writePhases(scratch), recording}, {}, {})), describeSlices(*trace));
    }
};

const Suite<TestMerge> mergeSuite;

} // namespace corelane::test

#include "tst_merge.moc"
