#pragma once

#include "core/import/tracebuilder.h"

namespace corelane::ftrace {

[[nodiscard]] bool isTraceDat(std::string_view head);
/// Feeds a trace.dat, which may be in gzip or zstd, to `builder`. Throws `FileError` if it is damaged.
void readTraceDat(const std::filesystem::path &file, TraceBuilder &builder, const Job &job);

} // namespace corelane::ftrace
