#include "core/base/error.h"
#include "models/threads/livetargetmodel.h"
#include "tests/support/fakesystem.h"
#include "tests/support/suite.h"
#include "tests/support/workload.h"
#include "views/record/recorddialog.h"

#include <QAbstractItemModelTester>
#include <QtTest>
#include <QtWidgets>

namespace corelane::test {

class TestRecordDialog : public QObject {
    Q_OBJECT

    struct Driver {
        explicit Driver(const RecordRequest &defaults = {}) : dialog(nullptr, defaults)
        {
            field("output")->setText(output);
            dialog.show();
        }

        [[nodiscard]] QLineEdit *field(const char *name) const { return dialog.findChild<QLineEdit *>(name); }
        [[nodiscard]] QPushButton *button(const char *name) const { return dialog.findChild<QPushButton *>(name); }
        [[nodiscard]] QString message() const { return dialog.findChild<QLabel *>("message")->text(); }
        [[nodiscard]] QTreeView *showTree() const
        {
            dialog.findChild<QTabWidget *>()->setCurrentIndex(1);
            return dialog.findChild<QTreeView *>();
        }

        Scratch scratch;
        QString output = QString::fromStdString(scratch.path("out.data"));
        RecordDialog dialog;
        QSignalSpy recorded{&dialog, &RecordDialog::recorded};
    };

    static QModelIndex rowWith(const QAbstractItemModel &model, int role, const QVariant &value)
    {
        return model.match(model.index(0, 0), role, value, 1, Qt::MatchExactly | Qt::MatchRecursive).value(0);
    }

    static QModelIndex rowNamed(const QAbstractItemModel &model, const QString &name)
    {
        return rowWith(model, Qt::DisplayRole, name);
    }

    static void fill(FakeSystem &system)
    {
        system.writeJob("");
        system.writeJob("batch", {10, 20});
        system.writeProcess({{10, "solver"}, {11, "<b>io</b>\n"}});
        system.writeProcess({{20, "logger"}});
        system.writeProcess({{30, "editor"}});
    }

private Q_SLOTS:
    void splitsACommandAsAShellWould()
    {
        using Words = std::vector<std::string>;
        QVERIFY(splitCommand("  a 'b  \"c' \"d\\\"\\e\"f g\\ h '' '|$' ")
                == Words({"a", "b  \"c", "d\"\\ef", "g h", "", "|$"}));
        QVERIFY(splitCommand("~/bin/x a~/") == Words({QDir::homePath().toStdString() + "/bin/x", "a~/"}));
        for (const char *line : {"a | b", "a > b", "a \"$B\"", "a 'b"})
            QVERIFY_THROWS_EXCEPTION(UsageError, std::ignore = splitCommand(line));
    }

    void theModelChangesRowsInPlace()
    {
        FakeSystem system;
        fill(system);
        LiveTargetModel model(system.roots());
        const QAbstractItemModelTester tester(&model);
        QSignalSpy refreshed(&model, &LiveTargetModel::refreshed);
        model.refresh();
        QVERIFY(refreshed.wait(60'000));
        const QPersistentModelIndex solver = rowNamed(model, "solver");
        QCOMPARE(solver.parent().data().toString(), "batch");
        const QModelIndex thread = model.index(1, 0, solver);
        QVERIFY(thread.data().toString().startsWith("<b>io</b>") && !thread.data().toString().contains('\n'));
        QCOMPARE(std::get<RunningProcess>(LiveTargetModel::targetAt(thread)).pid, 10);
        QVERIFY(std::get<RunningJob>(LiveTargetModel::targetAt(solver.parent())).folder
                == system.roots().cgroups / "batch");

        system.removeProcess(20);
        system.writeProcess({{10, "renamed", 1000}});
        system.writeProcess({{5, "newcomer"}});
        model.refresh();
        QVERIFY(refreshed.wait(60'000));
        QCOMPARE(solver.data().toString(), "renamed");
        QCOMPARE(model.rowCount(solver), 0);
        QVERIFY(solver.sibling(solver.row(), LiveTargetModel::Cpu).data(LiveTargetModel::SortRole).toDouble() > 0);
        QVERIFY(rowNamed(model, "newcomer").isValid() && !rowNamed(model, "logger").isValid());
    }

    void theSelectionLastsUntilItsTargetEnds()
    {
        FakeSystem system;
        fill(system);
        const Driver driver({.roots = system.roots()});
        QTreeView *tree = driver.showTree();
        const QAbstractItemModel &shown = *tree->model();
        QTRY_VERIFY_WITH_TIMEOUT(rowNamed(shown, "logger").isValid(), 60'000);
        QVERIFY(tree->isExpanded(rowNamed(shown, "batch")));
        tree->setCurrentIndex(rowNamed(shown, "editor"));
        driver.field("filter")->setText("LOG");
        QVERIFY(!rowNamed(shown, "editor").isValid() && !rowNamed(shown, "solver").isValid());
        QVERIFY(!tree->selectionModel()->hasSelection());
        tree->setCurrentIndex(rowNamed(shown, "logger"));
        driver.field("filter")->clear();

        system.writeProcess({{40, "newcomer", 1000}});
        QTRY_VERIFY_WITH_TIMEOUT(rowNamed(shown, "newcomer").isValid(), 60'000);
        QVERIFY(driver.field("commandLine")->text().endsWith("--pid 20"));
        system.removeProcess(20);
        QTRY_VERIFY_WITH_TIMEOUT(driver.message().startsWith("logger has ended"), 60'000);
        driver.button("start")->click();
        QCOMPARE(driver.message(), "Select a process or a job.");
        tree->setCurrentIndex(rowNamed(shown, "editor"));
        QVERIFY(!driver.message().startsWith("Select"));
    }

    void theCommandGetsItsVariables()
    {
        const Driver driver;
        driver.field("variables")->setText("oops");
        driver.field("command")->setText("B=2 printenv C=3");
        driver.button("start")->click();
        QVERIFY2(driver.message().contains("\"oops\" is not of the form NAME=VALUE"), qPrintable(driver.message()));
        driver.field("variables")->setText("A='one two'");
        QVERIFY2(driver.field("commandLine")->text().endsWith("--env 'A=one two' --env B=2 -- printenv C=3"),
                 qPrintable(driver.field("commandLine")->text()));
    }

    void aMissingPerfIsNamedWithItsFix()
    {
        const Driver driver({.perf = "no-such-perf"});
        driver.field("command")->setText("true");
        driver.button("start")->click();
        QTRY_VERIFY_WITH_TIMEOUT(driver.message().contains("sudo apt install linux-perf"), 60'000);
        QVERIFY(driver.button("start")->isEnabled() && !driver.button("stop")->isEnabled());
        QVERIFY(driver.recorded.isEmpty());
    }

    void aFailedCommandStaysOnScreen()
    {
        if (const QByteArray reason = whyPerfCannotRecord(); !reason.isEmpty())
            QSKIP(reason.constData());
        Driver driver;
        driver.field("command")->setText("sh -c 'echo no input >&2; exit 3'");
        driver.button("start")->click();
        QVERIFY(driver.recorded.wait(60'000));
        QCOMPARE(driver.recorded.front().front().toString(), driver.output);
        QVERIFY(driver.message().contains("status 3.\nno input"));
        QVERIFY(driver.dialog.isVisible());
    }

    void closingStopsAndSavesTheRecordingOfALiveProcess()
    {
        if (const QByteArray reason = whyPerfCannotRecord(); !reason.isEmpty())
            QSKIP(reason.constData());
        Running child("sleep", {"300"});
        Driver driver;
        QTreeView *tree = driver.showTree();
        const auto childRow = [&] { return rowWith(*tree->model(), LiveTargetModel::IdRole, qint64(child.pid())); };
        QTRY_VERIFY_WITH_TIMEOUT(childRow().isValid(), 60'000);
        tree->setCurrentIndex(childRow());
        QVERIFY(driver.field("commandLine")->text().endsWith(QString("--pid %1").arg(child.pid())));
        driver.button("start")->click();
        QTRY_VERIFY_WITH_TIMEOUT(driver.message().startsWith("Recording"), 60'000);
        QVERIFY(!driver.button("start")->isEnabled() && driver.button("stop")->isEnabled());
        driver.dialog.close();
        QVERIFY(driver.dialog.isVisible());
        QVERIFY(driver.recorded.wait(60'000));
        QVERIFY(!driver.dialog.isVisible() && child.isAlive());
        QVERIFY(contentOf(driver.output.toStdString()).starts_with("PERFILE2"));
    }
};

const Suite<TestRecordDialog> recordDialogSuite;

} // namespace corelane::test

#include "tst_recorddialog.moc"
