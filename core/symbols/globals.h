#pragma once

#include "core/symbols/symbolsearch.h"

namespace corelane {

/// An address of data, and a stack of the process that used it.
struct DataAddress {
    std::uint64_t address = 0;
    std::uint32_t stack = UINT32_MAX;
};

/// For each address, the name of the global variable that holds it, or nothing. perf records only where code is mapped,
/// so the variable is looked for in the modules that have a frame in the stack.
[[nodiscard]] std::vector<std::string> globalsAt(std::span<const DataAddress> addresses, const Profile &stacks,
                                                 const SymbolSearch &search, const Job &job);

} // namespace corelane
