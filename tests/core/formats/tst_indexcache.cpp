#include "core/formats/drmemtrace/indexentry.h"
#include "core/formats/load.h"
#include "core/import/tracecache.h"
#include "core/io/decompress.h"
#include "core/trace/profile.h"
#include "core/trace/schedule.h"
#include "tests/support/randomdrmemtrace.h"
#include "tests/support/suite.h"

#include <QScopeGuard>

#include <random>

namespace corelane::test {
namespace {

std::vector<std::filesystem::path> cacheFilesIn(const std::filesystem::path &folder)
{
    return {std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator()};
}

const std::string cachedFtrace =
    "# tracer: nop\n"
    "  <idle>-0 [000] d..2. 10.000100: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> "
    "next_comm=work next_pid=7 next_prio=120\n"
    "  work-7 [000] ...1. 10.000200: tracing_mark_write: B|7|phase\n"
    "  work-7 [000] ...1. 10.000300: tracing_mark_write: E|7\n"
    "  work-7 [000] d..2. 10.000400: sched_switch: prev_comm=work prev_pid=7 prev_prio=120 prev_state=S ==> "
    "next_comm=swapper/0 next_pid=0 next_prio=120\n";

} // namespace

class TestIndexCache : public QObject {
    Q_OBJECT

    std::unique_ptr<Scratch> m_scratch;
    std::filesystem::path m_trace;
    LoadOptions m_options;

    /// How many inputs had to be read.
    std::size_t indexAgain(const std::filesystem::path &path) { return indexTrace({path}, {}, m_options, {}).indexed; }

    QString differenceFromColdRead(const std::filesystem::path &path)
    {
        return differenceBetween(*loadTrace({path}, m_options, {}), *loadTrace({path}, {}, {}));
    }

private Q_SLOTS:
    void init()
    {
        m_scratch = std::make_unique<Scratch>();
        m_trace = writeDrmemtrace(*m_scratch, randomDrInputs(1, 8, 200));
        m_options = {.cacheDir = m_scratch->path("cache")};
    }

    void onlyWhatChangedIsReadAgain()
    {
        QCOMPARE(indexAgain(m_trace), 8);
        QCOMPARE(indexAgain(m_trace / "../trace"), 0);
        QCOMPARE(differenceFromColdRead(m_trace), "");
        DrInput(103).stamp(0, 0).instructions(5).writeTo(*m_scratch);
        QCOMPARE(indexAgain(m_trace), 1);
        QCOMPARE(differenceFromColdRead(m_trace), "");
        QVERIFY(warnsOf(*loadTrace({m_trace}, m_options, {}), "truncated"));
        QCOMPARE(cacheFilesIn(m_options.cacheDir).size(), 8);
    }

    void aCorruptEntryIsRebuilt()
    {
        QCOMPARE(indexAgain(m_trace), 8);
        const std::vector<std::filesystem::path> entries = cacheFilesIn(m_options.cacheDir);
        std::string flipped = contentOf(entries[0]);
        // In the checksum: some bits of the frame before it can change without changing its content.
        flipped[flipped.size() - 9] ^= 0x10;
        m_scratch->write(entries[0], flipped);
        std::filesystem::resize_file(entries[1], std::filesystem::file_size(entries[1]) - 2);
        m_scratch->write(entries[2], "");
        m_scratch->write(entries[3], contentOf(entries[4]));
        QCOMPARE(indexAgain(m_trace), 4);
        QCOMPARE(differenceFromColdRead(m_trace), "");
    }

    void entriesAreForTheirOwnerAlone()
    {
        namespace fs = std::filesystem;
        const auto isPrivate = [](const fs::path &path) {
            return (fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none;
        };
        const auto entriesArePrivate = [&] { return std::ranges::all_of(cacheFilesIn(m_options.cacheDir), isPrivate); };
        QCOMPARE(indexAgain(m_trace), 8);
        QVERIFY(isPrivate(m_options.cacheDir) && entriesArePrivate());
        for (const fs::path &path : {m_options.cacheDir, cacheFilesIn(m_options.cacheDir).front()})
            fs::permissions(path, fs::perms::all);
        QCOMPARE(indexAgain(m_trace), 0);
        QVERIFY(isPrivate(m_options.cacheDir) && entriesArePrivate());
        // A folder that has other uses keeps its mode.
        m_scratch->write("cache/notes.txt", "");
        fs::permissions(m_options.cacheDir, fs::perms::all);
        QCOMPARE(indexAgain(m_trace), 0);
        QVERIFY(!isPrivate(m_options.cacheDir));
    }

    void aCacheThatCannotBeWrittenFailsOnlyIndexing()
    {
        m_options.cacheDir = m_scratch->write("a file", "") / "cache";
        QCOMPARE(differenceFromColdRead(m_trace), "");
        QVERIFY_THROWS_EXCEPTION(Error, indexAgain(m_trace));
    }

    void aReadOnlyTraceFolderOpensAndIsLeftAsItWas()
    {
        namespace fs = std::filesystem;
        // Root may write in spite of permissions, which the folder's time would show.
        const fs::file_time_type untouched = fs::last_write_time(m_trace) - std::chrono::hours(1);
        fs::last_write_time(m_trace, untouched);
        fs::permissions(m_trace, fs::perms::owner_read | fs::perms::owner_exec);
        const auto restore = qScopeGuard([this] { fs::permissions(m_trace, fs::perms::owner_all); });
        QCOMPARE(differenceFromColdRead(m_trace), "");
        QCOMPARE(indexAgain(m_trace), 0);
        QVERIFY(fs::last_write_time(m_trace) == untouched);
    }

    void aCancelledLoadResumes()
    {
        std::stop_source stop;
        const auto stopHalfway = [&](std::string_view activity, double fraction) {
            if (activity == "Reading" && fraction > 0.5)
                stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 std::ignore = loadTrace({m_trace}, m_options, {1, stop.get_token(), stopHalfway}));
        const std::size_t left = indexAgain(m_trace);
        QVERIFY(left > 0 && left < 8);
        QCOMPARE(differenceFromColdRead(m_trace), "");
    }

    void theFirstPartialTraceComesAfterOneInput()
    {
        std::vector<Trace> partials;
        m_options.onPartial = [&](Trace partial) { partials.push_back(std::move(partial)); };
        const auto whole = loadTrace({m_trace}, m_options, {1});
        QCOMPARE(partials.at(0).threads.size(), 1);
        QCOMPARE(partials[0].processes.size(), 1);
        QVERIFY(partials[0].recorded && partials[0].paths == whole->paths);
        QCOMPARE(differenceBetween(*whole, *loadTrace({m_trace}, {}, {})), "");
    }

    void shardsCoverEachInputOnceAndEvenly()
    {
        for (std::size_t number = 1; number <= 4; ++number) {
            const IndexReport report = indexTrace({m_trace}, {number, 4}, m_options, {});
            QVERIFY(report.cached == 0 && report.indexed >= 1 && report.indexed <= 3);
        }
        QCOMPARE(indexAgain(m_trace), 0);
        QCOMPARE(indexTrace({m_trace}, {500, 500}, m_options, {}).cached, 0);
    }

    void theCapRemovesWhatWasUsedLongestAgo()
    {
        qputenv("CORELANE_CACHE_MB", "1");
        const auto restore = qScopeGuard([] { qunsetenv("CORELANE_CACHE_MB"); });
        std::mt19937 random(1);
        std::string noise(400'000, '\0');
        std::ranges::generate(noise, [&] { return char(random()); });
        const auto foreign = m_scratch->write("cache/notes.txt", noise + noise + noise);
        const auto key = [](const char *name) { return CacheKey("test", name); };
        Cache earlier(m_options.cacheDir);
        earlier.write(key("a"), noise);
        earlier.write(key("b"), noise);
        for (const auto &file : cacheFilesIn(m_options.cacheDir))
            std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) - std::chrono::hours(1));
        QVERIFY(earlier.read(key("a")) == noise);

        Cache cache(m_options.cacheDir);
        cache.write(key("c"), noise);
        cache.trim();
        QVERIFY(cache.read(key("a")) && !cache.read(key("b")) && cache.read(key("c")));
        cache.write(key("d"), noise);
        cache.trim();
        QVERIFY(cache.read(key("a")) && cache.read(key("d")) && std::filesystem::exists(foreign));
    }

    void anotherFormatIsCachedWhole()
    {
        const auto file = m_scratch->write("kernel.txt", cachedFtrace);
        QCOMPARE(indexAgain(file), 1);
        QCOMPARE(indexAgain(file), 0);
        QVERIFY(loadTrace({file}, m_options, {})->slices);
        QCOMPARE(differenceFromColdRead(file), "");
        m_scratch->write("kernel.txt", cachedFtrace.substr(0, cachedFtrace.find("  work-7")));
        QCOMPARE(differenceFromColdRead(file), "");
    }

    void aStoredTraceKeepsItsJobsAndProfile()
    {
        Trace trace{.threads = {{.pid = 1, .tid = 2, .name = "t", .job = {4, 5}}}};
        QVERIFY(!trace.targets.addJob({}, 4, "outer") && !trace.targets.addJob(std::array<TargetId, 1>{4}, 5));
        trace.profiles = {std::make_shared<const Profile>(Profile{.mappings = {{.start = 1, .end = 9, .path = "/a"}},
                                                                  .locations = {{.address = 3, .mapping = 0}},
                                                                  .stacks = {{0, 0}},
                                                                  .samples = {{.value = 7}}})};
        const Trace copy = unpackTrace(packTrace(trace).value()).value();
        QVERIFY(copy.targets == trace.targets && copy.threads == trace.threads
                && *copy.defaultProfile() == *trace.defaultProfile());

        trace.recorded =
            std::make_shared<const Schedule>(Schedule{.cores = {{.runs = {{.thread = 1}}}}, .threads = {{}}});
        QVERIFY(!unpackTrace(packTrace(trace).value()));
    }

    void noPrefixOfAnEntryIsAccepted()
    {
        Trace trace = *loadTrace({m_scratch->write("kernel.txt", cachedFtrace)}, {}, {});
        trace.targets = {};
        const std::string whole = packTrace(trace).value();
        QCOMPARE(indexAgain(DrInput(1).stamp(0, 0).instructions(3).exit().writeTo(*m_scratch, "small")), 1);
        const std::filesystem::path file = cacheFilesIn(m_options.cacheDir).front();
        const std::string entry = readWhole(*openDecompressed(file), file)
                                      .bytes.substr(CacheKey("", "").origin().size() + sizeof(std::uint64_t));
        QVERIFY(drmemtrace::unpackIndexEntry(entry) && unpackTrace(whole));
        for (std::size_t length = 0; length < entry.size(); ++length)
            QVERIFY(!drmemtrace::unpackIndexEntry(entry.substr(0, length)));
        for (std::size_t length = 0; length < whole.size(); ++length)
            QVERIFY(!unpackTrace(whole.substr(0, length)));
    }
};

const Suite<TestIndexCache> indexCacheSuite;

} // namespace corelane::test

#include "tst_indexcache.moc"
