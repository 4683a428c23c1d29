#pragma once

#include "core/trace/profile.h"

#include <filesystem>

namespace corelane::drmemtrace {

struct ModuleTable {
    /// One for each segment, up to any damage.
    std::vector<Mapping> mappings;
    /// A warning, or empty.
    std::string damage;
};

/// `text` is the content of `file`, a `modules.log`.
[[nodiscard]] ModuleTable parseModuleTable(std::string_view text, const std::filesystem::path &file,
                                           std::uint64_t pageSize);

} // namespace corelane::drmemtrace
