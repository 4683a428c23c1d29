#include "core/query/tablekind.h"
#include "models/document/savedview.h"
#include "tests/support/namedstacks.h"
#include "tests/support/schedulebuilder.h"
#include "tests/support/scratch.h"
#include "tests/support/settle.h"
#include "tests/support/suite.h"
#include "views/panels/tablepanel.h"
#include "views/panels/tableview.h"
#include "views/profile/sidetable.h"
#include "views/window/selectionpanel.h"

#include <QComboBox>
#include <QToolButton>

namespace corelane::test {

class TestProfileViews : public QObject {
    Q_OBJECT

    /// One thread alone on four cores, with two events. Its source is beside it.
    std::shared_ptr<const Trace> sampledRun()
    {
        const std::string file =
            m_scratch.write("app.c", "int main() {\n    parse();\n    solve();\n}\nparse\nsolve\n");
        SmallSchedule small(4);
        const ThreadIndex main = small.thread("main");
        small.run(main, 0, {0, 100}, EndReason::Exit);
        Profile cycles = profileOfNamedStacks({{"main@2|parse@5", 1, 10, main}, {"main@3|solve@6", 3, 20, main}}, file);
        cycles.name = "cycles";
        cycles.labelSets = {{{"phase", "load"}}, {{"phase", "run"}}};
        cycles.sampleLabels = {0, 1};
        Profile faults = cycles;
        faults.name = "faults";
        faults.samples[0].value = 9;
        small.trace.profiles = {std::make_shared<Profile>(cycles), std::make_shared<Profile>(faults)};
        return small.build();
    }

    static QStringList sourceIn(const QWidget &panel)
    {
        const auto *pane = panel.findChild<QWidget *>("source");
        const auto *lines = static_cast<const SideTable *>(pane->findChild<QTableView *>());
        QStringList rows = pane->isHidden() ? QStringList() : rowsOf(lines->shown(), {"total_share", "source"});
        rows.removeIf([](const QString &row) { return row.startsWith("null"); });
        return rows;
    }

    static void choose(const QWidget &panel, const char *chooser, const QString &text)
    {
        auto *box = panel.findChild<QComboBox *>(chooser);
        QVERIFY(box->isVisible() && box->findText(text) >= 0);
        box->setCurrentIndex(box->findText(text));
        Q_EMIT box->activated(box->currentIndex());
        settle();
    }

    Scratch m_scratch;

private Q_SLOTS:
    void theSourceFollowsTheChoosersOfEveryProfilePanel()
    {
        for (const char *name : {"functions", "flamegraph", "calltree"}) {
            Session session;
            session.reset(sampledRun());
            const std::unique_ptr<Panel> panel(Registered<PanelKind>::find(name)->create(session));
            SelectionPanel details(session, {});
            details.show();
            panel->show();
            settle();
            QCOMPARE(sourceIn(details), QStringList());
            session.selection().setCurrentName("main");
            settle();
            QCOMPARE(sourceIn(details), QStringList({"0.25     parse();", "0.75     solve();"}));
            choose(*panel, "event", "faults");
            QCOMPARE(sourceIn(details), QStringList({"0.75     parse();", "0.25     solve();"}));
            choose(*panel, "label", "phase=run");
            QCOMPARE(sourceIn(details), QStringList("1.0     solve();"));
        }
    }

    void selectingAFindingShowsItsSource()
    {
        Session session;
        session.reset(sampledRun());
        TablePanel panel(session, *Registered<TableKind>::find("findings"));
        SelectionPanel details(session, {});
        details.show();
        panel.show();
        settle();
        QCOMPARE(sourceIn(details), QStringList());
        Q_EMIT panel.findChild<TableView *>()->rowSelected(0);
        settle();
        QCOMPARE(sourceIn(details), QStringList("0.75 solve"));
        session.selection().select({});
        settle();
        QCOMPARE(sourceIn(details), QStringList());
        details.findChild<QToolButton *>("showsSource")->click();
        settle();
        QCOMPARE(sourceIn(details), QStringList("0.75 solve"));

        // A place, such as that of a wait, is shown even if no sample was taken there.
        session.selection().setCurrentName("wait", {m_scratch.path("app.c"), 4});
        settle();
        QCOMPARE(details.findChild<QTableView *>()->currentIndex().row(), 3);
    }

    void aSavedViewHoldsEveryOption()
    {
        ViewState view;
        for (const AnalysisOption &option : analysisOptionList()) {
            const auto change = [&]<class Value>(Value AnalysisOptions::*member) {
                if constexpr (std::is_arithmetic_v<Value>)
                    view.options.*member = 1;
                else
                    view.options.*member = Value{option.choices.empty() ? std::string("é=1") : option.choices.back()};
            };
            std::visit(change, option.member);
            QVERIFY(std::ranges::count(argumentsFor(view.options), option.flag) == 1);
        }
        const std::shared_ptr<const Trace> trace = sampledRun();
        saveView(m_scratch.path("view.json"), *trace, view);
        QVERIFY(loadView(m_scratch.path("view.json"), *trace).options == view.options);
    }
};

const Suite<TestProfileViews> profileViewsSuite;

} // namespace corelane::test

#include "tst_profileviews.moc"
