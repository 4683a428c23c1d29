#include "core/base/error.h"
#include "core/record/targetuse.h"
#include "tests/support/fakesystem.h"
#include "tests/support/suite.h"
#include "tests/support/workload.h"

#include <unistd.h>

#include <set>

namespace corelane::test {

class TestSnapshot : public QObject {
    Q_OBJECT

    /// "JOB|PROCESS|THREAD" for each thread, sorted.
    static QStringList threadsOf(const Snapshot &snapshot)
    {
        QStringList lines;
        snapshot.targets.forEachThread([&](JobPath path, const ProcessTarget &process, const ThreadTarget &thread) {
            lines << QString::fromStdString(snapshot.targets.pathName(path) + "|" + process.name + "|" + thread.name);
            return std::error_code();
        });
        lines.sort();
        return lines;
    }

private Q_SLOTS:
    void keepsNestingAndOddNames()
    {
        FakeSystem system;
        system.writeJob("", {1});
        system.writeJob("a job", {10});
        const std::filesystem::path inner = system.writeJob("a job/(in\nner)", {20});
        system.writeProcess({{1, "init"}});
        system.writeProcess({{10, "a) R 1 (b"}, {11, "two\nlines"}, {12, ""}});
        system.writeProcess({{20, " ))"}});
        QCOMPARE(threadsOf(snapshotSystem(system.roots(), {})),
                 QStringList({"/a job/(in\nner)| ))| ))", "/a job|a) R 1 (b|", "/a job|a) R 1 (b|a) R 1 (b",
                              "/a job|a) R 1 (b|two\nlines", "/|init|init"}));
        QCOMPARE(threadsOf(snapshotJob(inner / "", system.roots(), {})), QStringList("/(in\nner)| ))| ))"));
        QVERIFY_THROWS_EXCEPTION(FileError, std::ignore = snapshotJob(inner / "gone", system.roots(), {}));
        QVERIFY_THROWS_EXCEPTION(FileError, std::ignore = snapshotJob(system.roots().processes, system.roots(), {}));
    }

    void version1UsesAHierarchyThatHasJobs()
    {
        FakeSystem system;
        system.writeProcess({{10, "solver"}});
        QCOMPARE(threadsOf(snapshotSystem(system.roots(), {})), QStringList("/|solver|solver"));
        system.writeJob("unified", {10});
        system.writeJob("memory");
        system.writeJob("memory/batch", {10});
        QCOMPARE(threadsOf(snapshotSystem(system.roots(), {})), QStringList("/batch|solver|solver"));
        system.writeJob("systemd");
        system.writeJob("systemd/service", {10});
        QCOMPARE(threadsOf(snapshotSystem(system.roots(), {})), QStringList("/service|solver|solver"));
    }

    void leavesOutWhatHasGoneOrCannotBeRead()
    {
        FakeSystem system;
        system.writeJob("");
        system.writeJob("job", {0, 10, 10, 20, 30, 40, 99});
        system.writeJob("later", {10});
        system.scratch.write("cgroup/no members/cpu.stat", "");
        system.writeProcess({{10, "leader", 0, 'Z'}, {11, "alive"}, {12, "cut"}});
        system.scratch.write("proc/10/task/12/stat", "12 (cut) S 1");
        system.writeProcess({{20, "zombie", 0, 'Z'}});
        system.scratch.write("proc/30/stat", "");
        system.scratch.write("proc/40/cmdline", "");
        const Snapshot snapshot = snapshotSystem(system.roots(), {});
        QCOMPARE(threadsOf(snapshot), QStringList("/job|leader|alive"));
        QCOMPARE(snapshot.processes.size(), 1U);
        QCOMPARE(snapshot.jobFolders.size(), 2U);
    }

    void cpuUseAddsUpAndSurvivesAReusedPid()
    {
        FakeSystem system;
        const std::filesystem::path folder = system.writeJob("job", {10, 20});
        system.writeProcess({{10, "main", 500}, {11, "worker", 500}});
        system.writeProcess({{20, "old", 900}});
        const Snapshot before = snapshotJob(folder, system.roots(), {});
        const int second = int(sysconf(_SC_CLK_TCK));
        system.writeProcess({{10, "main", 500}, {11, "worker", 500 + second}});
        system.writeProcess({{20, "new", 2 * second, 'R', 77}});
        Snapshot now = snapshotJob(folder, system.roots(), {});
        now.taken = before.taken + std::chrono::seconds(4);

        const TargetUse job = targetUse(before, now).at(0);
        QCOMPARE(job.cores, 1.5);
        QCOMPARE(job.children.at(0).detail, "main --flag");
        QCOMPARE(job.children.at(0).children.at(0).cores, 0.0);
        QCOMPARE(job.children.at(0).children.at(1).cores, 0.5);
        QCOMPARE(job.children.at(1).cores, 1.0);
        QCOMPARE(targetUse(now, now).at(0).cores, 0.0);
    }

    void staysConsistentWhileChildrenComeAndGo()
    {
        Scratch scratch;
        const std::filesystem::path program = buildWorkload(scratch);
        const std::array children{Running(program, {"churn"}), Running(program, {"churn"})};
        std::set<TargetId> everSeen;
        for (int round = 0; round < 100; ++round) {
            const Snapshot snapshot = snapshotSystem({}, {});
            std::set<TargetId> pids;
            std::set<TargetId> tids;
            bool isConsistent = true;
            snapshot.targets.forEachProcess([&](JobPath path, const ProcessTarget &process) {
                isConsistent &= pids.insert(process.id).second && !process.threads.empty()
                    && snapshot.targets.findProcess(path, process.id) == &process;
                for (const auto &[tid, thread] : process.threads) {
                    isConsistent &= tids.insert(tid).second && snapshot.threads.at(tid).name == thread.name;
                    if (process.id == children[0].pid())
                        everSeen.insert(tid);
                }
                return std::error_code();
            });
            QVERIFY(isConsistent);
            QCOMPARE(pids.size(), snapshot.processes.size());
            for (const Running &child : children)
                QCOMPARE(snapshot.processes.at(child.pid()).parent, getpid());
        }
        QVERIFY2(everSeen.size() > 1, "no snapshot met a short-lived thread");
    }
};

const Suite<TestSnapshot> snapshotSuite;

} // namespace corelane::test

#include "tst_snapshot.moc"
