#include "tests/support/randomschedule.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace corelane::test {

class TestPerfScript : public QObject {
    Q_OBJECT

    Query open(const QString &text) { return openQuery(m_scratch.write("script", text.toStdString())); }

    const QString m_samples =
        "# captured on: a laptop\n"
        "Web: 2.5: x 7/8 [001]  50.000001:        300 cpu_core/cycles/u: \n"
        "\tffffffff81000010 [unknown] ([unknown])\n"
        "\tffffffff81000020 [unknown] ([unknown])\n"
        "\t1100 std::vector<int>::size() const+0x4 (inlined)\n"
        "\t1100 _ZN4shop4sellEv+0x10 (/opt/my (old) shop)\n"
        "  shop.cpp:12\n"
        "\t1200 memcpy@plt+0x0 (/opt/my (old) shop)\n"
        "\t7f00 JS:*mix (a.js:1)+0x8 (/tmp/perf-7.map)\n"
        "\t2 [unknown] ([unknown])\n"
        "\t1300 main+0x10 (/opt/shop)\n"
        "\n"
        "           größe 7/9 [000]  50.000002:        100 cpu_atom/cycles/u:  401000 [unknown] (/bin/xz)\n"
        "größe 7/9 [000]  50.000003: 1 page-faults:  7ffd1000  401000 main.(*Book).audit+0x1 (/bin/go)\n";
    Scratch m_scratch;

private Q_SLOTS:
    void samplesBecomeAProfileForEachEvent()
    {
        Query query = open(m_samples);
        QCOMPARE(query.trace->format, "perf");
        QVERIFY(query.trace->warnings.empty());
        QCOMPARE(rowsOf("functions", query, {"function", "module", "self_period", "total_period"}),
                 QStringList({"[kernel] [kernel] 300 300", "xz+0x401000 xz 100 100", "JS:*mix (a.js:1) [JIT] 0 300",
                              "[unknown]  0 300", "memcpy@plt my (old) shop 0 300", "shop::sell my (old) shop 0 300",
                              "std::vector::size my (old) shop 0 300"}));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "name"}), QStringList({"7 8 Web: 2.5: x", "7 9 größe"}));
        query.options.event = "page-faults";
        QCOMPARE(rowsOf("functions", query, {"function", "self"}), QStringList("main.(*Book).audit 1"));
    }

    void pastedTextGivesTheSame()
    {
        const QStringList clean = rowsOf("stacks", open(m_samples), {"value", "period"});
        const QString pasted = QChar(0xfeff) + QString(m_samples).replace('\t', "    ").replace('\n', "\r\n").trimmed();
        const Query query = open(pasted);
        QCOMPARE(rowsOf("stacks", query, {"value", "period"}), clean);
        QCOMPARE(query.trace->profiles.size(), 2U);
        QVERIFY(query.trace->warnings.empty());
        QVERIFY(warnsOf(*open(m_samples.chopped(5)).trace, "truncated"));
    }

    void schedulerEventsMakeRunsBesideTheSamples()
    {
        const QString switchText = "sched:sched_switch: prev_comm=%1 prev_pid=%2 prev_prio=120 prev_state=%3 ==> "
                                   "next_comm=%4 next_pid=%5 next_prio=120\n";
        const Query query = open("swapper 0 [002] 1.000000010: " + switchText.arg("swapper", "0", "R", "a", "5")
                                 + "\tffffffff81000010 __schedule+0x1 ([kernel.kallsyms])\n\n"
                                   "a 5 [002] 1.000000020: 10 cpu-clock: \n\t1100 work (/a)\n\n"
                                   "a 5 [002] 1.000000030: "
                                 + switchText.arg("a", "5", "D", "swapper", "0"));
        QCOMPARE(describeRuns(*query.trace), QStringList("2 5 1000000010 1000000030 uninterruptible"));
        QCOMPARE(rowsOf("functions", query, {"function", "event"}), QStringList("work cpu-clock"));
    }

    void switchRecordsMakeRuns()
    {
        const Query query = open("a 5 [001] 1.000000010: PERF_RECORD_SWITCH IN         \n"
                                 "a 5 [001] 1.000000020: PERF_RECORD_FORK(5:6):(5:5)\n"
                                 "a 5 [001] 1.000000030: PERF_RECORD_SWITCH OUT preempt\n"
                                 "a 6 [001] 1.000000040: PERF_RECORD_SWITCH IN         \n"
                                 "a 6 [001] 1.000000050: PERF_RECORD_EXIT(5:6):(1:1)\n");
        QCOMPARE(describeRuns(*query.trace),
                 QStringList({"1 5 1000000010 1000000030 preempt", "1 6 1000000040 1000000050 exit"}));
    }
};

const Suite<TestPerfScript> perfScriptSuite;

} // namespace corelane::test

#include "tst_perfscript.moc"
