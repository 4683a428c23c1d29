#include "core/symbols/modulefile.h"

#include "core/base/error.h"
#include "core/io/filestamp.h"
#include "core/symbols/framememory.h"
#include "core/symbols/isolateddwarf.h"
#include "core/symbols/symbolname.h"
#include "core/symbols/symbolstores.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <unordered_map>

namespace corelane {
namespace {

/// A debug file keeps its segments' addresses but not their offsets. If the binary itself is gone, a mapping of the
/// very size of the code still tells where that lies.
std::optional<std::uint64_t> addressInDebugFile(std::uint64_t address, const Mapping &mapping, const ElfFile &file)
{
    constexpr std::uint64_t pageBytes = 4096;
    for (const LoadSegment &segment : file.segments()) {
        const std::uint64_t firstPage = segment.address / pageBytes * pageBytes;
        const std::uint64_t slack = (mapping.end - mapping.start) - (segment.address + segment.memorySize - firstPage);
        if (segment.isExecutable && segment.fileSize < segment.memorySize && slack < pageBytes)
            return address - mapping.start + firstPage;
    }
    return std::nullopt;
}

std::string identityOf(const ElfFile &file)
{
    const FileStamp stamp = stampOf(file.path());
    return fmt::format("{} {} {} {}", file.path().native(), stamp.bytes, stamp.modified, stamp.statusChanged);
}

} // namespace

std::string moduleNameOf(const Mapping &mapping)
{
    return mapping.path.substr(mapping.path.rfind('/') + 1);
}

std::optional<std::uint64_t> elfAddressOf(std::uint64_t address, const Mapping &mapping, const ElfFile &binary)
{
    if (binary.isRelocatable())
        return address - mapping.start;
    const std::uint64_t offset = address - mapping.start + mapping.offset;
    if (mapping.offsetIsElfAddress)
        return binary.segmentAtAddress(offset) ? std::optional(offset) : std::nullopt;
    if (const std::optional<std::uint64_t> inDebugFile = addressInDebugFile(address, mapping, binary))
        return inDebugFile;
    const LoadSegment *segment = binary.segmentAtOffset(offset);
    if (!segment || !segment->isExecutable)
        return std::nullopt;
    return offset - segment->fileOffset + segment->address;
}

std::string namelessNameOf(const Location &location, const Profile &profile)
{
    const Mapping *mapping = location.mapping == Mapping::none ? nullptr : &profile.mappings[location.mapping];
    const std::string module = mapping ? moduleNameOf(*mapping) : "";
    return module.empty() ? fmt::format("{:#x}", location.address)
                          : fmt::format("{}+{:#x}", module, location.address - mapping->start + mapping->offset);
}

bool fitsCodeOf(const Mapping &mapping, const ElfFile &binary)
{
    constexpr std::uint64_t smallestPage = 4 << 10;
    constexpr std::uint64_t largestPage = 64 << 10;
    const std::uint64_t page = std::uint64_t(1)
        << std::countr_zero(mapping.start | mapping.end | mapping.offset | largestPage);
    // A loader may map the whole file from its start, and what is not in pages is no mapping of the kernel's.
    if (mapping.offset == 0 || mapping.offsetIsElfAddress || page < smallestPage)
        return true;
    return std::ranges::any_of(binary.segments(), [&](const LoadSegment &segment) {
        return segment.isExecutable && segment.fileOffset < mapping.offset + page
            && mapping.offset + (mapping.end - mapping.start) < segment.fileOffset + segment.memorySize + page;
    });
}

ModuleFile::ModuleFile(std::unique_ptr<ElfFile> binary, const SymbolSearch &search, const Job &job)
    : m_binary(std::move(binary))
{
    if (!hasDwarf())
        takeByBuildId(search.binaries);
    if (!hasDwarf())
        takeByBuildId(storedDebugFiles(m_binary->buildId(), search));
    if (!hasDwarf())
        findByDebugLink(search.sysroot);
    if (!hasDwarf() && !m_binary->isRelocatable())
        takeByBuildId({fetchDebugFile(m_binary->buildId(), job)});
}

void ModuleFile::takeByBuildId(const std::vector<std::filesystem::path> &candidates)
{
    const std::string buildId = m_binary->buildId();
    if (buildId.empty())
        return;
    for (const std::filesystem::path &candidate : candidates) {
        if (auto file = ElfFile::open(candidate); file && file->buildId() == buildId && file->hasDwarf()) {
            m_debug = std::move(file);
            m_staleDebugFile.clear();
            return;
        }
    }
}

void ModuleFile::findByDebugLink(const std::filesystem::path &sysroot)
{
    const std::optional<DebugLink> link = m_binary->debugLink();
    if (!link)
        return;
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::canonical(m_binary->path(), ignored).parent_path();
    const std::filesystem::path root = std::filesystem::canonical(sysroot.empty() ? "/" : sysroot, ignored);
    for (const std::filesystem::path &place : {m_binary->path().parent_path(), folder, folder / ".debug",
                                               root / "usr/lib/debug" / folder.lexically_relative(root)}) {
        std::unique_ptr<ElfFile> file = ElfFile::open(place / link->name);
        if (!file || !file->hasDwarf())
            continue;
        if (file->crc() == link->crc) {
            m_debug = std::move(file);
            m_staleDebugFile.clear();
            return;
        }
        m_staleDebugFile = file->path();
    }
}

ModuleFile::Answer ModuleFile::framesOfAscending(std::span<const std::uint64_t> addresses, Source source,
                                                 const Job &job) const
{
    const auto resolve = [&](bool readsDwarf, std::span<const std::uint64_t> unknown) {
        std::vector<SourceFrames> resolved =
            readsDwarf ? isolatedDwarfFrames(dwarfFile(), unknown, job) : std::vector<SourceFrames>(unknown.size());
        if (source == Source::DwarfOrSymbols)
            fillFromSymbols(unknown, resolved, job);
        return resolved;
    };
    const std::string key = fmt::format("{} {} {}", int(source), identityOf(binary()), identityOf(dwarfFile()));
    try {
        return {rememberedFrames(key, addresses, std::bind_front(resolve, hasDwarf()))};
    } catch (const Error &failure) {
        return {resolve(false, addresses),
                fileMessage(dwarfFile().path(), {}, fmt::format("its DWARF cannot be read: {}", failure.what()),
                            "Lines and inlined functions are missing. If it is damaged, copy or build it again.")};
    }
}

ModuleFile::Answer ModuleFile::frames(const ElfAddresses &addresses, Source source, const Job &job) const
{
    std::vector<std::pair<std::uint64_t, std::size_t>> ascending;
    for (std::size_t index = 0; index < addresses.size(); ++index) {
        if (addresses[index])
            ascending.emplace_back(*addresses[index], index);
    }
    std::ranges::sort(ascending);
    std::vector<std::uint64_t> distinct;
    for (const auto &[address, index] : ascending) {
        if (distinct.empty() || distinct.back() != address)
            distinct.push_back(address);
    }
    Answer found = framesOfAscending(distinct, source, job);

    std::vector<SourceFrames> result(addresses.size());
    auto next = found.frames.begin();
    for (std::size_t at = 0; at < ascending.size(); ++at) {
        const bool isRepeat = at > 0 && ascending[at].first == ascending[at - 1].first;
        result[ascending[at].second] = isRepeat ? SourceFrames(result[ascending[at - 1].second]) : std::move(*next++);
    }
    return {std::move(result), std::move(found.warning)};
}

void ModuleFile::fillFromSymbols(std::span<const std::uint64_t> addresses, std::vector<SourceFrames> &result,
                                 const Job &job) const
{
    std::vector<bool> isNamed;
    isNamed.reserve(result.size());
    // glibc's DWARF has the aliases by which it calls itself, such as __GI___libc_malloc for malloc.
    for (const SourceFrames &found : result)
        isNamed.push_back(!found.empty() && !found.back().function->name.empty()
                          && !found.back().function->name.starts_with("__GI_"));
    const auto noFile = std::make_shared<const std::string>();
    std::unordered_map<std::string_view, std::shared_ptr<SourceFunction>> functions;
    std::vector<std::string_view> distinct;
    const auto fillFrom = [&](const ElfFile *file, ElfFile::Symbols table) {
        if (!file || std::ranges::all_of(isNamed, std::identity()))
            return;
        const std::vector<std::string_view> symbols = file->symbolsAt(addresses, table);
        for (std::size_t index = 0; index < symbols.size(); ++index) {
            if (symbols[index].empty() || isNamed[index])
                continue;
            std::shared_ptr<SourceFunction> &function = functions[symbols[index]];
            if (!function) {
                function = std::make_shared<SourceFunction>(SourceFunction{.linkageName = std::string(symbols[index])});
                distinct.push_back(symbols[index]);
            }
            if (result[index].empty())
                result[index].push_back({.file = noFile});
            result[index].back().function = function;
            isNamed[index] = true;
        }
    };
    fillFrom(m_binary.get(), ElfFile::Symbols::All);
    fillFrom(m_debug.get(), ElfFile::Symbols::All);
    fillFrom(m_binary.get(), ElfFile::Symbols::Dynamic);
    std::vector<std::string> names = shownNames(distinct, job);
    for (std::size_t index = 0; index < distinct.size(); ++index)
        functions[distinct[index]]->name = std::move(names[index]);
}

} // namespace corelane
