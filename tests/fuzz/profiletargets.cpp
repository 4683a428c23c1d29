#include "core/formats/load.h"
#include "core/formats/memprof/contexts.h"
#include "core/formats/memprof/heapcache.h"
#include "core/io/decompress.h"
#include "core/symbols/dwarfframes.h"
#include "core/symbols/symbolize.h"
#include "core/symbols/symbolname.h"
#include "tests/fuzz/target.h"
#include "tests/support/probeprogram.h"
#include "tests/support/profilefiles.h"

// Profiles, and the binaries that their symbols come from.
namespace corelane::fuzz {
namespace {

constexpr const char *foldedLines = "main;work;leaf 12\r\nmain;wait_[k] 3\n# note\nmain;a b 1.5\n";

Seeds gperftoolsSeeds()
{
    const std::string text = "build=/none/app\n1000-2000 r-xp 00000000 08:01 12 $build\n"
                             "7000-8000 r-xp 00001000 08:01 13 /none/libc.so.6 (deleted)\n";
    const std::vector<std::uint64_t> narrow{0, 3, 0, 100, 0, 2, 1, 0x1010, 0, 1, 0};
    return {test::gperftoolsFile({5, 2, 0x1010, 0x7020, 1, 3, 0x1030, 0x1010, 0x7020}, text),
            test::slotBytes(narrow, 4) + text, test::slotBytes(narrow, 8, std::endian::big) + text,
            "heap profile: 1: 8 [2: 16] @ heap_v2/64\n1: 8 [2: 16] @ 0x1010 0x7020\n\nMAPPED_LIBRARIES:\n" + text};
}

Seeds pprofSeeds()
{
    Seeds seeds;
    for (const std::string &source : {gperftoolsSeeds().front(), std::string("main;work 2\nmain 1\n")}) {
        seeds.push_back(converted(source, "pprof"));
        const std::filesystem::path file = place("input", seeds.back());
        seeds.push_back(readWhole(*openDecompressed(file), file).bytes);
    }
    // `drop_frames`, and a sample with a label.
    seeds.push_back(seeds.back() + "\x38\x03\x12\x0a\x08\x01\x10\x05\x1a\x04\x08\x01\x10\x02");
    return seeds;
}

Seeds memprofSeeds()
{
    Seeds seeds;
    for (std::uint64_t version = 1; version <= 5; ++version) {
        const std::vector<std::uint64_t> histogram(version >= 4 ? 2 : 0, 3);
        const test::MemProfDump dump{
            version,
            {{0x1000, 0x2000, 0, version >= 3 ? "abcd" : ""}},
            {{1, test::blockOf({.size = 16, .accesses = 6, .histogram = histogram})}, {2, test::blockOf({.freed = 9})}},
            {{1, {0x1010, 0x1021}}, {2, {0x1032, 0x1021}}}};
        seeds.push_back(dump.bytes());
    }
    seeds.push_back(seeds.back() + seeds.back());
    return seeds;
}

/// Stands in for DWARF: an address has up to two frames.
memprof::Resolution inventFrames(std::span<const std::uint64_t> addresses, const Job & /*job*/)
{
    memprof::Resolution resolution;
    for (const std::uint64_t address : addresses) {
        const std::string name = std::to_string(address % 5);
        const SourceFrame frame{std::make_shared<const SourceFunction>(SourceFunction{name, name, 1}),
                                std::make_shared<const std::string>("a.cpp"), 2, 3};
        resolution.addresses.push_back({.frames = SourceFrames(address % 3, frame)});
    }
    return resolution;
}

Trace resolvedHeap(std::string_view input)
{
    return memprof::traceOf(memprof::readRawProfile(input, "input", serialJob()), inventFrames, serialJob());
}

void runMemProf(std::string_view input)
{
    examine(std::make_shared<const Trace>(resolvedHeap(input)));
    openAsFile(input);
}

void runHeapCache(std::string_view input)
{
    if (std::optional<Trace> trace = memprof::unpackHeapTrace(input))
        makeTables(test::queryOf(std::make_shared<const Trace>(std::move(*trace))));
}

Seeds elfSeeds()
{
    Seeds seeds;
    for (const char *debugInfo : {"-gdwarf-5", "-gdwarf-4", "-g0"})
        seeds.push_back(test::contentOf(
            test::buildProbe(workFolder(), "probe", {"c++", debugInfo, "-Wl,-z,noseparate-code,-z,norelro"}).path));
    return seeds;
}

void runElf(std::string_view input)
{
    constexpr std::uint64_t page = 0x1000;
    const std::filesystem::path file = place("binary", input);
    // The probe's code lies in its first page.
    std::vector<std::uint64_t> addresses;
    for (std::uint64_t address = 0x400; address < 0xa00; address += 8)
        addresses.push_back(address);
    // The whole way leads through a child process, which is slow and hides both its coverage and its faults.
    if (input.size() % 16 == 0) {
        Profile profile{.mappings = {{.start = page, .end = 2 * page, .path = file}}};
        for (const std::uint64_t address : addresses)
            profile.locations.push_back({.address = page + address, .mapping = 0});
        symbolize(profile, {}, serialJob());
        examine(
            std::make_shared<const Trace>(Trace{.profiles = {std::make_shared<const Profile>(std::move(profile))}}));
    }
    if (const std::unique_ptr<ElfFile> binary = ElfFile::open(file)) {
        std::ignore = std::tuple(binary->buildId(), binary->debugLink(), binary->hasDwarf());
        for (const std::string_view symbol : binary->symbolsAt(addresses, ElfFile::Symbols::All))
            std::ignore = shownName(symbol);
    }
    if (const std::unique_ptr<ElfFile> mapped = ElfFile::open(file, ElfFile::Access::Mapped))
        std::ignore = dwarfFrames(*mapped, addresses, serialJob());
}

const Registered<Target> gperftoolsTarget({.name = "gperftools", .seeds = gperftoolsSeeds, .run = openAsFile});
const Registered<Target> pprofTarget({.name = "pprof", .seeds = pprofSeeds, .run = openAsFile});
const Registered<Target>
    foldedTarget({.name = "folded", .seeds = [] { return Seeds{foldedLines}; }, .run = openAsFile});
const Registered<Target> memprofTarget({.name = "memprof", .seeds = memprofSeeds, .run = runMemProf});
const Registered<Target> heapCacheTarget({
    .name = "memprof-cache",
    .seeds = [] { return Seeds{memprof::packHeapTrace(resolvedHeap(memprofSeeds().back()))}; },
    .run = runHeapCache,
});
const Registered<Target> elfTarget({.name = "elf", .seeds = elfSeeds, .run = runElf});

} // namespace
} // namespace corelane::fuzz
