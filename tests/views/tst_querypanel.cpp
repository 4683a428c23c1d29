#include "models/document/savedview.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "views/panels/panel.h"
#include "views/panels/tableview.h"
#include "views/timeline/scene.h"

#include <QtWidgets>

namespace corelane::test {

class TestQueryPanel : public QObject {
    Q_OBJECT

    void submit(const QString &statement)
    {
        editor().setPlainText(statement);
        QTest::keyClick(&editor(), Qt::Key_Return, Qt::ControlModifier);
    }

    [[nodiscard]] QPlainTextEdit &editor() const { return *m_panel->findChild<QPlainTextEdit *>("statement"); }
    [[nodiscard]] QPushButton &button(const char *name) const { return *m_panel->findChild<QPushButton *>(name); }
    [[nodiscard]] std::size_t rowCount() const { return m_panel->findChild<TableView *>()->shown().rowCount; }

    QList<QAction *> actionsOf(const QString &title)
    {
        const QList<QMenu *> menus = m_panel->findChildren<QMenu *>();
        QMenu *menu = *std::ranges::find(menus, title, &QMenu::title);
        Q_EMIT menu->aboutToShow();
        return menu->actions();
    }

    Scratch m_scratch;
    std::optional<Session> m_session;
    std::unique_ptr<Panel> m_panel;

private Q_SLOTS:
    void init()
    {
        const auto file =
            m_scratch.write("trace", R"([{"ph":"X","pid":1,"tid":2,"ts":0,"dur":9,"name":"a","args":{"n":1}},
            {"ph":"X","pid":1,"tid":3,"ts":5,"dur":9,"name":"b"}, {"ph":"X","pid":1,"tid":2,"ts":20,"dur":9,"name":"c"}])");
        m_panel.reset();
        m_session.emplace().document().setTrace(openQuery(file).trace);
        m_panel.reset(Registered<PanelKind>::find("query")->create(*m_session));
        m_panel->show();
    }

    void cleanupTestCase()
    {
        m_panel.reset();
        m_session.reset();
    }

    void aResultFollowsTheRangeAndIsRemembered()
    {
        submit("SELECT name FROM slice");
        QTRY_COMPARE(rowCount(), 3U);
        QVERIFY(!button("pin").isEnabled());
        m_session->setRange(Span{21'000, 22'000});
        QTRY_COMPARE(rowCount(), 1U);
        QCOMPARE(actionsOf("History").front()->text(), "SELECT name FROM slice");
    }

    void everyExampleThatIsOfferedRuns()
    {
        for (QAction *example : actionsOf("Examples")) {
            if (!example->isEnabled() || example->menu())
                continue;
            example->trigger();
            QTRY_VERIFY(button("run").text() == "Run" && rowCount() > 0);
        }
    }

    void aNameIsCompleted()
    {
        QTest::keyClicks(&editor(), "SELECT * FROM critic");
        QTest::keyClick(m_panel->findChild<QCompleter *>()->popup(), Qt::Key_Return);
        QTRY_COMPARE(editor().toPlainText(), "SELECT * FROM critical_path");
    }

    void anEndlessQueryIsCancelled()
    {
        submit("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n");
        QCOMPARE(button("run").text(), "Cancel");
        button("run").click();
        QCOMPARE(button("run").text(), "Run");
        QVERIFY(QThreadPool::globalInstance()->waitForDone(60'000));
    }

    void aPinnedResultIsATrackThatIsSaved()
    {
        submit("SELECT name, start, duration FROM slice");
        QTRY_VERIFY(button("pin").isEnabled());
        button("pin").click();
        saveView(m_scratch.path("view"), *m_session->query().trace, m_session->viewState());
        const TimelineOptions options = loadView(m_scratch.path("view"), *m_session->query().trace).timeline;
        const Scene scene = buildScenes({.query = m_session->query(), .options = options}, {}, {}).front();
        const TrackNode &node = *scene.nodeOf(options.pins.at(0));
        QCOMPARE(node.lines, 2U);
        QCOMPARE(node.track->itemAt({scene, 1, 6000}).name, "b");
        const Selection last = node.track->itemAt({scene, 0, 25'000});
        QCOMPARE(describeSelection(scene.query, last, {}).sections.at(0).details.at(1).text, "20000");
    }
};

const Suite<TestQueryPanel> queryPanelSuite;

} // namespace corelane::test

#include "tst_querypanel.moc"
