#include "core/predict/predictor.h"
#include "core/record/waitlogfile.h"
#include "tests/bench/bench.h"

#include <QProcess>
#include <cmath>
#include <fmt/format.h>

namespace corelane::bench {
namespace {

std::string lockLoop()
{
    return test::programPath().parent_path() / "lockloop";
}

/// The nanoseconds of two clock reads, and of a lock and unlock.
std::pair<double, double> lockCosts(const std::vector<std::string> &variables)
{
    QStringList words;
    for (const std::string &variable : variables)
        words << QString::fromStdString(variable);
    QProcess process;
    process.start("env", words << QString::fromStdString(lockLoop()) << "cost");
    process.waitForFinished();
    const QList<QByteArray> numbers = process.readAllStandardOutput().trimmed().split(' ');
    return {numbers.value(0).toDouble(), numbers.value(1).toDouble()};
}

void benchLogging(Context & /*context*/)
{
    const WaitLogFile log;
    const double plain = lockCosts({}).second;
    const auto [clocks, logged] = lockCosts(log.addedTo({}));
    printFigure("what logging adds to an uncontended lock and unlock", logged - plain, "ns");
    printAtMost("that / two clock reads", (logged - plain) / clocks, 2);
}

std::filesystem::path recordLocks(Context &context, int threads, int events)
{
    std::filesystem::path file = context.scratch.path(fmt::format("locks-{}-{}.data", threads, events));
    std::ignore = measureProgram({test::programPath(), "record", "-o", file, "--", lockLoop(), std::to_string(threads),
                                  std::to_string(events / 2)},
                                 1);
    return file;
}

void benchPredicting(Context &context)
{
    const std::filesystem::path file = recordLocks(context, 8, 1'000'000);
    Query million;
    const double opening = measure([&] { million = test::openQuery(file); }, 3).cpuSeconds;
    const auto findDependencies = [&] {
        std::ignore = predict::taskGraphOf(*million.trace, million.trace->synchronization, {});
    };
    printFigure("opening a recording of a million events", opening, "s");
    printFigure("finding its dependencies, once", measure(findDependencies, 3).cpuSeconds, "s");

    const Query fewerEvents = test::openQuery(recordLocks(context, 8, 100'000));
    const Query moreThreads = test::openQuery(recordLocks(context, 80, 1'000'000));
    const std::array predictors{Predictor(*million.trace, {}), Predictor(*fewerEvents.trace, {}),
                                Predictor(*moreThreads.trace, {})};
    std::array seconds{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    // In turns, so that all meet the same noise, and the small one does not stay in the processor's cache.
    for (std::size_t turn = 0; turn < 10 * predictors.size(); ++turn) {
        const std::size_t which = turn % predictors.size();
        const auto predict = [&] { std::ignore = predictors[which].totals({8}, {}); };
        seconds[which] = std::min(seconds[which], measure(predict, 1).cpuSeconds);
    }
    printAtMost("predicting it for 8 cores / opening it", seconds[0] / opening, 0.2);
    printAtMost("ten times the events", seconds[0] / seconds[1], 12);
    printAtMost("ten times the threads", seconds[2] / seconds[0], 12);
}

const Registered<Benchmark> loggingBenchmark({"logging", 90, benchLogging});
const Registered<Benchmark> predictingBenchmark({"predicting", 91, benchPredicting});

} // namespace
} // namespace corelane::bench
