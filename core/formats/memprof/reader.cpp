#include "core/formats/format.h"
#include "core/formats/memprof/contexts.h"
#include "core/io/decompress.h"

namespace corelane::memprof {
namespace {

RawProfile readRawFile(const std::filesystem::path &file, const Job &job)
{
    const WholeStream content = readWhole(*openDecompressed(file), file);
    RawProfile raw = readRawProfile(content.bytes, file, job);
    if (!content.damage.empty())
        raw.warnings.push_back(fileMessage(file, content.bytes.size(), content.damage));
    return raw;
}

Trace readMemProf(const std::vector<std::filesystem::path> &paths, const LoadOptions &options, const Job &job)
{
    const std::filesystem::path &file = paths.front();
    const RawProfile raw = readRawFile(file, job);
    const DwarfResolver resolver(raw, file, options.binaries);
    try {
        return traceOf(raw, std::cref(resolver), job);
    } catch (const Error &error) {
        throw FileError(file, {}, error.what(), "The profile is damaged; record it again.");
    }
}

const Registered<Format> memprofFormat({
    .name = "memprof",
    .recognises = [](const Probe &probe) { return probe.head.starts_with(magic); },
    .read = readMemProf,
});

} // namespace
} // namespace corelane::memprof
