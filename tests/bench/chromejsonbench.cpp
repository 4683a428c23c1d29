#include "core/io/outputfile.h"
#include "tests/bench/bench.h"

#include <random>

#include <fmt/format.h>

namespace corelane::bench {
namespace {

/// Groups of four events, as Chrome writes them: a begin, two whole slices, the inner one first, and an end.
/// Two of the four have arguments.
void writeChromeEvents(const std::filesystem::path &file, std::int64_t events)
{
    OutputFile output(file);
    std::mt19937 random(1);
    std::string text = R"({"traceEvents":[)";
    std::int64_t time = 1'000'000'000;
    for (std::int64_t written = 0; written < events; written += 4, time += 40) {
        const std::string thread = fmt::format(R"({{"pid":4711,"tid":{},"cat":"app",)", 4711 + random() % 32);
        fmt::format_to(std::back_inserter(text),
                       R"({0}{1}"ph":"B","ts":{2},"name":"task {5}","args":{{"src":"worker.cc","line":{6}}}}},)"
                       "\n"
                       R"({1}"ph":"X","ts":{3}.250,"dur":7.5,"name":"step {6}","args":{{"size":{7}}}}},)"
                       "\n"
                       R"({1}"ph":"X","ts":{3},"dur":20,"name":"phase {5}","args":{{}}}},)"
                       "\n"
                       R"({1}"ph":"E","ts":{4},"args":{{}}}})",
                       written == 0 ? "\n" : ",\n", thread, time, time + 5, time + 30, random() % 50, random() % 500,
                       random() % 4096);
        if (text.size() > std::size_t(1) << 20) {
            output.write(text);
            text.clear();
        }
    }
    output.write(text + "\n]}\n");
    output.commit();
}

void benchChromeJson(Context &context)
{
    const std::filesystem::path file = context.scratch.path("events.json");
    writeChromeEvents(file, 5'000'000);
    const auto bytes = double(std::filesystem::file_size(file));
    const Cost ours = measureProgram({test::programPath(), "summary", file, "--no-cache", "--format", "csv"});
    // Python leaves without freeing the objects, so that only the load is timed.
    const Cost python = measureProgram(
        {"python3", "-c", "import json, os, sys; e = json.load(open(sys.argv[1])); os._exit(0)", file}, 2);

    printFigure("size of the file", bytes / 1e6, "MB");
    printFigure("load 5 million events", ours.wallSeconds, "s");
    printFigure("Python's json.load", python.wallSeconds, "s");
    printAtLeast("speed against json.load", python.wallSeconds / ours.wallSeconds, 15);
    printAtMost("peak memory against the size of the file", double(ours.peakBytes) / bytes, 1);
    std::filesystem::remove(file);
}

const Registered<Benchmark> chromeJsonBenchmark({"chrome-json", 52, benchChromeJson});

} // namespace
} // namespace corelane::bench
