#pragma once

#include "core/import/importer.h"

namespace corelane::ftrace {

[[nodiscard]] bool isTraceDat(std::string_view head);
/// Feeds a trace.dat, which may be in gzip or zstd, to `importer`. Throws `FileError` if it is damaged.
void readTraceDat(const std::filesystem::path &file, Importer &importer, const Job &job);

} // namespace corelane::ftrace
