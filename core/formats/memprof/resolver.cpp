#include "core/formats/memprof/resolver.h"

#include "core/base/error.h"
#include "core/symbols/addressspace.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace corelane::memprof {
namespace {

std::vector<std::filesystem::path> filesBeside(const std::filesystem::path &profile)
{
    std::vector<std::filesystem::path> files;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(std::filesystem::absolute(profile).parent_path(), error), end;
         !error && entry != end; entry.increment(error))
        files.push_back(entry->path());
    std::ranges::sort(files);
    return files;
}

/// Turns the load bias into a file offset where it can, since other formats have no other kind.
Mapping mappingOf(const Segment &segment, const RawProfile &raw, const ElfFile &binary)
{
    Mapping mapping{.start = segment.start,
                    .end = segment.end,
                    .offset = segment.offset,
                    .isMainExecutable = &segment == &raw.segments.front(),
                    .path = std::filesystem::absolute(binary.path()).string(),
                    .buildId = segment.buildId};
    if (raw.version < firstVersionWithBuildIds)
        return mapping;
    const std::uint64_t elfStart = segment.start - segment.offset;
    const LoadSegment *load = binary.segmentAtAddress(elfStart);
    mapping.offsetIsElfAddress = !load || !load->isExecutable || load->fileSize < load->memorySize
        || segment.end - segment.start > load->memorySize;
    mapping.offset = mapping.offsetIsElfAddress ? elfStart : elfStart - load->address + load->fileOffset;
    return mapping;
}

} // namespace

DwarfResolver::DwarfResolver(const RawProfile &raw, std::filesystem::path profile,
                             const std::vector<std::filesystem::path> &given)
    : m_raw(raw), m_profile(std::move(profile))
{
    const bool hasBuildIds = raw.version >= firstVersionWithBuildIds;
    std::set<std::string> taken;
    for (const std::filesystem::path &path : given.empty() && hasBuildIds ? filesBeside(m_profile) : given) {
        std::unique_ptr<ElfFile> binary = ElfFile::open(path);
        const std::string buildId = binary && hasBuildIds ? binary->buildId() : "";
        if (!binary || (taken.contains(buildId) && !m_isDoubted))
            continue;
        std::vector<Mapping> mappings;
        for (const Segment &segment : raw.segments) {
            if (hasBuildIds ? !buildId.empty() && segment.buildId == buildId : &segment == &raw.segments.front())
                mappings.push_back(mappingOf(segment, raw, *binary));
        }
        if (mappings.empty())
            continue;
        const bool fits = hasBuildIds || fitsCodeOf(mappings.front(), *binary);
        if (m_isDoubted && !fits)
            continue;
        if (ModuleFile file(std::move(binary), {.binaries = given}, {}); file.hasDwarf()) {
            if (m_isDoubted)
                m_binaries.clear();
            m_isDoubted = !fits;
            m_binaries.push_back({std::move(file), std::move(mappings)});
            taken.insert(buildId);
        } else {
            m_withoutDwarf = path;
        }
    }
}

Resolution DwarfResolver::operator()(std::span<const std::uint64_t> addresses, const Job &job) const
{
    if (m_binaries.empty())
        return bareAddresses(addresses);
    Resolution resolution{.addresses = std::vector<ResolvedAddress>(addresses.size())};
    AddressSpace space;
    std::vector<std::size_t> binaryOfMapping;
    for (std::size_t binary = 0; binary < m_binaries.size(); ++binary) {
        for (const Mapping &mapping : m_binaries[binary].mappings) {
            space.map(mapping.start, mapping.end, std::uint32_t(resolution.mappings.size()));
            resolution.mappings.push_back(mapping);
            binaryOfMapping.push_back(binary);
        }
    }
    std::vector<std::vector<std::size_t>> indexesOfBinary(m_binaries.size());
    for (std::size_t index = 0; index < addresses.size(); ++index) {
        const std::uint32_t mapping = resolution.addresses[index].mapping = space.mappingAt(addresses[index]);
        if (mapping != Mapping::none)
            indexesOfBinary[binaryOfMapping[mapping]].push_back(index);
    }
    resolution.warnings.resize(m_binaries.size());
    parallelFor(job, m_binaries.size(), [&](const Task &task) {
        const ModuleFile &file = m_binaries[task.index].file;
        const std::vector<std::size_t> &indexes = indexesOfBinary[task.index];
        ElfAddresses elfAddresses;
        for (const std::size_t index : indexes)
            elfAddresses.push_back(elfAddressOf(
                addresses[index], resolution.mappings[resolution.addresses[index].mapping], file.binary()));
        ModuleFile::Answer answer = file.frames(elfAddresses, ModuleFile::Source::DwarfOnly, task.job);
        for (std::size_t at = 0; at < indexes.size(); ++at)
            resolution.addresses[indexes[at]].frames = std::move(answer.frames[at]);
        resolution.warnings[task.index] = std::move(answer.warning);
    });
    std::erase(resolution.warnings, "");
    resolution.isWhole = resolution.warnings.empty();
    if (resolution.isWhole && !addresses.empty()
        && std::ranges::all_of(resolution.addresses, &SourceFrames::empty, &ResolvedAddress::frames))
        resolution.warnings.push_back(fileMessage(m_binaries.front().file.binary().path(), {},
                                                  "its DWARF covers none of the addresses that allocated",
                                                  "Name the program that was run with --binary, built with -g."));
    else if (m_isDoubted)
        resolution.warnings.push_back(fileMessage(
            m_binaries.front().file.binary().path(), {},
            "this may not be the build that was recorded: its code has another size or place than the recorded mapping",
            "If its names look wrong, name the right file with --binary."));
    return resolution;
}

std::vector<std::filesystem::path> DwarfResolver::files() const
{
    std::vector<std::filesystem::path> paths;
    for (const Binary &binary : m_binaries)
        paths.insert(paths.end(), {binary.file.binary().path(), binary.file.dwarfFile().path()});
    return paths;
}

Resolution DwarfResolver::bareAddresses(std::span<const std::uint64_t> addresses) const
{
    const bool hasBuildId = !m_raw.segments.empty() && !m_raw.segments.front().buildId.empty();
    const std::string wanted =
        hasBuildId ? "the program with build ID " + m_raw.segments.front().buildId : "the profiled program";
    Resolution resolution{.missingModules = {wanted}};
    resolution.warnings.push_back(
        m_withoutDwarf.empty() ? fileMessage(
            m_profile, {}, fmt::format("no binary matches {}, so frames are shown as addresses", wanted),
            m_raw.version >= firstVersionWithBuildIds && !hasBuildId ? "Link it with -Wl,--build-id and record again."
                                                                     : "Name it with --binary.")
                               : fileMessage(m_withoutDwarf, {}, "it has no DWARF, so frames are shown as addresses",
                                             fmt::format("Give --binary {}, built with -g and not stripped.", wanted)));
    const auto noFile = std::make_shared<const std::string>();
    for (const std::uint64_t address : addresses) {
        const std::string name = fmt::format("{:#x}", address);
        resolution.addresses.push_back(
            {.frames = {{std::make_shared<const SourceFunction>(SourceFunction{name, name}), noFile}}});
    }
    return resolution;
}

} // namespace corelane::memprof
