#include "core/formats/load.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/drmemtrace/drmemtrace.h"
#include "core/formats/tracecache.h"
#include "core/io/decompress.h"
#include "core/symbols/symbolize.h"

#include <fmt/format.h>

namespace corelane {
namespace {

using namespace std::string_view_literals;

struct Wrapping {
    std::string_view signature;
    std::string_view cause;
    std::string_view nextStep;
};

constexpr std::string_view saveAsUtf8 = "Convert it with: iconv -f UTF-16 -t UTF-8";
constexpr std::array unreadWrappings{
    Wrapping{"\xff\xfe", "this is UTF-16 text", saveAsUtf8},
    Wrapping{"\xfe\xff", "this is UTF-16 text", saveAsUtf8},
    Wrapping{"\xfd\x37zXZ\0"sv, "this is compressed with xz", "Unpack it with unxz. Corelane reads gzip and zstd."},
    Wrapping{"BZh91AY&SY", "this is compressed with bzip2", "Unpack it with bunzip2. Corelane reads gzip and zstd."},
    Wrapping{"```", "it starts with a Markdown code fence", "Remove the first and the last line."},
    Wrapping{"//", "it starts with a comment, which JSON does not have", "Remove the comment."},
    Wrapping{"/*", "it starts with a comment, which JSON does not have", "Remove the comment."},
    Wrapping{"7z\xbc\xaf\x27\x1c", "this is a 7-Zip archive", "Unpack it and open what it holds."},
    Wrapping{"PK\3\4", "this is a zip archive, but no readable drmemtrace", "Unpack it and open what it holds."},
    Wrapping{"\x04\x22\x4d\x18", "this is compressed with LZ4, but no readable drmemtrace",
             "Unpack it with unlz4. Corelane reads gzip and zstd."},
    Wrapping{"\x1f\x8b", "this is compressed twice", "Unpack it once and open the result."},
    Wrapping{"\x28\xb5\x2f\xfd", "this is compressed twice", "Unpack it once and open the result."},
};

const Wrapping *wrappingOf(std::string head)
{
    // The digit after bzip2's signature is its block size.
    if (head.starts_with("BZh") && head.size() > 3)
        head[3] = '9';
    const auto *found = std::ranges::find_if(
        unreadWrappings, [&](const Wrapping &wrapping) { return head.starts_with(wrapping.signature); });
    return found == unreadWrappings.end() ? nullptr : found;
}

[[noreturn]] void explainUnknown(const Probe &probe)
{
    if (!probe.isFolder) {
        if (const Wrapping *wrapping = wrappingOf(probe.head))
            throw FileError(probe.path, {}, wrapping->cause, wrapping->nextStep);
        const std::unique_ptr<ByteStream> stream = openDecompressed(probe.path);
        try {
            std::string block(Probe::headBytes, '\0');
            if (stream->read(block) < block.size())
                stream->read(block);
        } catch (const DamagedStream &damage) {
            throw FileError(probe.path, stream->sourcePosition(), damage.what(),
                            "Too little is left to read; copy or download the file again.");
        }
        if (probe.head.empty())
            throw FileError(probe.path, {}, "the file is empty", "Record again, and let the program end normally.");
    } else if (std::error_code failure; std::filesystem::directory_iterator(probe.path, failure), failure) {
        throw FileError(probe.path, {}, failure.message(), "Check the folder's permissions.");
    }
    if (probe.head.find('\r') != std::string::npos && probe.head.find_first_of("\n\0"sv) == std::string::npos)
        throw FileError(probe.path, {}, "its lines end in a carriage return alone",
                        "Save it with LF or CRLF line ends.");
    throw FileError(probe.path, {}, "this is no trace or profile of a known format",
                    fmt::format("Corelane reads: {}.", fmt::join(Registered<Format>::names(), ", ")));
}

const Format &detectFormat(const std::filesystem::path &path)
{
    std::error_code ignored;
    Probe probe{.path = path, .isFolder = std::filesystem::is_directory(path, ignored)};
    // Opening a pipe could wait for ever, and readers go through their input more than once.
    if (std::filesystem::is_other(path, ignored))
        throw FileError(path, {}, "this is a pipe or a device", "Save its content to a file and open that.");
    if (!probe.isFolder)
        probe.head = readPrefix(*openDecompressed(path), Probe::headBytes);
    // A format that has to guess could find its words in the bytes of another encoding or of an archive.
    const bool isWrapped = wrappingOf(probe.head) != nullptr;
    for (const Format &format : Registered<Format>::all()) {
        if ((!isWrapped || format.order == Signature::Magic) && format.recognises(probe))
            return format;
    }
    explainUnknown(probe);
}

const Format &detectFormat(const std::vector<std::filesystem::path> &paths)
{
    const Format &format = detectFormat(paths.at(0));
    for (const std::filesystem::path &other : std::span(paths).subspan(1)) {
        if (&detectFormat(other) != &format || !format.takesSeveralPaths)
            throw UsageError("Only drmemtraces can be opened together. Give one path, or use `corelane compare`.");
    }
    return format;
}

/// To a reader, a file that shrinks looks like one that was cut short, which deserves only a warning.
Trace readSteadily(const Format &format, const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
                   const Job &job)
{
    const std::filesystem::path &path = paths.front();
    std::vector<std::pair<std::filesystem::path, std::uint64_t>> sizes;
    for (const std::filesystem::path &file : format.sourceFiles ? format.sourceFiles(path) : paths) {
        if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored))
            sizes.emplace_back(file, stampOf(file).bytes);
    }
    Trace trace = format.read(paths, options, job);
    for (const auto &[file, bytes] : sizes) {
        if (stampOf(file).bytes < bytes)
            throw FileError(file, {}, "the file shrank or was removed while it was being read",
                            "Open it again once nothing writes to it.");
    }
    if (trace.threads.size() > limits::threads || trace.coreCount > limits::cores)
        throw FileError(path, {},
                        fmt::format("the trace is over the limit of {} and {}", formatCount(limits::threads, "thread"),
                                    formatCount(limits::cores, "core")),
                        "Record fewer, or check the file for damage.");
    return trace;
}

struct CachedRead {
    Trace trace;
    bool wasCached = false;
    std::string cacheFailure;
};

CachedRead readThroughCache(const Format &format, const std::vector<std::filesystem::path> &paths,
                            const LoadOptions &options, const Job &job)
{
    if (!format.sourceFiles || options.cacheDir.empty())
        return {readSteadily(format, paths, options, job)};
    Cache cache(options.cacheDir);
    // Taken before the read, so that a change during it leaves the entry stale.
    const CacheKey key = traceKey(format, paths.front(), options);
    if (const std::optional<std::string> bytes = cache.read(key)) {
        if (std::optional<Trace> trace = unpackTrace(*bytes))
            return {std::move(*trace), true};
    }
    Trace trace = readSteadily(format, paths, options, job);
    job.checkStop();
    if (const std::optional<std::string> bytes = packTrace(trace))
        cache.write(key, *bytes);
    cache.trim();
    return {std::move(trace), false, cache.failure()};
}

void completeTrace(Trace &trace, const Format &format, const std::vector<std::filesystem::path> &paths)
{
    if (trace.format.empty())
        trace.format = format.name;
    trace.paths = paths;
    completeTargets(trace);
}

} // namespace

std::shared_ptr<const Trace> loadTrace(const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
                                       const Job &job)
{
    const Format &format = detectFormat(paths);
    LoadOptions readerOptions = options;
    if (options.onPartial) {
        readerOptions.onPartial = [&](Trace partial) {
            completeTrace(partial, format, paths);
            options.onPartial(std::move(partial));
        };
    }
    Trace trace = readThroughCache(format, paths, readerOptions, job).trace;
    completeTrace(trace, format, paths);
    symbolizeTrace(trace, options, job);
    return std::make_shared<const Trace>(std::move(trace));
}

IndexReport indexTrace(const std::vector<std::filesystem::path> &paths, Shard shard, const LoadOptions &options,
                       const Job &job)
{
    IndexReport report;
    std::vector<std::filesystem::path> drmemtraces;
    std::size_t wholeTraces = 0;
    for (const std::filesystem::path &path : paths) {
        const Format &format = detectFormat(path);
        if (format.name == drmemtrace::formatName) {
            drmemtraces.push_back(path);
        } else if (!format.sourceFiles) {
            report.warnings.push_back(
                fileMessage(path, {}, fmt::format("{} cannot be indexed ahead of time", format.name), "Just open it."));
        } else if (wholeTraces++ % shard.count + 1 == shard.number) {
            CachedRead read = readThroughCache(format, {path}, options, job);
            if (!read.cacheFailure.empty())
                throw Error(read.cacheFailure);
            ++(read.wasCached ? report.cached : report.indexed);
            std::ranges::move(read.trace.warnings, std::back_inserter(report.warnings));
        }
    }
    drmemtrace::indexShard(drmemtraces, shard, options.cacheDir, report, job);
    return report;
}

} // namespace corelane
