#pragma once

#include "core/base/job.h"
#include "core/symbols/symboloptions.h"
#include "core/trace/profile.h"

#include <optional>

namespace corelane {

/// Where the files of modules are looked for, besides their recorded paths and the stores of files by build ID.
struct SymbolSearch {
    /// These three are as in `SymbolOptions`.
    std::vector<std::filesystem::path> binaries;
    std::filesystem::path sysroot;
    std::filesystem::path kallsyms;
    /// The input's folder, and any others to try after it.
    std::vector<std::filesystem::path> folders;
    /// Where `perf archive` would have left the input's binaries.
    std::filesystem::path archive;
    /// For inputs that record code instead of build IDs. It is given a location and a candidate file's bytes from
    /// there to the file's end (none if the location lies past it), perhaps on several workers at once. One false
    /// refuses the file.
    std::function<bool(const Location &location, std::string_view code)> isRecordedCode;
    /// A file at its recorded path that is newer than this is refused, unless a build ID or its code vouches for it.
    std::optional<std::filesystem::file_time_type> inputModified;
};

/// The places of `options`, and the folder of `input` (or `input` itself, if it is a folder).
[[nodiscard]] SymbolSearch symbolSearchFor(const std::filesystem::path &input, const SymbolOptions &options);

} // namespace corelane
