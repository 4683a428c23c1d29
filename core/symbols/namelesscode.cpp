#include "core/symbols/namelesscode.h"

#include "core/io/cursor.h"

#include <gelf.h>

#include <map>
#include <numeric>

namespace corelane {
namespace {

/// The slot of the global offset table that `jmp *slot(%rip)` reads, after any `endbr64` and `bnd`.
std::optional<std::uint64_t> slotOfX86Stub(std::string_view stub, std::uint64_t address)
{
    std::size_t at = stub.starts_with("\xf3\x0f\x1e\xfa") ? 4 : 0;
    at += std::size_t(stub.substr(at).starts_with('\xf2'));
    constexpr std::size_t jumpBytes = 6;
    if (stub.size() < at + jumpBytes || !stub.substr(at).starts_with("\xff\x25"))
        return std::nullopt;
    return address + at + jumpBytes + std::uint64_t(Cursor(stub.substr(at + 2)).read<std::int32_t>());
}

/// The same for `adrp x16, page; ldr x17, [x16, offset]`, which one of the four instructions up to `offset` begins.
std::optional<std::uint64_t> slotOfArm64Stub(std::string_view code, std::uint64_t start, std::uint64_t offset)
{
    for (std::uint64_t at = offset / 4 * 4; at + 16 > offset && at <= offset; at -= 4) {
        if (at + 8 > code.size())
            continue;
        Cursor words(code.substr(at));
        const auto page = words.read<std::uint32_t>();
        const auto load = words.read<std::uint32_t>();
        if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
            continue;
        const std::uint32_t pages = ((page >> 5) & 0x7ffff) << 2 | ((page >> 29) & 3);
        const auto distance = std::uint64_t(std::int64_t(std::int32_t(pages << 11)) * 2);
        return ((start + at) & ~std::uint64_t(0xfff)) + distance + std::uint64_t((load >> 10) & 0xfff) * 8;
    }
    return std::nullopt;
}

/// Fills in the symbol that the loader puts into each slot.
void nameSlots(const ElfFile &file, std::map<std::uint64_t, std::string_view> &slots)
{
    Elf *elf = file.handle();
    for (Elf_Scn *section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        GElf_Shdr symbolsHeader;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA
            || !gelf_getshdr(elf_getscn(elf, header.sh_link), &symbolsHeader))
            continue;
        Elf_Data *relocations = elf_getdata(section, nullptr);
        Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), nullptr);
        GElf_Rela relocation;
        for (int index = 0; gelf_getrela(relocations, index, &relocation); ++index) {
            const auto slot = slots.find(relocation.r_offset);
            if (slot == slots.end())
                continue;
            // Without a symbol, the addend is the function that picks an implementation, which bears the name.
            if (const auto resolver = std::uint64_t(relocation.r_addend); GELF_R_SYM(relocation.r_info) == 0)
                slot->second = file.symbolsAt({&resolver, 1}, ElfFile::Symbols::Dynamic).front();
            else if (GElf_Sym symbol; gelf_getsym(symbols, int(GELF_R_SYM(relocation.r_info)), &symbol)) {
                const char *name = elf_strptr(elf, symbolsHeader.sh_link, symbol.st_name);
                slot->second = name ? name : "";
            }
        }
    }
}

} // namespace

std::vector<std::string_view> stubTargetsAt(const ElfFile &file, std::span<const std::uint64_t> addresses)
{
    std::vector<std::optional<std::uint64_t>> slotOfAddress(addresses.size());
    std::map<std::uint64_t, std::string_view> slots;
    for (const std::string_view name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
        const std::optional<ElfSection> section = file.section(name);
        std::string code;
        for (std::size_t index = 0; section && index < addresses.size(); ++index) {
            const std::uint64_t offset = addresses[index] - section->address;
            if (offset < section->size && code.empty())
                code = file.bytes(section->fileOffset, section->size);
            if (offset >= code.size())
                continue;
            const std::uint64_t stubBytes = section->entrySize == 8 ? 8 : 16;
            const std::uint64_t stub = offset / stubBytes * stubBytes;
            if (file.machine() == EM_X86_64)
                slotOfAddress[index] = slotOfX86Stub(std::string_view(code).substr(stub), section->address + stub);
            else if (file.machine() == EM_AARCH64)
                slotOfAddress[index] = slotOfArm64Stub(code, section->address, offset);
            if (slotOfAddress[index])
                slots.try_emplace(*slotOfAddress[index]);
        }
    }
    std::vector<std::string_view> targets(addresses.size());
    if (slots.empty())
        return targets;
    nameSlots(file, slots);
    for (std::size_t index = 0; index < addresses.size(); ++index)
        targets[index] = slotOfAddress[index] ? slots[*slotOfAddress[index]] : "";
    return targets;
}

std::vector<std::uint64_t> functionStartsAt(const ElfFile &file, std::span<const std::uint64_t> addresses)
{
    std::vector<std::uint64_t> starts(addresses.begin(), addresses.end());
    const std::optional<ElfSection> index = file.section(".eh_frame_hdr");
    const std::optional<ElfSection> table = file.section(".eh_frame");
    if (!index || !table || addresses.empty())
        return starts;
    // Every linker writes this index in one way: sorted pairs of 32-bit offsets, to a function and to its entry.
    const std::string pairs = file.bytes(index->fileOffset, index->size);
    const std::string entries = file.bytes(table->fileOffset, table->size);
    constexpr std::size_t headBytes = 12;
    constexpr std::size_t entryHeadBytes = 16;
    if (pairs.size() < headBytes || !pairs.starts_with("\x01\x1b\x03\x3b") || entries.size() < entryHeadBytes)
        return starts;
    const auto addressAt = [&](std::size_t pair, std::size_t half) {
        const std::string_view field = std::string_view(pairs).substr(headBytes + 8 * pair + 4 * half);
        return index->address + std::uint64_t(Cursor(field).read<std::int32_t>());
    };
    std::vector<std::uint32_t> numbers((pairs.size() - headBytes) / 8);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (std::uint64_t &address : starts) {
        const auto next =
            std::ranges::partition_point(numbers, [&](std::uint32_t pair) { return addressAt(pair, 0) <= address; });
        if (next == numbers.begin())
            continue;
        const std::uint64_t start = addressAt(next[-1], 0);
        const std::uint64_t entry = addressAt(next[-1], 1);
        if (entry - table->address > entries.size() - entryHeadBytes)
            continue;
        // The entry has the start too, which shows that its length has the usual encoding.
        Cursor fields(std::string_view(entries).substr(entry - table->address + 8));
        if (entry + 8 + std::uint64_t(fields.read<std::int32_t>()) == start
            && address - start < fields.read<std::uint32_t>())
            address = start;
    }
    return starts;
}

} // namespace corelane
