#include "core/formats/gperftools/memorymap.h"

#include "core/base/error.h"
#include "core/formats/gperftools/layout.h"
#include "core/io/lines.h"
#include "core/symbols/elffile.h"
#include "core/symbols/symbolize.h"

#include <climits>

namespace corelane::gperftools {
namespace {

constexpr Damage unknownLine{"a line of no known kind in the memory map was skipped", {}, "malformed_line"};

/// Unset if the path grows longer than any can be.
std::optional<std::string> withBuildExpanded(std::string_view path, std::string_view build)
{
    constexpr std::string_view variable = "$build";
    const auto continuesName = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    std::string expanded;
    while (!path.empty() && expanded.size() <= PATH_MAX) {
        const bool isVariable =
            path.starts_with(variable) && (path.size() == variable.size() || !continuesName(path[variable.size()]));
        expanded += isVariable ? build : path.substr(0, 1);
        path.remove_prefix(isVariable ? variable.size() : 1);
    }
    return expanded.size() <= PATH_MAX ? std::optional(expanded) : std::nullopt;
}

} // namespace

void MemoryMap::read(const WholeStream &content, std::size_t start, const Job &job)
{
    if (!content.damage.empty() || (start < content.bytes.size() && !content.bytes.ends_with('\n')))
        m_warnings.push_back(fileMessage(m_file, content.bytes.size(),
                                         content.damage.empty() ? "the memory map is truncated" : content.damage,
                                         "Modules may be missing; copy the file again."));
    DamageLog damage;
    std::string_view build = "$build";
    for (std::string_view rest = std::string_view(content.bytes).substr(start); !rest.empty();) {
        job.checkStop();
        const std::size_t offset = content.bytes.size() - rest.size();
        const std::string_view text = takeLine(rest);
        const TextLine line = parseTextLine(text);
        if (line.kind == TextLine::Kind::Build)
            build = line.text;
        const auto path = line.kind == TextLine::Kind::Code ? withBuildExpanded(line.text, build) : "";
        if (!path || (line.kind == TextLine::Kind::Unknown && !text.empty()))
            damage.note(unknownLine, m_file, offset);
        else if (line.kind == TextLine::Kind::Code)
            addMapping({.start = line.start, .end = line.end, .offset = line.offset, .path = *path});
    }
    damage.appendTo(m_warnings);
}

void MemoryMap::addMapping(Mapping mapping)
{
    mapping.isMainExecutable = !m_hasMainExecutable && !mapping.path.empty() && !mapping.path.starts_with('[');
    m_hasMainExecutable |= mapping.isMainExecutable;
    m_space.map(mapping.start, mapping.end, std::uint32_t(m_profile.mappings.size()));
    m_profile.mappings.push_back(std::move(mapping));
}

/// Without a memory map, only an executable that says itself where it is loaded can be placed.
void MemoryMap::mapFixedBinary(const std::vector<std::filesystem::path> &binaries)
{
    for (const std::filesystem::path &path : binaries) {
        const std::unique_ptr<ElfFile> binary = ElfFile::open(path);
        if (!binary || !binary->hasFixedAddress())
            continue;
        for (const LoadSegment &segment : binary->segments()) {
            if (segment.isExecutable)
                addMapping({.start = segment.address,
                            .end = segment.address + segment.memorySize,
                            .offset = segment.fileOffset,
                            .path = std::filesystem::absolute(path).string()});
        }
        return;
    }
    m_warnings.push_back(fileMessage(m_file, {}, "the profile maps no code, so its addresses have no names",
                                     "If the program was linked with -no-pie, name it with --binary."));
}

void MemoryMap::symbolizeProfile(const SymbolOptions &options, const Job &job)
{
    if (m_profile.mappings.empty() && !m_profile.locations.empty())
        mapFixedBinary(options.binaries);
    for (Location &location : m_profile.locations) {
        if (location.address != 0)
            location.mapping = m_space.mappingAt(location.address - location.isReturnAddress);
    }
    symbolize(m_profile, symbolSearchFor(m_file, options), job);
    m_warnings.insert(m_warnings.end(), m_profile.warnings.begin(), m_profile.warnings.end());
}

} // namespace corelane::gperftools
