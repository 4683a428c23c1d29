#include "core/predict/predictor.h"
#include "core/record/waitlogfile.h"
#include "tests/bench/bench.h"

#include <QProcess>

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

struct PredictionCost {
    double opening = 0;
    double graph = 0;
    double predicting = 0;
};

PredictionCost predictionCost(Context &context, int threads, int events)
{
    const std::filesystem::path file = context.scratch.path("locks.data");
    std::ignore = measureProgram({test::programPath(), "record", "-o", file, "--", lockLoop(), std::to_string(threads),
                                  std::to_string(events / 2)},
                                 1);
    Query query;
    const double opening = measure([&] { query = test::openQuery(file); }, 3).cpuSeconds;
    const double graph =
        measure([&] { std::ignore = predict::taskGraphOf(*query.trace, query.trace->synchronization, {}); }, 3)
            .cpuSeconds;
    const Predictor predictor(*query.trace, {});
    return {opening, graph, measure([&] { std::ignore = predictor.totals({8}, {}); }).cpuSeconds};
}

void benchPredicting(Context &context)
{
    const PredictionCost million = predictionCost(context, 8, 1'000'000);
    printFigure("opening a recording of a million events", million.opening, "s");
    printFigure("finding its dependencies, once", million.graph, "s");
    printAtMost("predicting it for 8 cores / opening it", million.predicting / million.opening, 0.2);
    printAtMost("ten times the events", million.predicting / predictionCost(context, 8, 100'000).predicting, 12);
    printAtMost("ten times the threads", predictionCost(context, 80, 1'000'000).predicting / million.predicting, 12);
}

const Registered<Benchmark> loggingBenchmark({"logging", 90, benchLogging});
const Registered<Benchmark> predictingBenchmark({"predicting", 91, benchPredicting});

} // namespace
} // namespace corelane::bench
