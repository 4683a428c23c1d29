#include "core/analysis/schedule/latency.h"
#include "core/base/error.h"
#include "core/formats/ftrace/line.h"
#include "core/formats/load.h"
#include "core/import/taskstate.h"
#include "core/query/tablekind.h"
#include "tests/support/ftracetext.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/tracedat.h"

#include <fmt/format.h>
#include <zstd.h>

#include <array>

namespace corelane::test {
namespace {

std::shared_ptr<const Trace> loadFtrace(std::string_view bytes, unsigned workers = 3)
{
    return loadTrace({Scratch().write("input", bytes)}, {}, {.workers = workers});
}

std::string ftraceInZstd(std::string_view bytes)
{
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
    return packed;
}

std::string withLineEnds(const std::string &text, const char *lineEnd)
{
    return QByteArray::fromStdString(text).replace("\n", lineEnd).toStdString();
}

} // namespace

class TestFtrace : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyDialectGivesTheSameRuns()
    {
        for (std::uint32_t seed = 1; seed <= 5; ++seed) {
            const RandomSchedule expected = randomSchedule({.seed = seed, .cores = int(seed)});
            for (const FtraceDialect dialect : {FtraceDialect::Tracefs, FtraceDialect::TraceCmd,
                                                FtraceDialect::TraceCmdRaw, FtraceDialect::PerfScript}) {
                const auto trace = loadFtrace(ftraceText(expected.events, dialect));
                QCOMPARE(describeRuns(*trace), expected.runs);
                QCOMPARE(countOf(*trace, "wakeups"), std::ssize(expected.events) - 200);
                QVERIFY(trace->warnings.empty());
                for (const Thread &thread : trace->threads)
                    QCOMPARE(thread.name, randomScheduleName(thread.tid));
            }
        }
    }

    void everyWrappingGivesTheSameRuns()
    {
        const RandomSchedule expected = randomSchedule({});
        const std::string text = ftraceText(expected.events);
        const std::string decoy = "x-1 [000] 1.0: sched_switch: x:1 [1] S ==> y:2 [1]";
        const std::array variants{
            "\xEF\xBB\xBF" + withLineEnds(text, "\r\n"),
            "capturing trace... done\nTRACE:\n" + withLineEnds(text, "\n\n") + "  ",
            ftraceInZstd(text),
            "capturing trace... done\nTRACE:\n" + qCompress(QByteArray::fromStdString(text)).mid(4).toStdString(),
            "<!DOCTYPE html>\n" + decoy + "\n<script class=\"trace-data\">\n{\"a\": \" " + decoy
                + "\"}</script><script class=\"trace-data\" type=\"application/text\">\n" + text + "  </script>",
            "<html>\n<script>\nvar linuxPerfData = \"\\\n" + withLineEnds(text, "\\n\\\n")
                + " dummy-0000 [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n\";\n</script>\n",
        };
        for (const std::string &bytes : variants) {
            const auto trace = loadFtrace(bytes);
            QCOMPARE(describeRuns(*trace), expected.runs);
            QCOMPARE(trace->span.begin, expected.events.front().time);
            QVERIFY(trace->warnings.empty());
        }
        QVERIFY_THROWS_EXCEPTION(FileError, loadFtrace(withLineEnds(text, "\r")));
        QVERIFY_THROWS_EXCEPTION(FileError, loadFtrace("<html>\n" + decoy + "\n</html>\n"));
    }

    void piecesJoinWhateverTheWorkers()
    {
        const RandomSchedule expected = randomSchedule({.switches = 8000});
        const std::string text = "# " + std::string(600'000, 'x') + "\n" + ftraceText(expected.events);
        const auto alone = loadFtrace("# tracer: nop\n" + text, 1);
        QCOMPARE(describeRuns(*alone), expected.runs);
        QVERIFY(*loadFtrace("# tracer: nop\n" + text, 5)->recorded == *alone->recorded);
    }

    void heads_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("expected");
        QTest::newRow("odd name") << " Render - 2 [x]-7591 ( 7459) [004] d..3  538.064659: a: [1] 2.0: b"
                                  << "Render - 2 [x]|7591|7459|4|538064659000";
        QTest::newRow("name like a cpu") << "  pool [3] 7-12 [001] 1.5: a:"
                                         << "pool [3] 7|12|0|1|1500000000";
        QTest::newRow("no pid") << "<...>-9 (-----) [000] 1.000000001: a:"
                                << "<...>|9|0|0|1000000001";
        QTest::newRow("perf") << " apply worker 7459/7591  [004]  2.25: a:b:"
                              << "apply worker|7591|7459|4|2250000000";
        QTest::newRow("perf, tid only") << " srv-2  81 [004]  2.25: a:b:"
                                        << "srv-2|81|0|4|2250000000";
        QTest::newRow("perf, dead thread") << " :-1    -1 [004]  2.25: a:b:"
                                           << ":-1    |-1|0|4|2250000000";
        QTest::newRow("since 1970") << "a-1 [0] 1700000000.123456789: a:"
                                    << "a|1|0|0|1700000000123456789";
        QTest::newRow("comment") << "# a-1 [000] 1.0: a:"
                                 << "";
        QTest::newRow("no tid") << "a [000] 1.0: a:"
                                << "";
    }

    void heads()
    {
        QFETCH(QString, line);
        const std::string text = line.toStdString();
        std::string head;
        if (corelane::KernelEvent event; ftrace::parseLine(text, event))
            head = fmt::format("{}|{}|{}|{}|{}", event.head.name, event.head.tid, event.pid, event.cpu, event.time);
        QTEST(QString::fromStdString(head), "expected");
    }

    void outgoingStates()
    {
        std::string letters;
        for (const char *state : {"R", "R+", "X", "Z", "x", "D", "D|K", "S", "I", "D|N"})
            letters += nameOf(reasonOfLetters(state)).front();
        QCOMPARE(letters, "ppeeeuusss");
        std::string numbers;
        for (const int state : {0, 256, 1024, 2048, 4096, 16, 32, 64, 2, 130, 1026, 1, 128})
            numbers += nameOf(reasonOfNumber(state, false)).front();
        QCOMPARE(numbers, "pppppeeeuusss");
        QCOMPARE(reasonOfNumber(64, isLinux414OrLater("4.14.0-3")), EndReason::Sleep);
        QCOMPARE(reasonOfNumber(64, isLinux414OrLater("4.9.200")), EndReason::Exit);
    }

    void markersMakeSlicesAndCounters()
    {
        const auto trace = loadFtrace("ui-7 [000] 1.000001: tracing_mark_write: B|5|draw|all\n"
                                      "ui-7 [000] 1.000002: 0: B|5|inner\n"
                                      "ui-7 [000] 1.000003: tracing_mark_write: S|5|async|1\n"
                                      "ui-7 [000] 1.000004: print:     tracing_mark_write: E|5\n"
                                      "ui-7 [000] 1.000005: tracing_mark_write: Error: no end\n"
                                      "ui-7 [000] 1.000006: tracing_mark_write: C|5|queue|12\n"
                                      "ui-7 [000] 1.000009: tracing_mark_write: E\n");
        QCOMPARE(rowsOf("slices", queryOf(trace), {"name", "total_ns", "self_ns"}),
                 QStringList({"draw|all 8000 6000", "async 6000 6000", "inner 2000 2000"}));
        QCOMPARE(trace->slices->counters.at(0).points, (std::vector<CounterPoint>{{1'000'006'000, 12}}));
        QCOMPARE(trace->threads.at(0).pid, 5);
    }

    void otherEventsExplainSleepsAndParents()
    {
        const auto trace =
            loadFtrace("sh-1 (1) [000] .... 1.0: sched_process_fork: comm=sh pid=1 child_comm=sh child_pid=2\n"
                       "sh-1 (1) [000] .... 1.1: sys_wait4(upid: ffffffff, options: 0)\n"
                       "sh-1 (1) [000] .... 1.2: sched_switch: sh:1 [120] S ==> cc:2 [120]\n"
                       "cc-2 (2) [000] .... 1.3: sys_read(fd: 3)\n"
                       "cc-2 (2) [000] .... 1.3: sys_read -> 0x1\n"
                       "cc-2 (2) [000] .... 1.4: sched_switch: cc:2 [120] D ==> swapper:0 [120]\n"
                       "rt-3 (3) [001] d.h. 1.5: sched_wakeup: comm=cc pid=2 prio=120\n"
                       "rt-3 (3) [001] d.h. 1.5: sched_blocked_reason: pid=2 iowait=1 caller=lock_page+0x18/0x24\n");
        const Schedule &schedule = *trace->recorded;
        QCOMPARE(schedule.blockCauses.at(schedule.threads[0].at(0).detail), "wait4");
        QCOMPARE(schedule.blockCauses.at(schedule.threads[1].at(1).detail), "I/O in lock_page");
        QCOMPARE(schedule.threads[1].at(2), (StateChange{1'500'000'000, noThread, ThreadState::Runnable, true}));
        QCOMPARE(trace->processes.at(1).parent, 1);
    }

    void damageIsCountedAndNamed()
    {
        const auto trace = loadFtrace("a-1 [000] 1.0: sched_switch: a:1 [1] S ==> b:2 [1]\n"
                                      "b-2 [000] 2.0: sched_switch: nonsense\n"
                                      "CPU:0 [LOST 68 EVENTS]\nCPU:1 [2 EVENTS DROPPED]\nCPU:1 [EVENTS DROPPED]\n"
                                      "c-3 [000] 3.0: sched_switch: c:3 [1] S ==> a:1 [1]\n"
                                      "a-1 [000] 4.0: sched_switch: a:1 [1] S ==> b:2 [1]");
        QCOMPARE(describeRuns(*trace),
                 QStringList({"0 2 1000000000 2000000000 lost", "0 1 3000000000 3000000000 end"}));
        QCOMPARE(countOf(*trace, "lost"), 70);
        QVERIFY(warnsOf(*trace, "lost 70 events in 3 places"));
        QVERIFY(warnsOf(*trace, "truncated"));
        QVERIFY(warnsOf(*trace, "skipped a switch"));
        QVERIFY(warnsOf(*loadFtrace("# tracer: nop\na-1 [000] 12345: sched_switch: a:1 [1] S ==> b:2 [1]\n"),
                        "trace_clock"));
        QVERIFY_THROWS_EXCEPTION(FileError, loadFtrace("a-1 [000] 999999999999999999.0: a:\n"));

        const std::string packed = ftraceInZstd(ftraceText(randomSchedule({.switches = 5000}).events));
        const auto cut = loadFtrace(packed.substr(0, packed.size() / 2));
        QVERIFY(warnsOf(*cut, "truncated"));
        QVERIFY(countOf(*cut, "switches") > 1000);
    }

    void traceDatGivesTheSameRuns()
    {
        const RandomSchedule expected = randomSchedule({.switches = 50});
        TraceDatBuilder file;
        for (const KernelEvent &event : expected.events)
            file.add(event);
        const std::string bytes = file.bytes();
        const auto text = loadFtrace(ftraceText(expected.events, FtraceDialect::TraceCmd));
        for (const auto &trace : {loadFtrace(bytes), loadFtrace(ftraceInZstd(bytes))}) {
            QCOMPARE(describeRuns(*trace), expected.runs);
            QCOMPARE(trace->threads, text->threads);
            QVERIFY(*trace->recorded == *text->recorded);
        }
        for (const std::size_t size : {std::size_t(12), std::size_t(500), bytes.size() / 2})
            QVERIFY_THROWS_EXCEPTION(FileError, loadFtrace(bytes.substr(0, size)));
    }

    void traceDatHasMarkersAndGaps()
    {
        TraceDatBuilder file;
        file.add({.time = 100, .to = 7});
        file.addMarker(110, 0, 7, "B|7|work");
        file.addMarker(150, 0, 7, "E");
        file.loseEvents(0, 9);
        file.add({.time = 200, .from = 8});
        const auto trace = loadFtrace(file.bytes());
        QCOMPARE(describeRuns(*trace), QStringList({"0 7 100 150 lost"}));
        QCOMPARE(countOf(*trace, "lost"), 9);
        QCOMPARE(rowsOf("slices", queryOf(trace), {"name", "total_ns"}), QStringList({"work 40"}));
    }

    void aParkedThreadOfAModernKernelIsBlocked()
    {
        const auto reasonWith = [](const std::string &uname, const std::string &letter) {
            TraceDatBuilder file;
            file.uname = uname;
            file.switchFormat =
                "\"prev_state=%s\", __print_flags(REC->prev_state, \"|\", { 0x40, \"" + letter + "\" })";
            file.addSwitch(1, 0, 0, 7);
            file.addSwitch(2, 7, 64, 0);
            return loadFtrace(file.bytes())->recorded->cores.at(0).runs.at(0).reason;
        };
        QCOMPARE(reasonWith("", "P"), EndReason::Sleep);
        QCOMPARE(reasonWith("Linux host 6.1.0-9-amd64 x86_64", ""), EndReason::Sleep);
        QCOMPARE(reasonWith("Linux host 3.18.0 armv7l", "x"), EndReason::Exit);
    }

    void traceDatSaysWhatItsClockIs()
    {
        TraceDatBuilder file;
        file.addSwitch(1, 0, 0, 7);
        file.clock = "mono";
        QCOMPARE(loadFtrace(file.bytes())->clocks, std::vector<ClockSync>{{SystemClock::Monotonic}});
        for (const char *counting : {"x86-tsc", "counter", "uptime"}) {
            file.clock = counting;
            QVERIFY(warnsOf(*loadFtrace(file.bytes()), "counts of the clock " + file.clock));
        }
    }

    void everyBufferOfATraceDatIsRead()
    {
        TraceDatBuilder top;
        TraceDatBuilder instance;
        top.addSwitch(10, 0, 0, 7);
        top.addSwitch(50, 7, 1, 0);
        instance.addSwitch(11, 0, 0, 7);
        instance.addMarker(20, 0, 7, "B|7|work");
        instance.addMarker(30, 0, 7, "E");
        const auto trace = loadFtrace(top.bytes(&instance));
        QCOMPARE(describeRuns(*trace), QStringList("0 7 10 50 sleep"));
        QCOMPARE(rowsOf("slices", queryOf(trace), {"name", "total_ns"}), QStringList("work 10"));
        QVERIFY(trace->warnings.empty());
    }

    void latencyRunsFromWakeToRun()
    {
        // Thread 8 waits 1 to 100 µs after its wakes. Thread 9 is only ever preempted, and the last wake has no run.
        std::vector<KernelEvent> events{{.time = 0, .to = 9}};
        for (Time wait = 1; wait <= 100; ++wait) {
            const Time wake = wait * 1'000'000;
            events.push_back({.time = wake, .isWake = true, .from = 9, .to = 8});
            events.push_back({.time = wake + wait * 1000, .from = 9, .to = 8});
            events.push_back({.time = wake + 500'000, .from = 8, .to = 9, .reason = EndReason::Sleep});
        }
        events.push_back({.time = 200'000'000, .isWake = true, .from = 9, .to = 8});
        Query query = queryOf(loadFtrace(ftraceText(events)));
        const Table table = makeTable("latency", query, {});
        QCOMPARE(rowsOf(table, {"tid", "wakes", "total_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns", "max_waker"}),
                 QStringList({"8 100 5050000 50000 90000 99000 100000 9"}));
        QCOMPARE(table.evidence(0).span, (Span{100'000'000, 100'100'000}));

        query.range = Span{2'000'000, 4'000'001};
        QCOMPARE(rowsOf("latency", query, {"wakes", "p50_ns", "max_ns"}), QStringList({"3 3000 4000"}));
        QCOMPARE(wakeWaits(query, Job()).size(), 3);
        std::erase_if(events, [](const KernelEvent &event) { return event.isWake; });
        QVERIFY(whyNoWakes(queryOf(loadFtrace(ftraceText(events)))).find("sched_wakeup") != std::string::npos);
    }
};

const Suite<TestFtrace> ftraceSuite;

} // namespace corelane::test

#include "tst_ftrace.moc"
