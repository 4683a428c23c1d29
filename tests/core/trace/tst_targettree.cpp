#include "core/trace/targettree.h"
#include "tests/support/suite.h"

namespace corelane::test {

class TestTargetTree : public QObject {
    Q_OBJECT
    using Path = std::vector<TargetId>;

    /// Job 1 holds process 10 and job 2, which holds process 20. Job 3 is empty, and process 5 has no job.
    static TargetTree example()
    {
        TargetTree tree;
        const std::array results{tree.addJob({}, 3),
                                 tree.addJob({}, 1, "outer"),
                                 tree.addJob(Path{1}, 2),
                                 tree.addProcess(Path{1}, 10, "server"),
                                 tree.addProcess(Path{1, 2}, 20),
                                 tree.addProcess({}, 5, "init"),
                                 tree.addThread(Path{1}, 10, 12, "worker"),
                                 tree.addThread(Path{1}, 10, 11),
                                 tree.addThread(Path{1, 2}, 20, 21),
                                 tree.addThread({}, 5, 5)};
        return std::ranges::count(results, std::error_code()) == std::ssize(results) ? tree : TargetTree();
    }

    /// What each visitor sees, in its order, if it fails at the id `failAt`.
    static QStringList visits(TargetId failAt)
    {
        const TargetTree tree = example();
        QString seen;
        const auto visit = [&](JobPath path, TargetId id) {
            seen += QString("%1:%2 ").arg(QString::fromStdString(tree.pathName(path))).arg(id);
            return id == failAt ? std::make_error_code(std::errc::timed_out) : std::error_code();
        };
        const auto outcome = [&](std::error_code error) {
            return std::exchange(seen, {}) + (error == std::errc::timed_out ? "failed" : error ? "other" : "done");
        };
        return {outcome(tree.forEachJob([&](JobPath path, const JobTarget &job) { return visit(path, job.id); })),
                outcome(tree.forEachProcess(
                    [&](JobPath path, const ProcessTarget &process) { return visit(path, process.id); })),
                outcome(tree.forEachThread([&](JobPath path, const ProcessTarget &, const ThreadTarget &thread) {
                    return visit(path, thread.id);
                }))};
    }

private Q_SLOTS:
    void findsEachLevelUnderItsOwnPathOnly()
    {
        const TargetTree tree = example();
        QVERIFY(tree.findThread(Path{1}, 10, 12));
        QCOMPARE(tree.findJob(Path{1})->name, "outer");
        QCOMPARE(tree.findJob(Path{1, 2})->name, "");
        QCOMPARE(tree.findProcess({}, 5)->name, "init");
        QCOMPARE(tree.findThread(Path{1}, 10, 12)->name, "worker");
        QVERIFY(!tree.findJob(Path{2}));
        QVERIFY(!tree.findProcess(Path{1}, 20));
        QVERIFY(!tree.findThread(Path{1}, 10, 21));
        QVERIFY(!tree.findThread(Path{9}, 10, 12));
    }

    void aDuplicateChangesNothing()
    {
        TargetTree tree = example();
        for (const std::error_code error : {tree.addJob({}, 1, "new"), tree.addJob(Path{1}, 2, "new"),
                                            tree.addProcess({}, 5, "new"), tree.addThread(Path{1}, 10, 11, "new")}) {
            QVERIFY(error == TargetError::AlreadyExists);
            QCOMPARE(error.message(), "already exists");
        }
        QVERIFY(tree == example());
    }

    void aMissingAncestorChangesNothing()
    {
        TargetTree tree = example();
        for (const std::error_code error : {tree.addJob(Path{9}, 4), tree.addProcess(Path{1, 9}, 30),
                                            tree.addProcess(Path{2}, 30), tree.addThread(Path{1}, 20, 22)}) {
            QVERIFY(error == TargetError::NotFound);
            QCOMPARE(error.message(), "not found");
        }
        QVERIFY(tree == example());
    }

    void anIdMayRecurUnderAnotherParent()
    {
        TargetTree tree = example();
        QVERIFY(!tree.addJob(Path{3}, 2));
        QVERIFY(!tree.addProcess(Path{3}, 10));
        QVERIFY(!tree.addThread(Path{3}, 10, 11));
    }

    void visitorsGoDepthFirstWithThePath()
    {
        QCOMPARE(visits(-1),
                 QStringList({"/:1 /outer:2 /:3 done", "/:5 /outer:10 /outer/2:20 done",
                              "/:5 /outer:11 /outer:12 /outer/2:21 done"}));
    }

    void visitorsStopAtTheFirstErrorAndReturnIt()
    {
        QCOMPARE(visits(2)[0], "/:1 /outer:2 failed");
        QCOMPARE(visits(5)[1], "/:5 failed");
        QCOMPARE(visits(10)[1], "/:5 /outer:10 failed");
        QCOMPARE(visits(11)[2], "/:5 /outer:11 failed");
    }
};

const Suite<TestTargetTree> targetTreeSuite;

} // namespace corelane::test

#include "tst_targettree.moc"
