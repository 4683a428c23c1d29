#include "core/analysis/profile/heapchart.h"
#include "core/analysis/schedule/charts.h"
#include "core/analysis/slices/durationschart.h"
#include "core/trace/slices.h"
#include "tests/support/namedstacks.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <numeric>
#include <random>

namespace corelane::test {
namespace {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;

/// Empty if the chart has no such series.
Numbers valuesIn(const Chart &chart, std::string_view series)
{
    const auto found = std::ranges::find(chart.series, series, &ChartSeries::name);
    return found == chart.series.end() ? Numbers() : found->values;
}

/// Core 0: main 1000-1004, main 1006-1010. Core 1: unknown 1000-1001, worker 1002-1005, a wait 1005-1007.
SmallSchedule twoCoreSchedule()
{
    SmallSchedule small(2);
    const ThreadIndex main = small.thread("main");
    const ThreadIndex worker = small.thread("worker");
    small.run(main, 0, {1000, 1004}, EndReason::Sleep, "futex");
    small.wake(worker, 1001, main);
    small.run(worker, 1, {1002, 1005}, EndReason::Exit);
    small.wake(main, 1004, worker);
    small.run(main, 0, {1006, 1010}, EndReason::End);
    small.schedule.cores[1].unknown = {{1000, 1001}};
    small.schedule.cores[1].waits = {{1005, 1007}};
    return small;
}

} // namespace

class TestCharts : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void utilizationKeepsWaitIdleAndUnknownApart()
    {
        const Chart chart = utilizationChart({twoCoreSchedule().query()}, {});
        QCOMPARE(valuesIn(chart, "Running"), Numbers({1, 1, 2, 2, 1, 0, 1, 1, 1, 1, 1}));
        QCOMPARE(valuesIn(chart, "Wait"), Numbers({0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0}));
        QCOMPARE(valuesIn(chart, "Unknown"), Numbers({1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
        QCOMPARE(valuesIn(chart, "Idle"), Numbers({0, 1, 0, 0, 1, 1, 0, 1, 1, 1, 1}));
        QCOMPARE(chart.keys.least, 0.0);
        QCOMPARE(chart.keys.most, 10.0);
        QCOMPARE(chart.headline, "1.10 of 2 cores busy on average (55%)");
    }

    void coresFollowTheRangeAndThreads()
    {
        Query query = twoCoreSchedule().query();
        query.range = {1003, 1007};
        query.threads = {{0}};
        const Chart chart = coresChart({query}, {});
        QCOMPARE(valuesIn(chart, "Running"), Numbers({0.5, 0}));
        QCOMPARE(valuesIn(chart, "Other threads"), Numbers({0, 0.5}));
        QCOMPARE(valuesIn(chart, "Wait"), Numbers({0, 0.5}));
        QCOMPARE(valuesIn(chart, "Idle"), Numbers({0.5, 0}));
    }

    void gapsOfAOneProcessRecordingAreNotIdle()
    {
        SmallSchedule small = twoCoreSchedule();
        small.schedule.gapsAreIdle = false;
        const Chart chart = coresChart({small.query()}, {});
        QCOMPARE(valuesIn(chart, "Idle"), Numbers());
        QCOMPARE(valuesIn(chart, "Not traced"), Numbers({0.2, 0.5}));
    }

    void switchesSplitThreeWays()
    {
        Query query = twoCoreSchedule().query();
        QCOMPARE(switchesChart({query}, {}).keys.categories, Names({"sleep", "exit"}));
        query.options.switchesBy = "syscall";
        QCOMPARE(switchesChart({query}, {}).keys.categories, Names({"futex", "none known"}));
        query.options.switchesBy = "thread";
        const Chart chart = switchesChart({.query = query, .rows = 1}, {});
        QCOMPARE(chart.keys.categories, Names({"main 100"}));
        QCOMPARE(valuesIn(chart, "sleep"), Numbers({1}));
        QCOMPARE(chart.headline, "2 switches, by thread; the 1 thread not shown had 50%");
    }

    void aHistogramHoldsEveryRunOnce()
    {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937_64 random(seed);
            SmallSchedule small(1);
            const ThreadIndex thread = small.thread("main");
            const Time least = seed % 2 == 0 ? 0 : Time(1) << seed;
            Time time = 0;
            for (int run = 0; run < 200; ++run) {
                const Time end = time + least + Time(random() % (std::uint64_t(1) << (random() % (seed + 1))));
                small.run(thread, 0, {std::exchange(time, end), end},
                          run % 2 == 0 ? EndReason::Preempt : EndReason::Sleep);
            }
            const Chart chart = runLengthsChart({small.query()}, {});
            for (const char *series : {"Ended by preemption", "Ended by sleep"}) {
                const Numbers counts = valuesIn(chart, series);
                QCOMPARE(std::reduce(counts.begin(), counts.end()), 100.0);
            }
            QVERIFY(chart.spots.size() <= 60);
            for (const ChartSpot &spot : chart.spots) {
                const double length = std::max(double(spot.evidence->span->length()), chart.keys.least);
                const double distance = chart.keys.isLogarithmic ? std::log10(length / spot.key) : length - spot.key;
                QVERIFY(std::abs(distance) <= chart.columnWidth * 0.5001);
            }
        }
    }

    void latencyLeadsToTheWorstWait()
    {
        const Chart chart = latencyChart({twoCoreSchedule().query()}, {});
        QCOMPARE(chart.keys.categories, Names({"main 100", "worker 101"}));
        QCOMPARE(valuesIn(chart, "Worst"), Numbers({2, 1}));
        QCOMPARE(chart.spots.front().evidence->span, std::optional(Span{1004, 1006}));
    }

    void theAccountNamesTheCauseThatGrew()
    {
        const auto sleepingFor = [](Time pause) {
            SmallSchedule small(1);
            small.run(small.thread("main"), 0, {0, 10}, EndReason::Sleep, "read");
            small.run(0, 0, {10 + pause, 20 + pause}, EndReason::Exit);
            return small.query();
        };
        const Chart chart = accountChart({sleepingFor(5), sleepingFor(35)}, {});
        QCOMPARE(valuesIn(chart, "free, with a thread blocked"), Numbers({5, 35, 5, 35}));
        QCOMPARE(chart.values.most, 55.0);
        QVERIFY2(chart.headline.ends_with("Grew most: blocked (+30 ns)."), chart.headline.c_str());
        QCOMPARE(accountChart({sleepingFor(5), sleepingFor(35), 4}, {}).keys.categories,
                 Names({"all core time: A", "all core time: B", "blocked: A", "blocked: B"}));
    }

    void durationsDefaultToTheLargestName()
    {
        SmallSchedule small = twoCoreSchedule();
        small.trace.slices = std::make_shared<Slices>(
            Slices{.names = {"brief", "long"},
                   .tracks = {{.thread = 0, .slices = {{{1000, 1001}, 0}, {{1001, 1004}, 1}, {{1004, 1010}, 1}}}}});
        Query query = small.query();
        const Chart chart = durationsChart({query}, {});
        QCOMPARE(valuesIn(chart, "Calls"), Numbers({1, 1}));
        QCOMPARE(chart.headline, "2 calls: median 3 ns, longest 6 ns, for long");
        QCOMPARE(chart.spots.back().evidence->span, std::optional(Span{1004, 1010}));
        query.options.name = "absent";
        QCOMPARE(durationsChart({query}, {}).headline, "The range holds no slice named \"absent\".");
    }

    void onlyRarelyUsedOldMemoryIsCold()
    {
        Trace trace;
        addNamedAllocations(
            trace, {{"main|hot", 1, 1024, 900, 5000}, {"main|cold", 2, 2048, 2000, 20}, {"main|brief", 4, 1024, 0, 0}});
        const Chart chart = heapChart({queryOf(std::make_shared<Trace>(trace))}, {});
        QCOMPARE(valuesIn(chart, "Cold, long-lived"), Numbers({100.0 * 20 / 2048}));
        QCOMPARE(chart.spots.front().key, 1e9);
        QCOMPARE(chart.spots.front().item, std::size_t(1));
        QCOMPARE(chart.headline, "2.00 KiB of 4.00 KiB (50%) is cold and long-lived, in 1 of 3 contexts");
    }

    void sizeDoesNotFollowTheTrace()
    {
        SmallSchedule small(1000);
        for (std::uint32_t core = 0; core < 1000; ++core)
            small.run(small.thread("worker"), core, {0, 100'000 + core});
        QCOMPARE(coresChart({small.query()}, {}).spots.size(), std::size_t(250));
        QCOMPARE(utilizationChart({small.query()}, {}).spots.size(), std::size_t(400));
    }
};

const Suite<TestCharts> chartsSuite;

} // namespace corelane::test

#include "tst_charts.moc"
