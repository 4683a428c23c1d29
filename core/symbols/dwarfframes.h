#pragma once

#include "core/base/job.h"
#include "core/symbols/elffile.h"

namespace corelane {

struct SourceFunction {
    /// As people see it. Empty if DWARF has none.
    std::string name;
    /// `DW_AT_linkage_name`, or else `DW_AT_name`.
    std::string linkageName;
    std::uint32_t declarationLine = 0;
};

/// Neither pointer is null. Frames share what they point to, since the names of templates are long.
struct SourceFrame {
    std::shared_ptr<const SourceFunction> function;
    std::shared_ptr<const std::string> file;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
};

/// Innermost first: all but the last are inlined.
using SourceFrames = std::vector<SourceFrame>;

/// The frames of each of the ascending ELF addresses; none where the file's DWARF has no function. It goes once
/// through each unit that holds any of them. `file` must be mapped. Throws `Error` if libdw can read no unit.
[[nodiscard]] std::vector<SourceFrames> dwarfFrames(const ElfFile &file, std::span<const std::uint64_t> addresses,
                                                    const Job &job);

} // namespace corelane
