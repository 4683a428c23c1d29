#include "core/formats/load.h"
#include "core/io/cursor.h"
#include "core/io/zip.h"
#include "core/trace/instructionprofiler.h"
#include "core/trace/records.h"
#include "tests/bench/bench.h"
#include "tests/bench/drmemtracegenerator.h"

#include <isa-l/igzip_lib.h>

#include <unistd.h>

#include <chrono>
#include <cmath>

namespace corelane::bench {
namespace {

namespace fs = std::filesystem;

constexpr double bytesInMebibyte = 1 << 20;

std::vector<std::string> coldSummary(const fs::path &trace)
{
    return {test::programPath(), "summary", "--no-cache", "--format", "json", trace};
}

/// The deflated members of the trace's zips.
std::vector<std::string> deflatedChunks(const RecordSource &records)
{
    std::vector<std::string> chunks;
    for (const RecordInput &input : records.inputs()) {
        const std::optional<std::vector<ZipMember>> members = readZipDirectory(input.path);
        if (!members)
            throw Error("this benchmark needs a trace of whole zip files");
        const std::string file = test::contentOf(input.path);
        for (const ZipMember &member : *members) {
            Cursor header(file);
            header.seek(member.offset + 26);
            const auto nameBytes = header.read<std::uint16_t>();
            header.skip(nameBytes + header.read<std::uint16_t>());
            chunks.emplace_back(header.bytes(member.compressedBytes));
        }
    }
    return chunks;
}

/// From memory into one buffer that stays in the CPU's cache, with no checksum. Returns the bytes made.
std::uint64_t onlyInflate(std::vector<std::string> &chunks, std::size_t bufferBytes)
{
    std::vector<std::uint8_t> buffer(bufferBytes);
    const auto state = std::make_unique<inflate_state>();
    std::uint64_t bytes = 0;
    for (std::string &chunk : chunks) {
        isal_inflate_init(state.get());
        state->next_in = reinterpret_cast<std::uint8_t *>(chunk.data());
        state->avail_in = std::uint32_t(chunk.size());
        while (state->block_state != ISAL_BLOCK_FINISH) {
            state->next_out = buffer.data();
            state->avail_out = std::uint32_t(buffer.size());
            if (isal_inflate(state.get()) != ISAL_DECOMP_OK
                || (state->avail_out > 0 && state->block_state != ISAL_BLOCK_FINISH))
                throw Error("this benchmark needs a trace that is deflated and not damaged");
            bytes += buffer.size() - state->avail_out;
        }
    }
    return bytes;
}

Cost loadCost(const fs::path &trace, const LoadOptions &options, unsigned workers, int repeats = 5)
{
    return measure([&] { std::ignore = loadTrace({trace}, options, {.workers = workers}); }, repeats);
}

void benchOpen(Context &context)
{
    const fs::path path = context.drmemtrace();
    const LoadOptions cached{.cacheDir = context.scratch.path("cache")};
    const std::shared_ptr<const Trace> trace = loadTrace({path}, cached, {});
    std::vector<std::string> chunks = deflatedChunks(*trace->records);
    std::uint64_t bytes = 0;
    // By turns, so that a busy spell of the machine slows both. The best size of buffer depends on the CPU's cache.
    Cost inflate{.cpuSeconds = HUGE_VAL};
    Cost cold = inflate;
    Cost coldAlone = inflate;
    Cost withFindings = inflate;
    const auto keepLeast = [](Cost &least, Cost cost) { least = std::ranges::min(least, cost, {}, &Cost::cpuSeconds); };
    std::vector<std::string> onOneWorker = coldSummary(path);
    onOneWorker.emplace_back("--jobs=1");
    for (const std::size_t kibibytes : {192, 384, 768, 1152}) {
        keepLeast(inflate, measure([&] { bytes = onlyInflate(chunks, kibibytes << 10); }));
        keepLeast(cold, measureProgram(coldSummary(path)));
        keepLeast(coldAlone, measureProgram(onOneWorker));
        keepLeast(withFindings, measureProgram({test::programPath(), "summary", "--no-cache", path}));
    }
    const fs::path firstInput = trace->records->inputs().front().path;
    const fs::path zips = path == firstInput ? path : firstInput.parent_path() / "*trace.zip";
    const Cost unzip = measureProgram({"unzip", "-tq", zips}, 2);
    const Cost oneWorker = loadCost(path, {}, 1);
    const Cost twoWorkers = loadCost(path, {}, 2);

    printFigure("instructions", double(test::countOf(*trace, "instructions")) / 1e6, "million");
    printFigure("inflated size", double(bytes) / bytesInMebibyte, "MiB");
    printFigure("only inflating with ISA-L, CPU time", inflate.cpuSeconds, "s");
    printFigure("cold summary, CPU time", cold.cpuSeconds, "s");
    printFigure("cold summary, wall time", cold.wallSeconds, "s");
    printFigure("the same as text, with findings and their functions, CPU time", withFindings.cpuSeconds, "s");
    printAtMost("cold summary / only inflating, CPU time", cold.cpuSeconds / inflate.cpuSeconds, 1.5);
    printAtMost("the same on one worker, as the inflating is", coldAlone.cpuSeconds / inflate.cpuSeconds, 1.5);
    printAtMost("cold summary / unzip -tq, CPU time", cold.cpuSeconds / unzip.cpuSeconds, 0.2);
    printAtMost("as text / only inflating, CPU time", withFindings.cpuSeconds / inflate.cpuSeconds, 2.5);
    printAtMost("as text / unzip -tq, CPU time", withFindings.cpuSeconds / unzip.cpuSeconds, 0.2);
    printAtLeast("one worker / two workers, start-up aside", oneWorker.wallSeconds / twoWorkers.wallSeconds, 1.7);
    printAtMost("reopening from the cache / cold open, start-up aside",
                loadCost(path, cached, 2).wallSeconds / twoWorkers.wallSeconds, 0.05);
    printAtMost("peak memory of a cold summary, MiB", double(cold.peakBytes) / bytesInMebibyte, 150);
}

void benchFunctions(Context &context)
{
    // Without modules.log there are no symbols to look up.
    const fs::path path = context.scratch.path("sample");
    fs::copy(test::samplePath(), path);
    fs::remove(path / "modules.log");
    const std::shared_ptr<const Trace> trace = loadTrace({path}, {}, {});
    std::vector<ThreadInstructions> everything;
    for (ThreadIndex thread = 0; thread < trace->threads.size(); ++thread)
        everything.push_back({thread, {0, trace->threads[thread].totals->instructions}});
    const Cost profile = measure([&] { std::ignore = trace->instructionProfiler->profile(everything, {}); });
    printFigure("the sample's whole function profile, CPU time", profile.cpuSeconds, "s");
    printAtMost("that profile / a cold open, CPU time, symbols and start-up aside",
                profile.cpuSeconds / loadCost(path, {}, 0).cpuSeconds, 4);
}

double secondsSince(std::chrono::steady_clock::time_point start)
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// As the window does it: into an empty cache, showing partial traces. One load is cancelled halfway, and resumed.
void benchProgressiveLoad(const fs::path &path, test::Scratch &scratch)
{
    const auto start = std::chrono::steady_clock::now();
    std::optional<double> firstLanes;
    const auto onPartial = [&](const Trace &partial) {
        if (!firstLanes && partial.recorded)
            firstLanes = secondsSince(start);
    };
    std::ignore = loadTrace({path}, {.cacheDir = scratch.path("whole"), .onPartial = onPartial}, {});
    const double whole = secondsSince(start);
    printFigure("load with partial traces into an empty cache", whole, "s");
    printAtMost("time to the first lanes / that load", firstLanes.value_or(whole) / whole, 0.05);
    printFigure("reopening from the cache", loadCost(path, {.cacheDir = scratch.path("whole")}, 0, 1).wallSeconds, "s");

    std::stop_source stop;
    std::chrono::steady_clock::time_point stopped;
    const auto stopHalfway = [&](std::string_view activity, double fraction) {
        if (activity == "Reading" && fraction > 0.5 && stop.request_stop())
            stopped = std::chrono::steady_clock::now();
    };
    const LoadOptions half{.cacheDir = scratch.path("half")};
    try {
        std::ignore = loadTrace({path}, half, {.stop = stop.get_token(), .onProgress = stopHalfway});
    } catch (const Cancelled &) {
        printFigure("from Cancel halfway until the load has stopped", secondsSince(stopped) * 1e3, "ms");
    }
    printFigure("resuming after that / the whole load", loadCost(path, half, 0, 1).wallSeconds / whole, "");
}

/// A kernel may drop idle files from its cache, the large trace's sooner than the small one's, which is read often.
void bringIntoPageCache(const fs::path &folder)
{
    std::vector<char> block(std::size_t(1) << 20);
    for (const fs::path &file : fs::directory_iterator(folder)) {
        for (const std::unique_ptr<ByteStream> stream = openFile(file); stream->read(block) > 0;) {
        }
    }
}

void benchScale(Context &context)
{
    const fs::path tenth = context.scratch.path("tenth");
    const fs::path whole = context.scratch.path("trace");
    generateDrmemtrace(tenth, {.threads = 200, .instructions = 300'000'000, .cpus = 64});
    generateDrmemtrace(whole, {.threads = 2'000, .instructions = 3'000'000'000, .cpus = 64});
    // Or the kernel would write the new files out during the first runs.
    ::sync();
    const auto capped = [](const fs::path &trace) {
        bringIntoPageCache(trace);
        std::vector<std::string> command = coldSummary(trace);
        command.insert(command.begin(), {"prlimit", "--data=1073741824"});
        return measureProgram(command, 1);
    };
    // The best of a few short runs would dodge noise that no long run can. So both sides are timed for equally long,
    // and the short runs lie on both sides of the long one.
    constexpr int smallRuns = 10;
    Cost small;
    Cost large;
    for (int run = 0; run < smallRuns; ++run) {
        if (run == smallRuns / 2)
            large = capped(whole);
        const Cost cost = capped(tenth);
        small.wallSeconds += cost.wallSeconds / smallRuns;
        small.cpuSeconds += cost.cpuSeconds / smallRuns;
    }
    printFigure("cold summary of 3 billion instructions in 2,000 threads", large.wallSeconds, "s");
    printAtMost("that / a tenth of both, wall time", large.wallSeconds / small.wallSeconds, 11);
    printAtMost("that / a tenth of both, CPU time", large.cpuSeconds / small.cpuSeconds, 11);
    printAtMost("peak memory under a cap of 1 GiB, MiB", double(large.peakBytes) / bytesInMebibyte, 1024);
    benchProgressiveLoad(whole, context.scratch);
}

const Registered<Benchmark> openBenchmark({"open", 10, benchOpen});
const Registered<Benchmark> traceFunctionsBenchmark({"trace-functions", 11, benchFunctions});
const Registered<Benchmark> scaleBenchmark({.name = "scale", .order = 12, .run = benchScale, .isLarge = true});

} // namespace
} // namespace corelane::bench
