#include "core/base/error.h"
#include "core/record/recorder.h"
#include "tests/bench/bench.h"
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

void benchmarkPerf(Context &context)
{
    if (const QByteArray reason = test::whyPerfCannotRecord(); !reason.isEmpty()) {
        fmt::print("  skipped: {}\n", reason.constData());
        return;
    }
    const std::string recording = context.scratch.path("workload.data");
    Recorder recorder;
    recorder
        .start({.target = NewCommand{{test::buildWorkload(context.scratch), "spin", "3000"}},
                .output = recording,
                .frequency = 10'000})
        .get();

    std::int64_t ours = 0;
    for (const QString &self : test::rowsOf("functions", test::openQuery(recording), {"self"}))
        ours += self.toLongLong();
    if (const std::int64_t theirs = samplesReportedByPerf(recording); ours != theirs)
        throw Error(fmt::format("`table functions` has {} samples, and `perf report` has {}.", ours, theirs));
    const Cost table = measureProgram({test::programPath(), "table", "functions", recording, "--no-cache"});
    const Cost report = measureProgram({"perf", "report", "--stdio", "--no-children", "-i", recording});
    printFigure("samples, the same in both", double(ours) / 1e3, "thousand");
    printFigure("table functions --no-cache", table.wallSeconds, "s");
    printFigure("its peak memory", double(table.peakBytes) / (1 << 20), "MiB");
    printAtLeast("wall time of perf report --stdio --no-children / ours", report.wallSeconds / table.wallSeconds, 2);
}

const Registered<Benchmark> perfBenchmark({"perf", 62, benchmarkPerf});

} // namespace
} // namespace corelane::bench
