#include "core/analysis/profile/queryprofile.h"
#include "core/base/error.h"
#include "core/output/writer.h"
#include "core/query/tablekind.h"
#include "core/symbols/profilebuilder.h"
#include "core/trace/instructionprofiler.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <set>

namespace corelane::test {

class TestQueryProfile : public QObject {
    Q_OBJECT

    struct RecordingProfiler : InstructionProfiler {
        mutable std::vector<std::vector<ThreadInstructions>> calls;

        [[nodiscard]] Profile profile(const std::vector<ThreadInstructions> &parts, const Job &job) const override
        {
            job.checkStop();
            calls.push_back(parts);
            return {.warnings = {"a note"}};
        }

        [[nodiscard]] Profile majorityProfile(const std::vector<ThreadInstructions> &parts,
                                              const Job &job) const override
        {
            return profile(parts, job);
        }
    };

    /// `main` calls `walk`, which recurs and has `step` inlined.
    static Query timedQuery()
    {
        ProfileBuilder builder({.timed = true});
        const std::uint32_t main = builder.location({.frames = {builder.frame("main", "app", "m.c", 3)}});
        const std::uint32_t walk = builder.location({.frames = {builder.frame("walk", "lib", "w.c", 5)}});
        const std::uint32_t step = builder.location(
            {.frames = {builder.frame("step", "lib", "w.c", 1), builder.frame("walk", "lib", "w.c", 7)}});
        builder.add({30, 4, builder.stack(std::array{main}), 1});
        builder.add({10, 1, builder.stack(std::array{step, walk, main}), 0});
        builder.add({20, 2, builder.stack(std::array{walk, walk, main}), 0});
        return queryOf(
            std::make_shared<const Trace>(Trace{.span = {10, 30},
                                                .threads = std::vector<Thread>(2),
                                                .profiles = {std::make_shared<const Profile>(builder.finish())}}));
    }

private Q_SLOTS:
    void recursionCountsOnceInEveryGrouping()
    {
        Query query = timedQuery();
        QCOMPARE(rowsOf("functions", query, {"function", "self", "total"}),
                 QStringList({"main 4 7", "walk 2 3", "step 1 1"}));
        query.options.groupBy = "module";
        QCOMPARE(rowsOf("functions", query, {"module", "self", "total"}), QStringList({"app 4 7", "lib 3 3"}));
        query.options.groupBy = "line";
        QCOMPARE(rowsOf("functions", query, {"file", "line", "self", "total"}),
                 QStringList({"m.c 3 4 7", "w.c 5 2 3", "w.c 1 1 1", "w.c 7 0 1"}));
        query.options = {.ignoresInlining = true};
        QCOMPARE(rowsOf("functions", query, {"function", "self", "total"}), QStringList({"main 4 7", "walk 3 3"}));
    }

    void samplesFollowTheRangeAndThreads()
    {
        Query query = timedQuery();
        query.range = {10, 20};
        QCOMPARE(rowsOf("functions", query, {"function", "self_share"}),
                 QStringList({"step 1.0", "main 0.0", "walk 0.0"}));
        query.range = {20, 30};
        QCOMPARE(rowsOf("stacks", query, {"value"}), QStringList({"4", "2"}));
        query.threads = {{0}};
        QCOMPARE(rowsOf("stacks", query, {"value"}), QStringList{"2"});
    }

    void aRangeBecomesInstructionsAndIsComputedOnce()
    {
        const auto profiler = std::make_shared<RecordingProfiler>();
        const Schedule schedule{.span = {0, 30},
                                .cores = {{.runs = {{{0, 10}, 0}, {{10, 30}, 1}}, .instructions = {{0, 100}, {0, 40}}}},
                                .countsInstructions = true};
        Query query = queryOf(std::make_shared<const Trace>(
            Trace{.threads = {{.totals = ThreadTotals{100}}, {.totals = ThreadTotals{40}}},
                  .recorded = std::make_shared<const Schedule>(schedule),
                  .instructionProfiler = profiler}));
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, (void)profileOf(query, {.stop = stop.get_token()}));
        const std::shared_ptr<const Profile> whole = profileOf(query, {});
        query.range = {5, 20};
        QCOMPARE(profileNotes(query, *profileOf(query, {})), std::vector<std::string>{"a note"});
        query.range.reset();
        QCOMPARE(profileOf(query, {}), whole);
        QCOMPARE(profiler->calls,
                 (std::vector<std::vector<ThreadInstructions>>{{{0, {0, 100}}, {1, {0, 40}}},
                                                               {{0, {50, 50}}, {1, {0, 20}}}}));
    }

    void aSampleHasOneInstructionOfEachEqualShare()
    {
        const auto profiler = std::make_shared<RecordingProfiler>();
        const Query query = queryOf(std::make_shared<const Trace>(
            Trace{.threads = {{.totals = ThreadTotals{700}}, {.totals = ThreadTotals{300}}},
                  .instructionProfiler = profiler}));
        std::ignore = majorityProfileOf(query, 100, {});
        const std::vector<ThreadInstructions> &chosen = profiler->calls.at(0);
        QCOMPARE(chosen.size(), 100);
        std::set<std::int64_t> placesInShare;
        for (std::int64_t share = 0; share < 100; ++share) {
            const auto [thread, range] = chosen[std::size_t(share)];
            QVERIFY((700 * std::int64_t(thread) + range.first) / 10 == share && range.count == 1);
            placesInShare.insert(range.first % 10);
        }
        QCOMPARE(placesInShare.size(), 10);
    }

    void aRangeThatCannotApplyIsNoted()
    {
        Query query = queryOf(std::make_shared<const Trace>(Trace{.span = {0, 9},
                                                                  .threads = {{.totals = ThreadTotals{100}}},
                                                                  .profiles = {std::make_shared<const Profile>()}}));
        QVERIFY(makeTable("functions", query, {}).notes.empty());
        query.range = {2, 5};
        QCOMPARE(makeTable("functions", query, {}).notes.size(), 1);
        QCOMPARE(makeTable("threads", query, {}).notes.size(), 1);
        QCOMPARE(rowsOf("threads", query, {"instructions"}), QStringList{"100"});
    }

    void processesGetTheirOwnAddressesInGperftools()
    {
        ProfileBuilder builder;
        for (const char *path : {"/none/one", "/none/two"}) {
            const Location location{
                0x1010, builder.mapping({.start = 0x1000, .end = 0x2000, .path = path}), false, {builder.frame(path)}};
            builder.add({.value = 1, .stack = builder.stack(std::array{builder.location(location)})});
        }
        const Scratch scratch;
        const Trace trace{.profiles = {std::make_shared<const Profile>(builder.finish())}};
        Registered<Writer>::find("gperftools")
            ->write(queryOf(std::make_shared<const Trace>(trace)), scratch.path("out"), {});
        QCOMPARE(rowsOf("functions", openQuery(scratch.path("out")), {"function"}),
                 QStringList({"one+0x10", "two+0x10"}));
    }

    void anInputWithoutStacksWritesNothing()
    {
        const Scratch scratch;
        const Query query = queryOf(std::make_shared<const Trace>());
        QVERIFY(!whyNoProfile(query).empty());
        for (const char *format : {"gperftools", "pprof", "folded"})
            QVERIFY_THROWS_EXCEPTION(Error, Registered<Writer>::find(format)->write(query, scratch.path("out"), {}));
        QVERIFY(std::filesystem::is_empty(scratch.path()));
    }
};

const Suite<TestQueryProfile> queryProfileSuite;

} // namespace corelane::test

#include "tst_queryprofile.moc"
