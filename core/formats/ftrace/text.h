#pragma once

#include "core/import/importer.h"
#include "core/io/bytestream.h"

namespace corelane::ftrace {

/// Whether the start of a file has an event's head or a `# tracer:` line.
[[nodiscard]] bool isText(std::string_view head);

struct TextOutcome {
    std::int64_t events = 0;
    /// False if the stream was damaged, which has been warned of.
    bool isWhole = true;
};

/// Feeds ftrace text to `importer`, parsing pieces of it on the pool. Progress is
/// the stream's `sourcePosition` within `file`.
TextOutcome readText(ByteStream &text, const std::filesystem::path &file, Importer &importer, const Job &job);

} // namespace corelane::ftrace
