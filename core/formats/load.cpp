#include "core/formats/load.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/detect.h"
#include "core/formats/drmemtrace/drmemtrace.h"
#include "core/formats/stagedinputs.h"
#include "core/import/merge/merge.h"
#include "core/import/tracecache.h"
#include "core/import/waits/naming.h"

#include <fmt/format.h>

namespace corelane {
namespace {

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
    if (std::optional<Trace> trace = readCachedTrace(cache, key))
        return {std::move(*trace), true};
    Trace trace = readSteadily(format, paths, options, job);
    job.checkStop();
    writeCachedTrace(cache, key, trace);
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

Trace loadInput(const Format &format, const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
                const Job &job)
{
    LoadOptions readerOptions = options;
    if (options.onPartial) {
        readerOptions.onPartial = [&](Trace partial) {
            completeTrace(partial, format, paths);
            options.onPartial(std::move(partial));
        };
    }
    Trace trace = readThroughCache(format, paths, readerOptions, job).trace;
    completeTrace(trace, format, paths);
    symbolizeWithWaits(trace, options.symbols, job);
    return trace;
}

Trace loadMerged(const std::vector<std::filesystem::path> &paths, LoadOptions options, const Job &job)
{
    options.onPartial = {};
    std::vector<MergeInput> inputs;
    std::vector<Time> shifts;
    for (const std::filesystem::path &path : paths) {
        const Format &format = detectFormat(path);
        if (!format.takesSeveralPaths)
            inputs.push_back(
                {loadInput(format, {path}, options, job), path, shifts.emplace_back(shiftOf(path, options))});
        if (format.takesSeveralPaths || inputs.back().trace.heap)
            throw UsageError(fileMessage(path, {},
                                         fmt::format("a {} input shares no timeline with other kinds", format.name),
                                         "Open it by itself, or use `corelane compare`."));
    }
    Trace trace = mergeTraces(std::move(inputs), job);
    trace.paths = paths;
    trace.shifts = std::move(shifts);
    completeTargets(trace);
    return trace;
}

} // namespace

Time shiftOf(const std::filesystem::path &path, const LoadOptions &options)
{
    Time shift = 0;
    for (const auto &[shifted, time] : options.shifts)
        shift =
            std::filesystem::absolute(shifted).lexically_normal() == std::filesystem::absolute(path).lexically_normal()
            ? time
            : shift;
    return shift;
}

std::shared_ptr<const Trace> loadTrace(const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
                                       const Job &job)
{
    if (std::ranges::any_of(paths, needsStaging))
        return loadStaged(paths, options, job);
    const Format &format = detectFormat(paths.at(0));
    const auto isAlike = [&](const std::filesystem::path &path) { return &detectFormat(path) == &format; };
    const bool isOneInput = paths.size() == 1 || (format.takesSeveralPaths && std::ranges::all_of(paths, isAlike));
    return std::make_shared<const Trace>(isOneInput ? loadInput(format, paths, options, job)
                                                    : loadMerged(paths, options, job));
}

IndexReport indexTrace(const std::vector<std::filesystem::path> &paths, Shard shard, const LoadOptions &options,
                       const Job &job)
{
    IndexReport report;
    std::vector<std::filesystem::path> drmemtraces;
    std::size_t wholeTraces = 0;
    for (const std::filesystem::path &path : paths) {
        if (needsStaging(path)) {
            report.warnings.push_back(
                fileMessage(path, {}, "an archive or a pipe is not indexed", "Unpack it, and index what it holds."));
            continue;
        }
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
