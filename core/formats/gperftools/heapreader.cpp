#include "core/base/limits.h"
#include "core/formats/gperftools/memorymap.h"
#include "core/formats/pprof/gotext.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"
#include "core/symbols/profilebuilder.h"

#include <fmt/format.h>

#include <cmath>

// What tcmalloc writes for HEAPPROFILE is text: a line of totals, a line for each stack, and the memory map.
//
//     heap profile: OBJECTS: BYTES [OBJECTS: BYTES] @ KIND[/SAMPLING PERIOD]
//     OBJECTS: BYTES [OBJECTS: BYTES] @ ADDRESS...      in use, then ever allocated; the leaf comes first
//     MAPPED_LIBRARIES:
namespace corelane::gperftools {
namespace {

constexpr std::string_view heapHeading = "heap profile:";
constexpr Damage badAllocation{"a line that is no allocation record was skipped", {}, "malformed_line"};

/// In the order of the line.
using HeapValues = std::array<std::int64_t, 4>;
constexpr std::array<std::string_view, 4> heapTypes{"inuse_objects", "inuse_space", "alloc_objects", "alloc_space"};

std::string_view fromFirstWord(std::string_view text)
{
    text = withoutByteOrderMark(text);
    return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

/// Reads up to and including the "@".
std::optional<HeapValues> takeHeapValues(TextScanner &line)
{
    constexpr std::array<std::string_view, 4> endings{":", "[", ":", "]"};
    HeapValues values{};
    for (std::size_t index = 0; index < values.size(); ++index) {
        line.skipBlanks();
        const bool hasNumber = line.integer(values.at(index));
        line.skipBlanks();
        if (!hasNumber || !line.skip(endings.at(index)))
            return std::nullopt;
    }
    line.skipBlanks();
    return line.skip("@") ? std::optional(values) : std::nullopt;
}

/// The mean number of bytes between two sampled allocations, or 0 if all were recorded.
double samplingPeriodOf(TextScanner kind)
{
    std::int64_t period = 0;
    kind.skipBlanks();
    if (kind.skip("heap_v2/") || kind.skip("heapz_v2/"))
        return kind.digits(period) ? double(period) : 0;
    return kind.skip("heap/") && kind.digits(period) ? double(period) / 2 : 0;
}

/// An allocation of S bytes is sampled with the chance 1 - exp(-S / period), so it stands for the inverse of that.
HeapValues unsampled(HeapValues values, double period)
{
    for (std::size_t objects = 0; objects < values.size() && period > 1; objects += 2) {
        if (values.at(objects) <= 0 || values.at(objects + 1) <= 0)
            continue;
        const double chance = -std::expm1(-double(values.at(objects + 1)) / double(values.at(objects)) / period);
        for (const std::size_t index : {objects, objects + 1})
            values.at(index) = std::int64_t(std::min(double(values.at(index)) / chance, 0x1p62));
    }
    return values;
}

/// Unset unless the rest of the line is all addresses.
std::optional<std::uint32_t> takeHeapStack(TextScanner &line, ProfileBuilder &builder)
{
    std::vector<std::uint32_t> locations;
    for (line.skipBlanks(); !line.rest().empty() && locations.size() <= limits::depth; line.skipBlanks()) {
        std::uint64_t address = 0;
        if (!line.skip("0x") || !line.number(address, 16))
            return std::nullopt;
        locations.push_back(builder.location({.address = address, .isReturnAddress = true}));
    }
    return builder.stack(locations);
}

struct HeapRecords {
    Profile profile;
    std::vector<std::pair<std::uint32_t, HeapValues>> records;
    /// Where the memory map starts, if there is one.
    std::optional<std::size_t> mapStart;
};

HeapRecords readHeapRecords(const std::filesystem::path &file, std::string_view bytes, Trace &trace, const Job &job)
{
    std::string_view rest = fromFirstWord(bytes).substr(heapHeading.size());
    TextScanner heading(takeLine(rest));
    if (!takeHeapValues(heading))
        throw FileError(file, 0, "the heap profile's first line is damaged", "Write the profile again.");
    const double period = samplingPeriodOf(heading);
    ProfileBuilder builder;
    HeapRecords heap;
    DamageLog damage;
    while (!heap.mapStart && rest.find('\n') != std::string_view::npos) {
        job.checkStop();
        const std::size_t offset = bytes.size() - rest.size();
        TextScanner line(takeLine(rest));
        line.skipBlanks();
        if (line.skip("MAPPED_LIBRARIES:") || line.skip("--- Memory map: ---")) {
            heap.mapStart = bytes.size() - rest.size();
        } else if (!line.rest().empty() && !line.skip("#")) {
            const std::optional<HeapValues> values = takeHeapValues(line);
            if (const std::optional<std::uint32_t> stack = values ? takeHeapStack(line, builder) : std::nullopt)
                heap.records.emplace_back(*stack, unsampled(*values, period));
            else
                damage.note(badAllocation, file, offset);
        }
    }
    damage.appendTo(trace.warnings);
    heap.profile = builder.finish();
    return heap;
}

Trace readHeapProfile(const std::filesystem::path &file, const LoadOptions &options, const Job &job)
{
    const std::string_view first = options.sampleType.empty() ? "inuse_space" : std::string_view(options.sampleType);
    if (std::ranges::count(heapTypes, first) == 0)
        throw UsageError(fmt::format("{} has no sample type \"{}\". Choose one of: {}.", file.string(), first,
                                     fmt::join(heapTypes, ", ")));
    const WholeStream content = readWhole(*openDecompressed(file), file);
    Trace trace{.format = "gperftools"};
    HeapRecords heap = readHeapRecords(file, content.bytes, trace, job);
    MemoryMap map(file, heap.profile, trace.warnings);
    if (heap.mapStart)
        map.read(content, *heap.mapStart, job);
    else
        trace.warnings.push_back(fileMessage(file, content.bytes.size(),
                                             "the profile is truncated, and has no memory map",
                                             "Allocations may be missing; copy the file again."));
    map.symbolizeProfile(options.symbols, job);
    for (std::size_t type = 0; type < heapTypes.size(); ++type) {
        ProfileBuilder builder(heap.profile);
        builder.profile().name = heapTypes.at(type);
        builder.profile().unit = type % 2 == 0 ? "objects" : "bytes";
        for (const auto &[stack, values] : heap.records) {
            if (values.at(type) != 0)
                builder.add({.value = values.at(type), .stack = stack});
        }
        trace.profiles.insert(heapTypes.at(type) == first ? trace.profiles.begin() : trace.profiles.end(),
                              std::make_shared<const Profile>(builder.finish()));
    }
    std::int64_t total = 0;
    for (const Sample &sample : trace.defaultProfile()->samples)
        total += sample.value;
    trace.counts = {{"records", std::ssize(heap.records)},
                    {"stacks", std::ssize(trace.defaultProfile()->samples)},
                    {"total", total}};
    return trace;
}

const Registered<Format> heapFormat({
    .name = "gperftools-heap",
    .order = Signature::Structure,
    .recognises =
        [](const Probe &probe) {
            return fromFirstWord(probe.head).starts_with(heapHeading) && !pprof::isGoText(fromFirstWord(probe.head));
        },
    .read = [](const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
               const Job &job) { return readHeapProfile(paths.front(), options, job); },
});

} // namespace
} // namespace corelane::gperftools
