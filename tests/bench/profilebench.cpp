#include "core/base/error.h"
#include "core/symbols/elffile.h"
#include "tests/bench/bench.h"
#include "tests/support/probeprogram.h"
#include "tests/support/profilefiles.h"

#include <fmt/format.h>

#include <random>

namespace corelane::bench {
namespace {

/// GCC's sanitizer runtime is large, optimized C++ that Debian ships with its DWARF.
std::unique_ptr<ElfFile> openLargeBinary()
{
    std::string path = test::outputOf({"g++", "-print-file-name=libasan.so"});
    path.pop_back();
    std::unique_ptr<ElfFile> binary = ElfFile::open(std::filesystem::weakly_canonical(path));
    if (!binary || !binary->hasDwarf())
        throw Error(path + " is missing or has no DWARF.");
    return binary;
}

/// Distinct stacks of 8 to 24 frames, drawn from 50,000 addresses all over the binary's code.
std::string profileOfBinary(const ElfFile &binary, std::size_t stacks)
{
    constexpr std::uint64_t loadBias = 0x7f00'0000'0000;
    const LoadSegment &code = *std::ranges::find_if(binary.segments(), &LoadSegment::isExecutable);
    const std::uint64_t start = loadBias + code.address;
    std::mt19937_64 random(1);
    std::vector<std::uint64_t> addresses(50'000);
    for (std::uint64_t &address : addresses)
        address = start + 1 + random() % (code.fileSize - 1);
    std::vector<std::uint64_t> records;
    for (std::size_t stack = 0; stack < stacks; ++stack) {
        const std::uint64_t depth = 8 + random() % 17;
        records.insert(records.end(), {1 + random() % 9, depth});
        for (std::uint64_t frame = 0; frame < depth; ++frame)
            records.push_back(addresses[random() % addresses.size()]);
    }
    return test::gperftoolsFile(std::move(records),
                                fmt::format("{:x}-{:x} r-xp {:08x} 00:00 1 {}\n", start, start + code.memorySize,
                                            code.fileOffset, binary.path().string()));
}

void runProfileBenchmark(Context &context)
{
    const std::unique_ptr<ElfFile> binary = openLargeBinary();
    const std::string few = context.scratch.write("few.prof", profileOfBinary(*binary, 100'000));
    const std::string many = context.scratch.write("many.prof", profileOfBinary(*binary, 1'000'000));
    const Cost ours = measureProgram({test::programPath(), "table", "functions", few, "--no-cache"});
    const Cost tenfold = measureProgram({test::programPath(), "table", "functions", many, "--no-cache"}, 3);
    const Cost theirs = measureProgram({"google-pprof", "--text", binary->path(), few}, 1);
    printFigure("table functions, 100,000 stacks from " + binary->path().filename().string(), ours.wallSeconds, "s");
    printFigure("  its peak memory", double(ours.peakBytes) / 1e6, "MB");
    printFigure("google-pprof --text on the same", theirs.wallSeconds, "s");
    printAtLeast("times as fast as google-pprof", theirs.wallSeconds / ours.wallSeconds, 20);
    printAtMost("time for ten times the stacks, relative", tenfold.wallSeconds / ours.wallSeconds, 12);
}

const Registered<Benchmark> profileBenchmark({"profile", 40, runProfileBenchmark});

} // namespace
} // namespace corelane::bench
