#pragma once

#include "core/trace/profile.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace corelane {

/// A `PT_LOAD` program header.
struct LoadSegment {
    std::uint64_t fileOffset = 0;
    std::uint64_t fileSize = 0;
    std::uint64_t address = 0;
    std::uint64_t memorySize = 0;
    bool isExecutable = false;
};

struct ElfSection {
    std::uint64_t address = 0;
    std::uint64_t fileOffset = 0;
    std::uint64_t size = 0;
    std::uint64_t entrySize = 0;
};

struct DebugLink {
    std::string name;
    std::uint32_t crc = 0;
};

/// An executable, library or debug file. One object serves one thread at a time.
class ElfFile {
public:
    /// A mapped file that shrinks, as when it is rebuilt, ends the process. So only a child process may map one.
    enum class Access { Read, Mapped };

    /// Null unless `path` is a regular ELF file that can be read.
    [[nodiscard]] static std::unique_ptr<ElfFile> open(const std::filesystem::path &path, Access access = Access::Read);

    ElfFile(std::filesystem::path path, int descriptor, Access access);
    ~ElfFile();
    ElfFile(const ElfFile &) = delete;
    ElfFile &operator=(const ElfFile &) = delete;

    [[nodiscard]] const std::filesystem::path &path() const { return m_path; }
    [[nodiscard]] Elf *handle() const { return m_elf; }
    [[nodiscard]] std::uint64_t size() const { return m_size; }
    /// Fewer where the file ends.
    [[nodiscard]] std::string bytes(std::uint64_t offset, std::uint64_t count) const;
    /// As in a `DebugLink`.
    [[nodiscard]] std::uint32_t crc() const;
    /// Lower-case hex, or empty.
    [[nodiscard]] std::string buildId() const;
    [[nodiscard]] bool hasFixedAddress() const;
    /// As a kernel module is. Its ELF addresses are offsets in its first section of code, and its DWARF is not read.
    [[nodiscard]] bool isRelocatable() const;
    [[nodiscard]] bool hasDwarf() const;
    /// An `EM_` number.
    [[nodiscard]] unsigned machine() const;
    [[nodiscard]] std::uint64_t entryAddress() const;
    [[nodiscard]] FileId fileId() const;
    /// Unset if there is none of that name, or it has no content in this file.
    [[nodiscard]] std::optional<ElfSection> section(std::string_view name) const;
    [[nodiscard]] std::optional<std::uint64_t> addressOfSymbol(std::string_view name) const;
    [[nodiscard]] std::optional<DebugLink> debugLink() const;

    [[nodiscard]] const std::vector<LoadSegment> &segments() const { return m_segments; }
    /// Null if none holds it.
    [[nodiscard]] const LoadSegment *segmentAtOffset(std::uint64_t fileOffset) const;
    [[nodiscard]] const LoadSegment *segmentAtAddress(std::uint64_t address) const;

    enum class Symbols { All, Dynamic };
    enum class SymbolKind { Function, Variable };
    /// For each of the ascending ELF addresses, the symbol that covers it, or an empty name.
    [[nodiscard]] std::vector<std::string_view> symbolsAt(std::span<const std::uint64_t> addresses, Symbols table,
                                                          SymbolKind kind = SymbolKind::Function) const;

private:
    std::filesystem::path m_path;
    int m_descriptor;
    std::uint64_t m_size;
    Elf *m_elf = nullptr;
    std::vector<LoadSegment> m_segments;
};

/// Raw build ID bytes in the form of `Mapping::buildId`.
[[nodiscard]] std::string buildIdText(std::string_view bytes);

} // namespace corelane
