#include "core/analysis/profile/queryprofile.h"
#include "core/base/text.h"
#include "core/formats/gperftools/collector.h"
#include "core/formats/gperftools/wellformed.h"
#include "core/io/bytestream.h"
#include "core/io/outputfile.h"
#include "core/output/writer.h"
#include "core/trace/stacktotals.h"

#include <QTemporaryFile>
#include <fmt/format.h>

#include <optional>

namespace corelane::gperftools {
namespace {

/// The format has one address space, so mappings of several processes that overlap are moved above all others.
std::vector<Mapping> inOneAddressSpace(std::vector<Mapping> mappings)
{
    constexpr std::uint64_t gap = 1 << 16;
    constexpr std::uint64_t kernelStart = std::uint64_t(1) << 63;
    std::vector<Mapping *> ascending;
    std::uint64_t firstFree = 0;
    for (Mapping &mapping : mappings) {
        ascending.push_back(&mapping);
        if (mapping.end < kernelStart)
            firstFree = std::max(firstFree, mapping.end);
    }
    std::ranges::stable_sort(ascending, {}, &Mapping::start);
    std::uint64_t taken = 0;
    for (Mapping *mapping : ascending) {
        if (mapping->start >= taken) {
            taken = mapping->end;
            continue;
        }
        const std::uint64_t start = (firstFree / gap + 1) * gap;
        firstFree = mapping->end = start + (mapping->end - mapping->start);
        mapping->start = start;
    }
    return mappings;
}

/// Readers look up all but the leaf minus 1, and drop a second address that equals the first.
std::vector<std::uint64_t> addressesOf(const Profile &profile, std::uint32_t stack, const std::vector<Mapping> &placed)
{
    std::vector<std::uint64_t> addresses;
    for (const std::uint32_t index : profile.stacks[stack]) {
        const Location &location = profile.locations[index];
        std::uint64_t address = location.address;
        if (location.mapping != Mapping::none)
            address += placed[location.mapping].start - profile.mappings[location.mapping].start;
        address = address - location.isReturnAddress + !addresses.empty();
        // An address of 0 is not allowed, so each such location gets its own small number.
        const bool isMadeUp = location.address == 0 || address == 0;
        addresses.push_back(isMadeUp ? (index + std::uint64_t(1)) * 16 + !addresses.empty() : address);
    }
    if (addresses.size() > 1 && addresses[0] == addresses[1])
        addresses.insert(addresses.begin(), addresses.front());
    return addresses;
}

struct Sampling {
    int frequency = Collector::defaultFrequency;
    /// How much of the profile's unit one sample is.
    std::int64_t value = 1;
};

Sampling samplingOf(const Profile &profile)
{
    constexpr std::int64_t second = 1'000'000'000;
    constexpr std::int64_t microsecond = 1000;
    const bool isTime = profile.unit == "nanoseconds";
    if (profile.periodNanoseconds <= 0 && !isTime)
        return {.value = meanPeriodOf(profile)};
    const std::int64_t period = std::clamp(profile.periodNanoseconds, microsecond, second);
    return {int(second / period), isTime ? period : meanPeriodOf(profile)};
}

std::vector<std::string> collect(const Profile &profile, const std::vector<Mapping> &placed, Collector &collector,
                                 const Job &job)
{
    const std::int64_t sampleValue = samplingOf(profile).value;
    std::int64_t omitted = 0;
    std::int64_t shortened = 0;
    for (const StackTotal &total : stackTotals(profile)) {
        job.checkStop();
        const std::int64_t count = total.value / sampleValue + (total.value % sampleValue * 2 >= sampleValue);
        const std::vector<std::uint64_t> addresses = addressesOf(profile, total.stack, placed);
        if (count > 0 && !addresses.empty())
            collector.add(addresses, std::uint64_t(count));
        else
            omitted += total.value != 0;
        shortened += addresses.size() > Collector::deepestStack;
    }
    std::vector<std::string> warnings;
    if (!profile.hasAddresses)
        warnings.emplace_back("A gperftools profile holds addresses but no names, and this input has no addresses, so "
                              "they are made up. Use --as pprof to keep the names.");
    if (profile.unit != "samples" && profile.unit != "nanoseconds" && !profile.hasPeriods)
        warnings.push_back(fmt::format("A gperftools profile has no unit, so its samples are the {}.", profile.unit));
    if (omitted > 0)
        warnings.push_back(
            fmt::format("Left out {} with no frame or less than a sample.", formatCount(omitted, "stack")));
    if (shortened > 0)
        warnings.push_back(fmt::format("Cut {} to the format's {} innermost frames.", formatCount(shortened, "stack"),
                                       Collector::deepestStack));
    return warnings;
}

std::vector<std::string> writeProfile(const Query &query, const std::filesystem::path &output, const Job &job)
{
    const std::shared_ptr<const Profile> profile = requireProfile(query, job);
    OutputFile file(output);
    // The collector writes as it goes, whereas the output must appear whole or not at all.
    QTemporaryFile draft;
    const std::filesystem::path draftPath = draft.open() ? draft.filesystemFileName() : "";
    const std::vector<Mapping> placed = inOneAddressSpace(profile->mappings);
    Collector collector;
    const bool hasStarted = collector.start(draftPath, samplingOf(*profile).frequency, placed);
    std::vector<std::string> warnings = collect(*profile, placed, collector, job);
    if (!hasStarted || !collector.stop())
        throw FileError(output, {}, "its draft cannot be written", "Set TMPDIR to a folder with free space.");
    const std::string bytes = readWhole(*openFile(draftPath), output).bytes;
    if (const std::optional<Fault> fault = firstFault(bytes))
        throw FileError(output, fault->offset, "it would not be well formed: " + fault->cause, "Use --as pprof.");
    file.write(bytes);
    file.commit();
    std::ranges::move(profileNotes(query, *profile), std::back_inserter(warnings));
    return warnings;
}

const Registered<Writer> gperftoolsWriter({"gperftools", 30, writeProfile});

} // namespace
} // namespace corelane::gperftools
