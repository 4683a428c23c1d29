#pragma once

#include "core/symbols/dwarfframes.h"

namespace corelane {

/// `dwarfFrames` in a child process. libdw maps what it reads, inflates sections of any size, and opens whatever a file
/// names as its other half. Throws `Error` with the cause if the child fails.
[[nodiscard]] std::vector<SourceFrames> isolatedDwarfFrames(const ElfFile &file,
                                                            std::span<const std::uint64_t> addresses, const Job &job);

} // namespace corelane
