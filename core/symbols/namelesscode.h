#pragma once

#include "core/symbols/elffile.h"

namespace corelane {

/// For each ELF address, the symbol that it jumps to if it lies in a stub of the procedure linkage table, or else an
/// empty name. x86-64 and AArch64 are understood.
[[nodiscard]] std::vector<std::string_view> stubTargetsAt(const ElfFile &file,
                                                          std::span<const std::uint64_t> addresses);

/// For each ELF address, where its function starts by the binary's unwind table, or else the address itself.
[[nodiscard]] std::vector<std::uint64_t> functionStartsAt(const ElfFile &file,
                                                          std::span<const std::uint64_t> addresses);

} // namespace corelane
