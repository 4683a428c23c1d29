#pragma once

#include "core/symbols/symbolsearch.h"

// The places where files are kept by build ID. A caller checks the ID of whatever it finds there.
namespace corelane {

/// The user's own: $PERF_BUILDID_DIR, or ~/.debug.
[[nodiscard]] std::filesystem::path buildIdCache();

/// Where perf's build-id caches and the folders of debug files would have a binary with this ID, and its debug file.
[[nodiscard]] std::vector<std::filesystem::path> storedBinaries(std::string_view buildId, const SymbolSearch &search);
[[nodiscard]] std::vector<std::filesystem::path> storedDebugFiles(std::string_view buildId, const SymbolSearch &search);
/// The copy of a kernel's /proc/kallsyms in one of those caches or in the input's archive, or empty.
[[nodiscard]] std::filesystem::path storedKallsyms(std::string_view buildId, const SymbolSearch &search,
                                                   const Job &job);

/// These take long, so they are the last resort. A binary comes out of the archive that `perf archive` left beside the
/// input or, like a debug file, from the servers in `DEBUGINFOD_URLS`. Empty if there is none.
[[nodiscard]] std::filesystem::path fetchBinary(std::string_view buildId, const SymbolSearch &search, const Job &job);
[[nodiscard]] std::filesystem::path fetchDebugFile(std::string_view buildId, const Job &job);

/// A file with the code that the running kernel maps into each process as [vdso], or empty.
[[nodiscard]] std::filesystem::path runningVdso();

} // namespace corelane
