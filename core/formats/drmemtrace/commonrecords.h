#pragma once

#include "core/trace/records.h"

// Nearly all records only need counting: accesses, and instructions whose pc is known already. This is the loop that
// a first open spends its own time in, so it has no branch on a record's type.
namespace corelane::drmemtrace {

/// Five small counts in one word.
class RecordSums {
public:
    enum Field { Instructions, Loads, Stores, Prefetches, NonFetched };
    static constexpr int fieldBits = 12;

    constexpr explicit RecordSums(std::uint64_t word = 0) : m_word(word) {}

    /// One record of that type, or none if the type is not counted here.
    [[nodiscard]] static constexpr RecordSums of(RecordType type)
    {
        const auto one = [](bool isCounted, Field field) { return std::uint64_t(isCounted) << (field * fieldBits); };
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

/// For each value of a pc's low 16 bits, the next 32 of the last such pc. Pcs that need more than 48 are never held.
class RecentPcs {
public:
    /// Added to a pc's high half, it gives less than `slotMask` exactly if that pc can be held.
    static constexpr std::uint32_t highBias = 0x7fff;
    static constexpr std::uint32_t slotMask = 0xffff;

    void clear() { m_tags.assign(slotMask + 1, UINT32_MAX); }

    void add(std::uint64_t pc)
    {
        if (highOf(pc) < slotMask)
            m_tags[pc & slotMask] = tagOf(pc);
    }

    /// Not zero unless it holds `pc`.
    [[nodiscard]] std::uint32_t mismatch(std::uint64_t pc) const
    {
        return (m_tags[pc & slotMask] ^ tagOf(pc)) | std::uint32_t(highOf(pc) >= slotMask);
    }

    [[nodiscard]] const std::uint32_t *tags() const { return m_tags.data(); }

private:
    static std::uint32_t highOf(std::uint64_t pc) { return std::uint32_t(pc >> 32) + highBias; }
    static std::uint32_t tagOf(std::uint64_t pc) { return (std::uint32_t(pc) & ~slotMask) | highOf(pc); }

    std::vector<std::uint32_t> m_tags;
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

/// Counts the common records at the start of `records`. The result is the same for any `code`.
[[nodiscard]] CommonRun countCommonRecords(std::span<const Record> records, const RecentPcs &recent, VectorCode code);

} // namespace corelane::drmemtrace
