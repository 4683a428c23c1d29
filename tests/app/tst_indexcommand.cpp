#include "tests/support/randomdrmemtrace.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QProcess>

namespace corelane::test {

class TestIndexCommand : public QObject {
    Q_OBJECT

    Scratch m_scratch;
    std::string m_trace;

    QString tablesWith(const std::string &cacheOption)
    {
        QString tables;
        for (const char *table : {"threads", "runs", "syscalls", "slices"})
            tables += runCorelane({"table", table, m_trace, "--format", "csv", cacheOption}).out;
        return tables;
    }

    std::string cacheOption(const char *name) { return "--cache-dir=" + m_scratch.path(name).string(); }

    void startShard(QProcess &process, const QString &shard, const char *cache)
    {
        process.start(programPath().c_str(),
                      {"index", m_trace.c_str(), "--jobs=1", "--shard", shard, cacheOption(cache).c_str()});
    }

private Q_SLOTS:
    void initTestCase() { m_trace = writeDrmemtrace(m_scratch, randomDrInputs(2, 60, 500)); }

    void shardsAtOnceAndRepeatedLeaveNothingToDo()
    {
        std::array<QProcess, 6> processes;
        for (std::size_t index = 0; index < processes.size(); ++index)
            startShard(processes[index], QString("%1/3").arg(index % 3 + 1), "shared");
        for (QProcess &process : processes) {
            process.waitForFinished(-1);
            QCOMPARE(process.exitCode(), 0);
        }
        const QString report = runCorelane({"index", m_trace, cacheOption("shared")}).out;
        QVERIFY2(report.startsWith("Indexed 0 inputs") && report.contains("60 already"), qPrintable(report));
        const QString tables = tablesWith(cacheOption("shared"));
        QVERIFY(tables.count('\n') > 1000);
        QCOMPARE(tables, tablesWith("--no-cache"));
    }

    void theSlurmScriptsTasksCoverEveryInput()
    {
        const std::filesystem::path script =
            programPath().parent_path() / "../share/corelane/slurm/corelane-index.sbatch";
        for (const int task : {4, 5, 6})
            QCOMPARE(QProcess::execute("env",
                                       {"SLURM_ARRAY_TASK_MIN=4", "SLURM_ARRAY_TASK_MAX=6",
                                        QString("SLURM_ARRAY_TASK_ID=%1").arg(task),
                                        QString("CORELANE=") + programPath().c_str(), "sh", script.c_str(),
                                        m_scratch.path("array").c_str(), m_trace.c_str()}),
                     0);
        QVERIFY(runCorelane({"index", m_trace, cacheOption("array")}).out.contains("60 already"));
    }

    void aKilledShardChangesNoResult()
    {
        QProcess process;
        startShard(process, "1/2", "killed");
        while (QDir(m_scratch.path("killed")).isEmpty() && !process.waitForFinished(1)) {
        }
        process.kill();
        process.waitForFinished(-1);
        QCOMPARE(tablesWith(cacheOption("killed")), tablesWith("--no-cache"));
    }

    void wrongUsageAndAnUnwritableCacheFail()
    {
        for (const char *option : {"--shard=0/2", "--shard=3/2", "--shard=1", "--no-cache"})
            QCOMPARE(runCorelane({"index", m_trace, option}).status, 2);
        m_scratch.write("file", "");
        const Finished unwritable = runCorelane({"index", m_trace, cacheOption("file/cache")});
        QCOMPARE(unwritable.status, 1);
        QVERIFY(unwritable.err.contains("cannot be written"));
    }
};

const Suite<TestIndexCommand> indexCommandSuite;

} // namespace corelane::test

#include "tst_indexcommand.moc"
