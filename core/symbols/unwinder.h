#pragma once

#include "core/symbols/unwindtable.h"

#include <functional>

namespace corelane {

/// A thread's user registers, and a copy of the top of its stack. Both are little-endian.
struct StackDump {
    std::uint64_t instruction = 0;
    std::array<std::uint64_t, Machine::registerCount> registers{};
    /// From the stack pointer upwards.
    std::string_view stack;
};

/// Appends the callers of `dump.instruction` to `callers`, as entries of a call chain: innermost first, and ending in
/// `chain::broken` unless the thread's first function was reached. `ruleAt` gives the rule for an address of the
/// process, or null where no code is mapped.
void unwind(StackDump dump, const Machine &machine, const std::function<const UnwindRule *(std::uint64_t)> &ruleAt,
            std::vector<std::uint64_t> &callers);

} // namespace corelane
