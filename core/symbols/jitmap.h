#pragma once

#include "core/io/bytestream.h"
#include "core/symbols/symbolsearch.h"

namespace corelane {

[[nodiscard]] std::string jitMapName(std::int32_t pid);

/// The `perf-PID.map` in which a runtime lists the code that it generated for a process: beside the input, in /tmp, or
/// in the /tmp of the process's container while that runs. Empty if there is none.
[[nodiscard]] std::filesystem::path findJitMap(std::int32_t pid, const SymbolSearch &search);

/// For each address, the last function in the map that covers it, or an empty name.
[[nodiscard]] std::vector<std::string> jitNamesAt(ByteStream &content, const std::filesystem::path &map,
                                                  std::span<const std::uint64_t> addresses, const Job &job);

} // namespace corelane
