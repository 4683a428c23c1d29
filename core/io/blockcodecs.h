#pragma once

#include "core/io/bytestream.h"

namespace corelane {

/// LZ4 frames, which may follow one another.
[[nodiscard]] std::unique_ptr<ByteStream> lz4Stream(std::unique_ptr<ByteStream> source);
/// Snappy's framing format, with the two block types without a checksum that DynamoRIO adds to it.
[[nodiscard]] std::unique_ptr<ByteStream> snappyStream(std::unique_ptr<ByteStream> source);

} // namespace corelane
