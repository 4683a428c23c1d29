#include "core/formats/load.h"

#include "core/base/error.h"
#include "core/io/decompress.h"

#include <fmt/format.h>

namespace corelane {
namespace {

const Format &detectFormat(const std::filesystem::path &path)
{
    std::error_code ignored;
    Probe probe{.path = path, .isFolder = std::filesystem::is_directory(path, ignored)};
    // Opening a pipe could wait for ever, and readers go through their input more than once.
    if (std::filesystem::is_other(path, ignored))
        throw FileError(path, {}, "this is a pipe or a device", "Save its content to a file and open that.");
    if (!probe.isFolder)
        probe.head = readPrefix(*openDecompressed(path), Probe::headBytes);
    for (const Format &format : Registered<Format>::all()) {
        if (format.recognises(probe))
            return format;
    }
    if (!probe.isFolder && std::filesystem::is_empty(path, ignored))
        throw FileError(path, {}, "the file is empty", "Record again, and let the program end normally.");
    throw FileError(path, {}, "this is no trace or profile of a known format",
                    fmt::format("Corelane reads: {}.", fmt::join(Registered<Format>::names(), ", ")));
}

} // namespace

std::shared_ptr<const Trace> loadTrace(const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
                                       const Job &job)
{
    const Format &format = detectFormat(paths.at(0));
    for (const std::filesystem::path &other : std::span(paths).subspan(1)) {
        if (!format.takesSeveralPaths || &detectFormat(other) != &format)
            throw UsageError("Only drmemtraces can be opened together. Give one path, or use `corelane compare`.");
    }
    Trace trace = format.read(paths, options, job);
    if (trace.format.empty())
        trace.format = format.name;
    trace.paths = paths;
    completeTargets(trace);
    return std::make_shared<const Trace>(std::move(trace));
}

} // namespace corelane
