#pragma once

#include "core/io/bytestream.h"

namespace corelane {

enum class DeflateWrapper { None, Gzip, Zlib };

/// Inflates `source`. Gzip members may follow one another. At the end, `sourcePosition` is exactly where they stop.
[[nodiscard]] std::unique_ptr<ByteStream> inflateStream(std::unique_ptr<ByteStream> source, DeflateWrapper wrapper);
/// Frames may follow one another.
[[nodiscard]] std::unique_ptr<ByteStream> zstdStream(std::unique_ptr<ByteStream> source);

/// The content of a file that its first bytes show to be plain, gzip or zstd.
[[nodiscard]] std::unique_ptr<ByteStream> openDecompressed(const std::filesystem::path &file);

} // namespace corelane
