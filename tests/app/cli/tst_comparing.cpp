#include "core/base/text.h"
#include "models/document/savedview.h"
#include "tests/support/programs.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "views/export/report.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTextDocument>
#include <QXmlStreamReader>

namespace corelane::test {
namespace {

/// Tracefs text in which `app` runs alone on two cores for that many milliseconds.
std::string loneThreadText(int tid, int milliseconds)
{
    const QString line = "x-0 [00%1] 1.%2: sched_switch: prev_comm=%3 prev_pid=%4 prev_prio=1 prev_state=X ==> "
                         "next_comm=%5 next_pid=%6 next_prio=1\n";
    return (line.arg(1).arg("000000", "idle", "0", "idle", "0") + line.arg(0).arg("000000", "idle", "0", "app").arg(tid)
            + line.arg(0).arg(milliseconds * 1000, 6, 10, QChar('0')).arg("app").arg(tid).arg("idle", "0"))
        .toStdString();
}

QJsonObject firstJsonRow(const Finished &finished)
{
    return QJsonDocument::fromJson(finished.out.toUtf8())["rows"][0].toObject();
}

QString plainTextOfPage(const std::string &html)
{
    QTextDocument page;
    page.setHtml(QString::fromStdString(html));
    return page.toPlainText();
}

} // namespace

class TestComparing : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theSummaryOpensWithTheFindings()
    {
        const QStringList lines = runCorelane({"summary", m_slow}).out.split('\n');
        QCOMPARE(lines.at(0), "1.0 of 2 cores busy");
        QVERIFY(lines.at(1).startsWith("  1. serial, 50%: Only app (7) runs for 100% of the time"));
    }

    void theSamplesLateJobIsFound()
    {
        const Finished finished = runCorelane({"table", "findings", samplePath(), "--format", "csv"});
        QVERIFY2(finished.out.contains(QRegularExpression(",straggler,.*,insertion_sort,")), qPrintable(finished.out));
    }

    void compareMatchesThreadsWhoseIdsDiffer()
    {
        const QJsonObject row =
            firstJsonRow(runCorelane({"compare", "threads", m_slow, m_fast, "--tid", "7", "--format", "json"}));
        QCOMPARE(row["tid_b"].toInteger(), 9);
        QCOMPARE(row["cpu_ns_change"].toInteger(), -30'000'000);
    }

    void anOffsetMovesTheRangeOfB()
    {
        const QJsonObject row = firstJsonRow(
            runCorelane({"compare", "threads", m_slow, m_slow, "--to", "10ms", "--offset", "4ms", "--format", "json"}));
        QCOMPARE(row["cpu_ns_change"].toInteger(), -4'000'000);
        QVERIFY(runCorelane({"compare", "threads", m_slow, m_slow, "--to", "10ms", "--offset", "1s"})
                    .err.contains("outside B"));
        QVERIFY(runCorelane({"compare", "threads", m_slow, m_slow, "--offset", "1s"}).err.contains("does nothing"));
    }

    void bHasItsOwnSchedule()
    {
        const auto runningCores = [](const std::vector<std::string> &options) {
            std::vector<std::string> words{"table", "account", samplePath(), "--format", "json"};
            words.insert(words.end(), options.begin(), options.end());
            return firstJsonRow(runCorelane(words))["cores"].toDouble();
        };
        const QJsonObject row =
            firstJsonRow(runCorelane({"compare", "account", samplePath(), "--cores", "2", "--block-scale", "0.5",
                                      "--cores-b", "3", "--quantum-b", "5000", "--format", "json"}));
        QCOMPARE(row["cores_a"].toDouble(), runningCores({"--cores", "2", "--block-scale", "0.5"}));
        QCOMPARE(row["cores_b"].toDouble(),
                 runningCores({"--cores", "3", "--block-scale", "0.5", "--quantum", "5000"}));
        QCOMPARE(runCorelane({"compare", "account", m_slow}).status, 2);
    }

    void failIfNamesTheRowsAndSetsTheStatus()
    {
        const Finished met = runCorelane({"compare", "threads", m_fast, m_slow, "--fail-if", "cpu_ns_change>10ms"});
        QCOMPARE(met.status, 3);
        QVERIFY(met.out.contains("cpu_ns_change"));
        QVERIFY2(met.err.contains("name app, tid_a 9, tid_b 7: cpu_ns_change is +30.0 ms"), qPrintable(met.err));
        QCOMPARE(runCorelane({"table", "findings", m_slow, "--fail-if", "share>0.5"}).status, 0);
        QCOMPARE(runCorelane({"table", "findings", m_slow, "--fail-if", "share>0.5", "--fail-if", "share<0.6"}).status,
                 3);
        for (const char *table : {"findings", "functions"}) {
            const Finished wrong = runCorelane({"table", table, m_slow, "--fail-if", "nothing>1"});
            QCOMPARE(wrong.status, 2);
            QCOMPARE(wrong.out, "");
        }
    }

    void aReportsCommandMakesTheSameReport()
    {
        const std::filesystem::path file = m_scratch.path("it's a report.html");
        QCOMPARE(runCorelane({"report", samplePath(), "--schedule", "simulated", "--cores", "2", "--to", "2000000",
                              "--cores-b", "4", "--round-robin-b", "1", "-o", file})
                     .status,
                 0);
        const std::string first = contentOf(file);
        QVERIFY(plainTextOfPage(first).contains("B: pipeline.trace"));
        const QString command = plainTextOfPage(first).split('\n').filter(QRegularExpression("^corelane report")).at(0);
        std::filesystem::remove(file);
        QCOMPARE(
            QProcess::execute("bash", {"-c", QString::fromStdString(shellCommand({programPath()})) + command.mid(8)}),
            0);
        QVERIFY(contentOf(file) == first);
    }

    void aSavedPredictionIsExportedWithItsView()
    {
        const std::filesystem::path view = m_scratch.path("view.json");
        const Query query = openQuery(samplePath());
        saveView(view, *query.trace,
                 {.comparison = SavedComparison{.choice = {.kind = ScheduleKind::Predicted, .whatIf = {.cores = 3}}}});
        const Finished picture = runCorelane({"export", "timeline", samplePath(), "--view", view, "-o", "-"});
        QVERIFY2(picture.out.contains("predicted schedule on 3 cores"), qPrintable(picture.err));
    }

    void theReportOfAProcessNamesItAndItsStalls()
    {
        SmallSchedule small(1);
        const ThreadIndex main = small.thread("app");
        small.run(main, 0, {0, 10}, EndReason::Preempt);
        small.run(small.thread("helper"), 0, {10, 50});
        small.run(main, 0, {50, 60});
        Query query = small.query();
        query.threads = {0, 1};
        const Report report = prepareReport({query}, {});
        QVERIFY(report.verdicts.at(0).headline.ends_with(" 100") && std::ranges::count(report.command, "--pid") == 1);
        QCOMPARE(report.lists.at(1).second.at(0), "app 100 waits for a core for 40 ns, while helper 101 runs");
    }

    void aReportNeverReplacesAnInputOrGuessesAFormat()
    {
        const std::filesystem::path input = m_scratch.write("trace.html", loneThreadText(7, 50));
        QCOMPARE(runCorelane({"report", m_slow, "--against", input, "-o", input}).status, 2);
        QVERIFY(contentOf(input) == loneThreadText(7, 50));
        QCOMPARE(runCorelane({"report", m_slow, "-o", m_scratch.path("report.txt")}).status, 2);
    }

    void namesFromATraceStayTextInAReport()
    {
        const std::string name = "<script>x</script>\"'&amp;\x1b[2J\n\xff";
        SmallSchedule small = runProgram(
            {.main = {{Step::Work, 9'000'000}, {Step::Spawn}, {Step::Join}}, .workers = {30, {{Step::Work, 100'000}}}});
        for (Thread &thread : small.trace.threads)
            thread.name = name;
        small.trace.paths = {"<i>\xff.txt"};
        small.trace.warnings = {name};
        const Report report = prepareReport({.query = small.query()}, {});
        saveReport(report, m_scratch.path("marked.html"));
        const std::string html = contentOf(m_scratch.path("marked.html"));

        QVERIFY(validUtf8(html) == html);
        for (const char *forbidden : {"<script", "<i>", "\x1b", "http:", "https:"})
            QVERIFY2(html.find(forbidden) == std::string::npos, forbidden);
        const QString text = plainTextOfPage(html);
        QVERIFY(text.contains(QString::fromStdString("Only " + printable(name) + " (100) runs")));
        QVERIFY(text.contains("The first 20 of 31 rows"));
        for (const QRegularExpressionMatch &image :
             QRegularExpression("base64,([^\"]*)").globalMatch(QString::fromStdString(html))) {
            QXmlStreamReader svg(QByteArray::fromBase64(image.captured(1).toLatin1()));
            while (!svg.atEnd())
                QVERIFY(svg.readNext() != QXmlStreamReader::Invalid && svg.name() != u"script");
        }

        saveReport(report, m_scratch.path("marked.pdf"));
        const QByteArray pdf = QByteArray::fromStdString(contentOf(m_scratch.path("marked.pdf")));
        QVERIFY(pdf.startsWith("%PDF-") && pdf.trimmed().endsWith("%%EOF"));
        QVERIFY(pdf.count("/Type /Page\n") > 1);
    }

private:
    Scratch m_scratch;
    std::string m_slow = m_scratch.write("slow.txt", loneThreadText(7, 50));
    std::string m_fast = m_scratch.write("fast.txt", loneThreadText(9, 20));
};

const Suite<TestComparing> comparingSuite;

} // namespace corelane::test

#include "tst_comparing.moc"
