#include "core/import/waits/sampledwaits.h"
#include "core/predict/predictor.h"
#include "core/symbols/profilebuilder.h"
#include "tests/support/loggedprogram.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/suite.h"

namespace corelane::test {
namespace {

bool takes(const Trace &trace, const WhatIf &whatIf, double milliseconds)
{
    const double got = double(Predictor(trace, {}).totals(whatIf, {}).span) / ms;
    if (std::abs(got / milliseconds - 1) < 0.06)
        return true;
    qWarning() << "predicted" << got << "ms, not" << milliseconds;
    return false;
}

/// The main thread sleeps that often for 5 ms beside `other`.
std::shared_ptr<const Trace> sleepsBeside(int sleeps, const Actions &other)
{
    Actions main = timesOver(sleeps, {{Action::Sleep, 5 * ms, "look"}});
    main.push_back({Action::Work, 10 * ms, "report"});
    return recordLogged({.threads = {main, other}, .cores = 2, .hasMain = true});
}

/// Two threads on one core meet at a barrier twice. Each time the one that comes last has the smaller share.
std::shared_ptr<const Trace> meetings(bool isAtMadeBarrier)
{
    SmallSchedule small(1);
    const ThreadIndex first = small.thread("first");
    const ThreadIndex second = small.thread("second");
    small.run(first, 0, {0, 30 * ms});
    small.wake(second, 0);
    small.run(second, 0, {30 * ms, 70 * ms});
    small.wake(first, 40 * ms, second);
    small.run(first, 0, {70 * ms, 80 * ms}, EndReason::Exit);
    small.wake(second, 80 * ms, first);
    small.run(second, 0, {80 * ms, 80 * ms + 1}, EndReason::Exit);
    Synchronization logged{
        .waits = {{.span = {30 * ms, 70 * ms}, .thread = first}, {.span = {70 * ms, 80 * ms}, .thread = second}},
        .holds = {{{30 * ms - 20, 30 * ms}, first}, {{40 * ms - 20, 40 * ms + 20}, second}},
        .objects = {{.isLock = true}},
        .isLogged = true};
    for (Wait &wait : logged.waits) {
        wait.kind = WaitKind::Barrier;
        wait.isAtMadeBarrier = isAtMadeBarrier;
        logged.dependOn(wait, wait.span.begin + 10 * ms, wait.thread == first ? second : first);
    }
    measureWaits(logged, small.schedule);
    small.trace.synchronization = std::make_shared<const Synchronization>(logged);
    return small.build();
}

class TestHiddenWaits : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLoopOfSleepsEndsWithTheThreadThatItWatches()
    {
        const auto trace = sleepsBeside(40, {{Action::Work, 198 * ms, "job"}});
        QVERIFY(takes(*trace, {2}, 210));
        QVERIFY(takes(*trace, {2, {{"job", 2}}}, 111));
        QVERIFY(takes(*trace, {2, {{"job", 0.5}}}, 408));
    }

    void sleepsThatOutlastTheWorkAreATimer()
    {
        QVERIFY(takes(*sleepsBeside(40, {{Action::Work, 150 * ms, "job"}}), {2, {{"job", 2}}}, 210));
    }

    void aLoopOfSleepsEndsWithTheReleaseThatItFinds()
    {
        const Actions look{{Action::Sleep, 10 * ms, "idle"}, {Action::Lock, 1}, {Action::Unlock, 1}};
        Actions consumer = timesOver(10, look);
        consumer.push_back({Action::Work, 100 * ms, "consume"});
        const Actions producer{
            {Action::Work, 96 * ms, "produce"}, {Action::Lock, 1}, {Action::Unlock, 1}, {Action::Work, 20 * ms}};
        QVERIFY(takes(*recordLogged({{consumer, producer}, 2}), {2, {{"produce", 2}}}, 152));
    }

    void aSpinEndsThroughTheThreadThatWorks()
    {
        SmallSchedule small(2);
        const ThreadIndex spinner = small.thread("spinner");
        const ThreadIndex worker = small.thread("worker");
        small.run(spinner, 0, {0, 110 * ms}, EndReason::Exit);
        small.run(worker, 1, {0, 100 * ms}, EndReason::Exit);
        ProfileBuilder builder({.name = "cpu-clock", .unit = "nanoseconds", .periodNanoseconds = ms, .timed = true});
        const auto stackIn = [&](const std::string &function) {
            const std::uint32_t location = builder.location({.frames = {builder.frame(function, "app")}});
            return builder.stack({&location, 1});
        };
        for (Time time = ms / 2; time < 100 * ms; time += ms) {
            builder.add({time, ms, stackIn("Spinlock::lock()"), spinner});
            builder.add({time, ms, stackIn("job(Spinlock&)"), worker});
        }
        builder.add({105 * ms, ms, stackIn("(anonymous namespace)::Queue<int>::spin_wait()"), spinner});
        small.trace.profiles = {std::make_shared<const Profile>(builder.finish())};
        Synchronization logged{.isLogged = true};
        addSampledSpins(logged, *small.trace.profiles.front());
        QCOMPARE(logged.waits.size(), 2U);
        QCOMPARE(logged.waits[0].spun, 100 * ms);
        QCOMPARE(logged.waits[1].spun, ms);
        small.trace.synchronization = std::make_shared<const Synchronization>(logged);
        QVERIFY(takes(*small.build(), {2, {{"job(Spinlock&)", 2}}}, 60));
    }

    void sleepsThatPaceAProducerAreNoPolling()
    {
        const Actions producer = timesOver(20, {{Action::Post, 1}, {Action::Sleep, 10 * ms, "pace"}});
        const Actions consumer = timesOver(20, {{Action::Take, 1}, {Action::Work, 9 * ms, "consume"}});
        QVERIFY(takes(*recordLogged({{producer, consumer}, 2, 0, 1, true}), {2, {{"consume", 4}}}, 200));
    }

    void aFewSleepsAreNoPolling()
    {
        QVERIFY(takes(*sleepsBeside(3, {{Action::Work, 13 * ms, "job"}}), {2, {{"job", 4}}}, 25));
    }

    void whatMpisProgressLoopCallsIsSpinning()
    {
        ProfileBuilder builder({.periodNanoseconds = ms, .timed = true});
        const std::array locations{builder.location({.frames = {builder.frame("btl.so+0x4d50", "btl.so")}}),
                                   builder.location({.frames = {builder.frame("opal_progress", "libopen-pal.so")}})};
        builder.add({ms, ms, builder.stack(locations), 0});
        builder.add({5 * ms, ms, builder.stack(std::span(locations).first(1)), 0});
        Synchronization logged;
        addSampledSpins(logged, builder.finish());
        QCOMPARE(logged.waits.size(), 1U);
    }

    void whoeverComesFirstWaitsAtABarrierMadeOfACondition()
    {
        QVERIFY(takes(*meetings(true), {2}, 60));
        QVERIFY(takes(*meetings(false), {2}, 40));
    }
};

const Suite<TestHiddenWaits> hiddenWaitsSuite;

} // namespace
} // namespace corelane::test

#include "tst_hiddenwaits.moc"
