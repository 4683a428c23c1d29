#include "core/trace/slices.h"
#include "models/threads/lanegroups.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace corelane::test {

class TestLaneGroups : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aBuildsCompilersAreNamedByTheirFilesInOrder()
    {
        SmallSchedule small(1);
        for (Time job = 0; job < 10; ++job) {
            const std::string name = job % 2 == 0 ? "cc" : "cc1";
            const ThreadIndex thread = small.thread(name);
            const TargetId pid = small.trace.threads[thread].tid;
            small.trace.threads[thread].pid = pid;
            small.trace.processes.push_back(
                {.pid = pid, .commandLine = name + " -I/x.c -c src/f" + std::to_string(job) + ".c"});
            small.run(thread, 0, {job * 100, job * 100 + 50 + job}, EndReason::Exit);
        }
        const std::vector<LaneGroup> pools = groupLanes(small.query(), {}).others;
        QCOMPARE(pools.size(), 2);
        QCOMPARE(pools[0].label, "cc1 ×5");
        QCOMPARE(pools[0].children.at(0).label, "cc1 f1.c");
    }

    void clangsTotalsComeLastUnderOneHeading()
    {
        const Query query = openQuery(Scratch().write("t", R"([{"ph":"X","pid":1,"tid":1,"ts":0,"dur":9,"name":"Parse"},
            {"ph":"b","pid":1,"tid":1,"ts":0,"id":0,"cat":"Source","name":"Source"},
            {"ph":"X","pid":1,"tid":2,"ts":0,"dur":9,"name":"Total Parse"},
            {"ph":"X","pid":1,"tid":3,"ts":0,"dur":9,"name":"Total Source"}])"));
        const std::vector<LaneGroup> lanes = groupLanes(query, {}).others.at(0).children;
        QCOMPARE(lanes.size(), 3U);
        QCOMPARE(lanes.back().label, "2 totals");
    }

    void tracksOfOneNameShareAHeading()
    {
        Trace trace{.span = {0, 9}};
        Slices slices{.names = {"frame"}};
        for (const char *name : {"Frame", "Frame", "GPU", "Frame", "Frame"})
            slices.tracks.push_back({.name = name, .slices = {{{0, 9}}}});
        trace.slices = std::make_shared<const Slices>(std::move(slices));
        const std::vector<LaneGroup> lanes =
            groupLanes(queryOf(std::make_shared<const Trace>(std::move(trace))), {}).others;
        QCOMPARE(lanes.size(), 2U);
        QCOMPARE(lanes.back().label, "Frame ×4");
    }

    void theTracksOfACoreThatNeverSwitchedSayWhichItIs()
    {
        const Query query = openQuery(Scratch().write("k", "x-0 [000] 1.000001: cpu_frequency: state=5 cpu_id=3\n"));
        QCOMPARE(groupLanes(query, {}).others.back().label, "Core 3");
    }
};

const Suite<TestLaneGroups> laneGroupsSuite;

} // namespace corelane::test

#include "tst_lanegroups.moc"
