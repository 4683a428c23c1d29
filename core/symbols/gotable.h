#pragma once

#include "core/symbols/elffile.h"

namespace corelane {

/// For each ELF address, its function by the table that even a stripped Go program keeps, or else an empty name. The
/// layout of Go 1.18 and later is understood.
[[nodiscard]] std::vector<std::string> goFunctionsAt(const ElfFile &file, std::span<const std::uint64_t> addresses);

} // namespace corelane
