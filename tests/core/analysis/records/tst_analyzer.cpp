#include "core/analysis/records/recordlist.h"
#include "core/base/error.h"
#include "core/formats/load.h"
#include "core/query/tablekind.h"
#include "tests/support/drmemtracebuilder.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

#include <atomic>
#include <list>
#include <random>
#include <set>
#include <thread>

namespace corelane::test {
namespace {

/// Keeps every decoded record of every shard.
class KeepingTool final : public RecordTool {
public:
    [[nodiscard]] bool decodes() const override { return true; }
    void prepare(std::span<const RecordShard> given, unsigned /*workers*/) override { shards.resize(given.size()); }

    Flow read(const RecordBatch &batch) override
    {
        std::vector<DecodedRecord> &kept = shards[batch.position.shard];
        kept.insert(kept.end(), batch.decoded.begin(), batch.decoded.end());
        return Flow::Continue;
    }

    std::vector<std::vector<DecodedRecord>> shards;
};

/// Counts raw records, and calls `onBatch` first.
class CountingTool final : public RecordTool {
public:
    struct Counts {
        std::int64_t instructions = 0;
        std::int64_t waits = 0;
        std::int64_t idles = 0;
        std::string hooks;

        bool operator==(const Counts &) const = default;
    };

    void prepare(std::span<const RecordShard> given, unsigned /*workers*/) override { shards.resize(given.size()); }
    void startWorker(unsigned /*worker*/) override { ++workersStarted; }
    void finishWorker(unsigned /*worker*/) override { ++workersFinished; }
    void startShard(std::size_t shard) override { shards[shard].hooks += '<'; }
    void finishShard(std::size_t shard) override { shards[shard].hooks += '>'; }

    Flow read(const RecordBatch &batch) override
    {
        if (onBatch)
            onBatch(batch);
        Counts &counts = shards[batch.position.shard];
        if (counts.hooks != "<" || counts.instructions != batch.position.shardInstructions)
            throw Error("a batch came out of turn");
        for (const Record &record : batch.raw) {
            const bool hasNoThread = batch.position.thread == noThread;
            counts.instructions += instructionsIn(record);
            counts.waits += hasNoThread && record.is(Marker::CoreWait) ? std::int64_t(record.value) : 0;
            counts.idles += hasNoThread && record.is(Marker::CoreIdle) ? std::int64_t(record.value) : 0;
        }
        return Flow::Continue;
    }

    [[nodiscard]] QStringList rows() const
    {
        QStringList result;
        for (const Counts &counts : shards)
            result << QString("%1 %2 %3").arg(counts.instructions).arg(counts.waits).arg(counts.idles);
        return result;
    }

    std::function<void(const RecordBatch &)> onBatch;
    std::vector<Counts> shards;
    std::atomic<int> workersStarted = 0;
    std::atomic<int> workersFinished = 0;
};

Query withChoice(Query query, const ScheduleChoice &choice)
{
    query.choice = choice;
    query.schedule = makeSchedule(*query.trace, choice, {});
    return query;
}

std::vector<std::vector<DecodedRecord>> keptRecords(const Query &query, const std::vector<RecordShard> &shards,
                                                    unsigned workers = 1)
{
    KeepingTool tool;
    analyze(*query.trace, shards, tool, {.workers = workers});
    return tool.shards;
}

auto factsOf(const DecodedRecord &one)
{
    return std::tuple(one.tid, one.recordOrdinal, one.instructionOrdinal, one.record.type, one.record.size,
                      one.record.value, one.pc, one.nextPc);
}

/// All shards' records of threads, as one list in the order of a thread's own shard.
auto sortedFacts(const std::vector<std::vector<DecodedRecord>> &shards)
{
    std::vector<decltype(factsOf({}))> facts;
    for (const std::vector<DecodedRecord> &shard : shards) {
        for (const DecodedRecord &record : shard) {
            if (record.tid >= 0)
                facts.push_back(factsOf(record));
        }
    }
    std::ranges::sort(facts);
    return facts;
}

/// Threads that change CPUs, block, cross chunks, and have bundles and accesses that straddle lines.
std::vector<DrInput> randomInputs(std::mt19937 &random)
{
    std::vector<DrInput> inputs;
    for (int tid = 10, last = 11 + int(random() % 4); tid <= last; ++tid) {
        DrInput &input = inputs.emplace_back(tid, 1 + tid % 2);
        std::uint64_t now = random() % 20;
        input.stamp(now, std::int64_t(random() % 3));
        for (int part = 0; part < 150; ++part) {
            input.record(RecordType::Encoding, 4, part).instructions(1 + std::int64_t(random() % 3));
            for (auto accesses = random() % 4; accesses > 0; --accesses)
                input.record(RecordType(random() % 3), std::uint16_t(1 + random() % 40), random() % 3000);
            if (random() % 10 == 0)
                input.record(RecordType::Bundle, 5, 0x0504030201);
            if (random() % 15 == 0) {
                input.stamp(++now, 0).syscall(202, true);
                now += random() % 900;
                input.stamp(now, std::int64_t(random() % 3));
            }
            if (random() % 40 == 0)
                input.newChunk();
        }
        input.instructions(1).exit();
    }
    return inputs;
}

QString naiveCache(std::int64_t core, const std::vector<DecodedRecord> &records, const AnalysisOptions &options)
{
    using Line = std::pair<TargetId, std::uint64_t>;
    const auto setCount = std::uint64_t(options.cacheBytes / options.cacheLineBytes / options.cacheWays);
    std::map<std::uint64_t, std::list<Line>> sets;
    std::set<Line> touched;
    int accesses = 0;
    int misses = 0;
    for (const DecodedRecord &one : records) {
        if (one.record.type != RecordType::Load && one.record.type != RecordType::Store)
            continue;
        ++accesses;
        std::set<Line> lines;
        for (std::uint64_t byte = 0; byte < one.record.size; ++byte)
            lines.emplace(one.pid, (one.record.value + byte) / options.cacheLineBytes);
        for (const Line &line : lines) {
            std::list<Line> &set = sets[line.second % setCount];
            misses += set.remove(line) == 0 ? 1 : 0;
            set.push_front(line);
            if (std::ssize(set) > options.cacheWays)
                set.pop_back();
            touched.insert(line);
        }
    }
    return QString("%1 %2 %3 %4").arg(core).arg(accesses).arg(misses).arg(touched.size());
}

QStringList listOf(const Query &query, const RecordShard &shard, const std::vector<std::string> &columns)
{
    return rowsOf(recordTable(query.trace, shard, 1000, {}), columns);
}

} // namespace

class TestAnalyzer : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyShardingDeliversEachRecordOnce()
    {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            Scratch scratch;
            const Query recorded = openQuery(writeDrmemtrace(scratch, randomInputs(random)));
            const auto expected = sortedFacts(keptRecords(recorded, threadShards(recorded)));
            QCOMPARE(
                std::ranges::count_if(expected, [](const auto &facts) { return isInstruction(std::get<3>(facts)); }),
                countOf(*recorded.trace, "instructions"));
            QVERIFY(sortedFacts(keptRecords(recorded, {serialShard(recorded)})) == expected);
            const SchedulerOptions options{.cores = 1 + seed % 4,
                                           .quantum = 3 + seed,
                                           .timeUnitsPerUs = 1,
                                           .migrationThresholdUs = 0,
                                           .stealPeriod = 1};
            for (const ScheduleKind kind : {ScheduleKind::Recorded, ScheduleKind::Replay, ScheduleKind::Simulated}) {
                Query query = withChoice(recorded, {kind, options});
                QVERIFY(sortedFacts(keptRecords(query, coreShards(query), 3)) == expected);

                const Time middle = query.extent().begin + query.extent().length() / 2;
                query.range = {query.extent().begin, middle};
                auto halves = keptRecords(query, coreShards(query));
                query.range = {middle, query.extent().end};
                std::ranges::move(keptRecords(query, threadShards(query)), std::back_inserter(halves));
                QVERIFY(sortedFacts(halves) == expected);
            }
        }
    }

    void decodingSpreadsBundlesAndDropsWhatJoinsChunks()
    {
        Scratch scratch;
        DrInput input(7);
        input.stamp(0, 2).at(0x10).instructions(1).record(RecordType::Bundle, 2, 0x0302).load(0x80).newChunk();
        const Query query = openQuery(input.at(0x40).instructions(1).syscall(202).exit().writeTo(scratch));
        const QStringList all = listOf(query, threadShards(query).front(), {"instruction", "kind", "detail", "pc"});
        QCOMPARE(all.filter("timestamp").size(), 1);
        QCOMPARE(
            all.last(7),
            QStringList({"1 instruction 4 bytes at 0x10 0x10", "2 instruction 2 bytes at 0x14 0x14",
                         "3 instruction 3 bytes at 0x16 0x16", "3 load 8 bytes at 0x80 0x16",
                         "4 instruction 4 bytes at 0x40 0x40", "4 syscall futex (202) 0x40", "4 thread exit 7 0x40"}));
        const Table start = recordTable(query.trace, threadShards(query).front(), 3, {});
        QCOMPARE(start.rowCount, 3);
        QCOMPARE(start.notes.size(), 1);
    }

    void nextPcHoldsAcrossASwitchASignalAndALongRep()
    {
        Scratch scratch;
        DrInput first(1);
        first.stamp(0, 0).at(0x10).instructions(2).marker(Marker::KernelEvent, 0x18).at(0x90).instructions(1);
        for (int turn = 0; turn < 40'000; ++turn)
            first.record(RecordType::NonFetched, 4, 0x90);
        first.marker(Marker::KernelReturn, 0x94).at(0x18).instructions(1).exit();
        const Query query = withChoice(
            openQuery(writeDrmemtrace(scratch, {first, DrInput(2).stamp(0, 0).at(0x500).instructions(2).exit()})),
            {ScheduleKind::Simulated, {.cores = 1, .quantum = 1}});
        std::vector<std::pair<std::uint64_t, std::uint64_t>> steps;
        const auto kept = keptRecords(query, coreShards(query));
        for (const DecodedRecord &one : kept.front()) {
            if (one.instructionOrdinal > 0 && (steps.empty() || steps.back() != std::pair(one.pc, one.nextPc)))
                steps.emplace_back(one.pc, one.nextPc);
        }
        const decltype(steps) expected{{0x10, 0x14}, {0x500, 0x504}, {0x14, 0x18}, {0x14, 0x90},
                                       {0x504, 0},   {0x90, 0x18},   {0x18, 0}};
        QCOMPARE(steps, expected);
    }

    void aRecordedRunBeginsWithItsOwnStamp()
    {
        Scratch scratch;
        const Query query = openQuery(DrInput(1)
                                          .stamp(0, 3)
                                          .instructions(1)
                                          .stamp(5, 3)
                                          .syscall(0, true)
                                          .stamp(9, 4)
                                          .instructions(1)
                                          .exit()
                                          .writeTo(scratch));
        QCOMPARE(listOf(query, coreShards(query).back(), {"kind"}),
                 QStringList({"timestamp", "cpu", "instruction", "thread exit"}));
    }

    void theSerialShardFollowsTimestamps()
    {
        Scratch scratch;
        const Query query =
            openQuery(writeDrmemtrace(scratch,
                                      {DrInput(1).stamp(2, 0).instructions(1).stamp(9, 0).instructions(1).exit(),
                                       DrInput(2).stamp(1, 1).instructions(1).stamp(5, 1).instructions(2).exit()}));
        QCOMPARE(
            listOf(query, serialShard(query), {"tid", "kind"}).filter("instruction").join("").remove(" instruction"),
            "21221");
    }

    void waitsAndIdlesReachTheTool()
    {
        Scratch scratch;
        const Query recorded =
            openQuery(writeDrmemtrace(scratch,
                                      {DrInput(1).stamp(0, 0).instructions(50).stamp(9, 1).instructions(20).exit(),
                                       DrInput(2).stamp(1, 2).instructions(5).exit()}));
        CountingTool replay;
        const Query replayed = withChoice(recorded, {ScheduleKind::Replay});
        analyze(*recorded.trace, coreShards(replayed), replay, {});
        QCOMPARE(replay.rows(), QStringList({"49 0 22", "21 49 0", "5 0 65"}));

        CountingTool simulation;
        const Query simulated = withChoice(recorded, {ScheduleKind::Simulated, {.cores = 3, .roundRobin = true}});
        analyze(*recorded.trace, coreShards(simulated), simulation, {});
        QCOMPARE(simulation.rows(), QStringList({"70 0 0", "5 0 65", "0 0 70"}));
    }

    void aSlowWorkerChangesNothing()
    {
        Scratch scratch;
        for (int tid = 1; tid <= 512; ++tid)
            scratch.write(fmt::format("trace/{}.trace", tid),
                          DrInput(tid).stamp(tid, 0).instructions(5000).exit().bytes());
        const Query query = withChoice(openQuery(scratch.path("trace")), {ScheduleKind::Simulated, {.quantum = 2000}});
        CountingTool alone;
        analyze(*query.trace, coreShards(query), alone, {.workers = 1});
        CountingTool slowed;
        slowed.onBatch = [](const RecordBatch &batch) {
            if (batch.position.worker == 1)
                std::this_thread::sleep_for(std::chrono::microseconds(200));
        };
        analyze(*query.trace, coreShards(query), slowed, {.workers = 4});
        QCOMPARE(slowed.shards, alone.shards);
        QCOMPARE(slowed.shards.front().hooks, "<>");
        QCOMPARE(std::pair(slowed.workersStarted.load(), slowed.workersFinished.load()), std::pair(4, 4));
        const auto [least, most] = std::ranges::minmax(slowed.shards, {}, &CountingTool::Counts::instructions);
        QVERIFY(least.instructions > 0 && most.instructions * 2 <= least.instructions * 5);
    }

    void aToolsErrorStopsTheOthersAndKeepsItsText()
    {
        Scratch scratch;
        const Query query =
            openQuery(DrInput(1).stamp(0, 0).instructions(5).stamp(1, 1).instructions(5).exit().writeTo(scratch));
        CountingTool tool;
        tool.onBatch = [](const RecordBatch &batch) {
            throw Error(fmt::format("core {} broke", *batch.position.core));
        };
        try {
            analyze(*query.trace, coreShards(query), tool, {.workers = 2});
            QFAIL("nothing was thrown");
        } catch (const Error &error) {
            QCOMPARE(error.what(), "core 0 broke");
        }
    }

    void aStreamTellsItsWorkloadAndInput()
    {
        Scratch scratch;
        const DrInput input = DrInput(5).stamp(0, 0).instructions(3).exit();
        const Query query = queryOf(loadTrace({input.writeTo(scratch, "a"), input.writeTo(scratch, "b")}, {}, {}));
        std::set<std::tuple<std::uint32_t, std::uint32_t, TargetId>> seen;
        CountingTool tool;
        tool.onBatch = [&](const RecordBatch &batch) {
            seen.emplace(batch.position.workload, batch.position.input, batch.position.tid);
        };
        analyze(*query.trace, threadShards(query), tool, {.workers = 1});
        QCOMPARE(seen, (decltype(seen){{0, 0, 5}, {1, 1, 5}}));
    }

    void cachesEqualANaiveModel()
    {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            Scratch scratch;
            Query query =
                withChoice(openQuery(writeDrmemtrace(scratch, randomInputs(random))),
                           {ScheduleKind::Simulated, {.cores = 1 + seed % 3, .quantum = 25, .timeUnitsPerUs = 1}});
            AnalysisOptions &options = query.options;
            options.cacheLineBytes = 8 << random() % 4;
            options.cacheWays = 1 + std::int64_t(random() % 8);
            options.cacheBytes = options.cacheLineBytes * options.cacheWays * (1 + std::int64_t(random() % 8));
            QStringList expected;
            for (const std::vector<DecodedRecord> &records : keptRecords(query, coreShards(query)))
                expected << naiveCache(expected.size(), records, options);
            QCOMPARE(rowsOf("caches", query, {"core", "accesses", "misses", "lines"}), expected);

            options.cacheBytes += 1;
            QVERIFY_THROWS_EXCEPTION(UsageError, std::ignore = makeTable("caches", query, {}));
        }
    }
};

const Suite<TestAnalyzer> analyzerSuite;

} // namespace corelane::test

#include "tst_analyzer.moc"
