#include "app/window/mainwindow.h"
#include "core/output/tabletext.h"
#include "core/query/tablekind.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/settle.h"
#include "tests/support/suite.h"
#include "views/export/report.h"
#include "views/panels/paneltabs.h"

#include <QtWidgets>

namespace corelane::test {

/// Markup, a control character and invalid UTF-8, in the name of a thread, a system call, a file and a warning.
class TestHostileNames : public QObject {
    Q_OBJECT

    static constexpr const char *hostile = "<u>Zq\x1b\xff&lt;";
    static constexpr QStringView shown = u"<u>Zq␛\ufffd&lt;";

    static std::shared_ptr<const Trace> hostileTrace()
    {
        SmallSchedule made(2);
        const ThreadIndex thread = made.thread(hostile);
        made.run(thread, 0, {0, 500'000}, EndReason::Sleep, hostile);
        made.run(thread, 0, {600'000, 1'000'000});
        made.trace.paths = {hostile};
        made.trace.warnings = {hostile};
        return made.build();
    }

    static QString rendered(const QString &text, Qt::TextFormat format = Qt::AutoText)
    {
        const bool isRich = format == Qt::RichText || (format == Qt::AutoText && Qt::mightBeRichText(text));
        return isRich ? QTextDocumentFragment::fromHtml(text).toPlainText() : text;
    }

    static void collectCells(const QAbstractItemModel &model, const QModelIndex &parent, QStringList &texts)
    {
        for (int row = 0; row < model.rowCount(parent); ++row) {
            for (int column = 0; column < model.columnCount(parent); ++column) {
                const QModelIndex cell = model.index(row, column, parent);
                texts << cell.data().toString() << rendered(cell.data(Qt::ToolTipRole).toString());
            }
            collectCells(model, model.index(row, 0, parent), texts);
        }
    }

    /// What `widget` and its children show, or would as tooltips.
    static QStringList textsIn(const QWidget &widget)
    {
        QStringList texts{rendered(widget.toolTip())};
        if (const auto *label = qobject_cast<const QLabel *>(&widget))
            texts << rendered(label->text(), label->textFormat());
        else if (const auto *button = qobject_cast<const QAbstractButton *>(&widget))
            texts << button->text().replace(QRegularExpression("&(.)"), "\\1");
        else if (const auto *browser = qobject_cast<const QTextBrowser *>(&widget))
            texts << browser->toPlainText();
        else if (qobject_cast<const QTableView *>(&widget) || qobject_cast<const QTreeView *>(&widget))
            collectCells(*qobject_cast<const QAbstractItemView *>(&widget)->model(), {}, texts);
        for (const QWidget *child : widget.findChildren<QWidget *>(Qt::FindDirectChildrenOnly))
            texts += textsIn(*child);
        return texts;
    }

    /// The name is there, and is whole wherever it is.
    static bool staysText(const QString &text) { return text.contains(shown) && text.count(shown) == text.count("Zq"); }

private Q_SLOTS:
    void inLabelsAndTooltips()
    {
        MainWindow window;
        window.resize(1800, 900);
        window.show();
        Session &session = window.session();
        session.document().setTrace(hostileTrace());
        session.setThreadFilter(std::vector<ThreadIndex>{0});
        session.selection().select(runSelection(*session.query().schedule, 0, 0));
        auto &tabs = *window.findChild<PanelTabs *>();
        for (const PanelTabs::Listed &tab : tabs.listed()) {
            tabs.showPanel(tab.name);
            settle();
        }
        for (const char *part : {"selectionText", "damage", "threadsChip", "threadTree", "threads", "findings"})
            QVERIFY2(staysText(textsIn(*window.findChild<QWidget *>(part)).join('\n')), part);
        for (const QString &text : textsIn(window).filter("Zq"))
            QVERIFY2(staysText(text), qPrintable(text));
    }

    void inCsvAndOnTheTerminal()
    {
        const Table table = makeTable("threads", queryOf(hostileTrace()), {});
        for (const TextFormat format : {TextFormat::Csv, TextFormat::Tsv, TextFormat::Text}) {
            std::string text;
            writeTable(table, format, [&](std::string_view piece) { text += piece; });
            QVERIFY(QByteArrayView(text).isValidUtf8() && staysText(QString::fromStdString(text)));
        }
    }

    void inPdfs()
    {
        const Scratch scratch;
        const PictureRequest request{.query = queryOf(hostileTrace())};
        savePicture(preparePicture(*Registered<PictureKind>::find("timeline"), request, {}), PictureFormat::Pdf,
                    scratch.path("timeline.pdf"));
        saveReport(prepareReport(request, {}), scratch.path("report.pdf"), {});
        for (const char *name : {"timeline.pdf", "report.pdf"}) {
            QProcess reader;
            reader.start("pdftotext", {"-enc", "UTF-8", scratch.path(name).c_str(), "-"});
            QVERIFY(reader.waitForFinished(-1));
            const QString text = reader.readAllStandardOutput();
            // What stands for the two odd bytes depends on the fonts that are installed.
            QVERIFY2(text.contains("<u>Zq") && text.count("<u>Zq") == text.count("Zq"), qPrintable(text));
            QVERIFY(text.contains("&lt;") && !text.contains('\x1b'));
        }
    }
};

const Suite<TestHostileNames> hostileNamesSuite;

} // namespace corelane::test

#include "tst_hostilenames.moc"
