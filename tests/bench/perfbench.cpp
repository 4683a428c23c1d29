#include "core/base/error.h"
#include "tests/bench/bench.h"
#include "tests/support/probeprogram.h"
#include "tests/support/workload.h"

#include <fmt/format.h>

namespace corelane::bench {
namespace {

/// The sum of the sample column of `perf report`.
std::int64_t samplesReportedByPerf(const std::string &recording)
{
    QProcess report;
    report.start(
        "perf",
        {"report", "--stdio", "--no-children", "-g", "none", "--fields", "sample,dso", "-i", recording.c_str()});
    if (!report.waitForFinished(-1) || report.exitCode() != 0)
        throw Error("perf report failed: " + report.readAllStandardError().toStdString());
    // Events follow one another, each under a heading, and the first is the one that was sampled.
    std::int64_t samples = 0;
    for (const QByteArray &line : report.readAllStandardOutput().split('\n')) {
        if (line.startsWith("# Samples:") && samples > 0)
            break;
        samples += line.simplified().split(' ').front().toLongLong();
    }
    return samples;
}

/// g++ is a large program with deep stacks, and takes about three seconds over this.
std::string recordCompiler(Context &context, const std::string &callGraph, int frequency)
{
    const std::string source = context.scratch.write(
        "matches.cpp",
        "#include <regex>\nbool matches(const char *text) { return std::regex_match(text, std::regex(text)); }\n");
    std::string recording = context.scratch.path("compiler.data");
    std::filesystem::remove(recording);
    test::outputOf({"perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock:u", "-F", std::to_string(frequency),
                    "--call-graph", callGraph, "-o", recording, "--", "g++", "-O2", "-S", "-o", "/dev/null", source});
    return recording;
}

Cost measureTable(const std::string &recording)
{
    return measureProgram({test::programPath(), "table", "functions", recording, "--no-cache"});
}

void compareWithPerfReport(Context &context, const std::string &callGraph, double target)
{
    const std::string recording = recordCompiler(context, callGraph, 10'000);
    std::int64_t ours = 0;
    for (const QString &self : test::rowsOf("functions", test::openQuery(recording), {"self"}))
        ours += self.toLongLong();
    if (const std::int64_t theirs = samplesReportedByPerf(recording); ours != theirs)
        throw Error(fmt::format("`table functions` has {} samples, and `perf report` has {}.", ours, theirs));
    const Cost table = measureTable(recording);
    const Cost report = measureProgram({"perf", "report", "--stdio", "--no-inline", "-i", recording}, 2);
    printFigure(callGraph + ": samples, the same in both", double(ours) / 1e3, "thousand");
    printFigure("table functions --no-cache", table.wallSeconds, "s");
    printFigure("its peak memory", double(table.peakBytes) / (1 << 20), "MiB");
    printAtLeast("wall time of perf report --stdio --no-inline / ours", report.wallSeconds / table.wallSeconds, target);
}

void benchmarkPerf(Context &context)
{
    if (const QByteArray reason = test::whyPerfCannotRecord(); !reason.isEmpty()) {
        fmt::print("  skipped: {}\n", reason.constData());
        return;
    }
    compareWithPerfReport(context, "dwarf", 10);
    compareWithPerfReport(context, "fp", 4);
    const Cost small = measureTable(recordCompiler(context, "dwarf,8192", 2000));
    const Cost large = measureTable(recordCompiler(context, "dwarf,32768", 2000));
    printAtMost("peak memory with stack dumps of 32 KiB / of 8 KiB", double(large.peakBytes) / double(small.peakBytes),
                1.15);
}

const Registered<Benchmark> perfBenchmark({"perf", 62, benchmarkPerf});

} // namespace
} // namespace corelane::bench
