#pragma once

#include "core/symbols/symbolsearch.h"

namespace corelane {

/// The mappings of one file, and where to look for it.
struct Module {
    std::string name;
    /// As recorded.
    std::string path;
    std::string buildId;
    /// Of its first mapping.
    std::int32_t pid = 0;
    /// Then it holds the mappings of only one process.
    bool isAnonymous = false;
    std::vector<std::uint32_t> mappings;
    /// The indexes of its locations that have no frames.
    std::vector<std::uint32_t> locations;
    /// In the order in which to try them.
    std::vector<std::filesystem::path> candidates;

    /// False for such as "[vdso]" and "//anon".
    [[nodiscard]] bool isFile() const
    {
        return !name.empty() && !path.starts_with('[') && !path.starts_with("//") && !isAnonymous;
    }

    /// Older versions of perf pad a short build ID with zeros.
    [[nodiscard]] bool hasBuildId(std::string_view id) const
    {
        return !id.empty() && buildId.starts_with(id) && buildId.find_first_not_of('0', id.size()) == std::string::npos;
    }
};

/// The modules of all mappings. A given binary that is of no use adds to `warnings`.
[[nodiscard]] std::vector<Module> modulesOf(const Profile &profile, const SymbolSearch &search,
                                            std::vector<std::string> &warnings);

} // namespace corelane
