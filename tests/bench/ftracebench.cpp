#include "tests/bench/bench.h"
#include "tests/support/ftracetext.h"

namespace corelane::bench {
namespace {

void benchFtrace(Context &context)
{
    constexpr std::int64_t switches = 3'000'000;
    const std::filesystem::path large = context.scratch.path("large.ftrace");
    const std::filesystem::path small = context.scratch.path("small.ftrace");
    test::writeRandomFtrace(large, {.cores = 16, .threads = 500, .switches = switches}, false);
    test::writeRandomFtrace(small, {.cores = 16, .threads = 500, .switches = switches / 10}, false);

    // As CSV, a summary has no findings, so only the load is timed.
    const auto load = [](const std::filesystem::path &file) {
        return measureProgram({test::programPath(), "summary", file, "--no-cache", "--format", "csv"});
    };
    const Cost ours = load(large);
    const Cost tenth = load(small);
    const Cost grep = measureProgram({"grep", "-c", "sched_switch", large});

    printFigure("size of the text", double(std::filesystem::file_size(large)) / 1e6, "MB");
    printFigure("load 3 million switches and no other event", ours.wallSeconds, "s");
    printFigure("grep -c sched_switch", grep.wallSeconds, "s");
    printAtMost("wall time against grep", ours.wallSeconds / grep.wallSeconds, 3);
    printAtMost("peak bytes a switch", double(ours.peakBytes) / switches, 100);
    printAtMost("CPU time against a tenth of the input", ours.cpuSeconds / tenth.cpuSeconds, 12);
    std::filesystem::remove(large);
}

const Registered<Benchmark> ftraceBenchmark({"ftrace", 60, benchFtrace});

} // namespace
} // namespace corelane::bench
