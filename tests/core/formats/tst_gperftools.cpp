#include "core/base/error.h"
#include "core/formats/gperftools/collector.h"
#include "core/formats/gperftools/wellformed.h"
#include "core/output/writer.h"
#include "tests/support/probeprogram.h"
#include "tests/support/profilefiles.h"
#include "tests/support/suite.h"

#include <numeric>

namespace corelane::test {

class TestGperftools : public QObject {
    Q_OBJECT

    using Collector = gperftools::Collector;
    using Slots = std::vector<std::uint64_t>;

    Query open(std::string_view bytes, const LoadOptions &options = {})
    {
        return openQuery(m_scratch.write("cpu.prof", bytes), options);
    }

    static QStringList stacksOf(const Query &query)
    {
        return rowsOf("stacks", query, {"value", "frames"}).replaceInStrings("\"", "");
    }

    static std::string collected(const Slots &records, std::uint64_t period = 500'000)
    {
        return slotBytes({0, 3, 0, period, 0}) + slotBytes(records) + slotBytes({0, 1, 0}) + "build=unknown\n";
    }

    const Slots m_stack{16, 32, 48};
    Scratch m_scratch;

private Q_SLOTS:
    void readsEveryKindOfSlot()
    {
        for (const std::size_t width : {4, 8}) {
            for (const std::endian order : {std::endian::little, std::endian::big}) {
                const Query query =
                    open(slotBytes({0, 3, 0, 250, 0, 2, 2, 16, 32, 1, 1, 0, 5, 2, 16, 32, 0, 1, 0}, width, order));
                QCOMPARE(stacksOf(query), QStringList({"7 [0x10,0x20]", "1 [0x0]"}));
                QCOMPARE(query.trace->counts,
                         (std::vector<Count>{{"samples", 8}, {"records", 3}, {"stacks", 2}, {"period_us", 250}}));
            }
        }
    }

    void readsEveryKindOfLine()
    {
        const Query query = open(gperftoolsFile({1, 6, 0x1010, 0x2000, 0x2010, 0x3010, 0x4010, 0x5010},
                                                "  build=my app\n"
                                                "1000-2000 r-xp 00000100 08:01 77   /none/$build (deleted)\r\n"
                                                "  2000-3000: /none/$builder\n"
                                                "3000-4000 rw-p 00000000 08:01 77   /none/data\n"
                                                "4000-5000 r-xp 00000000 00:00 0\n"
                                                "what is this\n\nand this\n"
                                                "5000-6000 r-xp 00000000 00:00 0 [vdso]"));
        QCOMPARE(stacksOf(query),
                 QStringList{"1 [my app+0x110,my app+0x1100,$builder+0x10,0x3010,0x4010,[vdso]+0x10]"});
        QVERIFY(warnsOf(*query.trace, "memory map was skipped (2 times"));
        QCOMPARE(query.trace->defaultProfile()->missingModules, (std::vector<std::string>{"my app", "$builder"}));
    }

    void keepsWhatPrecedesDamage()
    {
        const Query cut = open(slotBytes({0, 3, 0, 1, 0, 0, 1, 7, 4, 0, 2, 1, 16, 1, std::uint64_t(1) << 60, 32}));
        QCOMPARE(stacksOf(cut), QStringList{"2 [0x10]"});
        QVERIFY(warnsOf(*cut.trace, "truncated"));
        QVERIFY(warnsOf(*cut.trace, "depth of 0 was skipped (2 times"));
        QVERIFY(open(gperftoolsFile({}, "")).trace->warnings.empty());
        QVERIFY_THROWS_EXCEPTION(FileError, open(slotBytes({0, 3, 0, 1})));
        QVERIFY_THROWS_EXCEPTION(FileError, open(slotBytes({0, 3, 1, 1, 0, 0, 1, 0})));
        QVERIFY_THROWS_EXCEPTION(FileError, open(gperftoolsFile({INT64_MAX, 1, 16, 1, 1, 16}, "")));
    }

    void placesAFixedBinaryAndDropsSignalFrames()
    {
        const ProbeProgram probe = buildProbe(m_scratch, "bin/shop", {"c++", "-g", "-no-pie"});
        const std::uint64_t leaf = probe.localFunction + 1;
        const std::uint64_t signal = probe.signalFunction + 1;
        const Query query = open(gperftoolsFile({1, 5, leaf, signal, signal, leaf, probe.returnAddress, //
                                                 2, 2, leaf, probe.returnAddress,                       //
                                                 1, 3, 16, 16, 16},
                                                ""),
                                 {.symbols = {.binaries = {probe.path}}});
        const QStringList expected{"3 [shop::(anonymous namespace)::tally,shop::Till::count,shop::sell]",
                                   "1 [0x10,0x10]"};
        QCOMPARE(stacksOf(query), expected);
        for (const char *format : {"gperftools", "pprof", "folded"}) {
            QVERIFY(Registered<Writer>::find(format)->write(query, m_scratch.path("copy"), {}).empty());
            QStringList copied = stacksOf(openQuery(m_scratch.path("copy")));
            QCOMPARE(copied, expected);
        }
    }

    void collectorWrites_data()
    {
        QTest::addColumn<QString>("calls");
        QTest::addColumn<Slots>("records");
        QTest::newRow("nothing") << "" << Slots{};
        QTest::newRow("one") << "S" << Slots{1, 3, 16, 32, 48};
        QTest::newRow("equal stacks") << "SS" << Slots{2, 3, 16, 32, 48};
        QTest::newRow("a flush between") << "SfS" << Slots{1, 3, 16, 32, 48, 1, 3, 16, 32, 48};
        QTest::newRow("a prefix differs, and order is kept") << "SPS" << Slots{2, 3, 16, 32, 48, 1, 2, 16, 32};
        QTest::newRow("empty stack") << "Eff" << Slots{};
    }

    void collectorWrites()
    {
        QFETCH(QString, calls);
        QFETCH(Slots, records);
        Collector collector;
        QVERIFY(collector.start(m_scratch.path("out"), 2));
        QCOMPARE(contentOf(m_scratch.path("out")), "");
        for (const QChar call : calls) {
            if (call == 'f')
                collector.flush();
            else
                collector.add(std::span(m_stack).first(call == 'S' ? 3 : call == 'P' ? 2 : 0));
        }
        QCOMPARE(collector.state().samples, std::uint64_t(calls.count('S') + calls.count('P')));
        QVERIFY(collector.stop());
        QCOMPARE(collector.state(), Collector::State());
        QCOMPARE(contentOf(m_scratch.path("out")), collected(records));
        QVERIFY(!gperftools::firstFault(contentOf(m_scratch.path("out"))));
    }

    void aStoppedCollectorDoesNothing()
    {
        Collector collector;
        collector.add(m_stack);
        collector.flush();
        collector.stop();
        collector.reset();
        QVERIFY(!collector.start(m_scratch.path("no/such/folder")));
        QVERIFY(!collector.start(m_scratch.path("out"), 0));
        QCOMPARE(collector.state(), Collector::State());
        QVERIFY(collector.start(m_scratch.path("out")));
        collector.stop();
        QCOMPARE(contentOf(m_scratch.path("out")), collected({}, 10'000));
    }

    void aSecondStartChangesNothing()
    {
        {
            Collector collector;
            const auto before = std::chrono::system_clock::now();
            QVERIFY(collector.start(m_scratch.path("out"), 2));
            collector.add(m_stack);
            const Collector::State running = collector.state();
            QVERIFY(running.isRunning && running.file == m_scratch.path("out") && running.startTime >= before);
            QVERIFY(!collector.start(m_scratch.write("other", "kept"), 7));
            QCOMPARE(collector.state(), running);
        }
        QCOMPARE(contentOf(m_scratch.path("other")), "kept");
        QCOMPARE(contentOf(m_scratch.path("out")), collected({1, 3, 16, 32, 48}));
    }

    void aResetKeepsNothingForTheNextStart()
    {
        Collector collector;
        QVERIFY(collector.start(m_scratch.write("first", "old"), 2));
        collector.add(m_stack);
        collector.reset();
        QCOMPARE(collector.state(), Collector::State());
        QCOMPARE(contentOf(m_scratch.path("first")), "");
        QVERIFY(collector.start(m_scratch.path("second"), 3));
        Slots deep(300);
        std::iota(deep.begin(), deep.end(), 1);
        collector.add(deep);
        collector.stop();
        deep.resize(254);
        deep.insert(deep.begin(), {1, 254});
        QCOMPARE(contentOf(m_scratch.path("second")), collected(deep, 333'333));
    }

    void theCheckNamesTheFirstFault()
    {
        const auto faultOf = [](std::string_view bytes) {
            return gperftools::firstFault(bytes).value_or(gperftools::Fault()).cause;
        };
        QCOMPARE(faultOf(""), "the file is empty");
        QCOMPARE(faultOf(slotBytes({0, 3, 0})), "the header is missing or cut short");
        QCOMPARE(faultOf(slotBytes({0, 3, 1, 1, 0})), "the version is not 0");
        QCOMPARE(faultOf(slotBytes({0, 3, 0, 1, 0, 1, 1, 16})), "the trailer is missing");
        QCOMPARE(faultOf(gperftoolsFile({1, 99, 16}, "")), "a record runs past the end of the file");
        QCOMPARE(faultOf(gperftoolsFile({0, 1, 16, 1, 0}, "")), "a record has a count of 0");
        QCOMPARE(faultOf(gperftoolsFile({1, 0}, "")), "a record has a depth of 0");
        QCOMPARE(faultOf(gperftoolsFile({1, 1, 0}, "")), "a record has an address of 0");
        QCOMPARE(faultOf(gperftoolsFile({}, "")), "no text follows the trailer");
        QCOMPARE(faultOf(gperftoolsFile({}, "build=x")), "the last line has no newline");
        QCOMPARE(faultOf(gperftoolsFile({}, " 1-2 r-xp 0 0:0 0\n")), "a line is of no known kind");
        QCOMPARE(faultOf(gperftoolsFile({}, "1-2 r-xp 0 0:0 0\n 1-2: a b\n")), "");
    }

    void aMemoryMapThatIsCutShortWarns()
    {
        Scratch scratch;
        const std::string whole = gperftoolsFile({5, 1, 0x1010}, "1000-2000 r-xp 00000000 08:01 12 /none/app\n");
        QVERIFY(!warnsOf(*openQuery(scratch.write("whole", whole)).trace, "truncated"));
        QVERIFY(warnsOf(*openQuery(scratch.write("cut", whole.substr(0, whole.size() - 3))).trace, "truncated"));
    }

    void aHeapProfileHasFourSampleTypes()
    {
        Scratch scratch;
        const std::string records = "     2:   4096 [     5:   9000] @ 0x00001011 0x00001021\n"
                                    "     0:      0 [     1:     16] @ 0x00001031\n";
        const std::string map = "\nMAPPED_LIBRARIES:\n1000-2000 r-xp 00000000 00:00 1 /none/app\n";
        const auto openHeap = [&](const std::string &kind, const std::string &rest) {
            return openQuery(scratch.write("heap", "heap profile: 2: 4096 [ 6: 9016] @ " + kind + '\n' + rest));
        };
        Query query = openHeap("heapprofile", records + map);
        QCOMPARE(query.trace->format, "gperftools");
        QCOMPARE(rowsOf("stacks", query, {"value", "addresses"}), QStringList(R"(4096 ["0x1011","0x1021"])"));
        query.options.event = "alloc_objects";
        QCOMPARE(rowsOf("functions", query, {"module", "self"}), QStringList({"app 5", "app 1", "app 0"}));
        // 4096 / (1 - exp(-2048 / 2048))
        QCOMPARE(countOf(*openHeap("heap_v2/2048", records + map).trace, "total"), 6479);
        const Query cut = openHeap("heapprofile", records.substr(0, records.size() - 4));
        QVERIFY(warnsOf(*cut.trace, "truncated") && countOf(*cut.trace, "records") == 1);
    }
};

const Suite<TestGperftools> gperftoolsSuite;

} // namespace corelane::test

#include "tst_gperftools.moc"
