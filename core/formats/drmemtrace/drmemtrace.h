#pragma once

#include "core/formats/load.h"

namespace corelane::drmemtrace {

inline constexpr std::string_view formatName = "drmemtrace";

/// Puts one share of the inputs into the cache, and adds them to `report`. The shares are of about equal size, and
/// depend only on the names and sizes of the files.
void indexShard(const std::vector<std::filesystem::path> &paths, Shard shard, const std::filesystem::path &cacheDir,
                IndexReport &report, const Job &job);

} // namespace corelane::drmemtrace
