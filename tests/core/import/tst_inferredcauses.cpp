#include "core/analysis/schedule/criticalpath.h"
#include "core/import/waits/handovers.h"
#include "core/predict/predictor.h"
#include "core/symbols/profilebuilder.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/suite.h"

namespace corelane::test {
namespace {

/// The waits of `calls`, which are by thread, of four threads that run all along. Thread N has the pid 100 + N.
Synchronization linkedCalls(const std::vector<LoggedCall> &calls)
{
    SmallSchedule small(4);
    small.schedule.recordsWakes = false;
    for (std::uint32_t core = 0; core < 4; ++core) {
        small.run(small.thread("any"), core, {0, 2000 * ms});
        small.trace.threads.back().pid = 100 + core;
    }
    return linkCalls(calls, *small.build(), {});
}

LoggedCall signalAt(Time time, ThreadIndex thread, WaitLogCall call, std::uint64_t object)
{
    return {.span = {time, time}, .object = object, .thread = thread, .action = WaitLogSignal, .call = call};
}

/// Four bytes, on the thread's own socket.
LoggedCall moves(WaitLogCall call, ThreadIndex thread, Time time)
{
    return {.span = {time, time + 5}, .object = 70 + thread, .result = 4, .thread = thread, .call = call};
}

/// After a second, a timer's thread holds the worker up for a moment and wakes an idle helper. The worker then stops
/// it.
std::shared_ptr<const Trace> safepoint()
{
    constexpr Time stop = 1000 * ms;
    constexpr Time end = 1100 * ms;
    SmallSchedule small(3);
    const ThreadIndex worker = small.thread("worker");
    const ThreadIndex timer = small.thread("timer");
    const ThreadIndex helper = small.thread("helper");
    small.run(timer, 1, {0, ms});
    small.run(helper, 2, {0, ms});
    small.run(worker, 0, {0, stop + ms});
    small.wake(timer, stop);
    small.run(timer, 1, {stop, stop + 3 * ms});
    small.wake(worker, stop + 2 * ms, timer);
    small.wake(helper, stop + 2 * ms, timer);
    small.run(helper, 2, {stop + 2 * ms, stop + 3 * ms}, EndReason::Exit);
    small.run(worker, 0, {stop + 2 * ms, end}, EndReason::Exit);
    small.wake(timer, end, worker);
    small.run(timer, 1, {end, end + ms}, EndReason::Exit);
    const auto waitOn = [](std::uint64_t object, ThreadIndex thread, Span span, WaitLogOutcome outcome = WaitLogDone) {
        return LoggedCall{
            .span = span, .object = object, .thread = thread, .call = WaitLogCondition, .outcome = outcome};
    };
    const std::vector calls{waitOn(8, worker, {stop + ms, stop + 2 * ms}),
                            signalAt(end, worker, WaitLogCondition, 16),
                            waitOn(16, timer, {ms, stop}, WaitLogTimedOut),
                            signalAt(stop + 2 * ms, timer, WaitLogCondition, 8),
                            signalAt(stop + 2 * ms, timer, WaitLogCondition, 24),
                            waitOn(16, timer, {stop + 3 * ms, end}),
                            waitOn(24, helper, {ms, stop + 2 * ms})};
    Synchronization logged = linkCalls(calls, *small.build(), {});
    measureWaits(logged, small.schedule);
    small.trace.synchronization = std::make_shared<const Synchronization>(logged);
    ProfileBuilder samples({.name = "cpu-clock", .unit = "nanoseconds", .periodNanoseconds = ms, .timed = true});
    const std::uint32_t location = samples.location({.frames = {samples.frame("job", "app")}});
    for (Time time = ms / 2; time < end; time += ms)
        samples.add({time, ms, samples.stack({&location, 1}), worker});
    small.trace.profiles = {std::make_shared<const Profile>(samples.finish())};
    return small.build();
}

class TestInferredCauses : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void yieldsEndWithTheWakeThatIsSentMeanwhile()
    {
        const auto wakerWith = [](Time wake) {
            return linkedCalls({{.span = {10, 20}, .thread = 0, .call = WaitLogYield},
                                {.span = {30, 60}, .thread = 0, .call = WaitLogYield},
                                signalAt(wake, 1, WaitLogFutex, 8)})
                .waits.at(0)
                .waker;
        };
        QCOMPARE(wakerWith(40), 1U);
        QCOMPARE(wakerWith(15), noThread);
        QCOMPARE(wakerWith(70), noThread);
    }

    void aSignalEndsItsProcesssLoopOfPolls()
    {
        const auto endingsWith = [](std::uint64_t pid) {
            const Synchronization all =
                linkedCalls({{.span = {0, 200 * ms}, .thread = 0, .call = WaitLogPoll, .outcome = WaitLogTimedOut},
                             {.span = {200 * ms, 300 * ms}, .thread = 0, .call = WaitLogPoll},
                             signalAt(299 * ms, 1, WaitLogKill, pid)});
            return std::pair(all.waits.at(0).ending, all.waits.at(1).ending);
        };
        QCOMPARE(endingsWith(100), std::pair(WaitEnding::Retried, WaitEnding::Gate));
        QCOMPARE(endingsWith(102), std::pair(WaitEnding::Elapsed, WaitEnding::Elapsed));
    }

    void aLongPollEndsWithTheWriteJustBefore()
    {
        const auto wakerWith = [](Time write) {
            return linkedCalls(
                       {{.span = {0, 1000 * ms}, .thread = 0, .call = WaitLogPoll},
                        {.span = {write, write + 1}, .object = 7, .result = 1, .thread = 1, .call = WaitLogPipeWrite}})
                .waits.at(0)
                .waker;
        };
        QCOMPARE(wakerWith(999 * ms), 1U);
        QCOMPARE(wakerWith(900 * ms), noThread);
    }

    void aFailedTryDoesNotEndARetry()
    {
        const auto take = [](Span span, WaitLogOutcome outcome) {
            return LoggedCall{.span = span, .object = 8, .thread = 0, .call = WaitLogSemaphore, .outcome = outcome};
        };
        const Synchronization all = linkedCalls({take({0, 50}, WaitLogTimedOut), take({51, 52}, WaitLogFailed),
                                                 take({53, 80}, WaitLogDone), signalAt(70, 1, WaitLogSemaphore, 8)});
        QCOMPARE(all.waits.at(0).ending, WaitEnding::Retried);
    }

    void aSocketsReadFollowsItsOtherEnd()
    {
        // Both connections carry as many bytes, so only the order of the calls tells them apart.
        const Synchronization all = linkedCalls({moves(WaitLogLocalWrite, 0, 10), moves(WaitLogLocalWrite, 0, 90),
                                                 moves(WaitLogLocalWrite, 1, 20), moves(WaitLogLocalWrite, 1, 30),
                                                 moves(WaitLogLocalRead, 2, 40), moves(WaitLogLocalRead, 2, 60),
                                                 moves(WaitLogLocalRead, 3, 50), moves(WaitLogLocalRead, 3, 100)});
        for (const auto &[reader, writer] : {std::pair(2U, 1U), {3U, 0U}})
            QCOMPARE(std::ranges::count(all.waitsOf(reader), writer, &Wait::waker), 2);
    }

    void twoClientsAreNotEachOthersServer()
    {
        const Synchronization all = linkedCalls({moves(WaitLogLocalWrite, 0, 10), moves(WaitLogLocalRead, 0, 50),
                                                 moves(WaitLogLocalWrite, 1, 20), moves(WaitLogLocalRead, 1, 90),
                                                 moves(WaitLogLocalRead, 2, 30), moves(WaitLogLocalWrite, 2, 40),
                                                 moves(WaitLogLocalRead, 3, 70), moves(WaitLogLocalWrite, 3, 80)});
        QCOMPARE(all.waitsOf(0).back().waker, 2U);
        QCOMPARE(all.waitsOf(1).back().waker, 3U);
    }

    void aPollGoesByItsReadBeforeASignal()
    {
        const Synchronization all =
            linkedCalls({{.span = {0, 100}, .thread = 0, .call = WaitLogPoll},
                         {.span = {110, 120}, .object = 7, .result = 1, .thread = 0, .call = WaitLogPipeRead},
                         {.span = {90, 105}, .object = 7, .result = 1, .thread = 1, .call = WaitLogPipeWrite},
                         signalAt(95, 2, WaitLogKill, 100)});
        QCOMPARE(all.waits.at(0).waker, 1U);
    }

    void aLoopbackWakeUpHasTheWriterAsItsWaker()
    {
        SmallSchedule small(2);
        const ThreadIndex server = small.thread("server");
        const ThreadIndex client = small.thread("client");
        small.run(server, 0, {0, 10});
        small.run(client, 1, {0, 100});
        small.wake(server, 52);
        small.run(server, 0, {60, 100});
        const std::vector<LoggedCall> calls{
            {.span = {5, 65}, .object = 1, .result = 4, .thread = server, .call = WaitLogLocalRead},
            {.span = {45, 50}, .object = 2, .result = 4, .thread = client, .call = WaitLogLocalWrite}};
        const Schedule schedule = withHandovers(*small.build()->recorded, linkCalls(calls, *small.build(), {}));
        QCOMPARE(schedule.threads[server][schedule.stateIndexAt(server, 55)].waker(), client);
    }

    void aLockThatAThreadHoldsAllItsLifeIsAJoin()
    {
        const auto kindWith = [](Time release, Time held) {
            const auto take = [](ThreadIndex thread, Span span) {
                return LoggedCall{.span = span, .object = 8, .thread = thread, .call = WaitLogSemaphore};
            };
            return linkedCalls({take(0, {ms, release + ms}), signalAt(release + ms + held, 0, WaitLogSemaphore, 8),
                                take(1, {0, 1}), signalAt(release, 1, WaitLogSemaphore, 8)})
                .waits.at(0)
                .kind;
        };
        QCOMPARE(kindWith(1900 * ms, ms), WaitKind::Join);
        QCOMPARE(kindWith(1000 * ms, ms), WaitKind::Mutex);
        QCOMPARE(kindWith(1900 * ms, 90 * ms), WaitKind::Mutex);
    }

    void aTimerThatOnlyInterruptsHoldsNothingBack()
    {
        const std::shared_ptr<const Trace> trace = safepoint();
        const Time predicted = Predictor(*trace, {}).totals({3, {{"job", 4}}}, {}).span;
        QVERIFY2(std::abs(predicted - 279 * ms) < 10 * ms, std::to_string(predicted).c_str());
        Time working = 0;
        for (const PathStretch &stretch : criticalPathOf(queryOf(trace), {}))
            working += stretch.thread == 0 && stretch.state == ThreadState::Running ? stretch.span.length() : 0;
        QVERIFY(working > 1090 * ms);
    }
};

const Suite<TestInferredCauses> inferredCausesSuite;

} // namespace
} // namespace corelane::test

#include "tst_inferredcauses.moc"
