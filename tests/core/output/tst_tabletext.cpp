#include "core/base/text.h"
#include "core/output/tabletext.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <cmath>

namespace corelane::test {
namespace {

QString textOfCell(Cell cell, TextFormat format, Unit unit = Unit::Text)
{
    std::string text;
    writeTable(
        TableBuilder<Cell>().column({"c", "C", unit}, [](const Cell &value) { return value; }).build({std::move(cell)}),
        format, [&](std::string_view piece) { text += piece; });
    return QString::fromStdString(text).section('\n', 1, -2).trimmed();
}

} // namespace

class TestTableText : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void numbersAreExactInFilesAndRoundedForPeople()
    {
        QVERIFY(textOfCell(UINT64_MAX, TextFormat::Json).contains("18446744073709551615"));
        QCOMPARE(textOfCell(INT64_MIN, TextFormat::Csv), "-9223372036854775808");
        QCOMPARE(textOfCell(std::int64_t(999'960), TextFormat::Text, Unit::Duration), "1.00 ms");
        QCOMPARE(textOfCell(std::int64_t(-1'234'567), TextFormat::Text, Unit::Count), "-1,234,567");
        QCOMPARE(textOfCell(std::int64_t(1536), TextFormat::Text, Unit::Bytes), "1.50 KiB");
        QCOMPARE(textOfCell(0.99999, TextFormat::Text, Unit::Share), ">99.9%");
        QCOMPARE(textOfCell(1e-9, TextFormat::Text, Unit::Share), "<0.1%");
    }

    void fractionsHaveTheFewestDigitsThatReadBack()
    {
        QCOMPARE(jsonText(CellList{3.975, 0.1 + 0.2, 2.0, double(NAN)}), "[3.975,0.30000000000000004,2.0,null]");
    }

    void csvHoldsNoFormulas()
    {
        QCOMPARE(textOfCell(std::string("=1+1"), TextFormat::Csv), "'=1+1");
        QCOMPARE(textOfCell(std::string(" @cmd"), TextFormat::Tsv), "' @cmd");
        QCOMPARE(textOfCell(std::string("\t-2,\"x\"\r\n"), TextFormat::Csv), "\"␉-2,\"\"x\"\"␍␊\"");
    }

    void theTerminalGetsNoEscapeCodes()
    {
        QCOMPARE(textOfCell(std::string("\x1b[2J\xc2\x9b\xff\xe2\x80\xae."), TextFormat::Text),
                 "␛[2J\ufffd\ufffd\ufffd.");
    }

    void jsonKeepsControlCharactersAndReplacesBadBytes()
    {
        const QString row = textOfCell(std::string("a\x1b\"\xff\xc2\x9b"), TextFormat::Json).section('\n', 0, 0);
        QCOMPARE(QJsonDocument::fromJson(row.toUtf8())["c"].toString(), "a\x1b\"\ufffd\xc2\x9b");
        QVERIFY(std::ranges::none_of(row, [](QChar letter) { return letter.category() == QChar::Other_Control; }));
    }

    void aShownCommandSplitsBackIntoItsWords()
    {
        const std::vector<std::string> words{"plain", "", "two words", "it's", "$(echo no)", "a\nb'\\\x1b\xff", "é*"};
        std::string expected;
        for (const std::string &word : words)
            expected += word + '|';
        const std::string line = shellCommand(words);
        QCOMPARE(printable(line), line);
        QProcess shell;
        shell.start("bash", {"-c", "printf '%s|' " + QString::fromStdString(line)});
        QVERIFY(shell.waitForFinished(-1));
        QCOMPARE(shell.readAllStandardOutput().toStdString(), expected);
    }
};

const Suite<TestTableText> tableTextSuite;

} // namespace corelane::test

#include "tst_tabletext.moc"
