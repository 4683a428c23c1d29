#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/trace/slices.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <fmt/format.h>
#include <zstd.h>

namespace corelane::test::proto {
namespace {

Query openBytes(std::string_view trace)
{
    Scratch scratch;
    return openQuery(scratch.write("trace", trace));
}

std::string zstdOf(std::string_view plain)
{
    std::string compressed(ZSTD_compressBound(plain.size()), '\0');
    compressed.resize(ZSTD_compress(compressed.data(), compressed.size(), plain.data(), plain.size(), 1));
    return compressed;
}

std::string zlibOf(const std::string &plain)
{
    return qCompress(QByteArray::fromStdString(plain)).mid(4).toStdString();
}

std::string threadTrack(int uuid, int tid, std::string_view name)
{
    return packet(bytes(60, number(1, uuid) + bytes(4, number(1, 5) + number(2, tid) + bytes(5, name))));
}

std::string beginAt(Time time, const std::string &fields, const std::string &packetFields = {})
{
    return packet(bytes(11, number(9, 1) + fields) + number(8, time) + packetFields);
}

std::string endAt(Time time, const std::string &fields = {})
{
    return packet(bytes(11, number(9, 2) + fields) + number(8, time));
}

std::string clockReading(int id, Time value, const std::string &more = {})
{
    return bytes(1, number(1, id) + number(2, value) + more);
}

QStringList threadsByTid(const Query &query)
{
    QStringList rows = rowsOf("threads", query, {"tid", "name", "runnable_ns"});
    rows.sort();
    return rows;
}

/// "track name begin end"
QStringList placedSlices(const Query &query)
{
    QStringList rows;
    const Slices &slices = *query.trace->slices;
    for (const SliceTrack &track : slices.tracks) {
        const std::string owner = track.thread == noThread ? track.name : query.trace->threads[track.thread].name;
        for (const Slice &slice : track.slices)
            rows << fmt::format("{} {} {} {}", owner, slices.names[slice.name], slice.span.begin, slice.span.end)
                        .c_str();
    }
    rows.sort();
    return rows;
}

} // namespace

class TestPerfetto : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void stackSamplesMakeAProfileForEachEvent()
    {
        const auto interned = [](std::uint32_t table, int id, const std::string &fields) {
            return bytes(table, number(1, id) + fields);
        };
        const std::string tables = interned(5, 1, bytes(2, "_ZN4shop4sellEv"))
            + interned(5, 2, bytes(2, "ERROR MAX_FRAMES")) + interned(17, 1, bytes(2, "none"))
            + interned(17, 2, bytes(2, "libshop.so")) + interned(19, 1, packed(7, {1, 2}))
            + interned(6, 1, number(2, 1) + number(3, 1) + number(4, 0x10))
            + interned(6, 2, number(3, 1) + number(4, 0x20)) + interned(6, 3, number(2, 2))
            + interned(7, 1, number(2, 2) + number(2, 1)) + interned(7, 2, packed(2, {3, 1}));
        const auto start = [&](int sequence, const std::string &timebase) {
            return packet(number(10, sequence) + number(13, 1) + bytes(12, tables)
                          + bytes(59, bytes(12, bytes(1, timebase))));
        };
        const auto sample = [](int sequence, int time, int callstack) {
            return packet(number(10, sequence) + number(13, 2) + number(8, time)
                          + bytes(66, number(2, 7) + number(3, 8) + number(4, callstack)));
        };
        const std::string symbols =
            bytes(1, "/none/libshop.so") + bytes(3, number(1, 0x20) + bytes(2, bytes(1, "main(int, char**)")));
        Query query = openBytes(start(1, number(2, 100)) + start(2, number(4, 2) + number(1, 5)) + sample(1, 30, 1)
                                + sample(1, 10, 1) + sample(2, 20, 2) + sample(1, 40, 9) + packet(bytes(61, symbols)));
        QCOMPARE(rowsOf("functions", query, {"function", "module", "self", "total_period", "event"}),
                 QStringList({"shop::sell libshop.so 2 20000000 cpu-clock", "main libshop.so 0 20000000 cpu-clock"}));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid"}), QStringList("7 8"));
        QCOMPARE(query.trace->warnings.size(), 1U);
        query.options.event = "page-faults";
        QCOMPARE(rowsOf("functions", query, {"function", "total_period"}),
                 QStringList({"shop::sell 5", "[unknown] 5"}));
    }

    void aRandomScheduleGivesItsRunsBack()
    {
        for (std::uint32_t seed = 1; seed <= 10; ++seed) {
            const RandomSchedule schedule = randomSchedule({.seed = seed});
            const std::string plain = perfettoTrace(schedule.events, false);
            const Query reference = openBytes(plain);
            QCOMPARE(describeRuns(*reference.trace), schedule.runs);
            for (const std::string &trace : {perfettoTrace(schedule.events, true), packet(bytes(50, zlibOf(plain))),
                                             packet(bytes(133, zstdOf(plain))), zstdOf(plain)}) {
                const Query query = openBytes(trace);
                QCOMPARE(describeRuns(*query.trace), schedule.runs);
                QVERIFY(query.trace->counts == reference.trace->counts && query.trace->warnings.empty());
                QCOMPARE(threadsByTid(query), threadsByTid(reference));
            }
        }
    }

    void theKernelsVersionDecidesState64WhereverItStands()
    {
        const std::string bundle = bundlePacket(0, switchEvent(1, 0, 0, 7) + switchEvent(2, 7, 64, 0));
        const std::string version = packet(bytes(45, bytes(1, bytes(3, "5.10.107-android13"))));
        QCOMPARE(describeRuns(*openBytes(bundle).trace), QStringList("0 7 1 2 exit"));
        QCOMPARE(describeRuns(*openBytes(version + bundle).trace), QStringList("0 7 1 2 sleep"));
        QCOMPARE(describeRuns(*openBytes(bundle + version).trace), QStringList("0 7 1 2 sleep"));
    }

    void bundlesHaveClocksAndLosses()
    {
        const std::string ownClock = number(5, 2) + number(6, 100) + number(7, 1100);
        const Query query = openBytes(bundlePacket(0, switchEvent(1, 0, 0, 7) + bytes(2, number(1, 4)) + ownClock)
                                      + bundlePacket(0, switchEvent(1010, 7, 0, 8) + number(3, 1)));
        QCOMPARE(describeRuns(*query.trace), QStringList({"0 7 1001 1004 lost", "0 8 1010 1010 end"}));
        QVERIFY(warnsOf(*query.trace, "lost"));
    }

    void aCutFileStopsEachCoreAtItsOwnLastEvent()
    {
        const std::string last = bundlePacket(0, switchEvent(70, 7, 0, 0));
        const Query query = openBytes(bundlePacket(0, switchEvent(1, 0, 0, 7) + bytes(2, number(1, 5)))
                                      + bundlePacket(1, switchEvent(50, 0, 0, 8)) + last.substr(0, last.size() - 1));
        QCOMPARE(describeRuns(*query.trace), QStringList({"0 7 1 5 end", "1 8 50 50 end"}));
        QCOMPARE(countOf(*query.trace, "packets"), 2);
        QVERIFY(warnsOf(*query.trace, "truncated"));
    }

    void threadsComeFromTheTreeAndFromDescriptors()
    {
        const std::string tree = bytes(1, number(1, 5) + number(2, 1) + bytes(3, "app") + bytes(3, "-v"))
            + bytes(2, number(1, 6) + bytes(2, "listed") + number(3, 5));
        const Query query = openBytes(packet(bytes(2, tree)) + threadTrack(1, 9, "first") + threadTrack(1, 9, "")
                                      + threadTrack(2, 9, "second"));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "name"}),
                 QStringList({"5 5 app", "5 6 listed", "5 9 first", "5 9 second"}));
        QVERIFY(query.trace->processes
                == std::vector<Process>({{.pid = 5, .name = "app", .parent = 1, .commandLine = "app -v"}}));
    }

    void trackEventsAndMarkersPairApartAndNestTogether()
    {
        const auto marker = [](Time time, std::string_view text) {
            return bytes(2, number(1, time) + number(2, 9) + bytes(3, bytes(2, text)));
        };
        const std::string legacy = bytes(23, "old") + bytes(6, number(2, 'X') + number(3, 2));
        const Query query =
            openBytes(beginAt(10, number(11, 1) + bytes(23, "event"))
                      + bundlePacket(0, marker(20, "B|5|mark\n") + marker(30, "E\n")) + endAt(40, number(11, 1))
                      + beginAt(1, number(11, 2) + bytes(23, "async")) + threadTrack(1, 9, "t")
                      + packet(bytes(60, number(1, 2) + bytes(2, "queue") + number(5, 1)))
                      + packet(number(8, 50) + bytes(11, legacy)));
        QCOMPARE(placedSlices(query),
                 QStringList({"queue async 1 2050", "t event 10 40", "t mark 20 30", "t old 50 2050"}));
    }

    void sequencesKeepNamesAndDefaultsUntilCleared()
    {
        const std::string state =
            bytes(12, bytes(2, number(1, 1) + bytes(2, "named"))) + bytes(59, bytes(11, number(11, 1)));
        const Query query =
            openBytes(beginAt(1, number(10, 1), state + number(13, 3) + number(42, 1)) + threadTrack(1, 9, "t")
                      + endAt(2) + beginAt(3, number(10, 1) + number(11, 0)) + beginAt(4, number(10, 1), number(10, 2))
                      + beginAt(5, number(10, 1), number(41, 1)));
        QCOMPARE(placedSlices(query), QStringList({"global  4 5", "global  5 5", "global named 3 5", "t named 1 2"}));
        QVERIFY(!warnsOf(*query.trace, "lost"));

        const Query dropped = openBytes(beginAt(1, bytes(23, "a"), number(13, 1))
                                        + beginAt(2, bytes(23, "b"), number(42, 1) + number(13, 2))
                                        + beginAt(3, bytes(23, "c"), number(13, 3)));
        QCOMPARE(placedSlices(dropped), QStringList({"global a 1 3", "global c 3 3"}));
        QVERIFY(warnsOf(*dropped.trace, "packets were lost"));
    }

    void anIncrementalClockConvertsThroughAnother()
    {
        const std::string microseconds = clockReading(64, 7, number(3, 1) + number(4, 1000));
        const Query query =
            openBytes(packet(bytes(6, clockReading(6, 1'000'100) + clockReading(3, 100)))
                      + packet(bytes(6, clockReading(3, 500) + microseconds) + bytes(59, number(58, 64)))
                      + beginAt(1, bytes(23, "a")) + packet(number(8, 2) + bytes(999, "skipped")) + endAt(3)
                      + beginAt(42, bytes(23, "b") + number(11, 8), number(58, 9)));
        QCOMPARE(placedSlices(query), QStringList({"global a 1001500 1006500", "track 8 b 42 1006500"}));
    }

    void theLatestSnapshotThatLeadsToTheBootClockHolds()
    {
        const auto link = [](int clock, Time value, int other, Time otherValue) {
            return packet(bytes(6, clockReading(clock, value) + clockReading(other, otherValue)));
        };
        const auto slice = [](const std::string &snapshots, int clock = 64) {
            return placedSlices(openBytes(snapshots + beginAt(10, bytes(23, "a"), number(58, clock)) + endAt(2000)));
        };
        const std::string relinked = link(64, 0, 6, 1000) + link(3, 0, 6, 0) + link(64, 0, 3, 1500);
        QCOMPARE(slice(relinked), QStringList("global a 1510 2000"));
        QCOMPARE(slice(relinked, 3), QStringList("global a 10 2000"));
        QCOMPARE(slice(relinked + link(64, 0, 6, 700)), QStringList("global a 710 2000"));
        QCOMPARE(slice(relinked + link(64, 0, 9, 700)), QStringList("global a 1510 2000"));
        QCOMPARE(slice(link(3, 100, 6, 1100) + link(1, 50, 3, 100) + link(64, 0, 1, 50)),
                 QStringList("global a 1110 2000"));
    }

    void aTimeConvertsByTheLatestSnapshotThatIsNotAfterIt()
    {
        const auto link = [](Time monotonic, Time boot) {
            return packet(bytes(6, clockReading(3, monotonic) + clockReading(6, boot)));
        };
        QCOMPARE(placedSlices(openBytes(link(0, 0) + link(50, 650) + packet(bytes(59, number(58, 3)))
                                        + beginAt(10, bytes(23, "a")) + endAt(60))),
                 QStringList("global a 10 660"));
    }

    void aSequencesClockOutlivesAClear()
    {
        const std::string clock = packet(bytes(6, clockReading(64, 0, number(4, 1000)) + clockReading(6, 5)));
        QCOMPARE(
            placedSlices(openBytes(clock + beginAt(1, bytes(23, "a"), number(58, 64) + number(13, 1)) + endAt(2000))),
            QStringList("global a 1005 2000"));
    }

    void theFirstPacketsMayBeEmpty()
    {
        const std::string empty("\n\0\n\0", 4);
        QCOMPARE(placedSlices(openBytes(empty + beginAt(1, bytes(23, "a")) + endAt(2))), QStringList("global a 1 2"));
    }

    void countersAreScaledAndSummed()
    {
        const auto value = [](Time time, int step) {
            return packet(number(8, time) + bytes(11, number(9, 4) + number(11, 3) + number(30, step)));
        };
        const std::string scale = bytes(8, number(3, 3) + number(4, 1024) + number(5, 1));
        const Query query =
            openBytes(packet(bytes(60, number(1, 3) + bytes(2, "heap") + scale)) + value(1, 2) + value(2, -1));
        QVERIFY(query.trace->slices->counters
                == std::vector<CounterTrack>(
                    {{noThread, "heap", "bytes", {{1, 2048}, {2, 1024}}, {}, {}, "global/counter/heap"}}));
    }

    void badPacketsAreSkippedWhole()
    {
        const std::string unequal =
            bytes(4, bytes(5, "n") + packed(1, {1, 1}) + packed(2, {0}) + packed(3, {9}) + packed(6, {0}));
        const std::string badIndex = bytes(4, number(7, 1) + number(8, 9) + number(11, 0));
        const Query query =
            openBytes(bundlePacket(0, switchEvent(1, 0, 0, 7) + unequal + badIndex)
                      + bundlePacket(0, switchEvent(2, 7, 0, 8) + "\x12\x7f") + packet(bytes(50, "no zlib"))
                      + bundlePacket(0, switchEvent(INT64_MAX, 7, 0, 8) + switchEvent(3, 7, 1, 0)));
        QCOMPARE(describeRuns(*query.trace), QStringList("0 7 1 3 sleep"));
        QVERIFY(warnsOf(*query.trace, "was skipped (2 times") && warnsOf(*query.trace, "fit together (2 times"));
        QVERIFY(warnsOf(*query.trace, "out of range"));
    }

    void aBombIsRefused()
    {
        const std::string bomb = packet(bytes(133, zstdOf(std::string(limits::recordBytes + 1, '\0'))));
        QVERIFY_THROWS_EXCEPTION(FileError, openBytes(bomb));
        const std::string crowd = QByteArray("\x12\x00", 2).repeated((1 << 21) + 1).toStdString();
        QVERIFY(warnsOf(*openBytes(packet(bytes(133, zstdOf(bundlePacket(0, crowd))))).trace, "does not parse"));
    }

    void lookalikesAreNotClaimed()
    {
        QCOMPARE(openBytes("\nmain;work 5\n").trace->format, "folded");
        const std::string sampleType = bytes(1, number(1, 1) + number(2, 1));
        QCOMPARE(openBytes(sampleType + sampleType + bytes(6, "") + bytes(6, "count")).trace->format, "pprof");
    }
};

const Suite<TestPerfetto> perfettoSuite;

} // namespace corelane::test::proto

#include "tst_perfetto.moc"
