#include "core/io/recordinginfo.h"
#include "tests/fuzz/target.h"
#include "tests/support/ftracetext.h"
#include "tests/support/fxtbytes.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/perfwriter.h"
#include "tests/support/tracedat.h"

// The formats that record a kernel's switches.
namespace corelane::fuzz {
namespace {

using test::KernelEvent;

std::vector<KernelEvent> fewEvents()
{
    return test::randomSchedule({.cores = 2, .threads = 3, .switches = 8}).events;
}

constexpr const char *markerLines = "ui-7 [000] 1.000001: tracing_mark_write: B|5|draw\n"
                                    "ui-7 (5) [001] d.h. 1.000002: tracing_mark_write: C|5|queue|12\n"
                                    "CPU:0 [LOST 68 EVENTS]\n"
                                    "ui-7 [000] 1.000003: sched_process_fork: comm=ui pid=7 child_comm=a child_pid=8\n"
                                    "ui-7 [000] 1.000004: sched_wakeup_new: comm=a pid=8 prio=120 target_cpu=001\n"
                                    "ui-7 [000] 1.000009: tracing_mark_write: E|5\n";

Seeds ftraceSeeds()
{
    using enum test::FtraceDialect;
    const std::string otherEvents =
        "# entries-in-buffer/entries-written: 9/12\n"
        "a-1 [0] d.h. 1.0: irq_handler_entry: irq=9 name=b\na-1 [0] 1.1: irq_handler_exit: irq=9\n"
        "a-1 [0] 1.2: cpu_idle: state=1 cpu_id=0\na-1 [0] 1.3: sys_read(fd: 3)\na-1 [0] 1.4: sched_switch: a:1 [1] X "
        "==> b:2 [1]\n"
        "b-2 [0] 1.5: task_newtask: pid=1 clone_flags=10000\nb-2 [0] 1.6: tracing_mark_write: G|2|t|n|1\n";
    Seeds seeds{markerLines,
                otherEvents,
                "TRACE:\n" + zlibCompressed(otherEvents),
                gzipped(markerLines),
                zstdCompressed(markerLines),
                std::string("<html><script class=\"trace-data\">\n") + markerLines + "</script>",
                "<html>\n<script>\nvar linuxPerfData = \"\\\nui-7 [0] 1.1: tracing_mark_write: B|5|a\\n\\\n\";\n"};
    for (const test::FtraceDialect dialect : {Tracefs, TraceCmd, TraceCmdRaw, PerfScript})
        seeds.push_back(test::ftraceText(fewEvents(), dialect));
    return seeds;
}

Seeds traceDatSeeds()
{
    test::TraceDatBuilder builder;
    for (const KernelEvent &event : test::randomSchedule({.cores = 1, .threads = 1, .switches = 1}).events)
        builder.add(event);
    builder.loseEvents(0, 9);
    builder.addMarker(1'000'000'000'000, 0, 1000, "B|1000|draw");
    return {builder.bytes()};
}

Seeds chromeJsonSeeds()
{
    const std::string events = R"([{"ph":"M","name":"process_name","pid":1,"args":{"name":"app"}},
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"caf\u00e9"}},
{"ph":"B","name":"a","pid":1,"tid":2,"ts":1.5},{"ph":"X","name":"b","pid":1,"tid":2,"ts":2,"dur":1e0},
{"ph":"C","name":"n","id":"0x1","pid":1,"ts":"3","args":{"x":-2.5}},{"ph":"E","pid":1,"tid":2,"ts":4},
{"ph":"b","cat":"c","id":1,"name":"c","pid":"p","tid":"t","ts":5},{"ph":"i","pid":1,"tid":3,"ts":6,"args":[[{}]]}])";
    const std::string linked = R"({"traceEvents":[{"ph":"X","ts":1,"dur":9,"name":"a\c "b"","args":{"x":nan}},
{"ph":"s","id":1,"ts":2},{"ph":"f","id2":{"local":1},"bp":"e","ts":3},{"ph":"i","s":"p","ts":3,"bind_id":1,"flow_out":true},
{"ph":"P","ts":4,"sf":1},{"ph":"P","id":1,"ts":5,"args":{"data":{"timeDeltas":[1],"cpuProfile":{"samples":[1],
"nodes":[{"id":1,"children":[2],"callFrame":{"functionName":"f"}}]}}}}
],"stackFrames":{"1":{"name":"g","parent":2}},"baseTimeNanoseconds":5})";
    return {events,
            gzipped(events),
            linked,
            converted(linked, "chrome-json"),
            R"({"traceEvents":)" + events
                + R"(,"systemTraceEvents":"ui-7 [000] 1.000001: tracing_mark_write: B|5|draw\n"})",
            converted(test::ftraceText(fewEvents()), "chrome-json")};
}

test::PerfWriter perfSeed(std::endian order, bool hasTracepoints, bool isWide)
{
    using test::PerfWriter;
    constexpr std::uint64_t fields = test::PerfEvent::usualFields | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_PERIOD;
    std::vector<test::PerfEvent> events{{fields}};
    if (hasTracepoints)
        events.insert(events.end(),
                      {{fields | PERF_SAMPLE_RAW, PerfWriter::switchTracepoint},
                       {fields | PERF_SAMPLE_RAW, PerfWriter::wakingTracepoint}});
    PerfWriter writer(events, order);
    writer.name({1, 0, 7}, "app", true);
    writer.map({2, 0, 7}, 0x1000, 0x1000, "/none/app");
    writer.buildId("/none/app", std::string(20, 'b'));
    writer.switchIn({3, 0, 7}, isWide);
    writer.fork({4, 0, 7}, 8, 8);
    writer.sample({5, 0, 7}, 0x1010, {PERF_CONTEXT_USER, 0x1010, 0x1020});
    if (hasTracepoints) {
        writer.tracedWake({6, 0, 7, 7, 2}, 8);
        writer.tracedSwitch({7, 0, 7, 7, 1}, 1, 8, "child");
    }
    writer.switchOut({7, 0, 7}, true, isWide);
    writer.switchIn({8, 0, 8}, isWide);
    writer.lost({9, 0, 8}, 3);
    writer.lostSamples(2);
    writer.exit({10, 0, 8});
    return writer;
}

Seeds perfSeeds()
{
    using enum std::endian;
    const std::filesystem::path attached = place("attached", perfSeed(little, false, false).bytes());
    attachRecordingInfo(
        attached,
        {.start = 1, .end = 9000, .affinity = {0, 1}, .commandLines = {{5, 900, {"app"}}}, .threads = {{5, 9}}});
    return {perfSeed(little, false, false).bytes(),
            test::contentOf(attached),
            perfSeed(little, true, true).bytes(),
            perfSeed(big, true, false).bytes(),
            perfSeed(little, true, false).bytes({.isPipe = true}),
            perfSeed(little, false, true).bytes({.compressedType = 81}),
            perfSeed(little, false, false).bytes({.isPipe = true, .compressedType = 83}),
            perfSeed(little, false, false).bytes({.isKilled = true})};
}

std::string perfettoTrackEvents()
{
    using test::proto::bytes, test::proto::number, test::proto::packet;
    const auto event = [](Time time, const std::string &fields) {
        return packet(number(8, time) + number(10, 1) + number(13, 2) + bytes(11, fields));
    };
    const std::string clocks =
        bytes(1, number(1, 6) + number(2, 100)) + bytes(1, number(1, 64) + number(2, 5) + number(3, 1) + number(4, 10));
    const std::string tasks = bytes(1, number(1, 5) + number(2, 1) + bytes(3, "app"))
        + bytes(2, number(1, 7) + bytes(2, "ui") + number(3, 5));
    const std::string marker = bytes(2, number(1, 9) + number(2, 7) + bytes(3, bytes(2, "B|5|mark")));
    return packet(number(10, 1) + number(13, 1) + bytes(6, clocks) + bytes(12, bytes(2, number(1, 1) + bytes(2, "a")))
                  + bytes(59, number(58, 64) + bytes(11, number(11, 1))))
        + packet(bytes(2, tasks)) + packet(bytes(60, number(1, 1) + bytes(4, number(1, 5) + number(2, 7))))
        + packet(bytes(60, number(1, 2) + number(5, 1) + bytes(2, "n") + bytes(8, number(4, 2) + number(5, 1))))
        + event(1, number(9, 1) + number(10, 1)) + event(1, number(9, 4) + number(11, 2) + number(30, 3))
        + event(1, bytes(23, "b") + bytes(6, number(2, 'X') + number(3, 1))) + event(200, number(9, 2))
        + event(1, number(9, 3) + number(36, 1) + bytes(22, "c") + bytes(4, bytes(10, "k") + bytes(12, number(4, 1))))
        + packet(number(98, 2) + bytes(1, bytes(2, number(1, 3) + bytes(24, number(1, 1)))))
        + test::proto::bundlePacket(0, number(3, 1) + marker);
}

Seeds perfettoSeeds()
{
    using test::proto::bytes, test::proto::packet;
    const std::string plain = test::proto::perfettoTrace(fewEvents(), false);
    return {plain, test::proto::perfettoTrace(fewEvents(), true), perfettoTrackEvents(),
            packet(bytes(50, zlibCompressed(plain))), packet(bytes(133, zstdCompressed(plain)))};
}

std::string fxtEventsAndSamples()
{
    using namespace test::fuchsia;
    const auto event = [](std::uint64_t kind, std::uint64_t time) {
        return record(4 | kind << 16 | 1 << 20 | 1 << 24 | 1ULL << 48,
                      words({time}) + integerArgument("x", 3) + words({time + 1}));
    };
    const auto profiler = [](std::uint64_t header, const std::string &body) {
        return record(10 | 1 << 20 | header, words({5}) + body);
    };
    const auto object = [](std::uint64_t kind, std::uint64_t koid) {
        return record(7 | kind << 16 | inlineRef("k") << 24 | 1ULL << 40,
                      words({koid}) + padded("k") + integerArgument("process", 1000));
    };
    return magic() + record(2 << 16 | 1 << 20) + record(1, words({24'000'000}))
        + record(2 | 1 << 16 | 4ULL << 32, padded("draw")) + record(3 | 1 << 16, words({1000, 1001})) + object(1, 1000)
        + object(2, 1001) + object(17, 9) + event(2, 1) + event(4, 2) + event(1, 3) + event(3, 4)
        + profiler(3ULL << 44 | 2ULL << 52, padded("app") + padded("id"))
        + profiler(1 << 16, words({0x1000, 0x1000, 0})) + profiler(2 << 16 | 2 << 28, words({0x1010, 0x1020}));
}

Seeds fxtSeeds()
{
    return {test::fuchsia::fxtTrace(fewEvents(), false), test::fuchsia::fxtTrace(fewEvents(), true),
            fxtEventsAndSamples()};
}

const Registered<Target> ftraceTarget({.name = "ftrace", .seeds = ftraceSeeds, .run = openAsFile});
const Registered<Target> traceDatTarget({.name = "trace-dat", .seeds = traceDatSeeds, .run = openAsFile});
const Registered<Target> chromeJsonTarget({.name = "chrome-json", .seeds = chromeJsonSeeds, .run = openAsFile});
const Registered<Target> perfTarget({.name = "perf", .seeds = perfSeeds, .run = openAsFile});
const Registered<Target> perfettoTarget({.name = "perfetto", .seeds = perfettoSeeds, .run = openAsFile});
const Registered<Target> fxtTarget({.name = "fxt", .seeds = fxtSeeds, .run = openAsFile});

} // namespace
} // namespace corelane::fuzz
