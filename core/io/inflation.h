#pragma once

#include "core/io/bytestream.h"

// Readers pass over blank lines and unknown records, so a small file that unpacks to nothing else could keep one busy
// for hours. Times and addresses keep a real recording far below this limit. That does not hold for a drmemtrace, in
// which a loop repeats exactly.
namespace corelane {

/// Throws a `FileError` about `file` once more than 128 MiB have come out at over 500 to 1.
void checkInflation(const std::filesystem::path &file, std::uint64_t packedBytes, std::uint64_t unpackedBytes);

/// `unpacked`, with that check before each read.
[[nodiscard]] std::unique_ptr<ByteStream> limitInflation(std::unique_ptr<ByteStream> unpacked,
                                                         const std::filesystem::path &file);

} // namespace corelane
