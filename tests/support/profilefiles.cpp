#include "tests/support/profilefiles.h"

#include <QByteArray>
#include <array>

namespace corelane::test {
namespace {

/// Spelt out here, so that a mistake in the reader's own table shows.
std::string rawBlockBytes(const MemInfoBlock &block, std::uint64_t version)
{
    constexpr std::string_view widths = "488884444844444444884484448";
    std::string bytes;
    for (std::size_t index = 0; index < (version == 1 ? 19 : version < 4 ? 25 : 27); ++index)
        bytes += slotBytes({block.values.at(index)}, std::size_t(widths[index] - '0'));
    return version < 4 ? bytes : bytes + slotBytes(block.histogram, version == 4 ? 8 : 2);
}

} // namespace

std::string slotBytes(const std::vector<std::uint64_t> &slots, std::size_t width, std::endian order)
{
    std::string bytes;
    bytes.reserve(slots.size() * width);
    for (const std::uint64_t slot : slots) {
        for (std::size_t byte = 0; byte < width; ++byte)
            bytes += char(slot >> (8 * (order == std::endian::little ? byte : width - 1 - byte)));
    }
    return bytes;
}

std::string gperftoolsFile(std::vector<std::uint64_t> records, std::string_view text)
{
    records.insert(records.begin(), {0, 3, 0, 4000, 0});
    records.insert(records.end(), {0, 1, 0});
    return slotBytes(records).append(text);
}

MemInfoBlock blockOf(const SingleAllocation &allocation)
{
    using enum HeapField;
    MemInfoBlock block{.histogram = allocation.histogram};
    const std::uint64_t lifetime = allocation.freed - allocation.allocated;
    const std::uint64_t density = allocation.accesses * 100 / allocation.size;
    block[AllocCount] = 1;
    block[TotalAccessCount] = block[MinAccessCount] = block[MaxAccessCount] = allocation.accesses;
    block[TotalSize] = block[MinSize] = block[MaxSize] = allocation.size;
    block[AllocTimestamp] = allocation.allocated;
    block[DeallocTimestamp] = allocation.freed;
    block[TotalLifetime] = block[MinLifetime] = block[MaxLifetime] = lifetime;
    block[AllocCpuId] = allocation.allocatingCpu;
    block[DeallocCpuId] = allocation.freeingCpu;
    block[NumMigratedCpu] = allocation.allocatingCpu != allocation.freeingCpu;
    block[TotalAccessDensity] = block[MinAccessDensity] = block[MaxAccessDensity] = density;
    block[TotalLifetimeAccessDensity] = block[MinLifetimeAccessDensity] = block[MaxLifetimeAccessDensity] =
        density * 1000 / std::max<std::uint64_t>(lifetime, 1);
    block[AccessHistogramSize] = allocation.histogram.size();
    return block;
}

std::string MemProfDump::bytes() const
{
    std::array sections{slotBytes({segments.size()}), slotBytes({blocks.size()}), slotBytes({stacks.size()})};
    for (const memprof::Segment &segment : segments) {
        std::string buildId = QByteArray::fromHex(QByteArray::fromStdString(segment.buildId)).toStdString();
        sections[0] += slotBytes({segment.start, segment.end, segment.offset});
        sections[0] += version >= 3 ? slotBytes({buildId.size()}) : "";
        buildId.resize(32);
        sections[0] += buildId;
    }
    for (const auto &[id, block] : blocks)
        sections[1] += slotBytes({id}) + rawBlockBytes(block, version);
    for (const auto &[id, addresses] : stacks)
        sections[2] += slotBytes({id, addresses.size()}) + slotBytes(addresses);
    sections[1].resize((sections[1].size() + 7) / 8 * 8);
    const std::uint64_t blocksAt = 48 + sections[0].size();
    const std::uint64_t stacksAt = blocksAt + sections[1].size();
    return std::string(memprof::magic) + slotBytes({version, stacksAt + sections[2].size(), 48, blocksAt, stacksAt})
        + sections[0] + sections[1] + sections[2];
}

} // namespace corelane::test
