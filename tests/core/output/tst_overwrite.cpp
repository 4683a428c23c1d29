#include "core/base/error.h"
#include "core/output/overwrite.h"
#include "tests/support/perfwriter.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QProcess>

namespace corelane::test {

class TestOverwrite : public QObject {
    Q_OBJECT

    /// Runs it in the scratch folder, with the program as $0, and returns what it wrote to stderr.
    QByteArray errorsOfScript(const char *script)
    {
        QProcess shell;
        shell.setWorkingDirectory(m_scratch.path().c_str());
        shell.start("sh", {"-c", script, programPath().c_str()});
        shell.waitForFinished(-1);
        return shell.readAllStandardError();
    }

    Scratch m_scratch;

private Q_SLOTS:
    void onlyTheSameKindIsReplaced_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QByteArray>("format");
        QTest::addColumn<bool>("isAllowed");
        const QByteArray recording = QByteArray::fromStdString(PerfWriter().bytes());
        const auto row = [](const char *title, const char *name, const QByteArray &content, const char *format,
                            bool isAllowed) {
            QTest::newRow(title) << name << content << QByteArray(format) << isAllowed;
        };
        row("a recording", "b.data", recording, "pprof", false);
        row("a script", "s.py", "import os\nx = 1\n", "folded", false);
        row("other JSON", "package.json", R"({"name": "x"})", "chrome-json", false);
        row("an earlier conversion", "out", "main;work 3\n", "folded", true);
        row("an empty file", "out", "", "pprof", true);
        row("an earlier picture", "a.png", "\x89PNG\r\n", "", true);
        row("text named as a picture", "a.svg", "notes", "", false);
        row("a trace named as a table", "t.json", R"([{"ph":"X","name":"a","ts":1,"dur":1,"pid":1,"tid":1}])", "",
            false);
        row("an earlier report", "r.html", "<!DOCTYPE html>\n<html></html>", "", true);
        row("a systrace", "r.html", "<!DOCTYPE html>\n<script class=\"trace-data\">", "", false);
        row("an earlier table", "t.json", R"({"rows": []})", "", true);
    }

    void onlyTheSameKindIsReplaced()
    {
        QFETCH(QString, name);
        QFETCH(QByteArray, content);
        QFETCH(QByteArray, format);
        bool isAllowed = true;
        try {
            refuseToOverwrite({}, m_scratch.write(name.toStdString(), content.toStdString()), format.toStdString());
        } catch (const UsageError &) {
            isAllowed = false;
        }
        QTEST(isAllowed, "isAllowed");
    }

    void standardOutputIsAppendedTo()
    {
        m_scratch.write("in", "main;work 3\n");
        m_scratch.write("log", "first\n");
        QCOMPARE(
            errorsOfScript(R"(for o in - /dev/stdout /dev/fd/1; do "$0" convert in --as folded -o $o; done >> log)"),
            "");
        QCOMPARE(contentOf(m_scratch.path("log")), "first\nmain;work 3\nmain;work 3\nmain;work 3\n");
        QVERIFY(errorsOfScript(R"("$0" convert in --as folded -o - >> in)").contains("is an input"));
        QVERIFY(errorsOfScript(R"("$0" convert in --as folded -o - > /dev/full)").contains("No space left"));
    }

    void aClosedPipeIsNoError()
    {
        std::string stacks;
        for (int line = 0; line < 3000; ++line)
            stacks += std::string(100, 'f') + std::to_string(line) + " 1\n";
        m_scratch.write("many", stacks);
        QCOMPARE(errorsOfScript(R"(("$0" table stacks many || echo failed >&2) | head -1
                                   ("$0" convert many --as folded -o - || echo failed >&2) | head -1)"),
                 "");
    }
};

const Suite<TestOverwrite> overwriteSuite;

} // namespace corelane::test

#include "tst_overwrite.moc"
