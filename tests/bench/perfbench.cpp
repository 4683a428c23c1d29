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

std::string recordWithPerf(Context &context, const std::vector<std::string> &arguments)
{
    std::string recording = context.scratch.path("recording.data");
    std::filesystem::remove(recording);
    std::vector<std::string> command{
        "perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock:u", "--user-callchains", "-o", recording};
    command.insert(command.end(), arguments.begin(), arguments.end());
    test::outputOf(command);
    return recording;
}

/// g++ is a large program with deep stacks, and takes about three seconds over this.
std::string recordCompiler(Context &context, const std::string &callGraph, const std::string &frequency)
{
    const std::string source = context.scratch.write(
        "matches.cpp",
        "#include <regex>\nbool matches(const char *text) { return std::regex_match(text, std::regex(text)); }\n");
    return recordWithPerf(
        context, {"-F", frequency, "--call-graph", callGraph, "--", "g++", "-O2", "-S", "-o", "/dev/null", source});
}

Cost measureTable(const std::string &recording)
{
    return measureProgram({test::programPath(), "table", "functions", recording, "--no-cache"});
}

void compareWithPerfReport(const std::string &stacks, const std::string &recording, const std::string &perfOption,
                           double target)
{
    std::int64_t ours = 0;
    for (const QString &self : test::rowsOf("functions", test::openQuery(recording), {"self"}))
        ours += self.toLongLong();
    if (const std::int64_t theirs = samplesReportedByPerf(recording); ours != theirs)
        throw Error(fmt::format("`table functions` has {} samples, and `perf report` has {}.", ours, theirs));
    const Cost table = measureTable(recording);
    const Cost report = measureProgram({"perf", "report", "--stdio", perfOption, "-i", recording}, 2);
    printFigure(stacks + ": samples, the same in both", double(ours) / 1e3, "thousand");
    printFigure("table functions --no-cache", table.wallSeconds, "s");
    printFigure("its peak memory", double(table.peakBytes) / (1 << 20), "MiB");
    printAtLeast("wall time of perf report --stdio " + perfOption + " / ours", report.wallSeconds / table.wallSeconds,
                 target);
}

void benchmarkPerf(Context &context)
{
    if (const QByteArray reason = test::whyPerfCannotRecord(); !reason.isEmpty()) {
        fmt::print("  skipped: {}\n", reason.constData());
        return;
    }
    compareWithPerfReport("DWARF", recordCompiler(context, "dwarf", "10000"), "--no-inline", 10);
    compareWithPerfReport("frame pointers",
                          recordWithPerf(context,
                                         {"-F", "10000", "-g", "--switch-events", "--sample-cpu", "--",
                                          test::buildWorkload(context.scratch), "spin", "3000"}),
                          "--no-children", 4);
    const Cost small = measureTable(recordCompiler(context, "dwarf,8192", "2000"));
    const Cost large = measureTable(recordCompiler(context, "dwarf,32768", "2000"));
    printAtMost("peak memory with stack dumps of 32 KiB / of 8 KiB", double(large.peakBytes) / double(small.peakBytes),
                1.15);
}

const Registered<Benchmark> perfBenchmark({"perf", 62, benchmarkPerf});

} // namespace
} // namespace corelane::bench
