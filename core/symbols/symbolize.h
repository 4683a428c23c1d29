#pragma once

#include "core/base/job.h"
#include "core/symbols/symboloptions.h"
#include "core/trace/profile.h"
#include "core/trace/trace.h"

#include <optional>

namespace corelane {

/// Where the files of modules are looked for, before their recorded paths.
struct SymbolSearch {
    /// As in `SymbolOptions`.
    std::vector<std::filesystem::path> binaries;
    /// The input's folder, and any others to try after it.
    std::vector<std::filesystem::path> folders;
    /// For inputs that record code instead of build IDs. It is given a location and a candidate file's bytes from
    /// there to the file's end (none if the location lies past it), perhaps on several workers at once. One false
    /// refuses the file.
    std::function<bool(const Location &location, std::string_view code)> isRecordedCode;
    /// A file at its recorded path that is newer than this gets a warning, unless a build ID or its code vouches for
    /// it.
    std::optional<std::filesystem::file_time_type> inputModified;
};

/// The binaries of `options`, and the folder of `input` (or `input` itself, if it is a folder).
[[nodiscard]] SymbolSearch symbolSearchFor(const std::filesystem::path &input, const SymbolOptions &options);

/// Gives frames to every location that has none, and adds to the profile's `warnings` and `missingModules`. If no
/// mapping `isMainExecutable`, the first of a file that is no shared library is taken for it.
void symbolize(Profile &profile, const SymbolSearch &search, const Job &job);

/// The same for all the profiles of a trace at once, by `trace.paths`. New warnings also go to the trace's.
void symbolizeTrace(Trace &trace, const SymbolOptions &options, const Job &job);

} // namespace corelane
