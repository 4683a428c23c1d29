#pragma once

#include <filesystem>
#include <vector>

namespace corelane {

/// What the user says about where symbols are.
struct SymbolOptions {
    /// Executables and libraries to take symbols from.
    std::vector<std::filesystem::path> binaries;
    /// A folder that holds the recorded machine's or container's files, or empty.
    std::filesystem::path sysroot;
    /// A copy of the recorded kernel's /proc/kallsyms, or empty.
    std::filesystem::path kallsyms;
};

} // namespace corelane
