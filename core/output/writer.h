#pragma once

#include "core/base/registry.h"
#include "core/query/query.h"

namespace corelane {

/// A format that `corelane convert` writes.
struct Writer {
    std::string_view name;
    int order = 0;
    /// Writes the file whole or not at all, and returns any warnings. Throws `Error` if the input has nothing for it.
    std::vector<std::string> (*write)(const Query &query, const std::filesystem::path &output,
                                      const Job &job) = nullptr;
};

} // namespace corelane
