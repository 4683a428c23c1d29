#include "core/base/error.h"
#include "core/query/tablekind.h"
#include "core/scheduler/optionlist.h"
#include "core/scheduler/segments.h"
#include "tests/core/scheduler/plainscheduler.h"
#include "tests/support/eventtrace.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

#include <random>

namespace corelane::test {
namespace {

using EventKind = SchedulingEventKind;

class ScheduleDice {
public:
    explicit ScheduleDice(unsigned seed) : m_random(seed) {}

    std::int64_t below(std::int64_t bound) { return std::int64_t(m_random() % bound); }
    bool oneIn(int count) { return below(count) == 0; }
    std::int64_t among(std::initializer_list<std::int64_t> values) { return values.begin()[below(std::ssize(values))]; }

    ThreadEvents thread(std::int64_t threads)
    {
        ThreadEvents result{.instructions = oneIn(20) ? 0 : below(120), .timesSyscalls = !oneIn(10)};
        std::int64_t now = 1000 + below(30);
        std::int64_t ordinal = 0;
        const auto add = [&](EventKind kind, std::int64_t value = 0) {
            result.events.push_back({ordinal, std::uint64_t(value), kind});
        };
        add(EventKind::Timestamp, now);
        if (oneIn(8))
            add(EventKind::Unschedule);
        for (ordinal = below(20); ordinal <= result.instructions; ordinal += below(25)) {
            add(EventKind::Timestamp, now += below(5));
            if (!oneIn(5))
                add(EventKind::Syscall, 202);
            if (oneIn(2))
                add(EventKind::MaybeBlocking);
            if (oneIn(5))
                add(EventKind::Timeout, below(900));
            if (oneIn(2))
                add(std::array{EventKind::Direct, EventKind::Unschedule, EventKind::Schedule}[below(3)],
                    eventTid(below(threads + 1)));
            if (oneIn(5)) {
                add(EventKind::KernelStart);
                ordinal = std::min(result.instructions, ordinal + below(15));
                add(EventKind::KernelEnd);
            }
            add(EventKind::Timestamp, now += among({0, 15, 599, 600, 1500}));
        }
        return result;
    }

    /// Coarse times make for ties.
    ThreadEvents mostlyBlockedThread()
    {
        ThreadEvents result{.events = {{0, 1000, EventKind::Timestamp}}};
        std::uint64_t now = 1000;
        for (std::int64_t calls = 1 + below(12); calls > 0; --calls) {
            const std::int64_t ordinal = result.instructions += 1 + below(6);
            now += std::uint64_t(600 * (1 + below(10)) + (oneIn(4) ? below(50) : 0));
            result.events.insert(result.events.end(),
                                 {{ordinal, 0, EventKind::MaybeBlocking}, {ordinal, now, EventKind::Timestamp}});
        }
        ++result.instructions;
        return result;
    }

    SchedulerOptions options(std::int64_t threads)
    {
        SchedulerOptions result{.cores = 1 + below(7),
                                .quantum = among({1, 4, 20, 1000}),
                                .syscallSwitchUs = among({0, 900, 30'000'000}),
                                .blockMaxUs = among({1, 40, 150}),
                                .timeUnitsPerUs = double(among({1, 2, 5})) / 2,
                                .migrationThresholdUs = among({0, 1, 10, 80}),
                                .rebalancePeriodUs = among({0, 30, 100, 300}),
                                .stealPeriod = among({0, 1, 2, 7, 50}),
                                .exitIfFractionLeft = double(among({0, 0, 0, 0, 1, 3, 3, 10})) / 10,
                                .layoutSeed = 1 + below(1000),
                                .roundRobin = oneIn(3),
                                .ignoreTimestamps = oneIn(3),
                                .noDirectSwitches = oneIn(4),
                                .infiniteTimeouts = oneIn(3)};
        for (std::int64_t count = oneIn(2) ? below(4) : 0; count > 0; --count)
            result.priorities[eventTid(below(threads))] = int(below(5)) - 2;
        for (std::int64_t count = oneIn(3) ? below(8) : 0; count > 0; --count)
            result.bindings[eventTid(below(threads))].push_back(below(result.cores));
        return result;
    }

    /// Now and then inconsistent: an entry is lost, or out of order.
    SchedulingEvents recording()
    {
        SchedulingEvents result;
        for (std::int64_t id = 0, cpus = 1 + below(4); id < cpus; ++id)
            result.replayCpus.push_back({.id = 3 * id});
        result.threads.resize(1 + below(5));
        std::uint64_t now = 10;
        for (int entries = 0; entries < 25; ++entries) {
            const auto index = ThreadIndex(below(std::ssize(result.threads)));
            now += below(2);
            if (!oneIn(100))
                result.replayCpus[below(std::ssize(result.replayCpus))].entries.push_back(
                    {index, oneIn(100) ? 0 : now, result.threads[index].instructions});
            result.threads[index].instructions += below(6);
        }
        return result;
    }

private:
    std::mt19937 m_random;
};

Query scheduled(std::shared_ptr<const Trace> trace, const ScheduleChoice &choice)
{
    Query query{.trace = std::move(trace), .choice = choice};
    query.schedule = makeSchedule(*query.trace, choice, {});
    return query;
}

Query simulated(std::vector<ThreadEvents> threads, const SchedulerOptions &options, std::size_t workloads = 1)
{
    return scheduled(eventTrace({.threads = std::move(threads)}, workloads), {ScheduleKind::Simulated, options});
}

std::vector<int> stepsOf(const CoreLane &core)
{
    std::vector<int> steps(core.active.end, PlainCore::idle);
    for (const Run &run : core.runs)
        std::fill(steps.begin() + run.span.begin, steps.begin() + run.span.end, int(run.thread));
    for (const Span wait : core.waits)
        std::fill(steps.begin() + wait.begin, steps.begin() + wait.end, PlainCore::wait);
    return steps;
}

/// Empty if they agree.
QString differenceFrom(const PlainSchedule &plain, const Schedule &fast)
{
    for (std::size_t index = 0; index < plain.cores.size(); ++index) {
        PlainCore expected = plain.cores[index];
        const CoreLane &core = fast.cores[index];
        std::vector<int> steps = stepsOf(core);
        // The plain simulation idles on where the fast one sees that nothing more can happen.
        const bool idlesOn = plain.isStuck && fast.kind == ScheduleKind::Simulated;
        if (idlesOn)
            steps.resize(expected.steps.size(), PlainCore::idle);
        if (steps != expected.steps)
            return QString("core %1 differs from step %2")
                .arg(index)
                .arg(std::ranges::mismatch(steps, expected.steps).in1 - steps.begin());
        std::int64_t switches = 0;
        for (std::size_t step = 1; step < steps.size(); ++step)
            switches += std::int64_t(steps[step - 1] >= 0 && steps[step] != steps[step - 1]);
        expected.statistics["switches"] = switches;
        for (const Run &run : core.runs) {
            if (expected.reasons[run.span.end] != run.reason)
                return QString("core %1 has another reason at step %2").arg(index).arg(run.span.end);
        }
        for (const auto &[name, value] : core.statistics) {
            const bool isModelled = name != "voluntary_switches" && name != "observed_migrations";
            if (isModelled && !idlesOn && expected.statistics[name] != value)
                return QString("core %1 counts %2 %3").arg(index).arg(value).arg(name.c_str());
        }
    }
    return {};
}

/// Empty if every thread is on one core at a time, in order, as its states say, and each core's time adds up.
QString brokenProperty(const Query &query)
{
    const Schedule &schedule = *query.schedule;
    std::vector<std::vector<std::tuple<Time, Time, std::uint32_t, std::int64_t>>> runs(schedule.threads.size());
    for (std::uint32_t core = 0; core < schedule.cores.size(); ++core) {
        const CoreLane &lane = schedule.cores[core];
        for (std::size_t index = 0; index < lane.runs.size(); ++index) {
            const Run &run = lane.runs[index];
            if (run.span.empty() || run.span.length() != lane.instructions[index].count)
                return "a run is not as long as its instructions";
            runs[run.thread].emplace_back(run.span.begin, run.span.end, core, lane.instructions[index].first);
        }
        const std::vector<int> steps = stepsOf(lane);
        if (timeCovered(lane.runs, schedule.span) + timeCovered(lane.waits, schedule.span)
                + std::ranges::count(steps, PlainCore::idle)
            != lane.active.length())
            return "a core's instructions, waits and idles do not sum to its span";
    }
    for (ThreadIndex thread = 0; thread < runs.size(); ++thread) {
        const std::vector<StateChange> &changes = schedule.threads[thread];
        if (!std::ranges::is_sorted(changes, {}, &StateChange::time)
            || (!changes.empty() && changes.back().time > schedule.span.end))
            return "states are out of order";
        std::ranges::sort(runs[thread]);
        std::int64_t done = 0;
        Time freeFrom = 0;
        for (const auto &[begin, end, core, first] : runs[thread]) {
            if (begin < std::exchange(freeFrom, end))
                return "a thread is on two cores at once";
            if (first != std::exchange(done, done + end - begin))
                return "a thread's instructions are out of order";
            const std::size_t state = schedule.stateIndexAt(thread, begin);
            if (changes[state] != StateChange{begin, core, ThreadState::Running}
                || schedule.stateSpan(thread, state).end != end)
                return "a run has no state of its own";
        }
        if (std::ranges::count(changes, ThreadState::Running, &StateChange::state) != std::ssize(runs[thread]))
            return "a running state has no run";
        if (done != query.trace->threads[thread].totals->instructions && schedule.warnings.empty())
            return "work was dropped without a warning";
    }
    return {};
}

ThreadEvents blockingThread(std::int64_t before, std::uint64_t latencyUs, std::int64_t after)
{
    return {.instructions = before + after,
            .events = {{0, 1, EventKind::Timestamp},
                       {before, 202, EventKind::Syscall},
                       {before, 0, EventKind::MaybeBlocking},
                       {before, 1 + latencyUs, EventKind::Timestamp}}};
}

ThreadEvents callingThread(EventKind kind, TargetId target = 0)
{
    return {.instructions = 10, .events = {{4, 202, EventKind::Syscall}, {4, std::uint64_t(target), kind}}};
}

bool scheduleWarnsOf(const Query &query, std::string_view text)
{
    return std::ranges::any_of(query.schedule->warnings,
                               [&](const std::string &warning) { return warning.find(text) != std::string::npos; });
}

} // namespace

class TestScheduler : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void simulationEqualsThePlainVersion()
    {
        const int seeds = std::max(400, qEnvironmentVariableIntValue("CORELANE_TEST_SEEDS"));
        for (int seed = 0; seed < seeds; ++seed) {
            ScheduleDice dice(seed);
            std::vector<ThreadEvents> threads(1 + dice.below(dice.among({3, 14})));
            for (ThreadEvents &thread : threads)
                thread = dice.thread(std::ssize(threads));
            const Query query = simulated(threads, dice.options(std::ssize(threads)));
            const PlainSchedule plain =
                simulatePlainly(*query.trace->schedulingEvents, query.choice.options, query.extent().end + 1000);
            const QString fault = differenceFrom(plain, *query.schedule) + brokenProperty(query);
            QVERIFY2(fault.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(fault)));
            QCOMPARE(scheduleWarnsOf(query, "cannot go on"), plain.isStuck);
        }
    }

    void crowdedQueuesEqualThePlainVersion()
    {
        const int seeds = std::max(50, qEnvironmentVariableIntValue("CORELANE_TEST_SEEDS"));
        for (int seed = 0; seed < seeds; ++seed) {
            ScheduleDice dice(seed);
            std::vector<ThreadEvents> threads(10 + dice.below(30));
            for (ThreadEvents &thread : threads)
                thread = dice.oneIn(8) ? dice.thread(std::ssize(threads)) : dice.mostlyBlockedThread();
            SchedulerOptions options = dice.options(std::ssize(threads));
            options.blockMaxUs = dice.among({150, 600});
            options.rebalancePeriodUs *= 3;
            const Query query = simulated(threads, options);
            const PlainSchedule plain =
                simulatePlainly(*query.trace->schedulingEvents, options, query.extent().end + 2000);
            const QString fault = differenceFrom(plain, *query.schedule) + brokenProperty(query);
            QVERIFY2(fault.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(fault)));
        }
    }

    void replayEqualsThePlainVersion()
    {
        int stuck = 0;
        for (int seed = 0; seed < 1000; ++seed) {
            const Query query = scheduled(eventTrace(ScheduleDice(seed).recording()), {ScheduleKind::Replay});
            const PlainSchedule plain = replayPlainly(*query.trace->schedulingEvents);
            const QString fault = differenceFrom(plain, *query.schedule) + brokenProperty(query);
            QVERIFY2(fault.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(fault)));
            QCOMPARE(scheduleWarnsOf(query, "inconsistent"), plain.isStuck);
            stuck += int(plain.isStuck);
        }
        QVERIFY(stuck > 10 && stuck < 500);
    }

    void segmentsDropRepeatsAndMergeNeighbours()
    {
        const auto segments = scheduler::segmentsOf(
            {{0, {{0, 1, 0}, {0, 2, 0}, {0, 3, 5}, {1, 4, 0}, {0, 6, 9}}}, {1, {{1, 5, 0}, {0, 7, 12}}}});
        QStringList texts;
        for (std::size_t cpu = 0; cpu < segments.size(); ++cpu) {
            for (const scheduler::Segment &one : segments[cpu])
                texts << QString("%1 %2 %3 %4-%5")
                             .arg(cpu)
                             .arg(one.thread)
                             .arg(one.timestamp)
                             .arg(one.start)
                             .arg(std::min<qint64>(one.stop, 99));
        }
        QCOMPARE(texts, QStringList({"0 0 1 0-12", "1 1 5 0-99", "1 0 7 12-99"}));
    }

    void aBlockedThreadNamesItsCallAndIsRunnableOnceItsPauseEnds()
    {
        const Query query = simulated({blockingThread(10, 1000, 5), {.instructions = 300, .events = {{0, 2}}}},
                                      {.cores = 1, .timeUnitsPerUs = 1});
        QCOMPARE(query.schedule->blockCauses, std::vector<std::string>{"futex"});
        const std::vector<StateChange> expected{{0, 0, ThreadState::Running},
                                                {10, 0, ThreadState::Blocked},
                                                {110, StateChange::noDetail, ThreadState::Runnable, true},
                                                {310, 0, ThreadState::Running},
                                                {315, StateChange::noDetail, ThreadState::Absent}};
        QCOMPARE(query.schedule->threads[0], expected);
        QCOMPARE(rowsOf("cores", query, {"switches", "voluntary_switches", "observed_migrations"}),
                 QStringList("2 2 0"));
    }

    void aWakeNamesItsWaker()
    {
        for (const EventKind kind : {EventKind::Direct, EventKind::Schedule}) {
            const Query query =
                simulated({callingThread(EventKind::Unschedule), callingThread(kind, eventTid(0))}, {.cores = 1});
            QCOMPARE(query.schedule->threads[0][2], (StateChange{8, 1, ThreadState::Runnable, true}));
        }
    }

    void workloadsKeepTheirTidsAndClocksApart()
    {
        const auto stamped = [](std::uint64_t stamp, ThreadEvents thread) {
            thread.events.insert(thread.events.begin(), {0, stamp, EventKind::Timestamp});
            return thread;
        };
        const Query query =
            simulated({stamped(5000, {.instructions = 3}), stamped(5009, {.instructions = 3}),
                       stamped(10, callingThread(EventKind::Direct, eventTid(1))), stamped(30, {.instructions = 3})},
                      {.cores = 1, .blockMaxUs = 1}, 2);
        std::vector<ThreadIndex> order;
        for (const Run &run : query.schedule->cores[0].runs)
            order.push_back(run.thread);
        QCOMPARE(order, (std::vector<ThreadIndex>{0, 2, 3, 2, 1}));
    }

    void droppedWorkIsReportedAndASweepKeepsIt()
    {
        Query query = simulated(std::vector<ThreadEvents>(20, {.instructions = 100}), {.cores = 1});
        QVERIFY(scheduleWarnsOf(query, "2 threads unfinished and 200 instructions"));
        QVERIFY(scheduleWarnsOf(query, "--exit-if-fraction-left 0"));
        query.options.sweepSimulates = true;
        query.options.sweepCores = {4, 2};
        // All cores but the last to finish idle for a step first.
        QCOMPARE(rowsOf("sweep", query, {"cores", "span", "switches"}), QStringList({"2 1001 19", "4 501 19"}));
        const Table sweep = makeTable("sweep", query, {});
        QCOMPARE(sweep.cell(1, *sweep.findColumn("speedup")).number(), 2000.0 / 501);
        query.options = {.sweepCores = {1}, .sweepStopsEarly = true};
        QCOMPARE(rowsOf("sweep", query, {"span"}), QStringList("1800"));
        query.options = {};
        QCOMPARE(rowsOf("sweep", query, {"cores"}), QStringList({"1", "2", "4", "8", "16", "32"}));
    }

    void threadsAsleepForEverAreWokenWithAWarning()
    {
        const Query query = simulated({callingThread(EventKind::Unschedule)},
                                      {.cores = 64, .stealPeriod = 1, .infiniteTimeouts = true});
        QVERIFY(scheduleWarnsOf(query, "asleep with no timeout"));
        QCOMPARE(rowsOf("runs", query, {"instructions"}), QStringList({"4", "6"}));
    }

    void idleCoresCostNothingWhileAThreadIsBlocked()
    {
        const Query query =
            simulated({blockingThread(1, 1'000'000'000, 1)},
                      {.cores = 8, .blockMaxUs = 1'000'000'000, .rebalancePeriodUs = 1'000'000'000, .stealPeriod = 1});
        QCOMPARE(rowsOf("runs", query, {"start"}), QStringList({"0", "100000000001"}));
    }

    void impossibleRequestsAreRefused()
    {
        const std::vector<ThreadEvents> one{{.instructions = 1'000'000'000}};
        QVERIFY_THROWS_EXCEPTION(UsageError, simulated(one, {.cores = 2, .bindings = {{eventTid(0), {2}}}}));
        QVERIFY_THROWS_EXCEPTION(UsageError, simulated(one, {.priorities = {{7, 1}}}));
        QVERIFY_THROWS_EXCEPTION(UsageError, simulated(one, {.cores = 0}));
        QVERIFY_THROWS_EXCEPTION(UsageError, simulated(one, {.blockScale = std::nan("")}));
        QVERIFY_THROWS_EXCEPTION(Error, simulated(one, {.quantum = 1}));
        QVERIFY_THROWS_EXCEPTION(
            Error,
            simulated({blockingThread(1, UINT64_MAX - 1, 1)},
                      {.blockMaxUs = 1'000'000'000'000'000, .rebalancePeriodUs = 1'000'000'000'000'000}));
        QVERIFY_THROWS_EXCEPTION(Error, scheduled(eventTrace({.threads = one}), {ScheduleKind::Replay}));
        QVERIFY_THROWS_EXCEPTION(Error, scheduled(std::make_shared<Trace>(), {ScheduleKind::Simulated}));
    }

    void aStopRequestEndsALongSimulation()
    {
        std::stop_source stop;
        const Job job{.stop = stop.get_token(), .onProgress = [&](auto, auto) { stop.request_stop(); }};
        const auto trace = eventTrace({.threads = {{.instructions = 1'000'000'000'000}}});
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, std::ignore = makeSchedule(*trace, {ScheduleKind::Simulated, {.rebalancePeriodUs = 0}}, job));
    }

    void argumentsNameWhatDiffersFromTheDefaults()
    {
        const SchedulerOptions options{.cores = 8,
                                       .quantum = 1'000'000'000'000,
                                       .blockScale = 0.25,
                                       .roundRobin = true,
                                       .priorities = {{5, -1}},
                                       .bindings = {{6, parseCoreList("0, 2-3")}}};
        QCOMPARE(fmt::to_string(fmt::join(argumentsFor(ScheduleChoice{ScheduleKind::Simulated, options}), " ")),
                 "--schedule simulated --cores 8 --quantum 1000000000000 --block-scale 0.25 --round-robin --priority "
                 "5=-1 --bind 6=0,2,3");
        for (const char *wrong : {"", "1,", "3-1", "x", "99999"})
            QVERIFY_THROWS_EXCEPTION(UsageError, std::ignore = parseCoreList(wrong));
    }
};

const Suite<TestScheduler> schedulerSuite;

} // namespace corelane::test

#include "tst_scheduler.moc"
