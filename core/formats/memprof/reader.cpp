#include "core/formats/memprof/contexts.h"
#include "core/formats/memprof/heapcache.h"
#include "core/import/format.h"
#include "core/io/cache.h"
#include "core/io/decompress.h"

#include <optional>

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

Trace resolveFile(const RawProfile &raw, const Resolver &resolver, const std::filesystem::path &file, const Job &job)
try {
    return traceOf(raw, resolver, job);
} catch (const Error &error) {
    throw FileError(file, {}, error.what(), "The profile is damaged; record it again.");
}

/// Reading DWARF is the slow part, and which files hold it is known only from the segments. So the raw profile is
/// read each time, and the cache keeps what was resolved.
Trace readMemProf(const std::vector<std::filesystem::path> &paths, const LoadOptions &options, const Job &job)
{
    const std::filesystem::path &file = paths.front();
    const FileStamp stampBeforeRead = stampOf(file);
    const RawProfile raw = readRawFile(file, job);
    const DwarfResolver resolver(raw, file, options.symbols.binaries);
    const std::vector<std::filesystem::path> binaries = resolver.files();
    if (options.cacheDir.empty() || binaries.empty())
        return resolveFile(raw, std::cref(resolver), file, job);

    CacheKey key("memprof", file);
    // Warnings name the file as it was given.
    key.dependOn(file.native());
    key.dependOn(stampBeforeRead);
    for (const std::filesystem::path &binary : binaries) {
        key.dependOn(std::filesystem::absolute(binary).native());
        key.dependOn(stampOf(binary));
    }
    Cache cache(options.cacheDir);
    if (std::optional<Trace> cached = unpackHeapTrace(cache.read(key).value_or("")))
        return std::move(*cached);
    bool isWhole = true;
    const auto resolveAndNote = [&](std::span<const std::uint64_t> addresses, const Job &part) {
        Resolution resolution = resolver(addresses, part);
        isWhole = resolution.isWhole;
        return resolution;
    };
    Trace trace = resolveFile(raw, resolveAndNote, file, job);
    if (isWhole) {
        cache.write(key, packHeapTrace(trace));
        cache.trim();
    }
    return trace;
}

const Registered<Format> memprofFormat({
    .name = "memprof",
    .recognises = [](const Probe &probe) { return probe.head.starts_with(magic); },
    .read = readMemProf,
});

} // namespace
} // namespace corelane::memprof
