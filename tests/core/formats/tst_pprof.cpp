#include "core/base/error.h"
#include "core/output/writer.h"
#include "core/trace/profile.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include "core/query/tablekind.h"
#include <protozero/pbf_writer.hpp>

namespace corelane::test {

/// pprof profiles and folded stacks, and what the writers of all three formats make of them.
class TestPprof : public QObject {
    Q_OBJECT

    static std::string number(std::uint32_t field, std::int64_t value)
    {
        std::string bytes;
        protozero::pbf_writer(bytes).add_int64(field, value);
        return bytes;
    }

    static std::string part(std::uint32_t field, const std::string &content)
    {
        std::string bytes;
        protozero::pbf_writer(bytes).add_string(field, content);
        return bytes;
    }

    /// A message whose fields 1, 2 and so on are these numbers.
    static std::string numbers(const std::vector<std::int64_t> &values)
    {
        std::string bytes;
        std::uint32_t field = 0;
        for (const std::int64_t value : values)
            bytes += number(++field, value);
        return bytes;
    }

    /// The first location comes singly, and the others packed.
    static std::string sample(const std::string &locations, std::int64_t objects, std::int64_t space)
    {
        return part(2,
                    number(1, locations[0]) + part(1, locations.substr(1)) + number(2, objects) + number(2, space)
                        + part(3, numbers({1, 2})));
    }

    /// Locations 7 and 9 are both `ns::make` inlined into `run`, 8 is `run`, and 10 has no lines.
    static std::string profileWith(const std::string &more)
    {
        const std::string inlined = part(4, numbers({50, 3})) + part(4, numbers({60, 14}));
        std::string bytes = part(1, numbers({1, 2})) + more + part(1, numbers({3, 4})) + number(99, 1)
            + part(4, numbers({7, 5, 0x1010}) + inlined) + part(4, numbers({9, 5, 0x1010}) + inlined)
            + part(4, numbers({8, 5, 0x1020}) + part(4, numbers({60, 20}))) + part(4, numbers({10, 5, 0x1030}))
            + part(3, numbers({5, 0x1000, 0x2000, 0x400, 7})) + part(5, numbers({50, 5})) + part(5, numbers({60, 6}));
        for (const char *text :
             {"", "objects", "count", "space", "bytes", "_ZN2ns4makeIiEEPT_l", "run;<fast>", "/none/app"})
            bytes += part(6, text);
        return bytes;
    }

    static std::string example()
    {
        return profileWith(sample({7, 8}, 1, 100) + sample({9, 8}, 2, 20) + sample({8}, 4, 5) + sample({8}, 4, -5)
                           + sample({10, 8}, 0, 7));
    }

    Query open(std::string_view bytes, const LoadOptions &options = {})
    {
        return openQuery(m_scratch.write("in", bytes), options);
    }

    std::vector<std::string> convert(const Query &query, std::string_view format)
    {
        return Registered<Writer>::find(format)->write(query, m_scratch.path("out"), {});
    }

    std::string errorOf(std::string_view bytes)
    {
        try {
            open(bytes);
        } catch (const FileError &error) {
            return error.what();
        }
        return {};
    }

    static QStringList functionsOf(const Query &query)
    {
        return rowsOf("functions", query, {"function", "self", "total"});
    }

    Scratch m_scratch;

private Q_SLOTS:
    void usesTheLastSampleType()
    {
        const Query query = open(example());
        QCOMPARE(functionsOf(query), QStringList({"ns::make 120 120", "app+0x430 7 7", "run;<fast> 0 127"}));
        QCOMPARE(query.trace->defaultProfile()->unit, "bytes");
        QCOMPARE(
            query.trace->counts,
            (std::vector<Count>{{"records", 5}, {"locations", 4}, {"sample_types", 2}, {"stacks", 2}, {"total", 127}}));
        QCOMPARE(rowsOf("stacks", query, {"value", "addresses"}),
                 QStringList({R"(120 ["0x1010","0x1020"])", R"(7 ["0x1030","0x1020"])"}));
    }

    void usesTheDefaultOrTheNamedSampleType()
    {
        const QStringList objects{"run;<fast> 8 11", "ns::make 3 3"};
        QCOMPARE(functionsOf(open(example() + number(14, 1))), objects);
        QCOMPARE(functionsOf(open(example(), {.sampleType = "objects"})), objects);
        QVERIFY_THROWS_EXCEPTION(UsageError, open(example(), {.sampleType = "cpu"}));
    }

    void eachSampleTypeIsAProfileAndAColumn()
    {
        Query query = open(example());
        QCOMPARE(rowsOf("functions", query, {"function", "self", "self_objects"}),
                 QStringList({"ns::make 120 3", "app+0x430 7 0", "run;<fast> 0 8"}));
        query.options.event = "objects";
        QCOMPARE(rowsOf("functions", query, {"function", "self", "self_space"}),
                 QStringList({"run;<fast> 8 0", "ns::make 3 120"}));
        QVERIFY(std::ranges::count(makeTable("functions", query, {}).notes,
                                   "5.5% of space has no row here. --event space lists it all.")
                == 1);
    }

    void labelsChooseSamples()
    {
        const auto labelled = [](std::int64_t space, const std::string &labels) {
            return part(2, number(1, 8) + number(2, 1) + number(2, space) + labels);
        };
        const auto label = [](std::int64_t key, std::int64_t text, std::int64_t value = 0) {
            return part(3, numbers({key, text, value}));
        };
        Query query = open(profileWith(labelled(1, label(1, 2) + label(3, 0, 64)) + labelled(2, label(1, 4))
                                       + labelled(4, label(3, 0, 64) + label(1, 4)) + labelled(8, "")));
        QCOMPARE(rowsOf("labels", query, {"key", "value", "total"}),
                 QStringList({"objects bytes 6", "space 64 5", "objects count 1"}));
        const auto totalWith = [&](std::vector<std::string> labels) {
            query.options.labels = std::move(labels);
            return rowsOf("functions", query, {"self"}).join(' ');
        };
        QCOMPARE(totalWith({}), "15");
        QCOMPARE(totalWith({"objects=bytes"}), "6");
        QCOMPARE(totalWith({"objects=bytes", "objects=count"}), "7");
        QCOMPARE(totalWith({"objects=bytes", "space=64"}), "4");
        QVERIFY_THROWS_EXCEPTION(UsageError, totalWith({"objects=none"}));
    }

    void dropsTheFramesThatTheProfileNames()
    {
        const auto dropping = [&](const std::string &drop, const std::string &keep) {
            return open(profileWith(sample({10, 7, 8}, 1, 5) + sample({8}, 1, 2)) + part(6, drop) + part(6, keep)
                        + number(7, 8) + number(8, 9));
        };
        // It is inlined into `run`, which stays, and its callee goes with it.
        QCOMPARE(functionsOf(dropping("ns::.*", "")), QStringList("run;<fast> 7 7"));
        const QStringList all{"app+0x430 5 5", "run;<fast> 2 7", "ns::make 0 5"};
        QCOMPARE(functionsOf(dropping("ns::.*", ".*make")), all);
        QCOMPARE(functionsOf(dropping("ns", "")), all);
        QCOMPARE(functionsOf(dropping("run.*", "")), all);
        QVERIFY(warnsOf(*dropping("(", "").trace, "no regular expression"));
    }

    void sharesOfADifferenceAreOfTheMagnitudes()
    {
        QCOMPARE(
            rowsOf("functions", open(profileWith(sample({7}, 1, 60) + sample({8}, 1, -40))), {"self", "self_share"}),
            QStringList({"60 0.6", "-40 -0.4"}));
    }

    void symbolsKeepOverloadsApart()
    {
        const std::string overload =
            part(5, numbers({70, 8})) + part(4, numbers({11, 5, 0x1040}) + part(4, numbers({70, 1})));
        Query query = open(profileWith(overload + sample({7}, 1, 5) + sample({11}, 1, 3)) + part(6, "_ZN2ns4makeEc"));
        QCOMPARE(functionsOf(query).value(0), "ns::make 8 8");
        query.options.groupBy = "symbol";
        QCOMPARE(rowsOf("functions", query, {"symbol", "self"}),
                 QStringList({"ns::make<int>(long) 5", "ns::make(char) 3", "run;<fast> 0"}));
    }

    void aLineWithoutANameIsAFrame()
    {
        const std::string nameless = part(4, numbers({70, 1}));
        const std::string named = part(4, numbers({60, 2}));
        const auto functionsAt = [&](const std::string &location) {
            return functionsOf(open(profileWith(part(5, numbers({70})) + part(4, location) + sample({11}, 1, 5))));
        };
        QCOMPARE(functionsAt(numbers({11, 5, 0x1040}) + nameless + named),
                 QStringList({"app+0x440 5 5", "run;<fast> 0 5"}));
        QCOMPARE(functionsAt(numbers({11, 0, 0x1040}) + named + nameless),
                 QStringList({"run;<fast> 5 5", "0x1040 0 5"}));
        QCOMPARE(functionsAt(numbers({11, 5, 0x1040}) + nameless + nameless), QStringList("app+0x440 5 5"));
    }

    void damageIsAnError()
    {
        const auto failsWith = [&](const std::string &bytes, std::string_view cause) {
            return errorOf(bytes).find(cause) != std::string::npos;
        };
        QVERIFY(failsWith(example().substr(0, example().size() - 3), "truncated"));
        QVERIFY(failsWith(profileWith(sample({11}, 1, 1)), "no location with the id 11"));
        QVERIFY(failsWith(profileWith(part(2, numbers({7, 1}))), "1 values"));
        QVERIFY(failsWith(profileWith(part(5, numbers({70, 88}))), "no string 88"));
        QVERIFY(failsWith(profileWith(part(5, numbers({60, 5}))), "taken"));
        QVERIFY(failsWith(profileWith(sample({7}, 1, INT64_MAX) + sample({8}, 1, 1)), "63 bits"));
        QVERIFY(failsWith(profileWith(sample(std::string(40'000, 7), 1, 1)), "deeper"));
        convert(open(example()), "pprof");
        QVERIFY(failsWith(
            contentOf(m_scratch.path("out")).substr(0, std::filesystem::file_size(m_scratch.path("out")) - 20),
            "truncated"));
    }

    void aWrittenProfileNeedsNoBinary()
    {
        Query query = open(example());
        convert(query, "pprof");
        QVERIFY(contentOf(m_scratch.path("out")).starts_with("\x1f\x8b"));
        Query copy = openQuery(m_scratch.path("out"));
        QVERIFY(copy.trace->warnings.empty());
        QCOMPARE(copy.trace->defaultProfile()->unit, "bytes");
        query.options.groupBy = copy.options.groupBy = "line";
        const std::vector<std::string> columns{"function", "module", "line", "self", "total"};
        QCOMPARE(rowsOf("functions", copy, columns), rowsOf("functions", query, columns));
    }

    void foldedStacksAddUp()
    {
        const Query query =
            open("\xef\xbb\xbf\r\nmain;load file;parse 12\r\n\nmain 1 \nno number\nmain -3\nmain;load file;parse 5");
        QCOMPARE(query.trace->format, "folded");
        QCOMPARE(functionsOf(query), QStringList({"parse 17 17", "main 1 18", "load file 0 17"}));
        QCOMPARE(query.trace->counts, (std::vector<Count>{{"records", 3}, {"stacks", 2}, {"total", 18}}));
        QVERIFY(warnsOf(*query.trace, "was skipped (2 times"));
        QVERIFY(errorOf("no number\nmain 1\n").find("known format") != std::string::npos);
        QVERIFY(errorOf(std::string(1'000'000, ';') + "f 1\n").find("deeper") != std::string::npos);
    }

    void foldedStacksAsToolsWriteThem()
    {
        const QStringList plain{"b 7 7", "a 3 3", "main 0 10"};
        for (const char *text : {"# interval: 100\n\nmain;a 3\nmain;b 7\n# duration: 5\n", "main;a 9 3\nmain;b 0 7\n",
                                 "main;a\t3.0\r\nmain;b   7\r\n"}) {
            const Query query = open(text);
            QCOMPARE(functionsOf(query), plain);
            QVERIFY(query.trace->warnings.empty());
        }
        QCOMPARE(functionsOf(open("Thread 1 3\nmain 7\n")), QStringList({"main 7 7", "Thread 1 3 3"}));
        QCOMPARE(functionsOf(open(" 4\nmain 7\n")), QStringList({"main 7 7", "[unknown] 4 4"}));
        const Query fractions = open("a 2\nb 5.5\nc 12.5\n");
        QCOMPARE(rowsOf("functions", fractions, {"self", "self_share"}),
                 QStringList({"12500 0.625", "5500 0.275", "2000 0.1"}));
        QCOMPARE(countOf(*fractions.trace, "total"), 20);
    }

    void aFoldedFileThatIsCutShortWarns()
    {
        const std::string whole = "main;a 10 30\nmain;b 50 70\nmain;c 50 70\n";
        for (std::size_t size = whole.rfind("main") + 1; size < whole.size(); ++size) {
            const Query query = open(whole.substr(0, size));
            QVERIFY(warnsOf(*query.trace, "truncated"));
            QVERIFY(functionsOf(query).contains("b 70 70"));
        }
    }

    void goTextProfilesAreRefusedByName()
    {
        for (const char *text :
             {"goroutine profile: total 5\n5 @ 0x401011\n#\t0x401010\tmain.wait+0x10\t/a.go:9\n",
              "heap profile: 1: 8 [1: 8] @ heap/1048576\n1: 8 [1: 8] @ 0x401011\n#\t0x401010\tmain.f+0x10\t/a.go:9\n",
              "--- mutex:\ncycles/second=2000000000\nsampling period=1\n", "goroutine 1 [running]:\nmain.main()\n"})
            QVERIFY2(errorOf(text).find("Go profile") != std::string::npos, text);
    }

    void foldedStacksMayBeginLikeAnotherFormat()
    {
        for (const std::string first : {"<script>;foo 12", "cafe: 12", "[] 12"})
            QCOMPARE(countOf(*open(first + "\nmain;a 3\n").trace, "total"), 15);
    }

    void foldedStacksAreWrittenInByteOrder()
    {
        convert(open(example()), "folded");
        QCOMPARE(contentOf(m_scratch.path("out")), "run:<fast>;app+0x430 7\nrun:<fast>;run:<fast>;ns::make 120\n");
    }

    void gperftoolsGetsWhatItCanHold()
    {
        convert(open(example()), "gperftools");
        QCOMPARE(rowsOf("stacks", openQuery(m_scratch.path("out")), {"value", "addresses"}).at(0),
                 R"(120 ["0x1010","0x1021"])");
        QVERIFY(convert(open("a;b 3\na 2\n"), "gperftools").at(0).find("made up") != std::string::npos);
        QCOMPARE(rowsOf("functions", openQuery(m_scratch.path("out")), {"self"}), QStringList({"3", "2", "0"}));
    }
};

const Suite<TestPprof> pprofSuite;

} // namespace corelane::test

#include "tst_pprof.moc"
