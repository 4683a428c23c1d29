#include "core/query/tablekind.h"
#include "tests/bench/bench.h"
#include "tests/support/eventtrace.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

namespace corelane::bench {
namespace {

/// Each thread makes 125 calls, of which half block, and runs about `meanGap` times `scale` instructions between two.
std::shared_ptr<const Trace> blockingTrace(std::size_t threads, std::int64_t meanGap, std::int64_t scale = 1)
{
    using Kind = SchedulingEventKind;
    constexpr int calls = 125;
    std::mt19937_64 random(1);
    const auto gap = [&] { return scale * (1 + std::int64_t(random() % (2 * meanGap))); };
    SchedulingEvents events{.threads = std::vector<ThreadEvents>(threads)};
    for (ThreadEvents &thread : events.threads) {
        std::uint64_t now = 1 + random() % 1000;
        thread.events.push_back({0, now, Kind::Timestamp});
        for (int call = 0; call < calls; ++call) {
            const std::int64_t ordinal = thread.instructions += gap();
            const bool blocks = random() % 2 == 0;
            thread.events.push_back({ordinal, now += 50, Kind::Timestamp});
            thread.events.push_back({ordinal, 202, Kind::Syscall});
            thread.events.push_back({ordinal, 0, Kind::MaybeBlocking});
            thread.events.push_back({ordinal, now += blocks ? 600 + random() % 30'000 : 5, Kind::Timestamp});
        }
        thread.instructions += gap();
    }
    return test::eventTrace(std::move(events));
}

double simulationSeconds(const Trace &trace, const SchedulerOptions &options, int repeats = 5)
{
    return measure(
               [&] {
                   std::ignore = makeSchedule(trace, {ScheduleKind::Simulated, options}, {});
               },
               repeats)
        .cpuSeconds;
}

void measureScheduler(Context &context)
{
    const std::filesystem::path path = context.drmemtrace();
    Query query;
    const double coldOpen = measure([&] { query = test::openQuery(path); }, 3).cpuSeconds;
    printFigure("cold open (all figures here are CPU time)", coldOpen, "s");
    for (const std::int64_t cores : {4, 64}) {
        const double seconds = simulationSeconds(*query.trace, {.cores = cores});
        printFigure(fmt::format("simulation on {} cores", cores), seconds * 1000, "ms");
        printAtMost(fmt::format("simulation on {} cores / cold open", cores), seconds / coldOpen, 0.05);
    }

    for (const ScheduleKind kind : {ScheduleKind::Recorded, ScheduleKind::Simulated}) {
        query.schedule = makeSchedule(*query.trace, {kind}, {});
        const double seconds = measure([&] { std::ignore = makeTable("caches", query, {}); }, 3).cpuSeconds;
        printAtMost(fmt::format("caches on the {} schedule / cold open", nameOf(kind)), seconds / coldOpen, 3);
    }

    const SchedulerOptions large{.cores = 112, .exitIfFractionLeft = 0};
    constexpr std::int64_t meanGap = 70'000'000'000 / 6400 / 126;
    const auto published = blockingTrace(6400, meanGap);
    const auto tenfold = blockingTrace(6400, meanGap, 10);
    double dataCentre = INFINITY;
    double longer = INFINITY;
    // In turns, so that both meet the same noise.
    for (int round = 0; round < 10; ++round) {
        dataCentre = std::min(dataCentre, simulationSeconds(*published, large, 1));
        longer = std::min(longer, simulationSeconds(*tenfold, large, 1));
    }
    printFigure("6,400 threads, 70 billion instructions, 400,000 blocks, 112 cores", dataCentre, "s");
    printAtMost("that simulation / cold open", dataCentre / coldOpen, 3);
    printAtMost("ten times the instructions / that simulation", longer / dataCentre, 1);

    for (const std::int64_t cores : {1, 4}) {
        const SchedulerOptions crowded{.cores = cores, .exitIfFractionLeft = 0};
        const double few = simulationSeconds(*blockingTrace(640, 50), crowded, 3);
        const double many = simulationSeconds(*blockingTrace(6400, 50), crowded, 3);
        printFigure(fmt::format("6,400 threads, nearly all blocked, --cores {}", cores), many, "s");
        printFigure("that / a tenth of the threads", many / few, "");
    }
}

const Registered<Benchmark> schedulerBenchmark({"scheduler", 20, measureScheduler});

} // namespace
} // namespace corelane::bench
