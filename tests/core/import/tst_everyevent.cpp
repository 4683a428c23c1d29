#include "core/base/error.h"
#include "core/formats/load.h"
#include "core/output/writer.h"
#include "core/trace/profile.h"
#include "core/trace/slices.h"
#include "tests/support/describeslices.h"
#include "tests/support/fxtbytes.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <fmt/format.h>

#include "core/query/tablekind.h"
#include <random>

namespace corelane::test {
namespace {

std::shared_ptr<const Trace> loadEvents(std::string_view bytes)
{
    return loadTrace({Scratch().write("input", bytes)}, {}, {});
}

/// Apostrophes stand for quotes.
std::shared_ptr<const Trace> loadJsonEvents(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return loadEvents(text);
}

QStringList describeEverything(const std::shared_ptr<const Trace> &trace)
{
    QStringList rows = describeSlices(*trace) + describeFlows(*trace) + describeCounters(*trace)
        + rowsOf("slices", queryOf(trace), {"name", "calls", "total_ns", "self_ns"})
        + rowsOf("threads", queryOf(trace), {"pid", "tid", "name"});
    if (trace->defaultProfile())
        rows += rowsOf("functions", queryOf(trace), {"function", "self", "total"});
    rows.sort();
    return rows;
}

/// Null unless another parser also takes the output for JSON.
std::shared_ptr<const Trace> convertedAndReopened(const std::shared_ptr<const Trace> &trace)
{
    const Scratch scratch;
    std::ignore = Registered<Writer>::find("chrome-json")->write(queryOf(trace), scratch.path("out"), {});
    const std::string json = contentOf(scratch.path("out"));
    return QJsonDocument::fromJson(QByteArray::fromStdString(json)).isObject() ? loadEvents(json) : nullptr;
}

/// A trace of random events, in which each has a serial number as an argument or a value.
struct RandomEvents {
    std::string bytes;
    std::int64_t numbered = 0;
    std::int64_t flowPoints = 0;
    std::int64_t samples = 0;
};

RandomEvents randomJson(std::uint32_t seed)
{
    std::mt19937 random(seed);
    RandomEvents made{"{'stackFrames':{'1':{'name':'main'},'2':{'name':'leaf','parent':1}},'traceEvents':["};
    for (int index = 0; index < 300; ++index) {
        const char phase = "BEXXbeniIRNCstfP"[random() % 16];
        const bool isFlow = phase == 's' || phase == 't' || phase == 'f';
        made.bytes +=
            fmt::format("{{'ph':'{}','name':'n{}','cat':'c{}','pid':{},'tid':{},'ts':{},'dur':{},'id':{},'s':'{}',",
                        phase, random() % 2, random() % 2, 1 + random() % 2, 3 + random() % 2, random() % 60,
                        random() % 20, random() % 2, "tpg"[random() % 3]);
        made.bytes += phase == 'C'
            ? std::string("'args':{'value':1}},")
            : fmt::format("'sf':{},'args':{{'serial{}':{{'x':[1.5,'\\n']}}}}}},", 1 + random() % 2, index);
        (isFlow ? made.flowPoints : (phase == 'P' ? made.samples : made.numbered)) += 1;
    }
    made.bytes += "]}";
    std::ranges::replace(made.bytes, '\'', '"');
    return made;
}

RandomEvents randomPerfetto(std::uint32_t seed)
{
    using namespace proto;
    std::mt19937 random(seed);
    RandomEvents made{packet(bytes(60, number(1, 1) + bytes(3, number(1, 5) + bytes(6, "app"))))
                      + packet(bytes(60, number(1, 2) + bytes(4, number(1, 5) + number(2, 6) + bytes(5, "main"))))
                      + packet(bytes(60, number(1, 3) + number(5, 1) + bytes(2, "queue")))
                      + packet(bytes(60, number(1, 4) + number(5, 2) + bytes(2, "level") + bytes(8, bytes(6, "m"))))};
    for (; made.numbered < 300; ++made.numbered) {
        const auto type = std::int64_t(random() % 5);
        std::string event = number(9, type) + number(11, type == 4 ? 4 : std::int64_t(random() % 4))
            + bytes(23, fmt::format("n{}", random() % 2)) + bytes(22, "c") + number(30, 7)
            + bytes(4,
                    bytes(10, fmt::format("serial{}", made.numbered))
                        + bytes(11, bytes(10, "x") + bytes(12, number(4, -1))));
        if (type == 0)
            event += bytes(6,
                           number(2, "Xben"[random() % 4]) + number(3, std::int64_t(random() % 9))
                               + number(6, std::int64_t(random() % 2)));
        if ((type == 1 || type == 3) && random() % 3 == 0) {
            event += number(random() % 4 == 0 ? 42 : 36, std::int64_t(random() % 5));
            ++made.flowPoints;
        }
        made.bytes += packet(number(8, 1000 * std::int64_t(random() % 60)) + bytes(11, event));
    }
    return made;
}

} // namespace

class TestEveryEvent : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachEventIsInTheModelOrCounted()
    {
        for (std::uint32_t seed = 1; seed <= 20; ++seed) {
            const RandomEvents made = seed % 2 == 0 ? randomJson(seed) : randomPerfetto(seed);
            const auto trace = loadEvents(made.bytes);
            std::int64_t kept = describeSlices(*trace).join(' ').count(".x[0]=");
            for (const CounterTrack &counter : trace->slices->counters)
                kept += std::ssize(counter.points);
            QCOMPARE(kept + diagnosed(*trace, "unmatched_end"), made.numbered);
            QCOMPARE(trace->defaultProfile() ? std::ssize(trace->defaultProfile()->samples) : 0, made.samples);
            // Each flow joins one point to an earlier one, and a chain's first point is in a flow or else counted.
            const std::int64_t joins = std::ssize(trace->slices->flows) + diagnosed(*trace, "repeated_flow");
            const std::int64_t firstPoints = made.flowPoints - joins - diagnosed(*trace, "flow_outside_slices")
                - diagnosed(*trace, "flow_without_other_end");
            QVERIFY(firstPoints > 0 && firstPoints <= joins);
            QVERIFY(trace->warnings.empty());
        }
    }

    void convertingAndReopeningLosesNothing()
    {
        for (std::uint32_t seed = 1; seed <= 20; ++seed) {
            const auto trace = loadEvents((seed % 2 == 0 ? randomJson(seed) : randomPerfetto(seed)).bytes);
            const auto back = convertedAndReopened(trace);
            QVERIFY(back && back->warnings.empty());
            QCOMPARE(describeEverything(back), describeEverything(trace));
            QCOMPARE(countOf(*back, "async_slices"), countOf(*trace, "async_slices"));
        }
    }

    void aKernelTraceKeepsItsInterruptsAndCountersToo()
    {
        const auto trace =
            loadEvents("a-1 [002] 1.0: sched_switch: a:1 [1] S ==> b:2 [1]\nb-2 [002] 1.1: softirq_entry: vec=1\n"
                       "b-2 [002] 1.2: softirq_exit: vec=1\nb-2 [002] 1.3: cpu_frequency: state=5 cpu_id=2\n"
                       "b-2 [002] 1.4: tracing_mark_write: B|2|work\na-1 [003] 1.5: odd: x=\"\xff\n");
        const auto back = convertedAndReopened(trace);
        QCOMPARE(describeEverything(back), describeEverything(trace));
        QCOMPARE(back->recorded->cores, trace->recorded->cores);
    }

    void overlappingAndAsynchronousSlicesKeepTheirLengths()
    {
        const auto trace = loadJsonEvents(
            "[{'ph':'X','name':'short','ts':0,'dur':2},{'ph':'X','name':'long','ts':1,'dur':10},{'ph':'X','name':'"
            "inner','ts':3,'dur':4},"
            "{'ph':'b','name':'get','cat':'net','id':1,'ts':0},{'ph':'b','name':'get','cat':'net','id':2,'ts':1},"
            "{'ph':'b','name':'dns','cat':'net','id':1,'ts':2},{'ph':'e','name':'dns','cat':'net','id':1,'ts':3},"
            "{'ph':'e','name':'get','cat':'net','id':2,'ts':4},{'ph':'e','name':'get','cat':'net','id':1,'ts':9,'pid':"
            "2},"
            "{'ph':'B','name':'a','tid':1,'ts':0},{'ph':'B','name':'b','tid':1,'ts':5},{'ph':'E','name':'c','tid':1,'"
            "ts':5},"
            "{'ph':'E','name':'a','tid':1,'ts':5},{'ph':'E','name':'b','tid':1,'ts':7}]");
        const QStringList expected{"get 2 12000 11000", "long 1 10000 6000", "a 1 5000 5000",  "inner 1 4000 4000",
                                   "b 1 2000 2000",     "short 1 2000 2000", "dns 1 1000 1000"};
        QCOMPARE(rowsOf("slices", queryOf(trace), {"name", "calls", "total_ns", "self_ns"}), expected);
        QCOMPARE(rowsOf("functions", queryOf(trace), {"function", "self"}).first(), "get 11000");
        QCOMPARE(countOf(*trace, "slices"), 5);
        QCOMPARE(countOf(*trace, "async_slices"), 3);
    }

    void flowsBindToTheirSlices()
    {
        const auto trace = loadJsonEvents("[{'ph':'X','name':'post','ts':0,'dur':5},{'ph':'s','id':1,'ts':1},{'ph':'X',"
                                          "'name':'relay','tid':1,'ts':2,'dur':9},{'ph':'t','id':1,'tid':1,'ts':3},"
                                          "{'ph':'f','id':1,'tid':1,'ts':4},{'ph':'X','name':'next','tid':1,'ts':20,'"
                                          "dur':1,'bind_id':7,'flow_out':true},"
                                          "{'ph':'i','name':'one','ts':30,'bind_id':7,'flow_in':true},{'ph':'i','name':"
                                          "'two','ts':31,'bind_id':7,'flow_in':true}]");
        QCOMPARE(describeFlows(*trace),
                 QStringList({"next@20000 > one@30000", "next@20000 > two@31000", "post@0 > relay@2000",
                              "relay@2000 > next@20000"}));
    }

    void aMalformedEventCostsAtMostItself_data()
    {
        QTest::addColumn<std::string>("event");
        QTest::addColumn<QString>("read");
        const auto row = [](const char *title, const std::string &members, const char *read) {
            QTest::newRow(title) << "{'ph':'i','ts':2," + members << read;
        };
        row("backslashes", R"('name':'c:\core\temp\'},)", R"(c:\core\temp\ 2000)");
        row("control characters", "'name':'a\n\tb\\n'},", "a\n\tb\n 2000");
        row("inner quotes", "'name':'say 'hi', 'you'','args':{'a':1}},", R"(say "hi", "you" 2000 a=1)");
        row("nan", "'args':{'a':-nan,'b':[inf,NaN],},'name':'n'},", "n 2000 a=-nan b[0]=inf b[1]=NaN");
        row("no comma after it", "'name':'n'}", "n 2000");
        row("cut in a string", "'name':'n", "");
        row("cut in its arguments", "'args':{'a':[{'b':1},", "");
        row("no colon", "'name' 7},", "");
    }

    void aMalformedEventCostsAtMostItself()
    {
        QFETCH(std::string, event);
        QFETCH(QString, read);
        const auto trace =
            loadJsonEvents("{'traceEvents':[\n{'ph':'i','ts':1,'name':'A'},\n" + event
                           + "\n{'name':'B','ph':'i','ts':3},\n" + event + "\n{'ph':'i','ts':4,'name':'C'}\n]}");
        QStringList expected{"A 1000", "B 3000", "C 4000", read, read};
        expected.removeAll("");
        QCOMPARE(describeSlices(*trace).replaceInStrings("thread 0: ", ""), expected);
        QCOMPARE(trace->diagnostics,
                 (std::vector<Diagnostic>{{read.isEmpty() ? "malformed_event" : "mended_event", 2, 47}}));
        QVERIFY(warnsOf(*trace, "offset 47") && warnsOf(*trace, "2 times"));
    }

    void manyMalformedEventsAreMendedWhereverTheWorkersSplitThem()
    {
        std::string text = "[";
        for (int index = 0; index < 40'000; ++index)
            text += fmt::format(R"({{'args':{{'r':nan,'p':'a\b\c'}},'ph':'X','name':'n','ts':{},'dur':1}},)", index);
        const auto trace = loadJsonEvents(text);
        QCOMPARE(countOf(*trace, "slices"), 40'000);
        QCOMPARE(diagnosed(*trace, "mended_event"), 40'000);
    }

    void javaScriptSamplesBelongToTheProfiledThread()
    {
        const auto trace =
            loadJsonEvents("[{'ph':'P','name':'Profile','id':1,'tid':1,'ts':9,'args':{'data':{'startTime':10}}},"
                           "{'ph':'P','name':'ProfileChunk','id':1,'tid':2,'ts':50,'args':{'data':{'timeDeltas':[1,2],'"
                           "cpuProfile':{'samples':[3,2],'nodes':["
                           "{'id':1,'callFrame':{'functionName':'(root)'}},{'id':2,'parent':1,'callFrame':{'"
                           "functionName':'tick','url':'a/app.js'}},"
                           "{'id':3,'parent':2,'callFrame':{'functionName':''}}]}}}},"
                           "{'ph':'P','name':'ProfileChunk','id':1,'tid':2,'ts':60,'args':{'data':{'timeDeltas':[4],'"
                           "cpuProfile':{'samples':[3]}}}}]");
        QCOMPARE(rowsOf("functions", queryOf(trace), {"function", "module", "self", "total"}),
                 QStringList({"(anonymous)  2 2", "tick app.js 1 3"}));
        QCOMPARE(trace->defaultProfile()->samples.back().time, 17'000);
        QCOMPARE(trace->threads.at(trace->defaultProfile()->samples.back().thread).tid, 1);
    }

    void nodesOwnProfileOpens()
    {
        const std::string text = R"({"nodes":[{"id":1,"callFrame":{},"children":[2]},
            {"id":2,"callFrame":{"functionName":"tick"}}],"startTime":10,"samples":[2,2],"timeDeltas":[1,2]})";
        const auto trace = loadTrace({Scratch().write("p", text)}, {}, {});
        QCOMPARE(rowsOf("functions", queryOf(trace), {"function", "self"}), QStringList({"tick 2", "(anonymous) 0"}));
        QCOMPARE(trace->span, Span(11'000, 13'000));
        QVERIFY_THROWS_EXCEPTION(FileError,
                                 std::ignore = loadTrace({Scratch().write("p", text.substr(0, 90))}, {}, {}));
    }

    void nodesProfilesGoByTimeAndKeepTheirThreadsApart()
    {
        const auto profileFrom = [](int start) {
            return fmt::format(R"({{"nodes":[{{"id":1,"callFrame":{{"functionName":"slow"}}}},
                {{"id":2,"callFrame":{{"functionName":"quick"}}}}],"startTime":{},"samples":[1,2,2,2,2],
                "timeDeltas":[0,9,1,1,1]}})",
                               start);
        };
        Scratch scratch;
        const auto trace =
            loadTrace({scratch.write("a", profileFrom(10)), scratch.write("b", profileFrom(20))}, {}, {});
        QCOMPARE(rowsOf("functions", queryOf(trace), {"function", "self", "self_period"}),
                 QStringList({"slow 2 18000", "quick 8 12000"}));
        QCOMPARE(trace->threads.size(), 2U);
        QVERIFY(trace->warnings.empty());
    }

    void aSliceWithoutAnEndSaysSo()
    {
        const auto trace =
            loadJsonEvents("[{'ph':'B','name':'stuck','ts':1},{'ph':'B','name':'done','ts':2},"
                           "{'ph':'E','ts':3},{'ph':'b','name':'request','id':1,'ts':4},{'ph':'i','ts':9}]");
        for (const auto &opened : {trace, convertedAndReopened(trace)}) {
            QCOMPARE(diagnosed(*opened, "unended_slice"), 2);
            QCOMPARE(makeTable("slices", queryOf(opened), {}).notes.at(0),
                     "Slices that did not end count until the trace ends: 2, such as stuck.");
        }
    }

    void typedArgumentsAreNamedByADescriptorThatComesLast()
    {
        using namespace proto;
        const auto field = [](const char *name, int tag, int type, const char *typeName = "") {
            return bytes(1, name) + number(3, tag) + number(5, type) + bytes(6, typeName);
        };
        const std::string file = bytes(2, "app")
            + bytes(4,
                    bytes(1, "Frame") + bytes(2, field("state", 1, 14, ".app.Frame.State"))
                        + bytes(2, field("late", 2, 5))
                        + bytes(4, bytes(1, "State") + bytes(2, bytes(1, "DROPPED") + number(2, 2))))
            + bytes(7, field("frame", 1001, 11, ".app.Frame") + bytes(2, ".perfetto.protos.TrackEvent"));
        const std::string event = number(9, 3) + bytes(23, "tick") + bytes(38, bytes(3, "Service"))
            + bytes(1001, number(1, 2) + number(2, -3) + bytes(7, "new")) + bytes(1002, "\x01")
            + bytes(4, bytes(10, "old") + bytes(9, R"({"a":[4]})"));
        const auto trace =
            loadEvents(packet(number(8, 1000) + bytes(11, event)) + packet(bytes(72, bytes(1, bytes(1, file)))));
        QStringList arguments;
        for (const auto &[key, value] : trace->slices->argumentsOf(trace->slices->tracks.at(0).slices.at(0)))
            arguments << QString::fromStdString(key + "=" + textOf(value));
        QCOMPARE(arguments,
                 QStringList({"chrome_mojo_event_info.mojo_interface_tag=Service", "frame.state=DROPPED",
                              "frame.late=-3", "frame.field 7=new", "field 1002=01", "old.a[0]=4"}));
    }

    void javaScriptSamplesAreAlsoReadFromPerfetto()
    {
        using namespace proto;
        const auto legacy = [](std::int64_t time, std::string_view data) {
            return packet(
                number(8, time)
                + bytes(11, bytes(6, number(2, 'P') + number(6, 1)) + bytes(4, bytes(10, "data") + bytes(9, data))));
        };
        const auto trace = loadEvents(legacy(5000, R"({"startTime":1})") + legacy(9000, R"({"timeDeltas":[1,2],
            "cpuProfile":{"samples":[1,1],"nodes":[{"id":1,"callFrame":{"functionName":"tick"}}]}})"));
        QCOMPARE(rowsOf("functions", queryOf(trace), {"function", "self"}), QStringList({"tick 2"}));
        QCOMPARE(trace->defaultProfile()->samples.back().time, 8000);
    }

    void aGarbledKernelEventIsCounted()
    {
        const auto trace = loadTrace({Scratch().write("k",
                                                      "Trace of [my] machine\n"
                                                      "a-7 [000] 1.000001: f2fs_sync: dev = (8,1), ino = 5\n"
                                                      "a-7 [000] 1.0x0002: sched_wakeup: comm=b pid=8\n")},
                                     {}, {});
        QCOMPARE(trace->diagnostics, std::vector<Diagnostic>({{"unread_line", 1}}));
        QCOMPARE(trace->slices->argumentsOf(trace->slices->tracks.at(0).slices.at(0)).at(1),
                 SliceArgument({"ino", std::int64_t(5)}));
    }

    void fuchsiaHasInstantsAsynchronousSlicesAndFlows()
    {
        using namespace fuchsia;
        const auto event = [](std::uint64_t kind, std::uint64_t time, std::uint64_t thread, const std::string &after) {
            return record(4 | kind << 16 | 1 << 20 | inlineRef("c") << 32 | inlineRef("n") << 48,
                          words({time, 5, thread}) + padded("c") + padded("n")
                              + integerArgument("k", std::int32_t(kind)) + after);
        };
        const auto trace = loadEvents(magic() + event(4, 1, 6, words({4})) + event(8, 2, 6, words({9}))
                                      + event(4, 5, 7, words({8})) + event(10, 6, 7, words({9})) + event(0, 7, 7, "")
                                      + event(5, 1, 6, words({3})) + event(7, 9, 7, words({3})));
        QCOMPARE(describeSlices(*trace),
                 QStringList({"process 5 c: n [c] 1-9 k=5 k=7", "thread 6: n [c] 1-4 k=4", "thread 7: n > n [c] 7 k=0",
                              "thread 7: n [c] 5-8 k=4"}));
        QCOMPARE(describeFlows(*trace), QStringList("n@1 > n@5"));
    }
};

const Suite<TestEveryEvent> everyEventSuite;

} // namespace corelane::test

#include "tst_everyevent.moc"
