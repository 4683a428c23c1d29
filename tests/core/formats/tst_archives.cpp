#include "tests/support/drmemtracebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QProcess>

namespace corelane::test {

class TestArchives : public QObject {
    Q_OBJECT

    /// Runs it in the scratch folder, with the program as $0 and the sample as $1. Temporary files go to `tmp`.
    QByteArray outputOf(const QByteArray &script)
    {
        QProcess shell;
        shell.setWorkingDirectory(m_scratch->path().c_str());
        shell.setProcessChannelMode(QProcess::MergedChannels);
        shell.start("sh", {"-c", "export TMPDIR=$PWD/tmp; " + script, programPath().c_str(), samplePath().c_str()});
        shell.waitForFinished(-1);
        return shell.readAll();
    }

    std::optional<Scratch> m_scratch;

private Q_SLOTS:
    void init()
    {
        const std::string trace = R"([{"ph":"X","pid":1,"tid":2,"ts":1,"dur":9,"name":"work"}])";
        m_scratch.emplace().write("run/größe.json", trace);
        m_scratch->write("run/README", "Recorded on node 7\n");
        m_scratch->write("in.zip", zipOf({"notes", trace}));
        std::filesystem::create_directory(m_scratch->path("tmp"));
    }

    void cleanup() { QVERIFY(std::filesystem::is_empty(m_scratch->path("tmp"))); }

    void aTraceOpensHoweverItComes_data()
    {
        QTest::addColumn<QByteArray>("script");
        const auto row = [](const char *title, const char *script) { QTest::newRow(title) << QByteArray(script); };
        row("standard input", "cat run/*.json | open -");
        row("gzip on standard input", "gzip < run/größe.json | open /dev/stdin");
        row("a named pipe", "mkfifo pipe; cat run/*.json > pipe & open pipe");
        row("xz", "xz < run/größe.json > in; open in");
        row("bzip2", "bzip2 < run/größe.json > in; open in");
        row("zip", "open in.zip");
        row("tar", "tar cf in run; open in");
        row("tar.gz", "tar czf in run; open in");
        row("tar.xz on standard input", "tar cJf - run | open -");
    }

    void aTraceOpensHoweverItComes()
    {
        QFETCH(QByteArray, script);
        QCOMPARE(outputOf("open() { \"$0\" query 'SELECT name, duration FROM slice' \"$1\" --format csv; }; " + script),
                 "name,duration\nwork,9000\n");
    }

    void aFolderOfInstructionsStaysReadable()
    {
        const QByteArray plain = outputOf("\"$0\" table syscalls \"$1\"; \"$0\" records \"$1\" | head -50");
        QVERIFY(plain.contains("futex"));
        QCOMPARE(outputOf("tar cf in -C \"$1/..\" pipeline pipeline.trace; \"$0\" table syscalls in; \"$0\" records in "
                          "| head -50"),
                 plain);
    }

    void messagesNameWhatTheUserGave()
    {
        QVERIFY(outputOf("echo '<>' | \"$0\" summary -").contains("error: standard input: this is no trace"));
        QVERIFY(outputOf("tar cf in run/README -C run größe.json; head -c 1600 in > cut; \"$0\" summary cut")
                    .contains("warning: cut: the archive is truncated"));
        QVERIFY(outputOf("echo '<>' > note; tar cf in note; \"$0\" summary in")
                    .contains("in: this archive holds no trace"));
    }

    void aKilledProgramLeavesNoCopy()
    {
        outputOf(R"(mkfifo pipe; "$0" summary pipe & exec 3> pipe; kill -9 $!; wait)");
        QTRY_VERIFY(std::filesystem::is_empty(m_scratch->path("tmp")));
    }

    void aMemberCanBeShiftedOrIsSaidToBeLeftOut()
    {
        QCOMPARE(outputOf("cp run/*.json b; xz -k b; tar cf in run b; "
                          R"("$0" query 'SELECT start FROM slice' in --shift in/b=5us --format csv)"),
                 "start\n-4000\n1000\n");
        QVERIFY(outputOf(R"(tar cf in run b.xz; "$0" summary in)").contains("in/b.xz: this archive inside an archive"));
    }

    void noMemberLeavesTheFolder()
    {
        const QByteArray output =
            outputOf("tar cPf in --transform 's,^run/README,../../escaped,' run 2>/dev/null; \"$0\" table slices in");
        QVERIFY2(output.contains("work"), output.constData());
    }
};

const Suite<TestArchives> archivesSuite;

} // namespace corelane::test

#include "tst_archives.moc"
