#include "core/base/error.h"
#include "core/predict/predictor.h"
#include "core/query/tablekind.h"
#include "core/trace/prediction.h"
#include "core/trace/slices.h"
#include "core/trace/synchronization.h"
#include "tests/support/loggedprogram.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <random>

namespace corelane::test {
namespace {

std::shared_ptr<const Trace> clerks(int threads, std::size_t cores)
{
    const Actions entry{{Action::Work, ms, "parse"},
                        {Action::Lock, 1, "post"},
                        {Action::Work, 3 * ms, "post"},
                        {Action::Unlock, 1, "post"}};
    return recordLogged({std::vector(std::size_t(threads), timesOver(160 / threads, entry)), cores});
}

/// Semaphores 1 and 2 count the items in two queues.
std::shared_ptr<const Trace> threeStages(std::size_t cores)
{
    return recordLogged({{timesOver(100, {{Action::Work, ms / 2, "read"}, {Action::Post, 1}}),
                          timesOver(100, {{Action::Take, 1}, {Action::Work, 3 * ms, "filter"}, {Action::Post, 2}}),
                          timesOver(100, {{Action::Take, 2}, {Action::Work, ms / 2, "write"}})},
                         cores});
}

Query predicted(const std::shared_ptr<const Trace> &trace, const WhatIf &whatIf)
{
    Query query{.trace = trace, .choice = {ScheduleKind::Predicted, {}, whatIf}};
    query.schedule = makeSchedule(*trace, query.choice, {});
    return query;
}

bool isNear(const Query &query, double milliseconds)
{
    const double got = double(query.span().length()) / ms;
    if (std::abs(got / milliseconds - 1) < 0.05)
        return true;
    qWarning() << "predicted" << got << "ms, not" << milliseconds;
    return false;
}

/// Locks are nested in any order, and held across waits, so another order of the threads may well deadlock.
LoggedRun randomRun(unsigned seed)
{
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return std::int64_t(random() % limit); };
    LoggedRun run{.cores = std::size_t(1 + below(3)), .lostShare = seed % 3 == 0 ? 0.1 : 0, .seed = seed};
    run.threads.resize(std::size_t(2 + below(4)));
    for (Actions &actions : run.threads) {
        std::vector<std::int64_t> held;
        for (int count = 0; count < 60; ++count) {
            const std::int64_t choice = below(12);
            const std::int64_t lock = below(4);
            if (choice < 3 && held.size() < 2 && std::ranges::count(held, lock) == 0) {
                actions.push_back({choice == 0 ? Action::ReadLock : Action::Lock, lock});
                held.push_back(lock);
            } else if (choice < 7 && !held.empty()) {
                actions.push_back({Action::Unlock, held.back()});
                held.pop_back();
            } else if (choice == 7) {
                actions.insert(actions.end(), {{Action::Post, 9}, {Action::Work, below(200'000)}, {Action::Take, 9}});
            } else {
                actions.push_back(
                    {choice == 8 ? Action::Sleep : Action::Work, below(400'000), choice == 9 ? "slow" : "main"});
            }
        }
        for (const std::int64_t lock : held)
            actions.push_back({Action::Unlock, lock});
        actions.push_back({Action::Barrier, std::ssize(run.threads)});
    }
    return run;
}

class TestPredictor : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLockBoundsTheSpeedup()
    {
        const std::shared_ptr<const Trace> trace = clerks(16, 1);
        QVERIFY(isNear(predicted(trace, {1}), 640));
        QVERIFY(isNear(predicted(trace, {16}), 490));
        QVERIFY(isNear(predicted(trace, {.cores = 16, .withoutLocks = {"lock1"}}), 40.5));
        QVERIFY(isNear(predicted(trace, {16, {{"post", 2}}}), 250));
        QVERIFY(isNear(predicted(trace, {16, {{"parse", 2}}}), 490));
        QVERIFY(isNear(predicted(clerks(4, 2), {1}), 640));
    }

    void onlyTheSlowestStageGains()
    {
        const Query query = predicted(threeStages(1), {3});
        QVERIFY(isNear(query, 303));
        const Table gains = makeTable("gains", query, {});
        QCOMPARE(rowsOf(gains, {"function"}).first(), "filter");
        const std::size_t gain = gains.findColumn("gain").value();
        QVERIFY(std::abs(gains.cell(0, gain).number().value() - 0.49) < 0.03);
        QVERIFY(std::abs(gains.cell(0, gains.findColumn("share").value()).number().value() - 0.75) < 0.03);
        QCOMPARE(gains.rowCount, 3U);
        QVERIFY(gains.cell(1, gain).number() < 0.01);
    }

    void aSleepTakesAsLongUnlessItIsFaster()
    {
        const auto trace =
            recordLogged({{timesOver(10, {{Action::Work, 2 * ms, "serve"}, {Action::Sleep, 8 * ms, "back_off"}})}});
        QVERIFY(isNear(predicted(trace, {8}), 100));
        QVERIFY(isNear(predicted(trace, {1, {{"back_off", 2}}}), 60));
    }

    void briefBlocksWithoutWakeUpsTakeNoLongerThanTheyDid()
    {
        SmallSchedule small(1);
        small.schedule.recordsWakes = false;
        const ThreadIndex thread = small.thread("db");
        Synchronization logged{.isLogged = true};
        for (Time time = 0; time < 10 * ms; time += 20'000) {
            small.run(thread, 0, {time, time + 10'000});
            logged.waits.push_back(
                {.span = {time + 9'000, time + 21'000}, .blocked = 10'000, .thread = thread, .kind = WaitKind::Io});
        }
        small.run(thread, 0, {10 * ms, 11 * ms}, EndReason::Exit);
        small.trace.synchronization = std::make_shared<const Synchronization>(logged);
        QVERIFY(isNear(predicted(small.build(), {1}), 11));
    }

    void aHousekeeperDoesNotHoldTheEnd()
    {
        const auto trace = recordLogged(
            {.threads = {{{Action::Work, 200 * ms, "job"}}, timesOver(19, {{Action::Sleep, 10 * ms, "watch"}})},
             .cores = 2,
             .hasMain = true});
        QVERIFY(isNear(predicted(trace, {2, {{"job", 2}}}), 100));
    }

    void samplesSlicesAndWaitsMove()
    {
        Trace trace = *recordLogged(
            {std::vector(2, Actions{{Action::Work, 50 * ms, "first"}, {Action::Work, 50 * ms, "second"}})});
        Slices slices{.names = {"late half"}, .tracks = {{.thread = 0, .slices = {{{100 * ms, 198 * ms}}}}}};
        trace.slices = std::make_shared<const Slices>(std::move(slices));
        Query query = predicted(std::make_shared<const Trace>(trace), {2});
        const Span moved = query.events().slices->tracks[0].slices[0].span;
        QVERIFY(std::abs(moved.begin - 50 * ms) < 2 * ms && std::abs(moved.end - 99 * ms) < 2 * ms);
        query.range = {55 * ms, 100 * ms};
        QCOMPARE(rowsOf("functions", query, {"function"}), QStringList{"second"});

        const Query locked = predicted(clerks(4, 1), {4});
        QCOMPARE(rowsOf("locks", locked, {"name", "acquisitions", "holder"}), QStringList{"lock1 160 post"});
        QCOMPARE(rowsOf("findings", locked, {"kind", "object"}).first(), "contention lock1");
    }

    void saysHowFarToTrustIt()
    {
        const Table cores = makeTable("cores", predicted(clerks(4, 2), {4}), {});
        QVERIFY(std::ranges::any_of(cores.notes, [](const std::string &note) {
            return note.find("unchanged run on 2 cores") != std::string::npos
                && note.find("memory bandwidth") != std::string::npos;
        }));
    }

    void anUnknownNameListsNearOnes()
    {
        for (const WhatIf &whatIf : {WhatIf{.faster = {{"pots"}}}, WhatIf{.withoutLocks = {"lock2"}}}) {
            try {
                std::ignore = predicted(clerks(2, 1), whatIf);
                QFAIL("it was taken");
            } catch (const UsageError &error) {
                QVERIFY2(QString(error.what()).contains(whatIf.faster.empty() ? "are: lock1" : "are: post"),
                         error.what());
            }
        }
    }

    void followsWakeUpsAlone()
    {
        Trace trace = *clerks(4, 2);
        trace.synchronization = nullptr;
        QVERIFY(QString::fromStdString(whyUnpredictable(trace)).contains("corelane record"));
        Schedule schedule = *trace.recorded;
        schedule.recordsWakes = true;
        trace.recorded = std::make_shared<const Schedule>(schedule);
        const Query query = predicted(std::make_shared<const Trace>(trace), {1});
        QVERIFY(isNear(query, 645));
        QVERIFY(query.schedule->prediction->notes.back().find("coarser") != std::string::npos);
    }

    void theSamplesMainThreadEndsLast()
    {
        const std::shared_ptr<const Trace> trace = openQuery(samplePath()).trace;
        for (const std::int64_t cores : {1, 2, 3, 8, 64}) {
            const Query query = predicted(trace, {cores});
            std::int64_t instructions = 0;
            for (ThreadIndex thread = 0; thread < trace->threads.size(); ++thread) {
                const bool isMain = trace->threads[thread].pid == trace->threads[thread].tid;
                QCOMPARE(query.schedule->threads[thread].back().time == query.span().end, isMain);
                instructions += trace->threads[thread].totals->instructions;
            }
            for (const CoreLane &core : query.schedule->cores) {
                for (const InstructionRange &range : core.instructions)
                    instructions -= range.count;
            }
            QCOMPARE(instructions, 0);
            QVERIFY(cores > 1
                    || timeCovered(query.schedule->cores[0].runs, query.span()) > query.span().length() / 10 * 9);
        }
    }

    void keepsItsPromises_data()
    {
        QTest::addColumn<unsigned>("seed");
        for (unsigned seed = 1; seed <= 60; ++seed)
            QTest::addRow("seed %u", seed) << seed;
    }

    void keepsItsPromises()
    {
        QFETCH(unsigned, seed);
        const std::shared_ptr<const Trace> trace = recordLogged(randomRun(seed));
        const predict::TaskGraph graph = predict::taskGraphOf(*trace, trace->synchronization, {});
        for (const std::uint32_t cores : {1U, 2U, 7U}) {
            const predict::Outcome outcome = predict::simulate(graph, cores, predict::Detail::Everything, {});
            std::vector<Time> ran(graph.threads.size());
            for (const std::vector<Run> &runs : outcome.runs) {
                for (std::size_t index = 0; index < runs.size(); ++index) {
                    ran[runs[index].thread] += runs[index].span.length();
                    QVERIFY(index == 0 || runs[index - 1].span.end <= runs[index].span.begin);
                }
            }
            std::vector<Time> opened(graph.postsNeeded.size());
            std::vector<Time> passed(graph.postsNeeded.size(), INT64_MAX);
            for (ThreadIndex thread = 0; thread < graph.threads.size(); ++thread) {
                QCOMPARE(ran[thread], graph.threads[thread].work);
                QCOMPARE(outcome.steps[thread].size() + 1, graph.threads[thread].steps.size());
                QVERIFY(std::ranges::is_sorted(outcome.states[thread], {}, &StateChange::time));
                for (std::size_t index = 0; index < outcome.steps[thread].size(); ++index) {
                    const predict::Step &step = graph.threads[thread].steps[index];
                    if (step.kind == predict::StepKind::Post)
                        opened[step.operand] = std::max(opened[step.operand], outcome.steps[thread][index].end);
                    else if (step.kind == predict::StepKind::Await)
                        passed[step.operand] = std::min(passed[step.operand], outcome.steps[thread][index].end);
                }
            }
            QVERIFY(std::ranges::equal(opened, passed, std::less_equal()));

            const Query query = predicted(trace, {cores});
            const std::vector<Hold> &holds = query.events().synchronization->holds;
            for (auto hold = holds.begin(); hold != holds.end(); ++hold) {
                for (auto later = hold + 1; later != holds.end() && later->object == hold->object; ++later)
                    QVERIFY(later->span.begin >= hold->span.end || (hold->isShared && later->isShared));
            }
            for (const char *table : {"findings", "waits", "locks", "account", "critical-path", "functions"})
                std::ignore = makeTable(table, query, {});
        }
    }

    void theCommandLineChoosesTheSchedule()
    {
        const auto scope = [](std::vector<std::string> words) {
            words.insert(words.begin(), {"summary", samplePath()});
            const Finished finished = runCorelane(words);
            return finished.out + finished.err + QString("status %1").arg(finished.status);
        };
        QVERIFY(scope({"--cores", "3"}).contains("predicted schedule on 3 cores"));
        QVERIFY(scope({"--cores", "3", "--schedule", "simulated"}).contains("simulated schedule on 3 cores"));
        QVERIFY(scope({"--cores", "3", "--quantum", "5000"}).contains("simulated schedule on 3 cores"));
        QVERIFY(scope({"--faster", "main=2"}).contains("main twice as fast"));
        for (const char *wrong : {"main", "main=0", "=2", "main=nan", "no_such_function=2"})
            QVERIFY2(scope({"--faster", wrong}).endsWith("status 2"), wrong);
        QVERIFY(scope({"--faster", "main=2", "--quantum", "5000"}).endsWith("status 2"));
    }
};

const Suite<TestPredictor> predictorSuite;

} // namespace
} // namespace corelane::test

#include "tst_predictor.moc"
