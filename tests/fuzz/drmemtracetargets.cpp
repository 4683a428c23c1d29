#include "core/formats/drmemtrace/indexentry.h"
#include "core/formats/load.h"
#include "core/io/cache.h"
#include "core/io/zip.h"
#include "tests/fuzz/target.h"
#include "tests/support/randomdrmemtrace.h"

#include <lz4frame.h>
#include <snappy.h>

namespace corelane::fuzz {
namespace {

using test::DrInput;

constexpr std::array drParts{"trace/drmemtrace.a.trace", "trace/drmemtrace.b.trace", "trace/modules.log",
                             "trace/funclist.log"};
constexpr const char *cpuScheduleName = "trace/cpu_schedule.bin.zip";

std::string lz4Framed(std::string_view bytes)
{
    std::string result(LZ4F_compressFrameBound(bytes.size(), nullptr), '\0');
    result.resize(LZ4F_compressFrame(result.data(), result.size(), bytes.data(), bytes.size(), nullptr));
    return result;
}

/// One chunk of the type that has no checksum.
std::string snappyFramed(std::string_view bytes)
{
    std::string chunk;
    snappy::Compress(bytes.data(), bytes.size(), &chunk);
    return std::string("\xff\6\0\0sNaPpY", 10) + char(2) + char(chunk.size()) + char(chunk.size() >> 8) + '\0' + chunk;
}

std::string cpuScheduleEntries(const std::vector<DrInput> &inputs)
{
    const std::filesystem::path file = place(cpuScheduleName, test::cpuScheduleOf(inputs));
    return readWhole(*openZipMembers(file, readZipDirectory(file).value()), file).bytes;
}

std::vector<DrInput> threadsThatWaitForEachOther()
{
    DrInput first(1);
    DrInput second(2);
    first.marker(Marker::PageSize, 4096).stamp(0, 0).record(RecordType::Encoding, 4, 0x90).instructions(60);
    first.syscall(202, true).marker(Marker::Timeout, 5000).marker(Marker::DirectSwitch, 2).stamp(900, 1).load(64);
    first.marker(Marker::Window, 1).syscall(202).marker(Marker::Schedule, 2).instructions(2).exit();
    second.stamp(1, 1)
        .instructions(2)
        .syscall(202, true)
        .marker(Marker::Unschedule)
        .stamp(950, 0)
        .instructions(1)
        .exit();
    return {first, second};
}

std::vector<DrInput> shardedByCore()
{
    DrInput first(1, 1, DrInput::usualFileType | filetype::coreSharded);
    DrInput second(2, 1, DrInput::usualFileType | filetype::coreSharded);
    first.stamp(0, 0).instructions(2).syscall(202, true).marker(Marker::CoreIdle).thread(2).instructions(1).exit();
    second.stamp(0, 1).instructions(1).marker(Marker::CoreWait).thread(1).instructions(2).exit();
    return {first, second};
}

Seeds drmemtraceSeeds()
{
    const std::string modules =
        "Module Table: version 5, count 1\n"
        "Columns: id, containing_id, start, end, entry, offset, preferred_base, (custom fields), path\n"
        "0, 0, 0x1000, 0x3000, 0x1100, 7288, 0x0, v#1,2,ab /none/app\n";
    const std::string functions = "0,1,0x10,app!outer\n1,0,0x20,noret,app!die\n";
    Seeds seeds;
    for (const std::vector<DrInput> &inputs : {test::randomDrInputs(1, 2, 20), test::randomDrInputs(2, 3, 30),
                                               threadsThatWaitForEachOther(), shardedByCore()})
        seeds.push_back(
            joinParts({inputs.front().bytes(), inputs.back().bytes(), modules, functions, cpuScheduleEntries(inputs)}));
    const std::vector<DrInput> inputs = test::randomDrInputs(3, 1, 40);
    const std::string plain = inputs[0].bytes();
    seeds.insert(seeds.end(),
                 {joinParts({inputs[0].zip(), "", "", "", test::cpuScheduleOf(inputs)}), test::zipOf({plain}, 0),
                  gzipped(plain), zlibCompressed(plain), lz4Framed(plain), snappyFramed(plain)});
    return seeds;
}

void runDrmemtrace(std::string_view input)
{
    const std::vector<std::string_view> parts = splitParts(input, drParts.size() + 1);
    for (std::size_t index = 0; index < drParts.size(); ++index)
        place(drParts[index], parts[index]);
    // No mutation would get past a zip's checksum, so bare entries are packed here.
    const std::string schedule(parts.back());
    place(cpuScheduleName, schedule.empty() || schedule.starts_with("PK") ? schedule : test::zipOf({schedule}, 0));
    examine(loadTrace({workFolder().path("trace")}, {}, serialJob()), input.size());
}

/// The one input that all entries claim to describe.
const std::filesystem::path &indexedInput()
{
    static const std::filesystem::path file = place("indexed.trace.zip", test::randomDrInputs(3, 1, 40)[0].zip());
    return file;
}

Seeds indexEntrySeeds()
{
    const test::Scratch folder;
    std::ignore = loadTrace({indexedInput()}, {.cacheDir = folder.path()}, serialJob());
    CacheKey key("drmemtrace input", indexedInput());
    key.dependOn(stampOf(indexedInput()));
    return {Cache(folder.path()).read(key).value()};
}

void runIndexEntry(std::string_view input)
{
    std::optional<drmemtrace::IndexEntry> entry = drmemtrace::unpackIndexEntry(input);
    if (!entry)
        return;
    const std::filesystem::path folder = workFolder().path("cache");
    entry->index.layout.stamp = stampOf(indexedInput());
    Cache cache(folder);
    drmemtrace::writeIndexEntry(cache, indexedInput(), *entry);
    examine(loadTrace({indexedInput()}, {.cacheDir = folder}, serialJob()), input.size());
}

const Registered<Target> drmemtraceTarget({.name = "drmemtrace", .seeds = drmemtraceSeeds, .run = runDrmemtrace});
const Registered<Target> indexEntryTarget({.name = "drmemtrace-cache", .seeds = indexEntrySeeds, .run = runIndexEntry});

} // namespace
} // namespace corelane::fuzz
