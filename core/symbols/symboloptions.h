#pragma once

#include <filesystem>
#include <vector>

namespace corelane {

/// What the user says about where symbols are.
struct SymbolOptions {
    /// Executables and libraries to take symbols from.
    std::vector<std::filesystem::path> binaries;
};

} // namespace corelane
