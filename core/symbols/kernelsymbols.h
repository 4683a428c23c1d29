#pragma once

#include "core/symbols/symbolsearch.h"

namespace corelane {

/// Lower-case hex, or empty.
[[nodiscard]] std::string runningKernelBuildId();

/// The functions of a kernel and its modules, from text in the form of /proc/kallsyms.
class KernelSymbols {
public:
    /// Takes the search's `kallsyms`, or else the table of the build that `kernel` maps: a stored one, or the running
    /// kernel's. It stays empty if there is none, or if the addresses are hidden from this user.
    KernelSymbols(const Mapping &kernel, const SymbolSearch &search, const Job &job);
    KernelSymbols(const KernelSymbols &) = delete;
    KernelSymbols &operator=(const KernelSymbols &) = delete;
    ~KernelSymbols() = default;

    /// For each recorded address in the kernel or module that `mapping` holds, its function or an empty name. None at
    /// all if the table does not describe that mapping.
    [[nodiscard]] std::vector<std::string_view> symbolsAt(const Mapping &mapping,
                                                          std::span<const std::uint64_t> addresses) const;

private:
    struct Symbol {
        std::uint64_t address = 0;
        std::string_view name;
        /// Empty in the kernel itself.
        std::string_view module;
        char type = 0;
    };

    bool read(const std::filesystem::path &file);

    std::string m_text;
    /// In ascending order.
    std::vector<Symbol> m_symbols;
};

} // namespace corelane
