#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/criticalpath.h"
#include "tests/bench/bench.h"
#include "tests/support/ftracetext.h"

namespace corelane::bench {
namespace {

struct DiagnosisCosts {
    double runs = 0;
    Cost load;
    Cost findings;
    Cost account;
    Cost criticalPath;
};

DiagnosisCosts diagnosisCosts(Context &context, std::int64_t switches)
{
    const std::filesystem::path file = context.scratch.path("findings.ftrace");
    test::writeRandomFtrace(file, {.cores = 16, .threads = 500, .switches = switches});
    Query query;
    DiagnosisCosts costs;
    costs.load = measure(
        [&] {
            query = {};
            query = test::openQuery(file);
        },
        2);
    std::filesystem::remove(file);
    for (const CoreLane &core : query.schedule->cores)
        costs.runs += double(core.runs.size());
    costs.findings = measure([&] { std::ignore = findingsOf(query, {}); }, 3);
    costs.account = measure([&] { std::ignore = accountOf(query, {}); }, 3);
    costs.criticalPath = measure([&] { std::ignore = criticalPathOf(query, {}); }, 3);
    return costs;
}

void benchFindings(Context &context)
{
    // Some switches are to idle, so that this many make a little over 10 million runs.
    constexpr std::int64_t switches = 12'700'000;
    const DiagnosisCosts tenth = diagnosisCosts(context, switches / 10);
    const DiagnosisCosts whole = diagnosisCosts(context, switches);
    printFigure("runs", whole.runs / 1e6, "million");
    printFigure("load them from ftrace text", whole.load.wallSeconds, "s");
    printFigure("findings", whole.findings.wallSeconds, "s");
    printFigure("account", whole.account.wallSeconds, "s");
    printFigure("critical path", whole.criticalPath.wallSeconds, "s");
    printAtMost("findings against loading, wall time", whole.findings.wallSeconds / whole.load.wallSeconds, 1);
    printAtMost("findings against a tenth of the runs, CPU time", whole.findings.cpuSeconds / tenth.findings.cpuSeconds,
                12);
}

const Registered<Benchmark> findingsBenchmark({"findings", 70, benchFindings});

} // namespace
} // namespace corelane::bench
