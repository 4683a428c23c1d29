#include "core/formats/memprof/rawprofile.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/memprof/meminfo.h"
#include "core/symbols/elffile.h"

#include <fmt/format.h>

#include <optional>
#include <unordered_map>

namespace corelane::memprof {
namespace {

using StackId = std::uint64_t;
using StacksById = std::unordered_map<StackId, std::vector<std::uint64_t>>;

/// One profile of the file.
struct Dump {
    std::uint64_t version = 0;
    std::vector<Segment> segments;
    std::vector<std::pair<StackId, MemInfoBlock>> blocks;
    std::vector<std::pair<StackId, std::vector<std::uint64_t>>> stacks;
};

HeapSchema schemaOfVersion(std::uint64_t version)
{
    using enum HeapField;
    return schemaOf(std::size_t(version == 1 ? DataTypeId : version < 4 ? MaxLifetimeAccessDensity : AccessHistogram));
}

void readSegments(Cursor section, Dump &dump)
{
    constexpr std::size_t buildIdBytes = 32;
    for (auto count = section.readCount<std::uint64_t>(buildIdBytes); count > 0; --count) {
        Segment segment{section.read<std::uint64_t>(), section.read<std::uint64_t>(), section.read<std::uint64_t>()};
        const auto length = dump.version >= firstVersionWithBuildIds ? section.read<std::uint64_t>() : 0;
        segment.buildId = buildIdText(section.take(buildIdBytes).bytes(length));
        dump.segments.push_back(std::move(segment));
    }
}

std::uint64_t readBucket(Cursor &section, std::uint64_t version)
{
    if (version < 5)
        return section.read<std::uint64_t>();
    const std::uint64_t packed = section.read<std::uint16_t>();
    return (packed & 0xfff) << (packed >> 12);
}

void readBlocks(Cursor section, Dump &dump, const Job &job)
{
    const HeapSchema schema = schemaOfVersion(dump.version);
    for (auto count = section.readCount<std::uint64_t>(sizeof(StackId)); count > 0; --count) {
        job.checkStop();
        MemInfoBlock &block = dump.blocks.emplace_back(section.read<StackId>(), MemInfoBlock()).second;
        for (const HeapField field : schema)
            block[field] = readField(section, field);
        // The file holds a stale pointer here.
        block[HeapField::AccessHistogram] = 0;
        while (block.histogram.size() < block[HeapField::AccessHistogramSize])
            block.histogram.push_back(readBucket(section, dump.version));
    }
}

void readStacks(Cursor section, Dump &dump, const Job &job)
{
    for (auto count = section.readCount<std::uint64_t>(sizeof(StackId)); count > 0; --count) {
        job.checkStop();
        const auto id = section.read<StackId>();
        std::vector<std::uint64_t> addresses(section.readCount<std::uint64_t>(sizeof(std::uint64_t)));
        for (std::uint64_t &address : addresses)
            address = section.read<std::uint64_t>();
        dump.stacks.emplace_back(id, std::move(addresses));
    }
}

/// Moves `input` past the profile. Unset if that is cut short, or anything in it overruns.
std::optional<Dump> readDump(Cursor &input, const std::filesystem::path &file, const Job &job)
try {
    Cursor header = input;
    if (header.bytes(magic.size()) != magic)
        return std::nullopt;
    Dump dump{header.read<std::uint64_t>()};
    if (dump.version < 1 || dump.version > 5)
        throw FileError(file, input.offset(), fmt::format("this is a MemProf profile of version {}", dump.version),
                        "Corelane reads versions 1 to 5, from LLVM 14 to 22.");
    const Cursor whole = input.take(header.read<std::uint64_t>());
    const auto nextSection = [&] {
        Cursor section = whole;
        section.seek(header.read<std::uint64_t>());
        return section;
    };
    readSegments(nextSection(), dump);
    readBlocks(nextSection(), dump, job);
    readStacks(nextSection(), dump, job);
    if (header.offset() > input.offset())
        return std::nullopt;
    return dump;
} catch (const Overrun &) {
    return std::nullopt;
}

/// Why the dump cannot be of the same run as those before it, or empty.
std::string_view conflictOf(const Dump &dump, const RawProfile &raw, const StacksById &stacks)
{
    if (dump.version != raw.version)
        return "another version";
    if (dump.segments != raw.segments)
        return "other segments";
    const bool redefinesStack = std::ranges::any_of(dump.stacks, [&](const auto &stack) {
        const auto known = stacks.find(stack.first);
        return known != stacks.end() && known->second != stack.second;
    });
    return redefinesStack ? "other addresses for a known stack" : "";
}

class DumpMerger {
public:
    explicit DumpMerger(const std::filesystem::path &file) : m_file(file) {}

    /// `dump` is what lay at `offset`. Returns whether to go on.
    bool add(std::optional<Dump> dump, std::size_t offset)
    {
        if (!dump && m_raw.profiles == 0)
            throw FileError(m_file, offset, "the heap profile is truncated or damaged",
                            "Record again, and let the program end normally.");
        if (!dump)
            return stop(offset, "the file is truncated or damaged here");
        if (m_raw.profiles == 0)
            m_raw = {.version = dump->version, .schema = schemaOfVersion(dump->version), .segments = dump->segments};
        if (const std::string_view conflict = conflictOf(*dump, m_raw, m_stacks); !conflict.empty())
            return stop(offset, fmt::format("the next profile has {}, so it is not of the same run", conflict));
        for (auto &[id, addresses] : dump->stacks) {
            if (addresses.size() > limits::depth)
                throw FileError(m_file, offset, "a stack is deeper than the limit of " + formatCount(limits::depth));
            m_stacks.try_emplace(id, std::move(addresses));
        }
        for (auto &[id, block] : dump->blocks) {
            if (const auto [entry, isNew] = m_blockOfStack.try_emplace(id, m_blocks.size()); isNew)
                m_blocks.emplace_back(id, std::move(block));
            else
                merge(m_blocks[entry->second].second, block);
        }
        ++m_raw.profiles;
        return true;
    }

    RawProfile finish()
    {
        for (auto &[id, block] : m_blocks) {
            if (const auto stack = m_stacks.find(id); stack != m_stacks.end())
                m_raw.contexts.push_back({std::move(stack->second), std::move(block)});
        }
        if (const auto lost = std::ssize(m_blocks) - std::ssize(m_raw.contexts); lost > 0)
            m_raw.warnings.push_back(
                fileMessage(m_file, {}, fmt::format("skipped {} without a stack", formatCount(lost, "MemInfoBlock"))));
        return std::move(m_raw);
    }

private:
    bool stop(std::size_t offset, std::string_view cause)
    {
        m_raw.warnings.push_back(fileMessage(
            m_file, offset, cause, fmt::format("Showing the {} before it.", formatCount(m_raw.profiles, "profile"))));
        return false;
    }

    const std::filesystem::path &m_file;
    RawProfile m_raw;
    StacksById m_stacks;
    std::vector<std::pair<StackId, MemInfoBlock>> m_blocks;
    std::unordered_map<StackId, std::size_t> m_blockOfStack;
};

} // namespace

RawProfile readRawProfile(std::string_view bytes, const std::filesystem::path &file, const Job &job)
{
    DumpMerger merger(file);
    Cursor input(bytes);
    for (std::size_t offset = 0; merger.add(readDump(input, file, job), offset) && input.left() > 0;) {
        offset = input.offset();
        job.report("Reading allocations", offset, bytes.size());
    }
    return merger.finish();
}

} // namespace corelane::memprof
