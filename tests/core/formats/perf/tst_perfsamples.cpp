#include "core/analysis/profile/calltree.h"
#include "core/base/error.h"
#include "core/import/unsampledtime.h"
#include "core/query/compare.h"
#include "core/symbols/addresshistory.h"
#include "core/symbols/addressspace.h"
#include "tests/support/perfwriter.h"
#include "tests/support/suite.h"

#include <random>

namespace corelane::test {

class TestPerfSamples : public QObject {
    Q_OBJECT
    static constexpr std::uint64_t withPeriods = PerfEvent::usualFields | PERF_SAMPLE_PERIOD | PERF_SAMPLE_IDENTIFIER;
    static constexpr Time millisecond = 1'000'000;

    Query open(const PerfWriter &writer) { return openQuery(m_scratch.write("recording", writer.bytes())); }

    static PerfEvent hardware(std::uint64_t config)
    {
        return {.fields = withPeriods, .type = PERF_TYPE_HARDWARE, .config = config};
    }

    Scratch m_scratch;

private Q_SLOTS:
    void sharesOrderAndWidthsFollowPeriods()
    {
        PerfWriter writer({hardware(PERF_COUNT_HW_CPU_CYCLES)});
        for (const Time time : {1, 2, 3})
            writer.sample({.time = time, .pid = 7, .period = 10}, 0x10);
        writer.sample({.time = 4, .pid = 7, .period = 90}, 0x20);
        const Query query = open(writer);
        QCOMPARE(rowsOf("functions", query, {"function", "self", "self_share", "total_period", "event"}),
                 QStringList({"0x20 1 0.75 90 cycles", "0x10 3 0.25 30 cycles"}));
        QCOMPARE(rowsOf("stacks", query, {"value", "period"}), QStringList({"1 90", "3 30"}));
        const CallTree tree = callTreeOf(query, std::nullopt, CallDirection::TopDown, {});
        QCOMPARE(tree.shareOf(tree.nodes.at(1).total), 0.75);
        QCOMPARE(tree.unit, "cycles");
    }

    void aComparisonNeverSubtractsOneEventFromAnother()
    {
        const PerfEvent clock{.fields = withPeriods};
        const PerfEvent faults{.fields = withPeriods, .config = PERF_COUNT_SW_PAGE_FAULTS};
        const auto recording = [&](const std::vector<PerfEvent> &events) {
            PerfWriter writer(events);
            for (std::size_t event = 0; event < events.size(); ++event)
                writer.sample({.time = 1, .pid = 7, .event = event, .period = 10 + event}, 0x10);
            return open(writer);
        };
        const auto changeTo = [&](const Query &b) {
            return rowsOf(compareTables(*Registered<TableKind>::find("functions"), recording({clock}), b, {}),
                          {"self_period_change"});
        };
        QCOMPARE(changeTo(recording({faults, clock})), QStringList("1"));
        QCOMPARE(changeTo(recording({faults})), QStringList("null"));
    }

    void aFewSamplesOfUserCodeAreNotTakenForTheRun()
    {
        PerfWriter writer({{.fields = withPeriods, .excludesKernel = true}});
        for (const Time time : {millisecond, 300 * millisecond})
            writer.sample({.time = time, .pid = 7, .period = millisecond}, 0x10);
        QVERIFY(open(writer).trace->defaultProfile()->warnings.at(0).starts_with("These shares are of user code only"));
    }

    void eachEventIsAProfileAndCoreTypesAreOneEvent()
    {
        constexpr std::uint64_t atom = std::uint64_t(8) << 32;
        constexpr std::uint64_t core = std::uint64_t(4) << 32;
        for (const bool isNamed : {false, true}) {
            PerfWriter writer({hardware(atom), hardware(core), hardware(core | PERF_COUNT_HW_INSTRUCTIONS),
                               hardware(core | PERF_COUNT_HW_INSTRUCTIONS)});
            if (isNamed) {
                writer.eventName(0, "cpu_atom/cycles/P");
                writer.eventName(1, "cpu_core/cycles/P");
            }
            for (std::size_t event = 0; event < 4; ++event)
                writer.sample({.time = 1, .pid = 7, .event = event, .period = event + 1}, 0x10);
            Query query = open(writer);
            const auto chosen = [&](const char *name) {
                query.options.event = name;
                return rowsOf("functions", query, {"event", "self", "self_period"}).join(", ");
            };
            QCOMPARE(chosen(""), isNamed ? "cycles:P 2 3" : "cycles 2 3");
            QCOMPARE(chosen("cycles"), chosen(""));
            QCOMPARE(chosen("instructions"), "instructions 1 3");
            QCOMPARE(chosen("instructions#2"), "instructions#2 1 4");
            QVERIFY_THROWS_EXCEPTION(UsageError, chosen("branches"));
        }
    }

    void aSampleInTheKernelIsTheKernelsSelfTime()
    {
        PerfWriter writer;
        writer.sample({.time = 1, .pid = 7, .isInKernel = true}, 0x9000, {std::uint64_t(PERF_CONTEXT_USER), 0x10});
        QCOMPARE(rowsOf("functions", open(writer), {"function", "self", "total"}),
                 QStringList({"[kernel] 1 1", "0x10 0 1"}));
        writer.map({0, 0, -1}, 0x8000, 0x8000, "[kernel.kallsyms]_text");
        QCOMPARE(rowsOf("functions", open(writer), {"module", "self"}).front(), "[kernel.kallsyms] 1");
    }

    void aChainEndsWhereItReturnsToNoCode()
    {
        PerfWriter writer;
        writer.map({0, 0, 7}, 0x1000, 0x1000, "//anon");
        writer.sample({1, 0, 7}, 0x1010, {0x1010, 0x1020, 0x2, 0x1030});
        QCOMPARE(rowsOf("functions", open(writer), {"function"}), QStringList({"anon+0x10", "[unknown]", "anon+0x20"}));
    }

    void timeThatNoSampleCoversIsTheKernels()
    {
        const auto recorded = [&](bool excludesKernel, int sampledMilliseconds, std::uint64_t lost = 0) {
            PerfWriter writer(std::vector<PerfEvent>{{.excludesKernel = excludesKernel}});
            writer.switchIn({millisecond, 0, 7});
            for (int tick = 1; tick <= sampledMilliseconds; ++tick)
                writer.sample({(1 + tick) * millisecond, 0, 7}, 0x10);
            writer.switchOut({101 * millisecond + 500, 0, 7});
            writer.lostSamples(lost);
            return open(writer);
        };
        const auto periods = [](const Query &query) {
            return rowsOf("functions", query, {"function", "self", "self_period"}).join(", ");
        };
        Query query = recorded(true, 10);
        QCOMPARE(periods(query), "[kernel] 0 90000500, 0x10 10 10000000");
        QVERIFY(query.trace->defaultProfile()->warnings.at(0).find("as root") != std::string::npos);
        query.range = Span{0, 11 * millisecond};
        QVERIFY(periods(query).startsWith("0x10 9 9000000"));
        QCOMPARE(periods(recorded(true, 0)), "[kernel] 0 100000500");
        QCOMPARE(periods(recorded(true, 100)), "0x10 100 100000000");
        QCOMPARE(periods(recorded(false, 10)), "0x10 10 10000000");
        QCOMPARE(periods(recorded(true, 10, 80)), "0x10 10 10000000");
        for (const auto &[sampled, last] : {std::pair(10, "[unsampled]"), {95, "0x10"}}) {
            const Query withKernel = recorded(false, sampled);
            Profile profile = *withKernel.trace->defaultProfile();
            addUnsampledTime(profile, *withKernel.trace->recorded, 0, true);
            QCOMPARE(profile.functions.back().name, last);
        }
    }

    void aHistoryAnswersAsCopiedAddressSpacesWould()
    {
        std::mt19937 random(1);
        AddressHistory history;
        std::vector<std::array<AddressSpace, 4>> copies(1);
        for (std::uint64_t time = 1; time < 400; ++time) {
            copies.push_back(copies.back());
            const std::size_t pid = random() % 4;
            const std::size_t parent = random() % 4;
            const std::uint64_t start = random() % 100;
            const std::uint64_t end = start + 1 + random() % 12;
            if (time % 50 == 0) {
                history.exec({time, 0}, std::int32_t(pid));
                copies.back().at(pid) = {};
            } else if (time % 9 == 0) {
                history.fork({time, 0}, std::int32_t(pid), std::int32_t(parent));
                copies.back().at(pid) = copies.back().at(parent);
            } else {
                copies.back().at(pid).map(start, end, std::uint32_t(history.mappings().size()));
                history.map({time, 0}, std::int32_t(pid), {start, end});
            }
        }
        for (int question = 0; question < 20'000; ++question) {
            const std::uint64_t time = random() % copies.size();
            const std::size_t pid = random() % 4;
            const std::uint64_t address = random() % 120;
            QCOMPARE(history.mappingAt(history.at(std::int32_t(pid), {time}), address),
                     copies[time].at(pid).mappingAt(address));
        }
    }

    void manyForksOfManyMappingsOpen()
    {
        PerfWriter writer;
        for (std::uint64_t index = 1; index <= 1000; ++index)
            writer.map({0, 0, 1}, index << 12, 1 << 12, "[shared]");
        for (std::int64_t pid = 2; pid < 17'000; ++pid) {
            writer.fork({pid, 0, 1}, pid, pid);
            writer.map({pid, 0, pid}, 1 << 12, 1 << 12, "[own]");
        }
        writer.sample({20'000, 0, 500}, 1 << 12, {1 << 12, 9 << 12});
        QCOMPARE(rowsOf("functions", open(writer), {"module"}), QStringList({"[own]", "[shared]"}));
    }
};

const Suite<TestPerfSamples> perfSamplesSuite;

} // namespace corelane::test

#include "tst_perfsamples.moc"
