#pragma once

#include "core/symbols/dwarfframes.h"
#include "core/symbols/symbolsearch.h"

#include <optional>

namespace corelane {

/// The base name of a mapping's path.
[[nodiscard]] std::string moduleNameOf(const Mapping &mapping);

/// The ELF address of a mapped address, unless it lies outside the code of `binary`.
[[nodiscard]] std::optional<std::uint64_t> elfAddressOf(std::uint64_t address, const Mapping &mapping,
                                                        const ElfFile &binary);

/// MODULE+0xOFFSET or, outside every module, 0xADDRESS.
[[nodiscard]] std::string namelessNameOf(const Location &location, const Profile &profile);

/// False if a mapping of code reaches beyond the binary's, which hints at another build.
[[nodiscard]] bool fitsCodeOf(const Mapping &mapping, const ElfFile &binary);

using ElfAddresses = std::vector<std::optional<std::uint64_t>>;

/// A binary, together with its separate debug file if it needs and has one.
class ModuleFile {
public:
    /// One of the search's binaries may be the debug file, by its build ID.
    ModuleFile(std::unique_ptr<ElfFile> binary, const SymbolSearch &search, const Job &job);

    [[nodiscard]] const ElfFile &binary() const { return *m_binary; }
    [[nodiscard]] const ElfFile &dwarfFile() const { return m_debug ? *m_debug : *m_binary; }
    [[nodiscard]] bool hasDwarf() const { return dwarfFile().hasDwarf(); }
    /// A debug file that was passed over since it belongs to another build, or empty.
    [[nodiscard]] const std::filesystem::path &staleDebugFile() const { return m_staleDebugFile; }

    /// The symbol tables can fill in where DWARF has no function, or no name for it.
    enum class Source { DwarfOnly, DwarfOrSymbols };
    struct Answer {
        /// For each address; some may have none.
        std::vector<SourceFrames> frames;
        /// Empty unless the DWARF could not be read.
        std::string warning;
    };
    /// Each distinct address is resolved once.
    [[nodiscard]] Answer frames(const ElfAddresses &addresses, Source source, const Job &job) const;

private:
    [[nodiscard]] Answer framesOfAscending(std::span<const std::uint64_t> addresses, Source source,
                                           const Job &job) const;
    void fillFromSymbols(std::span<const std::uint64_t> addresses, std::vector<SourceFrames> &result,
                         const Job &job) const;
    void takeByBuildId(const std::vector<std::filesystem::path> &candidates);
    void findByDebugLink(const std::filesystem::path &sysroot);

    std::unique_ptr<ElfFile> m_binary;
    std::unique_ptr<ElfFile> m_debug;
    std::filesystem::path m_staleDebugFile;
};

} // namespace corelane
