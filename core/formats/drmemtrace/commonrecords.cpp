#include "core/formats/drmemtrace/commonrecords.h"

#include "core/formats/drmemtrace/recordblocks.h"

#include <array>

namespace corelane::drmemtrace {
namespace {

/// Few enough to fit the sums, and to stay in the nearest cache from one pass over them to the next.
constexpr std::size_t recordsInRun = 2048;
static_assert(recordsInRun < (1U << RecordSums::fieldBits));

/// Lies above all five sums, and marks a type that is common but not counted.
constexpr std::uint64_t uncounted = std::uint64_t(1) << 60;

/// 0 for the rare types.
constexpr auto weights = [] {
    std::array<std::uint64_t, std::size_t(RecordType::Last) + 1> table{};
    for (std::size_t type = 0; type < table.size(); ++type)
        table[type] = RecordSums::of(RecordType(type)).word();
    table[std::size_t(RecordType::Encoding)] = uncounted;
    return table;
}();

/// It has no branch on whether a record is an instruction, which could not be predicted.
CommonRun countOneByOne(std::span<const Record> records, PcCollector &pcs)
{
    std::uint64_t sums = 0;
    std::size_t done = 0;
    for (; done < records.size(); ++done) {
        const Record &record = records[done];
        if (record.type > RecordType::Last || record.size == 0) [[unlikely]]
            break;
        const std::uint64_t weight = weights[std::size_t(record.type)];
        if (weight == 0 && !record.is(Marker::BranchTarget)) [[unlikely]]
            break;
        sums += weight;
        const std::uint64_t ifInstruction = -(weight & 1);
        if ((pcs.doubtOf(record.value & ifInstruction) & ifInstruction) != 0) [[unlikely]]
            pcs.add(record.value);
    }
    return {done, RecordSums(sums % uncounted), done < records.size()};
}

#ifdef __x86_64__

/// Counts the whole blocks, up to a rare record. Each step has a loop of its own, so that the CPU works on many blocks
/// at once and a wrong guess in the last one costs little.
template<class Code>
CommonRun countBlocks(std::span<const Record> records, PcCollector &pcs)
{
    std::array<std::uint64_t, recordsInRun / blockRecords> instructions{};
    std::size_t blocks = 0;
    std::uint64_t sums = 0;
    std::uint64_t rare = 0;
    while (blocks < records.size() / blockRecords) {
        const BlockKinds kinds = Code::kindsOf(&records[blocks * blockRecords]);
        std::uint64_t counted = UINT64_MAX;
        const auto count = [&](RecordSums::Field field, std::uint64_t mask) {
            sums += RecordSums::of(field, std::popcount(mask & counted)).word();
        };
        if (kinds.usual != UINT64_MAX) [[unlikely]] {
            rare = ~(kinds.usual | ((kinds.prefetches | kinds.nonFetched) & kinds.sized));
            counted = ~rare & (rare - 1);
            count(RecordSums::Prefetches, kinds.prefetches);
            count(RecordSums::NonFetched, kinds.nonFetched);
        }
        count(RecordSums::Instructions, kinds.instructions);
        count(RecordSums::Loads, kinds.loads);
        count(RecordSums::Stores, kinds.stores);
        instructions[blocks++] = kinds.instructions & counted;
        if (rare != 0)
            break;
    }

    Code code;
    for (std::size_t block = 0; block < blocks; ++block)
        instructions[block] &= ~code.knownOf(&records[block * blockRecords], instructions[block], pcs);
    for (std::size_t block = 0; block < blocks; ++block) {
        for (std::uint64_t left = instructions[block]; left != 0; left &= left - 1)
            pcs.add(records[block * blockRecords + std::countr_zero(left)].value);
    }
    return {blocks * blockRecords - (blockRecords - std::countr_zero(rare)), RecordSums(sums), rare != 0};
}

[[CORELANE_AVX2, gnu::flatten]] CommonRun countWithAvx2(std::span<const Record> records, PcCollector &pcs)
{
    return countBlocks<blocks::Avx2>(records, pcs);
}

[[CORELANE_AVX512, gnu::flatten]] CommonRun countWithAvx512(std::span<const Record> records, PcCollector &pcs)
{
    return countBlocks<blocks::Avx512>(records, pcs);
}

/// How many records lie before the first that begins a cache line. Loads that straddle two take twice as long.
std::size_t recordsBeforeCacheLine(const Record *records)
{
    // Records advance three words at a time, and 3 * 5 is -1 modulo the 16 words of a line.
    return reinterpret_cast<std::uintptr_t>(records) / 4 * 5 % 16;
}

#endif

} // namespace

VectorCode widestVectorCode()
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512bw") ? VectorCode::Avx512 : VectorCode::Avx2;
#endif
    return VectorCode::None;
}

CommonRun countCommonRecords(std::span<const Record> records, PcCollector &pcs, [[maybe_unused]] VectorCode code)
{
    records = records.first(std::min(records.size(), recordsInRun));
#ifdef __x86_64__
    if (code != VectorCode::None && records.size() >= blockRecords) {
        if (const std::size_t lead = recordsBeforeCacheLine(records.data()))
            return countOneByOne(records.first(lead), pcs);
        return code == VectorCode::Avx512 ? countWithAvx512(records, pcs) : countWithAvx2(records, pcs);
    }
#endif
    return countOneByOne(records, pcs);
}

} // namespace corelane::drmemtrace
