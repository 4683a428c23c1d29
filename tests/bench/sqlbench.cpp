#include "core/query/sql/sql.h"
#include "core/trace/slices.h"
#include "tests/bench/bench.h"

#include <fmt/format.h>

#include <fstream>
#include <random>

namespace corelane::bench {
namespace {

Query tenMillionSlices()
{
    Trace trace;
    Slices slices;
    std::mt19937 random(1);
    for (int name = 0; name < 1000; ++name)
        slices.names.push_back(fmt::format("step {}", name));
    for (ThreadIndex thread = 0; thread < 100; ++thread) {
        trace.threads.push_back({.pid = 1, .tid = 100 + thread});
        SliceTrack &track = slices.tracks.emplace_back(SliceTrack{.thread = thread});
        for (Time start = 0; start < 100'000'000; start += 1000)
            track.slices.push_back({{start, start + Time(random() % 1000)}, std::uint32_t(random() % 1000)});
    }
    trace.slices = std::make_shared<const Slices>(std::move(slices));
    return test::queryOf(std::make_shared<const Trace>(std::move(trace)));
}

void benchmarkSql(Context &context)
{
    const Query query = tenMillionSlices();
    const std::string copy = context.scratch.path("copy.db");
    const std::string rows = context.scratch.path("rows.csv");
    std::ofstream csv(rows);
    for (const SliceTrack &track : query.trace->slices->tracks) {
        for (const Slice &slice : track.slices)
            csv << fmt::format("{},{},{},{}\n", 100 + track.thread, slice.span.begin, slice.span.length(),
                               query.trace->slices->names[slice.name]);
    }
    csv.close();
    std::ignore = measureProgram({"sqlite3", copy, "CREATE TABLE slice(tid INT, start INT, duration INT, name TEXT)",
                                  ".import --csv '" + rows + "' slice"},
                                 1);

    const auto secondsFor = [&](const char *statement) {
        return measure([&] { std::ignore = runSql(statement, query, {}); }, 2).wallSeconds;
    };
    constexpr const char *grouping = "SELECT name, count(*), sum(duration) FROM slice GROUP BY name";
    const double ours = secondsFor(grouping);
    const double shell = measureProgram({"sqlite3", copy, grouping}, 2).wallSeconds;
    const double scan = secondsFor("SELECT sum(duration) FROM slice");
    printFigure("group 10 million slices by name", ours, "s");
    printFigure("the sqlite3 shell on an imported copy", shell, "s");
    printAtMost("time against the shell", ours / shell, 1);
    printAtMost("1% of the slices by thread, against a scan",
                secondsFor("SELECT sum(duration) FROM slice WHERE tid = 150") / scan, 0.05);
    printAtMost("1% of the slices by time, against a scan",
                secondsFor("SELECT sum(duration) FROM slice WHERE start BETWEEN 50000000 AND 51000000") / scan, 0.05);
}

const Registered<Benchmark> sqlBenchmark({"sql", 56, benchmarkSql});

} // namespace
} // namespace corelane::bench
