#include "core/formats/memprof/contexts.h"
#include "core/formats/memprof/heapcache.h"
#include "core/formats/memprof/meminfo.h"
#include "core/formats/memprof/portable.h"
#include "tests/support/probeprogram.h"
#include "tests/support/profilefiles.h"
#include "tests/support/suite.h"

#include <random>

namespace corelane::test {

class TestMemProf : public QObject {
    Q_OBJECT

    using enum HeapField;
    enum Address : std::uint64_t { A = 0xa, B, Allocator, Unknown };

    static SourceFrame frameIn(const char *name, std::uint32_t line, std::uint32_t declared, std::uint32_t column,
                               const char *file = "a.cpp")
    {
        return {std::make_shared<const SourceFunction>(SourceFunction{std::string(name, 1), name, declared}),
                std::make_shared<const std::string>(file), line, column};
    }

    static memprof::Resolution resolve(std::span<const std::uint64_t> addresses, const Job & /*job*/)
    {
        std::map<std::uint64_t, SourceFrames> known{{A, {frameIn("f", 12, 8, 3), frameIn("g.llvm.77", 90, 40, 7)}},
                                                    {B, {frameIn("h", 25, 20, 9)}},
                                                    {Allocator, {frameIn("m", 2, 1, 1, "/rt/memprof_new_delete.cpp")}}};
        memprof::Resolution resolution;
        for (const std::uint64_t address : addresses)
            resolution.addresses.push_back({.frames = known[address]});
        return resolution;
    }

    static Query resolved(std::string_view bytes)
    {
        return queryOf(
            std::make_shared<const Trace>(memprof::traceOf(memprof::readRawProfile(bytes, "heap", {}), resolve, {})));
    }

    static MemProfDump example()
    {
        return {.blocks = {{1, blockOf({.size = 8, .accesses = 5})},
                           {2, blockOf({.size = 16})},
                           {3, blockOf({.size = 32})},
                           {4, blockOf({.size = 64})},
                           {5, blockOf({.size = 128})}},
                .stacks = {{1, {A, B}}, {2, {Allocator, A, Unknown, B}}, {3, {B, A, A}}, {4, {Allocator, Unknown}}}};
    }

    static MemProfDump dumpOf(const ProbeProgram &probe, std::uint64_t version)
    {
        return {version,
                {{probe.mapping.start, probe.mapping.end, version < 3 ? probe.mapping.offset : probe.loadBias,
                  ElfFile::open(probe.path)->buildId()}},
                {{1, blockOf({.size = 24})}},
                {{1, {5, probe.returnAddress - 1}}}};
    }

    Scratch m_scratch;
    ProbeProgram m_probe;

private Q_SLOTS:
    void initTestCase() { m_probe = buildProbe(m_scratch, "bin/shop"); }

    void guids()
    {
        QCOMPARE(memprof::guidOf("main"), 15822663052811949562U);
        QCOMPARE(memprof::guidOf("main.part.1.llvm.2"), memprof::guidOf("main"));
        QVERIFY(memprof::guidOf("main.llvm.2.part.1") != memprof::guidOf("main"));
        QVERIFY(memprof::guidOf("main.__uniq.1") != memprof::guidOf("main"));
    }

    void contextsAndRecords()
    {
        const Query query = resolved(example().bytes());
        const HeapProfile &heap = *query.trace->heap;
        const HeapFrame f{memprof::guidOf("f"), 4, 3, true};
        const HeapFrame g{memprof::guidOf("g"), 50, 7, false};
        const HeapFrame h{memprof::guidOf("h"), 5, 9, false};
        QCOMPARE(heap.contexts.size(), 3);
        QCOMPARE(heap.contexts[0].frames, (std::vector{f, g, h}));
        QCOMPARE(heap.contexts[1].frames, (std::vector{f, g, h}));
        QCOMPARE(heap.contexts[2].frames, (std::vector{h, f, g, f, g}));
        QCOMPARE(rowsOf("functions", query, {"function", "alloc_sites", "call_sites", "self", "total"}),
                 QStringList({"h 1 1 32 56", "f 2 1 24 56", "g 2 1 0 56"}));
        QCOMPARE(rowsOf("stacks", query, {"value"}), QStringList({"32", "16", "8"}));
        QCOMPARE(countOf(*query.trace, "bytes"), 56);
        QCOMPARE(countOf(*query.trace, "alloc_sites"), 5);
        QVERIFY(warnsOf(*query.trace, "1 MemInfoBlock without a stack"));
    }

    void theVeryFirstFrameMakesNoCall()
    {
        const Query query = resolved(MemProfDump{.blocks = {{1, blockOf({})}}, .stacks = {{1, {A, B}}}}.bytes());
        QCOMPARE(rowsOf("functions", query, {"function", "call_sites"}), QStringList({"f 0", "g 1", "h 1"}));
    }

    void anotherMetricWeighsTheStacks()
    {
        Query query = resolved(example().bytes());
        query.options.heapMetric = "total_access_count";
        QCOMPARE(rowsOf("functions", query, {"function", "self"}), QStringList({"f 5", "g 0", "h 0"}));
        query.options.heapMetric = "min_size";
        QVERIFY_THROWS_EXCEPTION(UsageError, (void)rowsOf("functions", query, {}));
    }

    void dumpsMerge()
    {
        const auto dump = [](const SingleAllocation &allocation) {
            return MemProfDump{.version = 5, .blocks = {{1, blockOf(allocation)}}, .stacks = {{1, {B}}}}.bytes();
        };
        const Query query = resolved(dump({8, 4, 10, 30, 1, 2, {7}}) + dump({16, 2, 20, 25, 1, 1, {0x2003, 9}}));
        QCOMPARE(query.trace->heap->contexts.at(0).info,
                 (MemInfoBlock{
                     {2, 6, 2, 4, 24, 8, 16, 20, 25, 25, 5, 20, 1, 1, 1, 1, 1, 0, 0, 62, 12, 50, 4900, 2400, 2500, 2},
                     {19, 9}}));
        QCOMPARE(rowsOf("allocations", query, {"alloc_count", "access_histogram"}), QStringList{"2 [19,9]"});
    }

    void stopsBeforeADamagedOrForeignDump()
    {
        const std::string first = example().bytes();
        MemProfDump otherSegments = example();
        otherSegments.segments = {{1, 2}};
        MemProfDump otherStack = example();
        otherStack.stacks[0].second = {B};
        for (const auto &[second, warning] :
             {std::pair(otherSegments.bytes(), "other segments"), {otherStack.bytes(), "other addresses"}}) {
            const Query query = resolved(first + second);
            QCOMPARE(countOf(*query.trace, "bytes"), 56);
            QVERIFY(warnsOf(*query.trace, warning));
        }
        for (std::size_t length = 1; length < first.size(); length += 7) {
            QVERIFY_THROWS_EXCEPTION(FileError, resolved(first.substr(0, length)));
            QVERIFY(warnsOf(*resolved(first + first.substr(0, length)).trace, "truncated"));
        }
        QVERIFY_THROWS_EXCEPTION(FileError,
                                 resolved(std::string(first).replace(48, 8, slotBytes({std::uint64_t(1) << 60}))));
        QVERIFY_THROWS_EXCEPTION(FileError, resolved(std::string(first).replace(16, 8, slotBytes({0}))));
        QVERIFY_THROWS_EXCEPTION(FileError, resolved(MemProfDump{.version = 6}.bytes()));
    }

    void everyVersionFindsItsBinary()
    {
        for (std::uint64_t version = 1; version <= 5; ++version) {
            const std::string bytes = dumpOf(m_probe, version).bytes();
            const Query given = openQuery(m_scratch.write("heap", bytes), {.symbols = {.binaries = {m_probe.path}}});
            QCOMPARE(rowsOf("functions", given, {"function", "module", "self"}),
                     QStringList({"shop::Till::count shop 24", "shop::sell shop 0"}));
            QCOMPARE(given.trace->heap->contexts[0].frames[1].lineOffset, 2);
            QCOMPARE(given.trace->heap->schema.size(), version == 1 ? 19 : version < 4 ? 25 : 27);
            QCOMPARE(openQuery(m_scratch.write("bin/heap", bytes)).trace->warnings.empty(), version >= 3);
        }
    }

    void aBinaryThatDoesNotFitIsUsedAndDoubted()
    {
        MemProfDump dump = dumpOf(m_probe, 2);
        dump.segments[0].end += 1 << 20;
        const Query query = openQuery(m_scratch.write("heap", dump.bytes()), {.symbols = {.binaries = {m_probe.path}}});
        QCOMPARE(rowsOf("functions", query, {"function"}).at(0), "shop::Till::count");
        QVERIFY(warnsOf(*query.trace, "another size"));
    }

    void withoutABinaryAddressesAreFrames()
    {
        const MemProfDump dump = dumpOf(m_probe, 4);
        const Query query = openQuery(m_scratch.write("heap", dump.bytes()));
        QVERIFY(warnsOf(*query.trace, dump.segments[0].buildId));
        QCOMPARE(rowsOf("functions", query, {"function", "self"}).at(0), "0x5 24");
    }

    void theCacheFollowsProfileAndBinary()
    {
        const std::filesystem::path file = m_scratch.write("heap", dumpOf(m_probe, 5).bytes());
        const LoadOptions options{.symbols = {.binaries = {m_scratch.write("copy", contentOf(m_probe.path))}},
                                  .cacheDir = m_scratch.path("cache")};
        const Query fresh = openQuery(file, options);
        // An entry is replaced by a rename, which leaves this link with the old one.
        const std::filesystem::path entry = *std::filesystem::directory_iterator(options.cacheDir);
        std::filesystem::create_hard_link(entry, m_scratch.path("link"));
        const Query cached = openQuery(file, options);
        QCOMPARE(std::filesystem::hard_link_count(entry), 2);
        QCOMPARE(*cached.trace->heap, *fresh.trace->heap);
        QCOMPARE(*cached.trace->defaultProfile(), *fresh.trace->defaultProfile());
        QCOMPARE(cached.trace->counts, fresh.trace->counts);

        m_scratch.write("copy", contentOf(m_probe.path) + "changed");
        std::ignore = openQuery(file, options);
        QCOMPARE(std::filesystem::hard_link_count(entry), 1);
        m_scratch.write("heap", contentOf(file) + contentOf(file));
        QCOMPARE(countOf(*openQuery(file, options).trace, "bytes"), 48);
    }

    void dwarfThatCouldNotBeReadIsNotCached()
    {
        const std::filesystem::path binary = m_scratch.path("empty-dwarf");
        outputOf({"objcopy", "--strip-debug", m_probe.path, binary});
        outputOf({"objcopy", "--add-section", ".debug_info=" + m_scratch.write("empty", "").string(), binary});
        const LoadOptions options{.symbols = {.binaries = {binary}}, .cacheDir = m_scratch.path("unused cache")};
        const Query query = openQuery(m_scratch.write("heap", dumpOf(m_probe, 5).bytes()), options);
        QVERIFY(warnsOf(*query.trace, "DWARF cannot be read") && !warnsOf(*query.trace, "covers none"));
        QVERIFY(!std::filesystem::exists(options.cacheDir));
    }

    void aCacheEntryMustAgreeWithItself()
    {
        Trace trace = *resolved(example().bytes()).trace;
        QVERIFY(memprof::unpackHeapTrace(memprof::packHeapTrace(trace)));
        HeapProfile heap = *trace.heap;
        heap.contexts[0].frames.pop_back();
        trace.heap = std::make_shared<const HeapProfile>(heap);
        QVERIFY(!memprof::unpackHeapTrace(memprof::packHeapTrace(trace)));
    }

    void aBlockKeepsOnlyItsSchema()
    {
        const MemInfoBlock block = blockOf({.size = 24, .accesses = 9, .allocatingCpu = 2, .freeingCpu = 5});
        std::string bytes;
        memprof::writeBlock(block, memprof::schemaOf(), bytes);
        QCOMPARE(bytes.size(), 144);
        memprof::writeBlock(block, {AllocCpuId, TotalAccessCount}, bytes);
        QCOMPARE(bytes.substr(144), slotBytes({2}, 4) + slotBytes({9}));
        Cursor in(bytes);
        QCOMPARE(memprof::readBlock(in, memprof::schemaOf()), block);
        MemInfoBlock part;
        part[AllocCpuId] = 2;
        part[TotalAccessCount] = 9;
        QCOMPARE(memprof::readBlock(in, {AllocCpuId, TotalAccessCount}), part);
    }

    void aSchemaHasOnlyKnownTags()
    {
        std::vector<std::uint64_t> tooMany(29, 1);
        tooMany[0] = 28;
        for (const std::string &bytes :
             {slotBytes({1, 0}), slotBytes({1, 28}), slotBytes({2, 1}), slotBytes(tooMany)}) {
            Cursor in(bytes);
            QVERIFY_THROWS_EXCEPTION(Error, (void)memprof::readSchema(in));
        }
    }

    void recordsSurviveTheRoundTrip()
    {
        std::mt19937_64 random(9);
        const auto someFrames = [&] {
            std::vector<HeapFrame> frames(random() % 4);
            for (HeapFrame &frame : frames)
                frame = {random(), std::uint32_t(random()), std::uint32_t(random()), random() % 2 == 0};
            return frames;
        };
        for (int round = 0; round < 200; ++round) {
            HeapSchema schema = memprof::schemaOf();
            std::ranges::shuffle(schema, random);
            schema.resize(random() % (schema.size() + 1));
            memprof::PortableRecord record{std::vector<HeapContext>(random() % 3), {someFrames(), someFrames()}};
            for (HeapContext &site : record.allocationSites) {
                site.frames = someFrames();
                for (const HeapField field : schema) {
                    if (field == AccessHistogram)
                        site.info.histogram.assign(random() % 3, random());
                    else
                        site.info[field] = random() >> (64 - 8 * infoOf(field).bytes);
                }
            }
            std::string bytes;
            memprof::writeSchema(schema, bytes);
            memprof::writeRecord(record, schema, bytes);
            Cursor in(bytes);
            QCOMPARE(memprof::readSchema(in), schema);
            QCOMPARE(memprof::readRecord(in, schema), record);
            QCOMPARE(in.left(), 0);
        }
        const Query query = resolved(example().bytes());
        QCOMPARE(memprof::fromPortableForm(memprof::portableForm(*query.trace->heap)), *query.trace->heap);
    }
};

const Suite<TestMemProf> memProfSuite;

} // namespace corelane::test

#include "tst_memprof.moc"
