#include "core/trace/profile.h"
#include "core/trace/slices.h"
#include "tests/support/fxtbytes.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace corelane::test::fuchsia {
namespace {

Query openRecords(const std::string &records)
{
    Scratch scratch;
    return openQuery(scratch.write("trace", magic() + records));
}

std::string provider(std::uint64_t id)
{
    return record(2 << 16 | id << 20);
}

/// Sets the provider's tick rate, and entry 1 of both its tables.
std::string tables(std::uint64_t rate, std::string_view name, std::uint64_t thread)
{
    return record(1, words({rate})) + record(2 | 1 << 16 | name.size() << 32, padded(name))
        + record(3 | 1 << 16, words({50, thread}));
}

std::string tabledEvent(std::uint64_t kind, const std::vector<std::uint64_t> &ticks)
{
    return record(4 | kind << 16 | 1 << 24 | 1ULL << 48, words(ticks));
}

std::string kernelObject(std::uint64_t kind, std::uint64_t koid, std::string_view name,
                         const std::string &argument = {})
{
    return record(7 | kind << 16 | inlineRef(name) << 24 | std::uint64_t(!argument.empty()) << 40,
                  words({koid}) + padded(name) + argument);
}

} // namespace

class TestFxt : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aSliceThatEndsBeforeItBeginsHasNoLength()
    {
        const Query query =
            openRecords(tables(1'000'000'000, "a", 7) + tabledEvent(4, {50, 20}) + tabledEvent(0, {90}));
        QCOMPARE(rowsOf("slices", query, {"name", "calls", "total_ns"}), QStringList("a 1 0"));
        QVERIFY(warnsOf(*query.trace, "ends before it begins"));
    }

    void aRandomScheduleGivesItsRunsBack()
    {
        for (std::uint32_t seed = 1; seed <= 10; ++seed) {
            const RandomSchedule schedule = randomSchedule({.seed = seed});
            for (const bool isLegacy : {false, true}) {
                const Query query = openRecords(fxtTrace(schedule.events, isLegacy));
                QCOMPARE(describeRuns(*query.trace), schedule.runs);
                QVERIFY(query.trace->warnings.empty());
                QCOMPARE(countOf(*query.trace, "wakeups"),
                         isLegacy ? 0 : std::ranges::count(schedule.events, true, &KernelEvent::isWake));
            }
        }
    }

    void eachProviderKeepsItsTablesAndClock()
    {
        constexpr std::uint64_t late = 3'000'000'000'000'000'000;
        const Query query =
            openRecords(provider(1) + tables(25'000'000, "slow", 51) + tabledEvent(3, {5}) + provider(2)
                        + tables(3'000'000'000, "fast", 52) + tabledEvent(4, {late, late + 32}) + provider(1)
                        + tabledEvent(2, {2}) + tables(25'000'000, "renamed", 51) + tabledEvent(4, {6, 7}));
        QCOMPARE(rowsOf("slices", query, {"name", "total_ns"}), QStringList({"slow 120", "renamed 40", "fast 10"}));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid"}), QStringList({"50 51", "50 52"}));
        QCOMPARE(query.trace->span.end, 1'000'000'000'000'000'010);
    }

    void idleThreadsAreNoRowsWhereverTheyFirstAppear()
    {
        const Query query =
            openRecords(kernelObject(2, 3, "idle 0") + tables(1'000'000'000, "irq", 3) + tabledEvent(4, {1, 2})
                        + switchRecord(5, 0, 3, 1, 1001) + switchRecord(9, 0, 1001, 4, 3)
                        + kernelObject(2, 1001, "worker", integerArgument("process", 900)) + kernelObject(1, 900, "app")
                        + kernelObject(1, 901, "other") + kernelObject(17, 800, "root"));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "name"}), QStringList("900 1001 worker"));
        QCOMPARE(describeRuns(*query.trace), QStringList("0 1001 5 9 exit"));
        QCOMPARE(query.trace->processes.size(), 2);
        QCOMPARE(query.trace->slices->tracks.at(0).name, "idle 3");
        QCOMPARE(query.trace->targets.pathName(std::array<TargetId, 1>{800}), "/root");
    }

    void inlineRefsAndCounters()
    {
        const std::uint64_t header = 4 | 1 << 16 | 1 << 20 | inlineRef("category") << 32 | inlineRef("queue") << 48;
        const Query query = openRecords(record(header,
                                               words({7, 50, 51}) + padded("category") + padded("queue")
                                                   + integerArgument("length", -3) + words({0})));
        QVERIFY(query.trace->slices->counters
                == std::vector<CounterTrack>(
                    {{noThread, "queue length", "", {{7, -3}}, 50, {}, "process/50/counter/queue length"}}));
    }

    void backtracesUseTheMappingsOfTheirProcess()
    {
        const auto backtrace = [](std::uint64_t time, std::uint64_t process) {
            return record(10 | 2 << 16 | 2 << 28, words({time, process, process + 1, 0x5010, 0x5020}));
        };
        const Query query = openRecords(backtrace(9, 50) + backtrace(8, 60)
                                        + record(10 | 1 << 16 | 4ULL << 28, words({0, 50, 0, 0x5000, 0x1000, 0x200}))
                                        + record(10 | 4ULL << 28 | 7ULL << 44 | 2ULL << 52,
                                                 words({0, 50, 0}) + padded("libx.so") + padded("\x0a\xff")));
        const Profile &profile = *query.trace->defaultProfile();
        QVERIFY(profile.mappings == std::vector<Mapping>({{0x5000, 0x6000, 0x200, true, false, "libx.so", "0aff"}}));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid"}), QStringList({"50 51", "60 61"}));
        const auto caller = [&](std::size_t sample) {
            return profile.locations[profile.stacks[profile.samples.at(sample).stack].at(1)];
        };
        QVERIFY(caller(0).mapping == Mapping::none && caller(1).mapping == 0 && caller(1).isReturnAddress);
        QVERIFY(query.trace->span == Span(8, 9) && countOf(*query.trace, "samples") == 2);
    }

    void damageKeepsWhatIsReadable_data()
    {
        QTest::addColumn<std::string>("tail");
        QTest::addColumn<int>("records");
        QTest::addColumn<QString>("warning");
        const std::string large = words({15 | 40'000 << 4}) + std::string(39'999 * 8, 'x');
        QTest::newRow("a large record") << large << 6 << "";
        QTest::newRow("an unknown type") << record(12, words({1})) << 6 << "";
        QTest::newRow("a cut large record") << large.substr(0, 300'000) << 5 << "truncated";
        QTest::newRow("a cut record") << tabledEvent(4, {7, 8}).substr(0, 16) << 5 << "truncated";
        QTest::newRow("half a word") << std::string("abcd") << 5 << "truncated";
        QTest::newRow("size 0") << words({4}) + tabledEvent(4, {7, 8}) << 5 << "truncated";
        QTest::newRow("no end time") << tabledEvent(4, {7}) << 6 << "malformed";
        QTest::newRow("an argument of size 0") << record(4 | 1 << 20 | 1 << 24, words({7, 1})) << 6 << "malformed";
        QTest::newRow("an unset thread") << record(4 | 2 << 16 | 9 << 24, words({7})) << 6 << "malformed";
        QTest::newRow("rate 0") << record(1, words({0})) << 6 << "malformed";
        QTest::newRow("a full buffer") << record(3 << 16) << 6 << "lost";
    }

    void damageKeepsWhatIsReadable()
    {
        QFETCH(std::string, tail);
        QFETCH(QString, warning);
        const Query query = openRecords(tables(1'000'000'000, "a", 51) + tabledEvent(4, {1, 3}) + tail);
        QCOMPARE(rowsOf("slices", query, {"name", "calls", "total_ns"}), QStringList("a 1 2"));
        QTEST(int(countOf(*query.trace, "records")), "records");
        QVERIFY(warning.isEmpty() ? query.trace->warnings.empty() : warnsOf(*query.trace, warning.toStdString()));
    }
};

const Suite<TestFxt> fxtSuite;

} // namespace corelane::test::fuchsia

#include "tst_fxt.moc"
