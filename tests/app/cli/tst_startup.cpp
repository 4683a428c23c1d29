#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QProcess>

namespace corelane::test {

class TestStartup : public QObject {
    Q_OBJECT

    static Finished runProgramAt(const std::filesystem::path &program, const QStringList &arguments,
                                 const QString &variable = {})
    {
        QProcess process;
        process.start("env",
                      (variable.isEmpty() ? QStringList() : QStringList{variable}) << program.c_str() << arguments);
        process.waitForFinished(-1);
        return {process.exitCode(), process.readAllStandardOutput(), process.readAllStandardError()};
    }

private Q_SLOTS:
    void onlyWhatDrawsLoadsTheGuiLibraries()
    {
        const auto loadsGui = [](const QString &command) {
            return runProgramAt(programPath(), {command, "--help"}, "LD_DEBUG=files").err.contains("libQt6Gui");
        };
        QVERIFY(!loadsGui("summary"));
        QVERIFY(loadsGui("export"));
    }

    void withoutItsModuleTheProgramSaysWhatIsMissing()
    {
        Scratch scratch;
        const std::filesystem::path alone = scratch.path("corelane");
        std::filesystem::copy_file(programPath(), alone);
        QCOMPARE(runProgramAt(alone, {"table", "threads", "--no-cache", samplePath().c_str()}).status, 0);
        const Finished report = runProgramAt(alone, {"report", "--help"});
        QCOMPARE(report.status, 1);
        QVERIFY2(report.err.contains("lib/corelane"), qPrintable(report.err));
        QVERIFY(runProgramAt(alone, {"--version"}).out.startsWith("corelane "));
        const QString help = runProgramAt(alone, {"--help"}).out;
        QVERIFY2(help.contains("index") && help.contains("lib/corelane"), qPrintable(help));
    }

    void aLinkToTheProgramFindsTheModule()
    {
        Scratch scratch;
        std::filesystem::create_symlink(programPath(), scratch.path("link"));
        QVERIFY(runProgramAt(scratch.path("link"), {"--help"}).out.contains("export"));
    }
};

const Suite<TestStartup> startupSuite;

} // namespace corelane::test

#include "tst_startup.moc"
