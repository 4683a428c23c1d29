#pragma once

#include "core/io/bytestream.h"
#include "core/trace/tracebuilder.h"

namespace corelane::ftrace {

/// Whether the start of a file has an event's head or a `# tracer:` line.
[[nodiscard]] bool isText(std::string_view head);

/// Feeds ftrace text to `builder`, parsing pieces of it on the pool, and returns how many events it held. Progress is
/// the stream's `sourcePosition` within `file`.
std::int64_t readText(ByteStream &text, const std::filesystem::path &file, TraceBuilder &builder, const Job &job);

} // namespace corelane::ftrace
