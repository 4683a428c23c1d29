#include "core/base/error.h"
#include "core/io/outputfile.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace corelane::test {

class TestOutputFile : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aPipeIsNotReplaced()
    {
        const Scratch scratch;
        QCOMPARE(::mkfifo(scratch.path("pipe").c_str(), 0600), 0);
        QVERIFY_THROWS_EXCEPTION(FileError, OutputFile(scratch.path("pipe")).commit());
        QVERIFY(std::filesystem::is_fifo(scratch.path("pipe")));
    }

    void aNameIsNeverChanged()
    {
        const Scratch scratch;
        OutputFile(scratch.path("größe")).commit();
        QVERIFY(std::filesystem::remove(scratch.path("größe")));
        QVERIFY_THROWS_EXCEPTION(FileError, OutputFile(scratch.path("caf\xe9")).commit());
        QVERIFY(std::filesystem::is_empty(scratch.path()));
    }

    void aKilledWriterLeavesTheOldFile()
    {
        Scratch scratch;
        const std::filesystem::path path = scratch.write("out", "old");
        const pid_t writer = ::fork();
        if (writer == 0) {
            OutputFile file(path);
            file.write(std::string(1 << 20, 'x'));
            (void)std::raise(SIGKILL);
        }
        QCOMPARE(::waitpid(writer, nullptr, 0), writer);
        QCOMPARE(contentOf(path), "old");
    }
};

const Suite<TestOutputFile> outputFileSuite;

} // namespace corelane::test

#include "tst_outputfile.moc"
