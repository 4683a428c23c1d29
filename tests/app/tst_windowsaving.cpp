#include "app/window/mainwindow.h"
#include "tests/support/scratch.h"
#include "tests/support/settle.h"
#include "tests/support/suite.h"
#include "views/export/exportdialog.h"
#include "views/panels/paneltabs.h"

#include <QtWidgets>

namespace corelane::test {

class TestWindowSaving : public QObject {
    Q_OBJECT

    Scratch m_scratch;

    /// Gives `name` to the next file dialog that opens.
    void answerWith(const char *name)
    {
        QTimer::singleShot(0, this, [path = m_scratch.path(name)] {
            auto *chooser = qobject_cast<QDialog *>(QApplication::activeModalWidget());
            chooser->findChild<QLineEdit *>("fileNameEdit")->setText(path.c_str());
            chooser->accept();
        });
    }

    static void trigger(const QWidget &parent, const QString &title)
    {
        const QList<QAction *> actions = parent.findChildren<QAction *>();
        (*std::ranges::find_if(actions, [&](const QAction *action) {
            return action->text().startsWith(title);
        }))->trigger();
    }

    static void openSample(MainWindow &window)
    {
        window.show();
        window.session().document().open({samplePath()});
        settle();
    }

private Q_SLOTS:
    void aSavedTableIsTheCommandLines()
    {
        MainWindow window;
        openSample(window);
        auto &tabs = *window.findChild<PanelTabs *>();
        tabs.showPanel("runs");
        settle();
        answerWith("runs.csv");
        trigger(*tabs.currentWidget(), "Save table");
        window.session().document().setTrace(nullptr);
        settle();
        QCOMPARE(QString::fromStdString(contentOf(m_scratch.path("runs.csv"))),
                 runCorelane({"table", "runs", samplePath(), "--format", "csv"}).out);
    }

    void onlyCancelStopsASave()
    {
        Session session;
        QSemaphore mayFinish;
        QStringList saved;
        connect(&session, &Session::saved, this, [&](const QString &name) { saved << name; });
        const auto write = [&](const Job & /*job*/) { mayFinish.tryAcquire(1, 60'000); };
        session.saver().save("first", write);
        session.saver().save("second", write);
        session.document().open({samplePath()});
        session.cancelWork();
        QVERIFY(session.isBusy());
        mayFinish.release(2);
        settle();
        saved.sort();
        QCOMPARE(saved, QStringList({"first", "second"}));

        session.saver().save("third", write);
        session.cancelWork();
        mayFinish.release();
        settle();
        QVERIFY(saved.size() == 2 && !session.isBusy());
    }

    void aFailureOutlastsTheNextLoad()
    {
        MainWindow window;
        window.show();
        window.session().document().open({samplePath()});
        Q_EMIT window.session().problemMet("the disk is full");
        settle();
        QVERIFY(window.findChild<QWidget *>("problem")->isVisible());
    }

    void theExportDialogHoldsStillWhileItSaves()
    {
        MainWindow window;
        openSample(window);
        ExportDialog dialog(window.session(), "account", &window);
        dialog.show();
        for (const char *name : {"a.png", "a.svg", "a.pdf"}) {
            auto &format = *dialog.findChild<QComboBox *>("exportFormat");
            format.setCurrentText(QFileInfo(name).suffix().toUpper());
            settle();
            answerWith(name);
            Q_EMIT dialog.findChild<QDialogButtonBox *>()->accepted();
            QVERIFY(!format.isEnabled());
            settle();
            QVERIFY(format.isEnabled() && dialog.result() == QDialog::Accepted);
        }
        QCOMPARE(QImage(m_scratch.path("a.png").c_str()).width(), PictureRequest::defaultWidth);
        QVERIFY(contentOf(m_scratch.path("a.svg")).ends_with("</svg>\n"));
        QVERIFY(contentOf(m_scratch.path("a.pdf")).starts_with("%PDF"));
    }

    void aReportIsSavedInBothFormats()
    {
        MainWindow window;
        openSample(window);
        for (const char *name : {"report.html", "report.pdf"}) {
            answerWith(name);
            trigger(window, "Export report");
        }
        settle();
        QVERIFY(QString::fromStdString(contentOf(m_scratch.path("report.html"))).contains("insertion_sort"));
        QVERIFY(contentOf(m_scratch.path("report.pdf")).starts_with("%PDF"));
        QVERIFY(window.statusBar()->currentMessage().startsWith("Saved "));
    }
};

const Suite<TestWindowSaving> windowSavingSuite;

} // namespace corelane::test

#include "tst_windowsaving.moc"
