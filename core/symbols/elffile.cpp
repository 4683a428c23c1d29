#include "core/symbols/elffile.h"

#include "core/io/bytestream.h"
#include "core/io/filestamp.h"

#include <QByteArray>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <isa-l/crc.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace corelane {
namespace {

template<class Visit>
void forEachSection(Elf *elf, Visit visit)
{
    for (Elf_Scn *section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
        if (GElf_Shdr header; gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS)
            visit(section, header);
    }
}

GElf_Ehdr fileHeaderOf(Elf *elf)
{
    GElf_Ehdr header{};
    gelf_getehdr(elf, &header);
    return header;
}

/// libelf keeps a copy of each section and note that it reads, so parts that overlap could ask for any amount of
/// memory.
bool overlapsAbsurdly(Elf *elf, std::uint64_t fileSize)
{
    std::uint64_t total = 0;
    const auto add = [&](std::uint64_t size) { total += size <= fileSize ? size : 0; };
    forEachSection(elf, [&](Elf_Scn * /*section*/, const GElf_Shdr &header) { add(header.sh_size); });
    GElf_Phdr header;
    for (int index = 0; gelf_getphdr(elf, index, &header); ++index)
        add(header.p_type == PT_NOTE ? header.p_filesz : 0);
    return total > 16 * fileSize;
}

/// The kernel loads a module's sections of code in order, so this one lies at the start of its mapping.
std::size_t firstCodeSectionOf(Elf *elf)
{
    for (Elf_Scn *section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
        if (GElf_Shdr header;
            gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) != 0 && header.sh_size > 0)
            return elf_ndxscn(section);
    }
    return SIZE_MAX;
}

/// Of several symbols that cover an address, the least is taken: the tightest, and then the public spelling.
struct SymbolRank {
    std::uint64_t size = UINT64_MAX;
    bool isLocal = true;
    std::size_t underscores = 0;
    std::size_t length = 0;

    auto operator<=>(const SymbolRank &) const = default;
};

} // namespace

std::unique_ptr<ElfFile> ElfFile::open(const std::filesystem::path &path, Access access)
{
    [[maybe_unused]] static const unsigned initialized = elf_version(EV_CURRENT);
    // Paths come from inputs, and opening a pipe or a device could wait for ever.
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return nullptr;
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return nullptr;
    auto file = std::make_unique<ElfFile>(path, descriptor, access);
    return elf_kind(file->m_elf) == ELF_K_ELF && !overlapsAbsurdly(file->m_elf, file->m_size) ? std::move(file)
                                                                                              : nullptr;
}

ElfFile::ElfFile(std::filesystem::path path, int descriptor, Access access)
    : m_path(std::move(path)), m_descriptor(descriptor), m_size(stampOf(m_path).bytes),
      m_elf(elf_begin(descriptor, access == Access::Mapped ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ, nullptr))
{
    GElf_Phdr header;
    for (int index = 0; gelf_getphdr(m_elf, index, &header); ++index) {
        if (header.p_type == PT_LOAD)
            m_segments.push_back(
                {header.p_offset, header.p_filesz, header.p_vaddr, header.p_memsz, (header.p_flags & PF_X) != 0});
    }
}

ElfFile::~ElfFile()
{
    elf_end(m_elf);
    close(m_descriptor);
}

std::string ElfFile::bytes(std::uint64_t offset, std::uint64_t count) const
{
    return offset < m_size ? readPrefix(*openFile(m_path, offset), std::min(count, m_size - offset)) : "";
}

std::uint32_t ElfFile::crc() const
{
    const std::unique_ptr<ByteStream> stream = openFile(m_path);
    std::vector<char> block(std::size_t(1) << 18);
    std::uint32_t sum = 0;
    while (const std::size_t count = stream->read(block))
        sum = crc32_gzip_refl(sum, reinterpret_cast<const unsigned char *>(block.data()), count);
    return sum;
}

std::string ElfFile::buildId() const
{
    const void *id = nullptr;
    const ssize_t size = dwelf_elf_gnu_build_id(m_elf, &id);
    return size > 0 ? buildIdText({static_cast<const char *>(id), std::size_t(size)}) : "";
}

bool ElfFile::hasFixedAddress() const
{
    return fileHeaderOf(m_elf).e_type == ET_EXEC;
}

bool ElfFile::isRelocatable() const
{
    return fileHeaderOf(m_elf).e_type == ET_REL;
}

bool ElfFile::hasDwarf() const
{
    return !isRelocatable() && (section(".debug_info") || section(".zdebug_info"));
}

unsigned ElfFile::machine() const
{
    return fileHeaderOf(m_elf).e_machine;
}

std::uint64_t ElfFile::entryAddress() const
{
    return fileHeaderOf(m_elf).e_entry;
}

FileId ElfFile::fileId() const
{
    struct stat status {};
    ::fstat(m_descriptor, &status);
    // Where the file system has no generations, this stays 0.
    long generation = 0;
    ::ioctl(m_descriptor, FS_IOC_GETVERSION, &generation);
    return {status.st_dev, status.st_ino, std::uint32_t(generation)};
}

std::optional<ElfSection> ElfFile::section(std::string_view name) const
{
    std::size_t names = 0;
    elf_getshdrstrndx(m_elf, &names);
    std::optional<ElfSection> found;
    forEachSection(m_elf, [&](Elf_Scn * /*section*/, const GElf_Shdr &header) {
        if (const char *text = elf_strptr(m_elf, names, header.sh_name); text && text == name)
            found = {header.sh_addr, header.sh_offset, header.sh_size, header.sh_entsize};
    });
    return found;
}

std::optional<std::uint64_t> ElfFile::addressOfSymbol(std::string_view name) const
{
    std::optional<std::uint64_t> found;
    forEachSection(m_elf, [&](Elf_Scn *table, const GElf_Shdr &header) {
        Elf_Data *data = header.sh_type == SHT_SYMTAB ? elf_getdata(table, nullptr) : nullptr;
        GElf_Sym symbol;
        for (int index = 0; !found && gelf_getsym(data, index, &symbol); ++index) {
            if (const char *text = elf_strptr(m_elf, header.sh_link, symbol.st_name); text && text == name)
                found = symbol.st_value;
        }
    });
    return found;
}

std::optional<DebugLink> ElfFile::debugLink() const
{
    GElf_Word crc = 0;
    const char *name = dwelf_elf_gnu_debuglink(m_elf, &crc);
    return name ? std::optional(DebugLink{name, crc}) : std::nullopt;
}

const LoadSegment *ElfFile::segmentAtOffset(std::uint64_t fileOffset) const
{
    const auto found = std::ranges::find_if(
        m_segments, [&](const LoadSegment &segment) { return fileOffset - segment.fileOffset < segment.fileSize; });
    return found == m_segments.end() ? nullptr : &*found;
}

const LoadSegment *ElfFile::segmentAtAddress(std::uint64_t address) const
{
    const auto found = std::ranges::find_if(
        m_segments, [&](const LoadSegment &segment) { return address - segment.address < segment.memorySize; });
    return found == m_segments.end() ? nullptr : &*found;
}

std::vector<std::string_view> ElfFile::symbolsAt(std::span<const std::uint64_t> addresses, Symbols table,
                                                 SymbolKind kind) const
{
    std::vector<std::string_view> names(addresses.size());
    std::vector<SymbolRank> ranks(addresses.size());
    // The lowest bit of an ARM function's value marks Thumb code.
    const std::uint64_t addressBits = ~std::uint64_t(fileHeaderOf(m_elf).e_machine == EM_ARM);
    const std::size_t onlySection = isRelocatable() ? firstCodeSectionOf(m_elf) : 0;
    forEachSection(m_elf, [&](Elf_Scn *symbols, const GElf_Shdr &header) {
        if (header.sh_type != (table == Symbols::All ? SHT_SYMTAB : SHT_DYNSYM))
            return;
        Elf_Data *data = elf_getdata(symbols, nullptr);
        GElf_Sym symbol;
        for (int index = 0; gelf_getsym(data, index, &symbol); ++index) {
            const int type = GELF_ST_TYPE(symbol.st_info);
            if ((kind == SymbolKind::Variable ? type != STT_OBJECT : type != STT_FUNC && type != STT_GNU_IFUNC)
                || symbol.st_shndx == SHN_UNDEF || (onlySection != 0 && symbol.st_shndx != onlySection))
                continue;
            const std::uint64_t start = symbol.st_value & addressBits;
            for (auto at = std::size_t(std::ranges::lower_bound(addresses, start) - addresses.begin());
                 at < addresses.size() && addresses[at] - start < symbol.st_size; ++at) {
                const char *text = elf_strptr(m_elf, header.sh_link, symbol.st_name);
                const std::string_view name = text ? text : "";
                const SymbolRank rank{symbol.st_size, GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                                      name.find_first_not_of('_'), name.size()};
                if (rank < ranks[at]) {
                    ranks[at] = rank;
                    names[at] = name;
                }
            }
        }
    });
    return names;
}

std::string buildIdText(std::string_view bytes)
{
    return QByteArray(bytes.data(), std::ssize(bytes)).toHex().toStdString();
}

} // namespace corelane
