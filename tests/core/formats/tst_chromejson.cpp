#include "core/base/error.h"
#include "core/formats/chromejson/batch.h"
#include "core/formats/load.h"
#include "core/import/nesting.h"
#include "core/io/decimal.h"
#include "core/output/writer.h"
#include "core/trace/slices.h"
#include "tests/support/ftracetext.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QJsonDocument>

#include <array>
#include <random>

#include <fmt/format.h>

namespace corelane::test {
namespace {

/// Apostrophes stand for quotes.
std::shared_ptr<const Trace> loadJson(std::string text, unsigned workers = 2)
{
    std::ranges::replace(text, '\'', '"');
    return loadTrace({Scratch().write("input", text)}, {}, {.workers = workers});
}

QStringList sortedSliceRows(const Query &query)
{
    QStringList rows = rowsOf("slices", query, {"name", "calls", "total_ns", "self_ns"});
    rows.sort();
    return rows;
}

/// Throws unless another parser also takes the file for JSON.
std::shared_ptr<const Trace> convertedToJson(const Query &query, std::vector<std::string> *warnings = nullptr)
{
    const Scratch scratch;
    const std::vector<std::string> given =
        Registered<Writer>::find("chrome-json")->write(query, scratch.path("out"), {});
    if (warnings)
        *warnings = given;
    if (!QJsonDocument::fromJson(QByteArray::fromStdString(contentOf(scratch.path("out")))).isObject())
        throw Error("the output is no JSON");
    return loadTrace({scratch.path("out")}, {}, {});
}

/// Coarse times make many slices begin or end together. The last track belongs to no thread.
std::shared_ptr<const Trace> traceOfRandomSlices(std::uint32_t seed, bool mayOverlap)
{
    std::mt19937 random(seed);
    const Time origin = seed % 2 == 0 ? 1'700'000'000'000'000'001 : -20'000;
    Slices slices{.names = {"plain", "\"quoted\" \\ <b>", "line\nbreak", "größe", ""}};
    for (const ThreadIndex thread : {0U, 1U, 2U, noThread}) {
        SliceTrack &track = slices.tracks.emplace_back(SliceTrack{.thread = thread});
        std::vector<Time> ends{origin + 100'000};
        for (Time begin = origin; track.slices.size() < 40; begin += Time(random() % 3) * 1001) {
            while (ends.back() <= begin)
                ends.pop_back();
            const Time end = begin + Time(random() % 8) * 1001;
            track.slices.push_back(
                {{begin, mayOverlap ? end : std::min(end, ends.back())}, std::uint32_t(random() % 5)});
            ends.push_back(track.slices.back().span.end);
        }
        track.newestOwnsTime = mayOverlap && thread == 1;
        if (!track.newestOwnsTime)
            std::ranges::stable_sort(track.slices, {},
                                     [](const Slice &slice) { return std::pair(slice.span.begin, -slice.span.end); });
        nestSlices(track.slices);
    }
    return std::make_shared<const Trace>(Trace{.span = {origin, origin + 100'000},
                                               .threads = {{.pid = 1, .tid = 0}, {.pid = 1, .tid = 0}, {.tid = 5}},
                                               .slices = std::make_shared<const Slices>(slices)});
}

} // namespace

class TestChromeJson : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// A line break after its brace leaves an event to rapidjson.
    void theQuickReaderAgreesWithRapidjson()
    {
        const std::string members =
            R"("ph":"X", "ts":-12.5,"dur":0.25,"pid":7,"tid":"main","name":"a long name","flow_in":true,)"
            R"("args":{"a":[1,[],{"b":null},false],"c":"d"},"id2":{"local":"0x1"}})";
        const auto read = [](const std::string &text) {
            chromejson::Batch batch;
            batch.parse(text, 0, text.size(), true);
            std::string seen;
            if (!batch.faults.empty() || batch.stop != chromejson::Batch::Stop::Closed)
                return QString("malformed");
            for (const chromejson::JsonEvent &event : batch.events)
                seen += fmt::format(" {} {} {} {} {} {} {} {} {}", int(event.phase), event.time.value_or(-1),
                                    event.duration.value_or(-1), event.pid.number, batch[event.tid.name],
                                    batch[event.name], batch[event.arguments], batch[event.id], event.flowsIn);
            return QString::fromStdString(seen);
        };
        std::mt19937 random(1);
        for (int round = 0; round < 3000; ++round) {
            constexpr std::string_view letters = "\"\\{}[],:.-0e x\t\xc3";
            std::string changed = members + "]        ";
            if (round > 0)
                changed[random() % members.size()] = letters[random() % letters.size()];
            QCOMPARE(read("{ " + changed), read("{\n" + changed));
        }
    }

    void timesAreRoundedFromTheirDigits()
    {
        QCOMPARE(scaledDecimal("1700000000123456.789", 3), 1'700'000'000'123'456'789);
        QCOMPARE(scaledDecimal("1.7000000001234567894e+15", 3), 1'700'000'000'123'456'789);
        QCOMPARE(scaledDecimal("-0.0016", 3), -2);
        QCOMPARE(scaledDecimal("6E-4", 3), 1);
        QCOMPARE(scaledDecimal("9e-9", 3), 0);
        QCOMPARE(scaledDecimal("0e300", 3), 0);
        for (const char *bad : {"", "-", "1e", "12us", "NaN", "1e16", "1e99999"})
            QVERIFY2(!scaledDecimal(bad, 3), bad);
    }

    void readsEventsInAnyOrder()
    {
        const auto trace = loadJson("{'before':{'traceEvents':[1]},'traceEvents':["
                                    "{'ph':'X','name':'child','pid':1,'tid':'2','ts':'12.5','dur':5},"
                                    "{'args':{'ts':99,'a':[{'name':'no'}]},'ts':30,'tid':2,'pid':1,'ph':'E'},"
                                    "{'ph':'B','name':'caf\xE9','pid':1,'tid':2,'ts':1e1},"
                                    "{'ph':'X','name':'open','pid':3,'tid':2,'ts':40,'dur':-1},"
                                    "{'ph':'X','name':'untimed','dur':1}, 7,"
                                    "{'args':{'name':'old'},'ph':'M','name':'thread_name','pid':1,'tid':2,'ts':900},"
                                    "{'ph':'M','name':'thread_name','pid':1,'tid':2,'args':{'name':'new'}},"
                                    "{'ph':'M','name':'process_name','pid':4,'args':{'name':'idle'}},"
                                    "{'ph':'b','name':'async','pid':'GPU','tid':'queue','ts':45,'dur':1},"
                                    "{'ph':'C','name':'heap','pid':1,'tid':2,'ts':50,'args':{'used':3,'free':4.5}},"
                                    "],'after':null}");
        QCOMPARE(
            sortedSliceRows(queryOf(trace)),
            QStringList({"async 1 5000 5000", "caf\uFFFD 1 20000 15000", "child 1 5000 5000", "open 1 10000 10000"}));
        QCOMPARE(rowsOf("threads", queryOf(trace), {"pid", "tid", "name"}),
                 QStringList({"1 2 new", "3 2 ", "0 0 ", "6 5 queue"}));
        QCOMPARE(trace->processes.size(), 5);
        QCOMPARE(countOf(*trace, "events"), 10);
        QCOMPARE(
            trace->slices->counters.at(1),
            (CounterTrack{
                .name = "heap free", .points = {{50'000, 4.5}}, .process = 1, .id = "process/1/counter/heap free"}));
        QCOMPARE(trace->warnings.size(), 1);
        QVERIFY(warnsOf(*trace, "without a usable ts"));
    }

    void loneSurrogatesAreReplaced()
    {
        const std::string odd = R"(\ud83d\ud83d\ude00\\ud83d\udc00 \uD83D)";
        const std::string events = "','traceEvents':[{'ph':'X','ts':1,'name':'" + odd + "'}]}";
        const std::string start = "{'systemTraceEvents':'# " + odd + "','other':'" + odd;
        // The first load ends at each place in the escapes.
        for (std::size_t cut = 0; cut <= events.size(); ++cut) {
            const auto trace = loadJson(fmt::format("{:<{}}{}", start, (64 << 10) - cut, events));
            QCOMPARE(trace->slices->names.at(0), "\uFFFD\U0001F600\\ud83d\uFFFD \uFFFD");
            QVERIFY(!warnsOf(*trace, "truncated"));
        }
    }

    void numbersPastADoubleDoNotStopTheRead()
    {
        const auto trace = loadJson("{'other':[1e999,-Infinity,-" + std::string(400, '9')
                                    + R"(],'traceEvents':[{'ph':'C','ts':1,'name':'c','args':{'a':2,'b':-1E+999}},)"
                                      R"({'ph':'X','args':{'s':1e999},'name':'\' 5\\','ts':1.5,'dur':2e0}]})");
        QCOMPARE(sortedSliceRows(queryOf(trace)), QStringList({"\" 5\\ 1 2000 2000"}));
        QCOMPARE(trace->slices->counters,
                 (std::vector<CounterTrack>{
                     {.name = "c a", .points = {{1000, 2}}, .process = 0, .id = "process/0/counter/c a"}}));
        QVERIFY(trace->warnings.empty());
    }

    void oddIdsAndDurationsAreWarnedOf()
    {
        for (const std::string odd : {"null", "1.5", "true", "[1]", "{}"}) {
            QVERIFY2(warnsOf(*loadJson("[{'ph':'X','ts':1,'dur':1,'pid':" + odd + "}]"), "pid or tid"), odd.c_str());
            QVERIFY2(warnsOf(*loadJson("[{'ph':'i','tid':" + odd + "}]"), "pid or tid"), odd.c_str());
        }
        for (const std::string fine : {"7", "7.0", "'7'", "'NaN'", "18446744073709551615"})
            QVERIFY2(loadJson("[{'ph':'X','ts':1,'pid':" + fine + ",'args':{'pid':null}}]")->warnings.empty(),
                     fine.c_str());
        QVERIFY(loadJson("[{'ph':'M','name':'process_name','pid':1,'tid':null}]")->warnings.empty());
        QVERIFY(warnsOf(*loadJson("[{'ph':'X','ts':1,'dur':'12 ms'},{'ph':'X','ts':1,'dur':NaN}]"), "2 times"));
        QVERIFY(warnsOf(*loadJson("[{'ph':'X','ts':1,'dur':null},{'ph':'X','ts':1,'dur':[]}]"), "2 times"));
    }

    void aCounterIgnoresTextThatOnlyStartsAsANumber()
    {
        const auto trace = loadJson("[{'ph':'C','ts':1,'name':'c','args':{'a':'2.5','b':'0x1f','c':'1,024'}}]");
        QCOMPARE(trace->slices->counters,
                 (std::vector<CounterTrack>{
                     {.name = "c a", .points = {{1000, 2.5}}, .process = 0, .id = "process/0/counter/c a"}}));
    }

    void emptyEventsAndMetadataChangeNothing()
    {
        const auto trace = loadJson("[{},{'ph':'M','name':'thread_name','args':{'name':'main'}},"
                                    "{'ph':'M','name':'process_name','args':{'name':'app'}},"
                                    "{'ph':'M','name':'thread_name','args':{}},{'ph':'M','name':'process_name'}]");
        QCOMPARE(trace->threads.at(0).name, "main");
        QCOMPARE(trace->processes.at(0).name, "app");
    }

    void aCutKeepsTheWholeEventsBeforeIt()
    {
        const std::string event = "{'ph':'X','name':'a\\u00e9','ts':1.5,'dur':2,'args':{'x':[true]}}";
        const std::string start = "\xEF\xBB\xBF[" + event + ",\r\n";
        for (std::size_t size = 0; size <= event.size(); ++size) {
            const auto trace = loadJson(start + event.substr(0, size));
            QCOMPARE(countOf(*trace, "slices"), size == event.size() ? 2 : 1);
            QCOMPARE(warnsOf(*trace, fmt::format("offset {}: the trace is truncated", start.size())),
                     size > 0 && size < event.size());
        }
        QVERIFY(loadJson(start + "]\n")->warnings.empty());
        const std::array damagedFiles{"{'traceEvents':[" + event + ",", "{'traceEvents':[" + event + "]",
                                      "[" + event + "][" + event + "]"};
        for (const std::string &damaged : damagedFiles) {
            QCOMPARE(countOf(*loadJson(damaged), "slices"), 1);
            QVERIFY(warnsOf(*loadJson(damaged), "truncated"));
        }
    }

    void textThatLooksLikeEventsDoesNotMisleadTheWorkers()
    {
        std::string decoys;
        std::string text = "[";
        for (int index = 0; index < 6000; ++index) {
            decoys.clear();
            for (int decoy = 0; decoy < (index == 3000 ? 90'000 : index % 30); ++decoy)
                decoys += "{'ph':'X','ts':1},";
            text +=
                fmt::format("{{'ph':'X','name':'}},{{','ts':{},'dur':1,'args':{{'a':[{}{{}}]}}}},\n", index, decoys);
        }
        for (const unsigned workers : {1U, 3U}) {
            const auto trace = loadJson(text, workers);
            QCOMPARE(sortedSliceRows(queryOf(trace)), QStringList({"},{ 6000 6000000 6000000"}));
            QVERIFY(trace->warnings.empty());
        }
    }

    void deepNestingIsRefused()
    {
        const std::string deep(100'000, '[');
        QVERIFY_THROWS_EXCEPTION(FileError, loadJson("[{'ph':'X','args':" + deep));
        QVERIFY_THROWS_EXCEPTION(FileError, loadJson("{'traceEvents':[],'other':" + deep));
        QVERIFY_THROWS_EXCEPTION(FileError, loadJson("{'traceEvents':5}"));
    }

    void embeddedFtraceSharesItsThreads()
    {
        const RandomSchedule expected = randomSchedule({.switches = 2000});
        const std::string text =
            QByteArray::fromStdString(ftraceText(expected.events)).replace("\n", "\\n").toStdString();
        const std::string events =
            "'traceEvents':[{'ph':'X','name':'a','pid':1000,'tid':1001,'ts':1000000100,'dur':1}]";
        const std::string system = "'systemTraceEvents':'" + text + "'";
        for (const std::string &json :
             {fmt::format("{{{},{}}}", events, system), fmt::format("{{{},{}}}", system, events)}) {
            const auto trace = loadJson(json);
            QCOMPARE(describeRuns(*trace), expected.runs);
            QCOMPARE(trace->threads.size(), 10);
            QCOMPARE(trace->threads[trace->slices->tracks.at(0).thread].name, "worker");
            QVERIFY(trace->warnings.empty());
            QCOMPARE(loadJson(json.substr(0, json.size() / 2))->warnings.size(), 1);
        }
    }

    void slicesReadBackToTheSameTable()
    {
        for (std::uint32_t seed = 1; seed <= 40; ++seed) {
            Query query = queryOf(traceOfRandomSlices(seed, seed > 20));
            // Cut to a range, a slice that overlapped another may lie inside it.
            if (seed % 3 == 0 && seed <= 20)
                query.range = Span{query.extent().begin + 5005, query.extent().begin + 20'000};
            if (seed % 5 == 0)
                query.threads = {{1, 2}};
            const auto back = convertedToJson(query);
            QCOMPARE(sortedSliceRows(queryOf(back)), sortedSliceRows(query));
            QVERIFY(back->warnings.empty());
        }
    }

    void runsAndWakesReadBackAsRunsAndWakes()
    {
        for (std::uint32_t seed = 1; seed <= 10; ++seed) {
            Query query = queryOf(loadJson(ftraceText(randomSchedule({.seed = seed}).events)));
            const auto back = convertedToJson(query);
            QVERIFY(!back->slices && back->warnings.empty());
            QVERIFY(*back->recorded == *query.schedule);

            query.range = Span{query.extent().begin + 500'500, query.extent().begin + 900'500};
            query.threads = {{1, 2, 3}};
            const std::vector<std::string> columns{"core", "tid", "start", "end"};
            QCOMPARE(rowsOf("runs", queryOf(convertedToJson(query)), columns), rowsOf("runs", query, columns));
        }
    }

    void aSimulationMaySwapThreadsInOneInstant()
    {
        const auto running = [](Time time, std::uint32_t core) {
            return StateChange{time, core, ThreadState::Running};
        };
        Query query =
            queryOf(std::make_shared<const Trace>(Trace{.threads = {{.pid = 1, .tid = 7}, {.pid = 2, .tid = 7}}}));
        query.schedule = std::make_shared<const Schedule>(
            Schedule{.kind = ScheduleKind::Simulated,
                     .axis = Axis::Steps,
                     .span = {0, 20},
                     .cores = {{.id = 0, .runs = {{{0, 10}, 0, EndReason::Preempt}, {{10, 20}, 1, EndReason::Exit}}},
                               {.id = 1, .runs = {{{0, 10}, 1, EndReason::Preempt}, {{10, 15}, 0, EndReason::Exit}}}},
                     .threads = {{running(0, 0), running(10, 1)}, {running(0, 1), running(10, 0)}}});
        std::vector<std::string> warnings;
        QCOMPARE(describeRuns(*convertedToJson(query, &warnings)),
                 QStringList({"0 7 0 10 preempt", "0 3 10 20 exit", "1 3 0 10 preempt", "1 7 10 15 exit"}));
        QCOMPARE(warnings.size(), 2);
        query.schedule = nullptr;
        QVERIFY_THROWS_EXCEPTION(Error, convertedToJson(query));
    }
};

const Suite<TestChromeJson> chromeJsonSuite;

} // namespace corelane::test

#include "tst_chromejson.moc"
