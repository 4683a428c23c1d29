#include "core/base/error.h"
#include "core/base/job.h"
#include "tests/support/suite.h"

#include <thread>

namespace corelane::test {

class TestJob : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void runsEveryTaskOnce()
    {
        std::vector<int> visits(1000);
        parallelFor({.workers = 4}, visits.size(), [&](const Task &task) { ++visits[task.index]; });
        QCOMPARE(std::ranges::count(visits, 1), 1000);
    }

    void aFailureStopsTheOthersAndKeepsItsText()
    {
        try {
            parallelFor({.workers = 3}, 3, [](const Task &task) {
                if (task.index == 2)
                    throw Error("broken");
                for (;; std::this_thread::yield())
                    task.job.checkStop();
            });
            QFAIL("nothing was thrown");
        } catch (const Error &error) {
            QCOMPARE(error.what(), "broken");
        }
    }

    void aStopRequestCancels()
    {
        std::stop_source stop;
        int started = 0;
        const auto stopAtOnce = [&](const Task & /*task*/) {
            ++started;
            stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, parallelFor({.workers = 1, .stop = stop.get_token()}, 100, stopAtOnce));
        QCOMPARE(started, 1);
    }
};

const Suite<TestJob> jobSuite;

} // namespace corelane::test

#include "tst_job.moc"
