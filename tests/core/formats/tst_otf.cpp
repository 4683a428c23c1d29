#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/output/overwrite.h"
#include "core/trace/slices.h"
#include "tests/support/describeslices.h"
#include "tests/support/otf2archive.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <random>

namespace corelane::test {
namespace {

const std::string otfDefinitions = "DTR3b9aca00\nDP1NM\"main\"\nDFG1NM\"group\"\nDF1G1NM\"a\"\nDFaG1NM\"b\"X3\n";

Query openOtf(const std::map<std::string, std::string> &files)
{
    Scratch scratch;
    scratch.write("t.otf", "1:1\n");
    scratch.write("t.0.def", otfDefinitions);
    for (const auto &[ending, bytes] : files)
        scratch.write("t." + ending, bytes);
    return openQuery(scratch.path("t.otf"));
}

QStringList otfSlices(const Query &query)
{
    return rowsOf("slices", query, {"name", "calls", "total_ns", "self_ns"});
}

/// One stored block and then a sync flush, as the OTF library leaves a stream.
std::string flushedZlib(const std::string &text)
{
    const auto length = char(text.size());
    return std::string{'\x78', '\x01', 0, length, 0, char(~length), '\xff'} + text + std::string("\0\0\0\xff\xff", 5);
}

QString otfErrorOf(const std::function<void()> &open)
{
    try {
        open();
    } catch (const Error &error) {
        return error.what();
    }
    return {};
}

} // namespace

class TestOtf : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void spellingsGiveTheSameSlices_data()
    {
        QTest::addColumn<std::string>("ending");
        QTest::addColumn<std::string>("events");
        const std::string plain = "1.events";
        const std::string brief = "10\n*1\nE1\n14\nEaX3\n18\nL\n20\nL1\n";
        QTest::newRow("short") << plain << brief;
        QTest::newRow("long") << plain << std::string("10\n*1\nENTER 1\n14\nENTER a SCL 3\n18\nLEAVE 0\n20\nLEAVE 1\n");
        QTest::newRow("as Windows saves it")
            << plain
            << std::string("\xef\xbb\xbf"
                           "10\r\n*1\r\n\r\nE1\r\n14\r\n Ea \r\n18\r\nL\r\n20\r\nL1\r\n");
        QTest::newRow("unknown records") << plain
                                         << std::string("10\n*1\nEA1\nE1\n14\nEa\n#\"x\"\nLX1\n18\nLa\n20\nL1\n");
        QTest::newRow("a line longer than a block") << plain << brief + "K" + std::string(300'000, '1') + "\n";
        QTest::newRow("zlib") << plain + ".z" << flushedZlib(brief);
    }

    void spellingsGiveTheSameSlices()
    {
        QFETCH(std::string, ending);
        QFETCH(std::string, events);
        const Query query = openOtf({{ending, events}});
        QCOMPARE(otfSlices(query), QStringList({"a 1 16 12", "b 1 4 4"}));
        QCOMPARE(countOf(*query.trace, "regions"), 2);
        QVERIFY(query.trace->warnings.empty());
    }

    void overlappingSlicesTakeTheLowestFreeRow()
    {
        const Query query = openOtf({{"1.events", "*1\nE1\n2\nEa\n4\nL1\n5\nE1\n6\nLa\n9\nL1\n"}});
        const std::vector<Slice> expected{
            {{0, 4}, 0, 0, Slice::noParent, 1}, {{2, 6}, 1, 1, Slice::noParent, 1}, {{5, 9}, 0, 0, Slice::noParent, 1}};
        QVERIFY(query.trace->slices->tracks.at(0).slices == expected);
        QCOMPARE(otfSlices(query), QStringList({"a 2 8 6", "b 1 4 3"}));
    }

    void threadsBelongToTheirTopmostAncestor()
    {
        const Query query = openOtf({{"otf", "1:1,2\n1f:3"},
                                     {"1f.def", "DP3NM\"caf\xe9\"PT2\nDEFPROCESS 2 PARENT 1\nDP5PT6\nDP6PT5\n"},
                                     {"1.events", "*9\nPB\n"},
                                     {"1f.events", ""}});
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "name"}),
                 QStringList({"1 1 main", "1 2 ", "1 3 caf\ufffd", "5 5 ", "5 6 ", "9 9 "}));
    }

    void aThreadMayGoOnInAnotherStream()
    {
        const Query query = openOtf({{"otf", "1:1\n2:2\n"}, {"1.events", "1\n*1\nE1\n"}, {"2.events", "5\n*1\nL1\n"}});
        QCOMPARE(otfSlices(query), QStringList("a 1 4 4"));
        QVERIFY(query.trace->warnings.empty());
    }

    void ticksAreScaledWithoutOverflow()
    {
        const Query slow = openOtf({{"0.def", "DTR0\nDF1G0NM\"a\"\n"}, {"1.events", "*1\nE1\n2\nL1\n"}});
        QCOMPARE(otfSlices(slow), QStringList("a 1 2000 2000"));
        const Query fast = openOtf({{"1.def", "DTR174876e801\n"}, {"1.events", "ffffffffffffffff\n*1\nE1\nL1\n"}});
        QCOMPARE(fast.trace->span.end, 184'467'440'735'250'841);
    }

    void messagesMatchInOrderAndCumulativeCountersBecomeRates()
    {
        const Query query = openOtf(
            {{"otf", "1:1\n2:2\n"},
             {"1.def", "DCNT1G0NM\"ops\"P0U\"#\"\nDEFCOUNTER 2 GROUP 0 NAME \"heat\" PROPERTIES 21 UNIT \"K\"\n"},
             {"1.events", "*1\nCNT1V0\n1\nS2L10T1C0\n2\nS2L20T2C0\n3\nS2L30T1C0\n4\nCNT1V8\nCNT2Vffffffffffffffff\n"},
             {"2.events", "*2\n5\nR1L20T2C0\n6\nRECEIVE 1 LEN 10 TAG 1 COMM 0\n"}});
        const Slices &slices = *query.trace->slices;
        QCOMPARE(describeFlows(*query.trace), QStringList({"send@1 > receive@6", "send@2 > receive@5"}));
        QCOMPARE(slices.arguments[slices[slices.flows[0].source].arguments],
                 R"("to":2,"bytes":16,"tag":1,"communicator":0)");
        QCOMPARE(describeCounters(*query.trace),
                 QStringList({"thread 1: ops /s 0=2000000000 4=0", "thread 1: heat K 4=-1"}));
        QCOMPARE(countOf(*query.trace, "messages"), 3);
        QCOMPARE(countOf(*query.trace, "counters"), 3);
    }

    void keyValuesGroupsAndOtherRecordsAreKept()
    {
        const Query query =
            openOtf({{"otf", "1:1\n2:2\n"},
                     {"1.def", "DK7Y5NM\"size\"T\"\"\nDF2G0NM\"MPI_Send\"\nDF3G0NM\"MPI_Recv\"\n"},
                     {"1.events",
                      "*1\nK7Y5Vffffffff\nE1\n1\nPB\nE2\nS2L8T0C0\n2\nL2\nKEY 9 TYPE a VALUE 4004000000000000\nL1\n"},
                     {"2.events", "*2\nE3\n3\nR1L8T0C0\n4\nL3\n"}});
        const QStringList slices = describeSlices(*query.trace);
        QVERIFY(slices.contains("thread 1: a [group] 0-2 size=-1 key 9=2.5")
                && slices.contains("thread 1: a > process begin 1"));
        QCOMPARE(describeFlows(*query.trace), QStringList("MPI_Send@1 > MPI_Recv@0"));
    }

    void noOutputReplacesAPartOfTheTrace()
    {
        Scratch scratch;
        const std::filesystem::path events = scratch.write("t.1.events", "*1\nE1\n5\nL1\n");
        const Query query = openQuery(scratch.write("t.otf", "1:1\n"));
        QVERIFY_THROWS_EXCEPTION(UsageError, refuseToOverwrite(*query.trace, events));
        QVERIFY_THROWS_NO_EXCEPTION(refuseToOverwrite(*query.trace, scratch.write("t.json", "{\"rows\": []}")));
    }

    void damageKeepsWhatIsReadable_data()
    {
        QTest::addColumn<std::string>("ending");
        QTest::addColumn<std::string>("events");
        QTest::addColumn<QString>("slices");
        QTest::addColumn<QString>("warning");
        const auto row = [](const char *warning, const std::string &events, const char *slices, const char *more = "") {
            QTest::addRow("%s%s", warning, more) << std::string("1.events") + more << events << slices << warning;
        };
        const std::string whole = "*1\nE1\n5\nL1\n";
        row("t.1.events: offset 11: the file is truncated", whole + "E1", "a 1 5 5");
        row("truncated", flushedZlib(whole + "E1\n").substr(0, 19), "a 1 5 5", ".z");
        row("carriage return", whole + "E1\rL1\r", "a 1 5 5");
        row("corrupt", flushedZlib(whole) + "\x07\x07\x07", "a 1 5 5", ".z");
        row("malformed line was skipped (3 times", whole + "E1?\n10000000000000000\nCNT1\n", "a 1 5 5");
        row("out of range", "*1\nE1\n5\n8000000000000000\nL1\n", "a 1 5 5");
        row("backwards", "5\n*1\nE1\n3\nL1\n", "a 1 0 0");
        row("matches no open region", "*1\nE1\n2\nLa\n5\nL1\n", "a 1 5 5");
        row("unclosed", "*1\nE1\n7\n*2\nPE\n9\n*1\n", "a 1 7 7");
        row("no definition", "*1\nE10\n1\nL10\n", "region 16 1 1 1");
        row("t.1.events: the events file is missing", whole, "", ".old");
    }

    void damageKeepsWhatIsReadable()
    {
        QFETCH(std::string, ending);
        QFETCH(std::string, events);
        QFETCH(QString, warning);
        const Query query = openOtf({{ending, events}});
        QTEST(otfSlices(query).join('|'), "slices");
        QCOMPARE(query.trace->warnings.size(), 1);
        QVERIFY2(warnsOf(*query.trace, warning.toStdString()), query.trace->warnings[0].c_str());
    }

    void whatIsNoTraceIsRefused()
    {
        QVERIFY(otfErrorOf([] { openOtf({{"otf", "OTTO\x01"}}); }).contains("t.otf: this is an OpenType font"));
        QVERIFY(otfErrorOf([] { openOtf({{"otf", "1:1\nnonsense\n"}}); }).contains("t.otf: offset 4"));
        QVERIFY(otfErrorOf([] { (void)openQuery(Scratch().write("t.otf", "")); }).contains("t.otf"));
        QVERIFY(otfErrorOf([] { (void)openQuery(Scratch().write("t.otf", "1:1\n")); }).contains("t.0.def"));
        const std::string endless = "*1\n" + QByteArray("E1\n").repeated(limits::depth + 1).toStdString();
        QVERIFY(otfErrorOf([&] { openOtf({{"1.events", endless}}); }).contains("open at once"));
    }

    void otf2AppliesMappingsAndMatchesRanks()
    {
        const Scratch scratch;
        const Query query = openQuery(writeOtf2Archive(scratch.path(), 3));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "name"}), QStringList({"0 7 rank 0", "1 1007 rank 1"}));
        QCOMPARE(otfSlices(query), QStringList({"main 2 130 70", "work 6 60 60"}));
        QVERIFY(query.trace->span == Span(0, 70));
        QCOMPARE(describeFlows(*query.trace), QStringList("send@5 > receive@6"));
        QCOMPARE(describeCounters(*query.trace).at(1), "thread 1007: heat  0=1.5");
        QVERIFY(query.trace->warnings.size() == 1 && warnsOf(*query.trace, "unclosed"));
    }

    void otf2CutAnywhereInventsNothing()
    {
        Scratch scratch;
        const std::filesystem::path anchor = writeOtf2Archive(scratch.path(), 3);
        const std::string whole = contentOf(scratch.path("t/7.evt"));
        const std::vector<Slice> all = openQuery(anchor).trace->slices->tracks.at(0).slices;
        std::size_t kept = 0;
        for (std::size_t size = 0; size < whole.size(); size += 3) {
            scratch.write("t/7.evt", whole.substr(0, size));
            const Query query = openQuery(anchor);
            QVERIFY(warnsOf(*query.trace, "7.evt") && warnsOf(*query.trace, "truncated"));
            QVERIFY(query.trace->span == Span(0, 70));
            const std::vector<SliceTrack> &tracks = query.trace->slices->tracks;
            QCOMPARE(std::ranges::count(tracks.back().slices, false, &Slice::isInstant), 4);
            for (kept = 0; tracks.size() == 2 && kept < tracks[0].slices.size(); ++kept)
                QCOMPARE(tracks[0].slices[kept].span.begin, all.at(kept).span.begin);
        }
        // The last event of a cut file is dropped, and here that is an instant.
        QCOMPARE(kept + 1, all.size());
    }

    void otf2DamageInOneLocationSparesTheOthers()
    {
        Scratch scratch;
        const std::filesystem::path anchor = writeOtf2Archive(scratch.path(), 20);
        const std::string whole = contentOf(scratch.path("t/7.evt"));
        std::mt19937 random(1);
        for (int round = 0; round < 30; ++round) {
            std::string damaged = whole;
            for (int change = 0; change < 4; ++change)
                damaged[random() % damaged.size()] = char(random());
            scratch.write("t/7.evt", damaged);
            QCOMPARE(
                std::ranges::count(openQuery(anchor).trace->slices->tracks.back().slices, false, &Slice::isInstant),
                21);
        }
        std::filesystem::remove(scratch.path("t/7.evt"));
        QVERIFY(warnsOf(*openQuery(anchor).trace, "7.evt: the events file is missing"));
    }

    void otf2NeedsItsAnchorAndDefinitions()
    {
        Scratch scratch;
        const std::filesystem::path anchor = writeOtf2Archive(scratch.path(), 1);
        const auto open = [&] { (void)openQuery(anchor); };
        scratch.write("t.otf2", contentOf(anchor).substr(0, 12));
        QVERIFY(otfErrorOf(open).contains("t.otf2: the OTF2 archive cannot be read"));
        scratch.write("t.def", contentOf(scratch.path("t.def")).substr(0, 40));
        QVERIFY(otfErrorOf(open).contains("t.def: offset 40"));
    }
};

const Suite<TestOtf> otfSuite;

} // namespace corelane::test

#include "tst_otf.moc"
