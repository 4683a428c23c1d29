#pragma once

#include "core/base/job.h"
#include "core/io/bytestream.h"

namespace corelane::ftrace {

[[nodiscard]] bool isTraceDat(std::string_view head);
/// The events of a trace.dat, which may be in gzip or zstd, as ftrace text. Reading it throws `FileError` at damage.
[[nodiscard]] std::unique_ptr<ByteStream> traceDatText(const std::filesystem::path &file, const Job &job);

} // namespace corelane::ftrace
