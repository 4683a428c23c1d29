#pragma once

#include "core/formats/drmemtrace/inputindex.h"
#include "core/formats/drmemtrace/pcset.h"

namespace corelane {
class Cache;
}

namespace corelane::drmemtrace {

/// What the cache holds of one input.
struct IndexEntry {
    InputIndex index;
    std::vector<PcLine> pcs;
};

/// Nothing if the entry is missing, stale or corrupt.
[[nodiscard]] std::optional<IndexEntry> readIndexEntry(const Cache &cache, const std::filesystem::path &input);
void writeIndexEntry(Cache &cache, const std::filesystem::path &input, const IndexEntry &entry);

/// Nothing unless `bytes` hold an entry that is safe to use, whatever they are.
[[nodiscard]] std::optional<IndexEntry> unpackIndexEntry(std::string_view bytes);

} // namespace corelane::drmemtrace
