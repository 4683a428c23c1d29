#pragma once

#include "core/base/job.h"
#include "core/base/registry.h"
#include "core/symbols/symboloptions.h"
#include "core/trace/trace.h"

namespace corelane {

struct LoadOptions {
    SymbolOptions symbols;
    /// Which of a pprof profile's values to use; empty for its default.
    std::string sampleType;
    /// What to add to the times of some of several inputs, by their paths.
    std::vector<std::pair<std::filesystem::path, Time>> shifts;
    /// Where the index cache is. Empty means that none is used.
    std::filesystem::path cacheDir;
    /// If set, a slow reader calls it now and then, from any thread, with what it has so far.
    std::function<void(Trace)> onPartial;
};

/// What a format is recognised by. File names play no part.
struct Probe {
    static constexpr std::size_t headBytes = std::size_t(256) << 10;

    std::filesystem::path path;
    bool isFolder = false;
    /// The first `headBytes` of the content, out of any gzip or zstd. Empty for a folder.
    std::string head;
};

/// Formats are tried in this order.
enum class Signature { Magic, Structure, Text, Guess };

struct Format {
    /// As `summary` prints it, unless `read` sets another.
    std::string_view name;
    Signature order = Signature::Magic;
    bool (*recognises)(const Probe &probe) = nullptr;
    /// Throws `Error` if nothing can be read. `paths` holds exactly one unless the format `takesSeveralPaths`.
    Trace (*read)(const std::vector<std::filesystem::path> &paths, const LoadOptions &options,
                  const Job &job) = nullptr;
    bool takesSeveralPaths = false;
    /// The files that a trace at `path` is read from, whose change makes its cache entry stale. Null for a format
    /// whose `Trace` is not to be cached whole, as it depends on more than those files or keeps its own entries.
    std::vector<std::filesystem::path> (*sourceFiles)(const std::filesystem::path &path) = nullptr;
    /// Further files that belong to the trace at `path`, which no output may replace.
    std::vector<std::filesystem::path> (*sideFiles)(const std::filesystem::path &path) = nullptr;
};

/// `Format::sourceFiles` for a format of one file.
[[nodiscard]] inline std::vector<std::filesystem::path> onlyThatFile(const std::filesystem::path &path)
{
    return {path};
}

} // namespace corelane
