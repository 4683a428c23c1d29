#include "core/formats/memprof/meminfo.h"

namespace corelane::memprof {

HeapSchema schemaOf(std::size_t fieldCount)
{
    HeapSchema schema;
    for (std::size_t tag = 1; tag <= fieldCount; ++tag)
        schema.push_back(HeapField(tag));
    return schema;
}

std::uint64_t readField(Cursor &cursor, HeapField field)
{
    return infoOf(field).bytes == 4 ? cursor.read<std::uint32_t>() : cursor.read<std::uint64_t>();
}

void merge(MemInfoBlock &block, const MemInfoBlock &later)
{
    using enum HeapField;
    const auto add = [&](HeapField field, std::uint64_t amount) {
        block[field] = (block[field] + amount) & (UINT64_MAX >> (64 - 8 * infoOf(field).bytes));
    };
    // These compare with the old values, so they come first.
    add(NumLifetimeOverlaps, later[AllocTimestamp] < block[DeallocTimestamp]);
    add(NumSameAllocCpu, later[AllocCpuId] == block[AllocCpuId]);
    add(NumSameDeallocCpu, later[DeallocCpuId] == block[DeallocCpuId]);
    for (const HeapField field : {AllocTimestamp, DeallocTimestamp, AllocCpuId, DeallocCpuId})
        block[field] = later[field];
    for (const HeapField field :
         {AllocCount, TotalAccessCount, TotalSize, TotalLifetime, TotalAccessDensity, TotalLifetimeAccessDensity})
        add(field, later[field]);
    for (const HeapField field : {MinAccessCount, MinSize, MinLifetime, MinAccessDensity, MinLifetimeAccessDensity})
        block[field] = std::min(block[field], later[field]);
    for (const HeapField field :
         {MaxAccessCount, MaxSize, MaxLifetime, MaxAccessDensity, MaxLifetimeAccessDensity, AccessHistogramSize})
        block[field] = std::max(block[field], later[field]);
    block.histogram.resize(std::max(block.histogram.size(), later.histogram.size()));
    for (std::size_t bucket = 0; bucket < later.histogram.size(); ++bucket)
        block.histogram[bucket] += later.histogram[bucket];
}

} // namespace corelane::memprof
