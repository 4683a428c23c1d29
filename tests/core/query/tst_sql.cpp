#include "core/base/error.h"
#include "core/output/writer.h"
#include "core/predict/predictor.h"
#include "core/query/sql/sql.h"
#include "core/query/tablekind.h"
#include "tests/support/ftracetext.h"
#include "tests/support/loggedprogram.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

#include <random>

namespace corelane::test {

class TestSql : public QObject {
    Q_OBJECT

    static QStringList answer(const std::string &statement, const Query &query)
    {
        const Table table = runSql(statement, query, {}).table;
        std::vector<std::string> columns;
        std::ranges::transform(table.columns, std::back_inserter(columns), &Column::name);
        return rowsOf(table, columns);
    }

    [[nodiscard]] QString refusalOf(const std::string &statement) const
    {
        try {
            return "accepted " + answer(statement, m_slices).join('|');
        } catch (const UsageError &error) {
            return error.what();
        }
    }

    Scratch m_scratch;
    /// 2,000 slices on 20 threads, of which the last 10 have the same tids as the first.
    Query m_slices;

private Q_SLOTS:
    void initTestCase()
    {
        std::mt19937 random(1);
        std::string text = "[";
        for (int index = 0; index < 2000; ++index)
            text += fmt::format(
                R"({{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"name":"{}{}","args":{{"n":{},"m":[1,1]}}}},)",
                1 + index % 20 / 10, index % 10, index / 20 * 10, random() % 25, index % 3 ? "n" : "N", random() % 12,
                index % 7);
        m_slices = openQuery(m_scratch.write("slices", text + R"({"ph":"i","pid":1,"tid":1,"ts":5000,"name":"end"}])"));
    }

    void theRawTablesHoldEveryEvent()
    {
        const Query query = openQuery(m_scratch.write("small", R"([
            {"ph":"X","pid":1,"tid":2,"ts":1,"dur":9,"name":"outer","cat":"c","args":{"a":{"b":[1.5,"x"]},"ok":true}},
            {"ph":"i","pid":1,"tid":2,"ts":2,"name":"mark"},
            {"ph":"C","pid":1,"ts":3,"name":"queue","args":{"value":4}}])"));
        QCOMPARE(answer("SELECT * FROM slice", query),
                 QStringList({"0 0 2 null 1000 9000 c outer", "1 0 2 0 2000 null null mark"}));
        QCOMPARE(answer("SELECT * FROM arg", query), QStringList({"0 a.b[0] 1.5", "0 a.b[1] x", "0 ok 1"}));
        QCOMPARE(answer("SELECT time, value, t.kind, p.kind FROM counter JOIN track t ON t.id = track JOIN track p ON "
                        "p.id = t.parent",
                        query),
                 QStringList({"3000 4.0 counter process"}));
    }

    /// A unary plus hides a column from the planner, so that SQLite scans.
    void everyShortcutGivesWhatAScanGives_data()
    {
        QTest::addColumn<QString>("statement");
        for (const char *statement : {
                 "SELECT id FROM slice WHERE @tid = 3 AND @start >= 200000 AND @start < 500000.5 ORDER BY 1",
                 "SELECT id FROM slice WHERE @start > 10000 AND @start <= 30000 OR @tid = 4.0 OR @id = 1999 ORDER BY 1",
                 "SELECT id FROM slice WHERE @tid IN (1, 2, 77, '3', NULL) AND @start < 'text' ORDER BY 1",
                 "SELECT id FROM slice WHERE @track = 5 AND @start = 40000 OR @id IN (-1, 2.5, 7, 99999) ORDER BY 1",
                 "SELECT name, count(*), sum(duration) FROM slice GROUP BY @name",
                 "SELECT name FROM slice WHERE @tid IN (1, 2) ORDER BY @name",
                 "SELECT lower(name), count(*) FROM slice GROUP BY @name COLLATE NOCASE",
                 "SELECT count(*) FROM slice a JOIN slice b ON @b.name = a.name COLLATE NOCASE WHERE a.id < 5",
                 "SELECT count(*) FROM slice a CROSS JOIN slice b ON @b.duration = a.duration + 0.0 WHERE a.id < 9",
                 "SELECT a.id, count(*) FROM slice a CROSS JOIN arg ON @value = a.id WHERE a.id < 4 GROUP BY 1",
                 "SELECT slice, key FROM arg WHERE @slice = 3 OR @slice BETWEEN 3 AND 4 ORDER BY 1, 2",
             })
            QTest::newRow(statement) << statement;
    }

    void everyShortcutGivesWhatAScanGives()
    {
        QFETCH(QString, statement);
        const QStringList scanned = answer(QString(statement).replace('@', '+').toStdString(), m_slices);
        QVERIFY(!scanned.isEmpty());
        QCOMPARE(answer(statement.remove('@').toStdString(), m_slices), scanned);
    }

    void aFilterOnTimeOrThreadDoesNotScan()
    {
        const auto itemsRead = [&](const char *statement) { return runSql(statement, m_slices, {}).itemsRead; };
        QCOMPARE(itemsRead("SELECT * FROM slice WHERE tid = 3"), 200);
        QCOMPARE(itemsRead("SELECT * FROM slice WHERE start BETWEEN 100000 AND 110000"), 40);
        QCOMPARE(itemsRead("SELECT * FROM slice JOIN arg ON arg.slice = id WHERE id = 7"), 2);
        QVERIFY(itemsRead("SELECT count(*) FROM slice a JOIN slice b ON a.duration = b.parent") < 20'000);
    }

    void statesAndTablesFollowTheRangeAndThreads()
    {
        writeRandomFtrace(m_scratch.path("kernel"), {});
        Query query = openQuery(m_scratch.path("kernel"));
        const Span whole = query.extent();
        query.range = {whole.begin + whole.length() / 3, whole.end - whole.length() / 3};
        query.threads = {0, 2};
        const QStringList expected = answer("SELECT tid, cpu_ns FROM threads WHERE cpu_ns > 0 ORDER BY 1", query);
        QCOMPARE(expected.size(), 2);
        QCOMPARE(answer("SELECT tid, sum(duration) FROM state WHERE state = 'running' GROUP BY 1", query), expected);
        QCOMPARE(answer("SELECT tid, sum(end - start) FROM runs GROUP BY 1", query), expected);
        QCOMPARE(answer("SELECT tid FROM critical_path", query), rowsOf("critical-path", query, {"tid"}));
    }

    void threadsThatShareATidAreJoinedApart()
    {
        QCOMPARE(answer("SELECT count(*) FROM slice JOIN threads USING (tid)", m_slices), QStringList("4002"));
        QCOMPARE(answer("SELECT pid, count(*) FROM slice JOIN threads USING (thread) GROUP BY pid", m_slices),
                 QStringList({"1 1001", "2 1000"}));
    }

    void aProcessKeepsItsTracksAndARangeItsCounters()
    {
        Query query = openQuery(m_scratch.write("owned", R"([
            {"ph":"X","pid":1,"tid":2,"ts":1,"dur":9,"name":"work"},{"ph":"X","pid":3,"tid":4,"ts":1,"dur":9,"name":"x"},
            {"ph":"b","pid":1,"tid":2,"ts":2,"id":1,"name":"fetch"},{"ph":"e","pid":1,"tid":2,"ts":8,"id":1,"name":"fetch"},
            {"ph":"C","pid":1,"ts":2,"name":"q","args":{"value":4}},{"ph":"C","pid":1,"ts":7,"name":"q","args":{"value":5}},
            {"ph":"C","pid":3,"ts":6,"name":"r","args":{"value":6}}])"));
        query.threads = {0};
        query.range = {5000, 9000};
        QCOMPARE(answer("SELECT name FROM slice ORDER BY 1", query), QStringList({"fetch", "work"}));
        const char *values = "SELECT pid, time, value FROM counter JOIN track ON id = track";
        QCOMPARE(answer(values, query), QStringList({"1 5000 4.0", "1 7000 5.0"}));
        std::ignore = Registered<Writer>::find("chrome-json")->write(query, m_scratch.path("part"), {});
        QCOMPARE(answer(values, openQuery(m_scratch.path("part"))), answer(values, query));
    }

    void samplesAreFoundByThreadAndFollowAPrediction()
    {
        const Query recorded = queryOf(recordLogged({std::vector(2, Actions{{Action::Work, 20'000'000}}), 1}));
        const std::string ofOne = fmt::format("SELECT * FROM sample WHERE tid = {}", recorded.trace->threads[0].tid);
        QCOMPARE(runSql(ofOne, recorded, {}).itemsRead, 20);

        Query predicted = recorded;
        predicted.schedule =
            std::make_shared<const Schedule>(Predictor(*recorded.trace, {}).schedule({.cores = 2}, {}));
        const char *statement = "SELECT count(DISTINCT core), max(time) - min(time) < 21000000 FROM sample";
        QCOMPARE(answer(statement, recorded), QStringList("1 0"));
        QCOMPARE(answer(statement, predicted), QStringList("2 1"));
    }

    void aQueryCanOnlyRead()
    {
        const std::string file = m_scratch.path("made.db");
        for (const std::string &statement : std::vector<std::string>{
                 "DELETE FROM slice", "CREATE TABLE t(a)", "CREATE TEMP TABLE t(a)", "ATTACH '" + file + "' AS other",
                 "VACUUM INTO '" + file + "'", "PRAGMA query_only = OFF", "SELECT load_extension('" + file + "')",
                 "SELECT 1; SELECT 2", "BEGIN", "SELECT percentile(name, 50) FROM slice", " -- nothing"})
            QVERIFY2(!refusalOf(statement).startsWith("accepted"), statement.c_str());
        QVERIFY(!std::filesystem::exists(file));
        QCOMPARE(refusalOf("SELECT percentile(value, 25), 1 AS a, 2 AS a FROM json_each('[5,1,2]'); -- end"),
                 "accepted 1.5 1 2");
        QVERIFY(refusalOf("SELECT * FROM runs").contains("no context switches"));
        QVERIFY(refusalOf("SELECT * FROM slic").contains("critical_path"));
    }

    void anEndlessQueryCanBeCancelled()
    {
        std::stop_source stop;
        stop.request_stop();
        const char *endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
        QVERIFY_THROWS_EXCEPTION(Cancelled, std::ignore = runSql(endless, m_slices, {.stop = stop.get_token()}));
    }

    void aBadQueryIsWrongUsage()
    {
        const Finished bad = runCorelane({"query", "SELECT nme FROM slice", m_scratch.path("slices")});
        QCOMPARE(bad.status, 2);
        QVERIFY(bad.err.contains("no such column: nme") && bad.out.isEmpty());
    }
};

const Suite<TestSql> sqlSuite;

} // namespace corelane::test

#include "tst_sql.moc"
