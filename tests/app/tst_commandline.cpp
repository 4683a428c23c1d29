#include "models/document/savedview.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace corelane::test {
namespace {

QJsonArray jsonRows(std::vector<std::string> arguments)
{
    arguments.insert(arguments.end(), {"--format", "json"});
    return QJsonDocument::fromJson(runCorelane(arguments).out.toUtf8())["rows"].toArray();
}

/// Runs a shell script in which "$0" is the program, and "$1" and on are `arguments`.
Finished runScript(const QString &script, const QStringList &arguments)
{
    QProcess shell;
    shell.start("bash", QStringList{"-c", script, programPath().c_str()} + arguments);
    shell.waitForFinished(-1);
    return {shell.exitCode(), shell.readAllStandardOutput(), shell.readAllStandardError()};
}

} // namespace

class TestCommandLine : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void exitStatus_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("says");
        QTest::newRow("version") << "--version" << 0 << "corelane 0.";
        QTest::newRow("help lists the tables") << "table --help" << 0 << "critical-path";
        QTest::newRow("summary") << "summary SAMPLE" << 0 << "7,345,993";
        QTest::newRow("missing input") << "summary no-such-file" << 1 << "no-such-file: No such file";
        QTest::newRow("unwritable output")
            << "export timeline SAMPLE -o no-such-folder/a.png" << 1 << "cannot be written";
        QTest::newRow("no display") << "SAMPLE" << 1 << "no display";
        QTest::newRow("misspelt subcommand") << "sumary SAMPLE" << 2 << "neither a subcommand nor a file";
        QTest::newRow("unknown table") << "table nonsense SAMPLE" << 2 << "nonsense";
        QTest::newRow("unknown ending") << "export timeline SAMPLE -o a.gif" << 2 << ".png, .svg or .pdf";
        QTest::newRow("too large a picture") << "export timeline SAMPLE -o a.png --width 99999" << 2 << "--width";
        QTest::newRow("bad time") << "table runs SAMPLE --from soon" << 2 << "is no time";
        QTest::newRow("backward range") << "table runs SAMPLE --from 2ms --to 1ms" << 2 << "before";
        QTest::newRow("unknown thread") << "table runs SAMPLE --tid 1" << 2 << "no thread 1";
    }

    void exitStatus()
    {
        QFETCH(QString, line);
        QFETCH(int, status);
        QFETCH(QString, says);
        std::vector<std::string> words;
        for (const QString &word : line.split(' '))
            words.push_back(word == "SAMPLE" ? samplePath().string() : word.toStdString());
        const Finished run = runCorelane(words);
        QCOMPARE(run.status, status);
        QVERIFY2((status == 0 ? run.out : run.err).contains(says), qPrintable(run.out + run.err));
        QCOMPARE(status == 0 ? run.err : run.out, "");
    }

    void aRangeClipsRunsSoThatStatesSumToItsLength()
    {
        const QJsonArray cores =
            jsonRows({"table", "cores", samplePath(), "--schedule", "replay", "--from", "1000000", "--to", "1.5ms"});
        QCOMPARE(cores.size(), 2);
        for (const QJsonValue core : cores)
            QCOMPARE(core["busy_ns"].toInteger() + core["idle"].toInteger() + core["wait"].toInteger(), 500'000);
        const QJsonArray runs =
            jsonRows({"table", "runs", samplePath(), "--from", "210ms", "--to", "0.22s", "--tid", "9061"});
        QCOMPARE(runs.size(), 1);
        QCOMPARE(runs[0]["start"].toInteger(), 210'000'000);
        QCOMPARE(runs[0]["end"].toInteger(), 220'000'000);
    }

    void exportsNeedNoDisplayAndTakeASavedView()
    {
        Scratch scratch;
        saveView(scratch.path("view.json"), *openQuery(samplePath()).trace,
                 {.choice = {ScheduleKind::Simulated, {.cores = 3}},
                  .timeline = {.marks = {{1000, Axis::Steps, "look here"}}}});
        for (const char *name : {"a.png", "a.svg", "a.PDF"})
            QCOMPARE(runCorelane({"export", "timeline", samplePath(), "--view", scratch.path("view.json"), "--width",
                                  "900", "--height", "500", "-o", scratch.path(name)})
                         .err,
                     "");
        QCOMPARE(QImage(scratch.path("a.png").c_str()).size(), QSize(900, 500));
        QVERIFY(contentOf(scratch.path("a.PDF")).starts_with("%PDF"));
        const QString svg = QString::fromStdString(contentOf(scratch.path("a.svg")));
        QVERIFY(svg.contains("simulated schedule on 3 cores") && svg.contains("look here"));

        std::ignore = runCorelane({"export", "timeline", samplePath(), "--view", scratch.path("view.json"),
                                   "--schedule", "recorded", "-o", scratch.path("b.svg")});
        QVERIFY(QString::fromStdString(contentOf(scratch.path("b.svg"))).contains("recorded schedule on 2 cores"));
    }

    void aFailedWriteLeavesTheOldFileAndNothingElse()
    {
        Scratch scratch;
        const std::filesystem::path output = scratch.write("a.svg", "<svg/>");
        const Finished run = runScript(R"(ulimit -f 4; "$0" export timeline "$1" --no-cache -o "$2")",
                                       {samplePath().c_str(), output.c_str()});
        QCOMPARE(run.status, 1);
        QVERIFY(run.err.contains("a.svg: cannot be written"));
        QCOMPARE(contentOf(output), "<svg/>");
        QCOMPARE(QDir(scratch.path()).entryList(QDir::Files | QDir::Hidden), QStringList{"a.svg"});
    }

    void aFullDiskOnStdoutIsAnError()
    {
        const Finished run = runScript(R"("$0" table cores "$1" > /dev/full)", {samplePath().c_str()});
        QCOMPARE(run.status, 1);
        QVERIFY2(run.err.contains("cannot be written"), qPrintable(run.err));
    }

    void inputPastALimitIsRefusedUnderAMemoryCap_data()
    {
        QTest::addColumn<QString>("maker");
        QTest::addColumn<QString>("says");
        QTest::newRow("a compression bomb of 4 GiB")
            << R"(echo a 1 | gzip; head -c 16M /dev/zero | tr '\0' '\n' | gzip > "$1.part"
                  for _ in {1..256}; do cat "$1.part"; done)"
            << "500 times its size";
        QTest::newRow("too many threads")
            << R"(echo '['; seq -f '{"ph":"X","ts":1,"dur":1,"pid":1,"tid":%.0f},' 2000001)"
            << "2,000,000";
    }

    void inputPastALimitIsRefusedUnderAMemoryCap()
    {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("The sanitizer's shadow memory does not fit under a cap.");
#endif
        QFETCH(QString, maker);
        QFETCH(QString, says);
        const Scratch scratch;
        const Finished run = runScript("(" + maker + R"() > "$1"; ulimit -d 2097152; "$0" summary --no-cache "$1")",
                                       {scratch.path("input").c_str()});
        QCOMPARE(run.status, 1);
        QVERIFY2(run.err.contains(says), qPrintable(run.err));
    }

    void anInputIsNeverOverwritten()
    {
        Scratch scratch;
        const std::filesystem::path input = scratch.write("cpu.folded", "b 1\na 2\n");
        QCOMPARE(runCorelane({"convert", input, "--as", "folded", "-o", scratch.path("./cpu.folded")}).status, 2);
        QCOMPARE(contentOf(input), "b 1\na 2\n");

        const std::filesystem::path program = scratch.write("app", contentOf(samplePath().parent_path() / "pipeline"));
        const std::filesystem::path view = scratch.path("view.svg");
        saveView(view, *openQuery(input).trace, {});
        QVERIFY(runCorelane({"convert", input, "--as", "folded", "-o", program}).err.contains("is a program"));
        QVERIFY(runCorelane({"export", "flamegraph", input, "--view", view, "-o", view}).err.contains("is the view"));
    }
};

const Suite<TestCommandLine> commandLineSuite;

} // namespace corelane::test

#include "tst_commandline.moc"
