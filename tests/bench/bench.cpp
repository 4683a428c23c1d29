#include "tests/bench/bench.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <QProcess>
#include <fmt/format.h>

#include <sys/resource.h>

#include <chrono>
#include <fstream>

namespace corelane::bench {
namespace {

int targetsMissed = 0;

double cpuSecondsOf(int who)
{
    rusage usage{};
    getrusage(who, &usage);
    return double(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
        + double(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

Cost leastCost(const std::function<void()> &work, int repeats, int who)
{
    Cost least{.wallSeconds = HUGE_VAL, .cpuSeconds = HUGE_VAL};
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const double cpuBefore = cpuSecondsOf(who);
        const auto before = std::chrono::steady_clock::now();
        work();
        const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - before;
        least.wallSeconds = std::min(least.wallSeconds, wall.count());
        least.cpuSeconds = std::min(least.cpuSeconds, cpuSecondsOf(who) - cpuBefore);
    }
    return least;
}

void printRatio(std::string_view what, double ratio, std::string_view relation, double target, bool met)
{
    fmt::print("  {:<68} {:>9.3f}   target {} {:<7.3g} {}\n", what, ratio, relation, target, met ? "met" : "MISSED");
    targetsMissed += met ? 0 : 1;
}

} // namespace

Cost measure(const std::function<void()> &work, int repeats)
{
    return leastCost(work, repeats, RUSAGE_SELF);
}

Cost measureProgram(const std::vector<std::string> &command, int repeats)
{
    // A child of this process would inherit its peak memory; one of GNU time's starts from nothing.
    // Output goes to a file, since some programs notice /dev/null and skip their work.
    const test::Scratch scratch;
    QStringList arguments{"--format=%M", QString::fromStdString("--output=" + scratch.path("peak").string())};
    for (const std::string &word : command)
        arguments << QString::fromStdString(word);
    const auto run = [&] {
        QProcess process;
        process.setStandardOutputFile(QString::fromStdString(scratch.path("output")));
        process.start("time", arguments);
        if (!process.waitForFinished(-1) || process.exitCode() != 0)
            throw Error(shellCommand(command) + " failed: " + process.readAllStandardError().toStdString());
    };
    Cost cost = leastCost(run, repeats, RUSAGE_CHILDREN);
    std::ifstream(scratch.path("peak")) >> cost.peakBytes;
    cost.peakBytes *= 1024;
    return cost;
}

void printFigure(std::string_view what, double value, std::string_view unit)
{
    fmt::print("  {:<68} {:>9.3f} {}\n", what, value, unit);
}

void printAtMost(std::string_view what, double ratio, double target)
{
    printRatio(what, ratio, "<=", target, ratio <= target);
}

void printAtLeast(std::string_view what, double ratio, double target)
{
    printRatio(what, ratio, ">=", target, ratio >= target);
}

bool wasTargetMissed()
{
    return targetsMissed > 0;
}

} // namespace corelane::bench
