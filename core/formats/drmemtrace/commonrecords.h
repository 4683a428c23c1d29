#pragma once

#include "core/formats/drmemtrace/pccollector.h"
#include "core/trace/records.h"

// Nearly all records only need counting: accesses, and instructions, whose pcs are collected too. This is the loop that
// a first open spends its own time in.
namespace corelane::drmemtrace {

/// Five small counts in one word.
class RecordSums {
public:
    enum Field { Instructions, Loads, Stores, Prefetches, NonFetched };
    static constexpr int fieldBits = 12;

    constexpr explicit RecordSums(std::uint64_t word = 0) : m_word(word) {}

    [[nodiscard]] static constexpr RecordSums of(Field field, int count)
    {
        return RecordSums(std::uint64_t(count) << (field * fieldBits));
    }

    /// One record of that type, or none if the type is not counted here.
    [[nodiscard]] static constexpr RecordSums of(RecordType type)
    {
        const auto one = [](bool isCounted, Field field) { return of(field, int(isCounted)).word(); };
        return RecordSums(one(isInstruction(type), Instructions) | one(type == RecordType::Load, Loads)
                          | one(type == RecordType::Store, Stores) | one(isPrefetch(type), Prefetches)
                          | one(type == RecordType::NonFetched, NonFetched));
    }

    [[nodiscard]] constexpr std::uint64_t word() const { return m_word; }
    [[nodiscard]] std::int64_t operator[](Field field) const
    {
        return std::int64_t(m_word >> (field * fieldBits)) & ((1 << fieldBits) - 1);
    }

private:
    std::uint64_t m_word;
};

enum class VectorCode { None, Avx2, Avx512 };

/// The widest that this CPU runs. It also runs all before it.
[[nodiscard]] VectorCode widestVectorCode();

struct CommonRun {
    std::size_t records = 0;
    RecordSums sums;
    /// The record after them needs a closer look. Otherwise they just ended, or filled the sums.
    bool isBeforeRare = false;
};

/// Counts common records from the start of `records`, and adds their pcs to `pcs`. Whatever the `code`, calls that go
/// on where the last one stopped reach the same rare record with the same sums and pcs.
[[nodiscard]] CommonRun countCommonRecords(std::span<const Record> records, PcCollector &pcs, VectorCode code);

} // namespace corelane::drmemtrace
