#pragma once

#include "core/symbols/elffile.h"
#include "core/symbols/modulesearch.h"

namespace corelane {

struct BinaryChoice {
    /// Null if no file can be trusted to be the recorded one.
    std::unique_ptr<ElfFile> binary;
    /// Why it may not be the recorded one after all, or empty. Only a file that the user gave is taken despite that.
    std::string_view misfit;
    /// The message about the first candidate that was refused.
    std::string refusal;
};

/// The first of the module's candidates that is not refused.
[[nodiscard]] BinaryChoice chooseBinary(const Module &module, const Profile &profile, const SymbolSearch &search);

/// The module's binary from `fetchBinary`, or null.
[[nodiscard]] std::unique_ptr<ElfFile> fetchedBinaryOf(const Module &module, const SymbolSearch &search,
                                                       const Job &job);

/// For each of the module's locations, the ELF address to look up, unless it lies outside the code of `file`.
[[nodiscard]] std::vector<std::optional<std::uint64_t>> elfAddressesOf(const Module &module, const Profile &profile,
                                                                       const ElfFile &file);

} // namespace corelane
