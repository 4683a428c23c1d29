#include "core/base/error.h"
#include "core/tracer/ppaml/tracer.h"
#include "tests/bench/bench.h"

#include <fmt/format.h>

#include <future>
#include <random>

namespace corelane::bench {
namespace {

constexpr int otfEvents = 5'000'000;

/// Random walks up and down a call stack, each event at a time of its own, as an instrumented program gives them.
std::filesystem::path writeOtfTrace(test::Scratch &scratch, int streams)
{
    constexpr int functions = 200;
    const std::string base = fmt::format("otf{}", streams);
    std::string master;
    std::string definitions = "DV1.c.5\"salmon\"\nDTR3b9aca00\nDFG1NM\"all\"\n";
    for (int function = 1; function <= functions; ++function)
        definitions += fmt::format("DF{0:x}G1NM\"function {0}\"\n", function);
    std::mt19937 random(1);
    for (int stream = 1; stream <= streams; ++stream) {
        master += fmt::format("{0:x}:{0:x}\n", stream);
        definitions += fmt::format("DP{0:x}NM\"rank {0}\"\n", stream);
        std::string events;
        std::vector<std::uint64_t> stack;
        std::uint64_t time = 1'000'000'000;
        for (std::size_t left = otfEvents / streams; left > 0; --left) {
            const bool enters = stack.size() < left && random() % 16 >= stack.size();
            if (enters)
                stack.push_back(1 + random() % functions);
            time += 1 + random() % 2000;
            fmt::format_to(std::back_inserter(events), "{:x}\n*{:x}\n{}{:x}\n", time, stream, enters ? 'E' : 'L',
                           stack.back());
            if (!enters)
                stack.pop_back();
        }
        scratch.write(fmt::format("{}.{:x}.events", base, stream), events + fmt::format("{:x}\n*{:x}\n", time, stream));
    }
    scratch.write(base + ".0.def", definitions);
    return scratch.write(base + ".otf", master);
}

void benchOtf(Context &context)
{
    for (const int streams : {1, 8}) {
        const std::string master = writeOtfTrace(context.scratch, streams);
        const Cost ours = measureProgram({test::programPath(), "table", "slices", master, "--no-cache"}, 3);
        const Cost theirs =
            measureProgram({"otfprofile", "-i", master, "-o", context.scratch.path("profile"), "--notex", "--csv"}, 3);
        const std::string what = fmt::format("5 million OTF events, {} stream{}", streams, streams > 1 ? "s" : "");
        printFigure(what + ": table slices", ours.wallSeconds, "s");
        printFigure(what + ": otfprofile", theirs.wallSeconds, "s");
        printAtLeast(what + ": speed against otfprofile", theirs.wallSeconds / ours.wallSeconds, 1);
    }
}

void benchPhases(Context &context)
{
    constexpr int pairs = otfEvents / 2;
    const Cost clocks = measure([] {
        timespec now{};
        for (int read = 0; read < 2 * pairs; ++read)
            clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    });
    const auto tracePhases = [base = context.scratch.path("phases")] {
        ppaml_tracer_t tracer;
        ppaml_phase_t phase;
        int status = ppaml_tracer_init(&tracer, base.c_str());
        status |= ppaml_phase_init(&tracer, &phase, "phase");
        for (int pair = 0; pair < pairs; ++pair) {
            status |= ppaml_phase_start(&phase);
            status |= ppaml_phase_stop(&phase);
        }
        if ((status | ppaml_tracer_done(&tracer)) != 0)
            throw Error("The phase tracer could not write its trace.");
    };
    // The C library's locks are cheaper until a process starts its second thread.
    const Cost phases = std::async(std::launch::async, [&] { return measure(tracePhases); }).get();
    printFigure("two clock reads", clocks.wallSeconds / pairs * 1e9, "ns");
    printFigure("a phase start and stop, writing included", phases.wallSeconds / pairs * 1e9, "ns");
    printAtMost("a phase against its two clock reads", phases.wallSeconds / clocks.wallSeconds, 3);
}

const Registered<Benchmark> otfBenchmark({"otf", 50, benchOtf});
const Registered<Benchmark> phasesBenchmark({"phases", 51, benchPhases});

} // namespace
} // namespace corelane::bench
