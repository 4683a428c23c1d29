#include "core/symbols/dwarfframes.h"

#include "core/base/error.h"
#include "core/io/decompress.h"
#include "core/symbols/dwarfnames.h"

#include <dwarf.h>
#include <gelf.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

namespace corelane {
namespace {

std::uint32_t numberIn(Dwarf_Die &entry, unsigned attributeName)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, attributeName, &attribute), &number);
    return std::uint32_t(number);
}

/// Inflates a section of zlib data in place of libelf, which takes three times as long. Returns the new content, which
/// must outlast its use, or nothing if the section is left to libelf.
std::unique_ptr<char[]> inflateSection(Elf_Scn *section, GElf_Shdr &header)
{
    GElf_Chdr compression;
    Elf_Data *data = elf_getdata(section, nullptr);
    constexpr std::size_t headerBytes = sizeof(Elf64_Chdr);
    constexpr std::size_t largestRatio = 1032;
    if (!data || !gelf_getchdr(section, &compression) || data->d_size < headerBytes
        || compression.ch_type != ELFCOMPRESS_ZLIB || compression.ch_size / largestRatio > data->d_size)
        return nullptr;
    auto content = std::make_unique_for_overwrite<char[]>(compression.ch_size);
    const std::string_view packed(static_cast<const char *>(data->d_buf) + headerBytes, data->d_size - headerBytes);
    try {
        if (inflateStream(openMemory(packed), DeflateWrapper::Zlib)->read({content.get(), compression.ch_size})
            != compression.ch_size)
            return nullptr;
    } catch (const DamagedStream &) {
        return nullptr;
    }
    for (Elf_Data *view : {data, elf_rawdata(section, nullptr)})
        *view = {content.get(), ELF_T_BYTE, view->d_version, compression.ch_size, 0, 1};
    header.sh_flags &= ~GElf_Xword(SHF_COMPRESSED);
    return content;
}

/// libdw inflates every compressed section when it opens a file, unless that seems to have no content or is inflated
/// already. The changes are only to this process's private mapping.
std::vector<std::unique_ptr<char[]>> prepareCompressedSections(Elf *elf)
{
    constexpr std::array unread{".debug_loc", ".debug_frame", ".debug_mac", ".debug_pub"};
    std::vector<std::unique_ptr<char[]>> contents;
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
        const auto startsName = [&](const char *prefix) { return std::string_view(name).starts_with(prefix); };
        if (!name || (header.sh_flags & SHF_COMPRESSED) == 0)
            continue;
        if (std::ranges::any_of(unread, startsName))
            header.sh_type = SHT_NOBITS;
        else if (gelf_getclass(elf) == ELFCLASS64 && startsName(".debug_"))
            contents.push_back(inflateSection(section, header));
        gelf_update_shdr(section, &header);
    }
    return contents;
}

/// libdw's own look-ups need `.debug_aranges` and do not enter namespaces, so they miss what Clang emits. This walks
/// a unit's tree and hands each address down to the innermost entry that covers it.
class FrameFinder {
public:
    FrameFinder(std::span<const std::uint64_t> addresses, const Job &job)
        : m_addresses(addresses), m_job(job), m_innermost(addresses.size(), noCall), m_frames(addresses.size())
    {
    }

    /// `tree` is `unit` itself, or its other half in a split DWARF file.
    void searchUnit(Dwarf_Die unit, Dwarf_Die tree)
    {
        bool holdsAny = false;
        forEachCovered(unit, [&](std::size_t address) { holdsAny |= m_innermost[address] == noCall; });
        if (!holdsAny)
            return;
        m_unit = unit;
        m_walk = {};
        m_files.clear();
        m_calls.clear();
        m_found.clear();
        searchChildren(tree, noCall);
        for (const std::size_t address : m_found) {
            m_frames[address] = framesAt(address);
            m_innermost[address] = resolved;
        }
        m_done += m_found.size();
        m_job.report("Reading symbols", m_done, m_addresses.size());
    }

    std::vector<SourceFrames> takeFrames() { return std::move(m_frames); }

private:
    static constexpr std::uint32_t noCall = UINT32_MAX;
    static constexpr std::uint32_t resolved = noCall - 1;

    /// A subprogram, or an inlined subroutine and where its `caller` calls it.
    struct Call {
        std::shared_ptr<const SourceFunction> function;
        std::uint32_t caller = noCall;
        SourceFrame site;
    };

    template<class Visit>
    void forEachCovered(Dwarf_Die &entry, Visit visit) const
    {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
            // Linkers move the code that they discard to 0 or 1, where a long function would cover real ones.
            if (start <= 1)
                continue;
            for (auto at = std::size_t(std::ranges::lower_bound(m_addresses, start) - m_addresses.begin());
                 at < m_addresses.size() && m_addresses[at] < end; ++at)
                visit(at);
        }
    }

    void searchChildren(Dwarf_Die &parent, std::uint32_t call)
    {
        m_job.checkStop();
        m_walk.forEachChild(parent, [&](Dwarf_Die &child) {
            const int tag = dwarf_tag(&child);
            // Even a function that holds no address may hold a local class whose methods do.
            if (tag == DW_TAG_subprogram) {
                searchChildren(child, claim(child, noCall));
            } else if (tag == DW_TAG_inlined_subroutine) {
                if (const std::uint32_t inner = call == noCall ? noCall : claim(child, call); inner != noCall)
                    searchChildren(child, inner);
            } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block
                       || isNamingScope(tag)) {
                searchChildren(child, call);
            }
        });
    }

    /// Takes over those of the caller's addresses that `entry` covers. Returns its call, unless there are none.
    std::uint32_t claim(Dwarf_Die &entry, std::uint32_t caller)
    {
        std::uint32_t call = noCall;
        forEachCovered(entry, [&](std::size_t address) {
            if (m_innermost[address] != caller)
                return;
            m_innermost[address] = call = std::uint32_t(m_calls.size());
            if (caller == noCall)
                m_found.push_back(address);
        });
        if (call != noCall)
            m_calls.push_back(
                {m_names.functionOf(entry), caller, caller == noCall ? SourceFrame() : callSiteOf(entry)});
        return call;
    }

    SourceFrame callSiteOf(Dwarf_Die &entry)
    {
        Dwarf_Files *files = nullptr;
        dwarf_getsrcfiles(&m_unit, &files, nullptr);
        const char *file = dwarf_hasattr(&entry, DW_AT_call_file)
            ? dwarf_filesrc(files, numberIn(entry, DW_AT_call_file), nullptr, nullptr)
            : nullptr;
        return {nullptr, fileNamed(file), numberIn(entry, DW_AT_call_line), numberIn(entry, DW_AT_call_column)};
    }

    std::shared_ptr<const std::string> fileNamed(const char *name)
    {
        std::shared_ptr<const std::string> &known = m_files[name];
        if (!known) {
            Dwarf_Attribute attribute;
            const char *folder = dwarf_formstring(dwarf_attr(&m_unit, DW_AT_comp_dir, &attribute));
            // A relative folder is in the name already.
            const std::filesystem::path base = folder && *folder == '/' ? folder : "";
            known = std::make_shared<const std::string>(name ? (base / name).lexically_normal().string() : "");
        }
        return known;
    }

    SourceFrames framesAt(std::size_t address)
    {
        int line = 0;
        int column = 0;
        Dwarf_Line *row = dwarf_getsrc_die(&m_unit, m_addresses[address]);
        dwarf_lineno(row, &line);
        dwarf_linecol(row, &column);
        SourceFrame place{nullptr, fileNamed(dwarf_linesrc(row, nullptr, nullptr)), std::uint32_t(line),
                          std::uint32_t(column)};
        SourceFrames frames;
        for (std::uint32_t call = m_innermost[address]; call != noCall; call = m_calls[call].caller) {
            place.function = m_calls[call].function;
            frames.push_back(std::exchange(place, m_calls[call].site));
        }
        return frames;
    }

    std::span<const std::uint64_t> m_addresses;
    const Job &m_job;
    /// For each address, an index in `m_calls`.
    std::vector<std::uint32_t> m_innermost;
    std::vector<SourceFrames> m_frames;
    std::size_t m_done = 0;
    DwarfNames m_names;

    Dwarf_Die m_unit{};
    DwarfWalk m_walk;
    std::vector<Call> m_calls;
    std::vector<std::size_t> m_found;
    std::unordered_map<const char *, std::shared_ptr<const std::string>> m_files;
};

/// For each unit that `.debug_aranges` lists, by the offset of its root, whether it holds any of the addresses. Asking
/// a unit itself means parsing its abbreviations, and libc has thousands of units.
std::unordered_map<Dwarf_Off, bool> listedUnits(Dwarf *dwarf, std::span<const std::uint64_t> addresses)
{
    std::unordered_map<Dwarf_Off, bool> holdsAny;
    Dwarf_Aranges *ranges = nullptr;
    std::size_t count = 0;
    if (dwarf_getaranges(dwarf, &ranges, &count) != 0)
        return {};
    for (std::size_t index = 0; index < count; ++index) {
        Dwarf_Addr start = 0;
        Dwarf_Word length = 0;
        Dwarf_Off root = 0;
        dwarf_getarangeinfo(dwarf_onearange(ranges, index), &start, &length, &root);
        const auto next = std::ranges::lower_bound(addresses, start);
        holdsAny[root] |= next != addresses.end() && *next - start < length;
    }
    return holdsAny;
}

} // namespace

std::vector<SourceFrames> dwarfFrames(const ElfFile &file, std::span<const std::uint64_t> addresses, const Job &job)
{
    const std::vector<std::unique_ptr<char[]>> inflated = prepareCompressedSections(file.handle());
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr),
                                                             dwarf_end);
    if (!dwarf)
        throw Error(dwarf_errmsg(-1));
    FrameFinder finder(addresses, job);
    const std::unordered_map<Dwarf_Off, bool> listed = listedUnits(dwarf.get(), addresses);
    Dwarf_CU *unit = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die root;
    Dwarf_Die splitRoot;
    int status = 0;
    while ((status = dwarf_get_units(dwarf.get(), unit, &unit, nullptr, &type, &root, &splitRoot)) == 0) {
        job.checkStop();
        if (const auto known = listed.find(dwarf_dieoffset(&root)); known != listed.end() && !known->second)
            continue;
        if (type == DW_UT_compile)
            finder.searchUnit(root, root);
        else if (type == DW_UT_skeleton && splitRoot.cu)
            finder.searchUnit(root, splitRoot);
    }
    if (status < 0 && !unit)
        throw Error(dwarf_errmsg(-1));
    return finder.takeFrames();
}

} // namespace corelane
