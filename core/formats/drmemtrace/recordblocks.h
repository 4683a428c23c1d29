#pragma once

#include "core/formats/drmemtrace/pccollector.h"
#include "core/trace/records.h"

#ifdef __x86_64__

#include <cstring>

#include <x86intrin.h>

#define CORELANE_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define CORELANE_AVX512 gnu::target("avx512f,avx512bw,bmi,bmi2,popcnt")

// What x86 vector instructions can tell of a block of 64 records. Every answer is a mask with a bit for each record.
//
// A gather instruction would look up pcs more simply, but with the microcode of many CPUs it alone costs twice as much
// as all of this. Instead the pcs in a vector are looked up in two pages that are held in registers: the page in which
// the vector before ended, and the one in which this one ends. Code seldom passes through a third so quickly.
namespace corelane::drmemtrace {

inline constexpr int blockRecords = 64;

struct BlockKinds {
    std::uint64_t instructions = 0;
    std::uint64_t loads = 0;
    std::uint64_t stores = 0;
    std::uint64_t prefetches = 0;
    std::uint64_t nonFetched = 0;
    /// Those whose `size` is not 0.
    std::uint64_t sized = 0;
    /// Those of them that are of the first three kinds, encodings or branch targets.
    std::uint64_t usual = 0;
};

namespace blocks {

/// What a byte shuffle looks up. In a set of types, a type's low four bits pick a byte, and the others a bit of that.
using ByteTable = std::array<std::uint8_t, 16>;

constexpr ByteTable typeSetOf(bool (*holds)(RecordType))
{
    ByteTable set{};
    for (unsigned type = 0; type <= unsigned(RecordType::Last); ++type)
        set[type % 16] |= std::uint8_t(unsigned(holds(RecordType(type))) << type / 16);
    return set;
}

inline constexpr ByteTable instructionTypes = typeSetOf(isInstruction);
inline constexpr ByteTable prefetchTypes = typeSetOf(isPrefetch);
inline constexpr ByteTable usualTypes = typeSetOf([](RecordType type) {
    return isInstruction(type) || type == RecordType::Load || type == RecordType::Store || type == RecordType::Encoding;
});
inline constexpr ByteTable bitInTypeSet{1, 2, 4, 8};
inline constexpr ByteTable evenThenOddBytes{0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};

/// The three 32-bit words of a record. The head is its type and size.
enum Word { Head, ValueLow, ValueHigh };

/// As many records as a vector has lanes fill three vectors. These are the lanes of one that hold `word` of some
/// record. They differ in all three, so blends bring that word of every record into one vector.
constexpr int lanesWith(Word word, int vector, int lanes)
{
    int mask = 0;
    for (int lane = 0; lane < lanes; ++lane)
        mask |= int((vector * lanes + lane) % 3 == word) << lane;
    return mask;
}

/// The pc of the block's last instruction before record `end`. Where there is none, any number serves.
inline std::uint64_t lastPcBefore(int end, const Record *block, std::uint64_t instructions)
{
    const int unwanted = blockRecords - end;
    return block[std::ptrdiff_t(__bsrq(std::int64_t((instructions | 1) << unwanted))) - unwanted].value;
}

/// Read from memory, from where it reaches all lanes for nothing.
inline std::uint32_t halfOf(const std::uint64_t &number, std::size_t half)
{
    std::uint32_t value = 0;
    std::memcpy(&value, reinterpret_cast<const char *>(&number) + half * sizeof value, sizeof value);
    return value;
}

class Avx2 {
public:
    [[CORELANE_AVX2]] static BlockKinds kindsOf(const Record *block)
    {
        BlockKinds kinds;
#pragma GCC unroll 2
        for (int first = 0; first < blockRecords; first += 32) {
            const __m256i front = headBytesOf(block + first);
            const __m256i back = headBytesOf(block + first + 16);
            const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            const __m256i types = _mm256_permutevar8x32_epi32(_mm256_unpacklo_epi64(front, back), order);
            const __m256i sizes = _mm256_permutevar8x32_epi32(_mm256_unpackhi_epi64(front, back), order);
            const std::uint64_t sized = equal(sizes, 0) ^ UINT32_MAX;
            const std::uint64_t targets = equal(types, RecordType::Marker) & equal(sizes, Marker::BranchTarget);
            kinds.instructions |= among(types, instructionTypes) << first;
            kinds.loads |= equal(types, RecordType::Load) << first;
            kinds.stores |= equal(types, RecordType::Store) << first;
            kinds.prefetches |= among(types, prefetchTypes) << first;
            kinds.nonFetched |= equal(types, RecordType::NonFetched) << first;
            kinds.sized |= sized << first;
            kinds.usual |= ((among(types, usualTypes) & sized) | targets) << first;
        }
        return kinds;
    }

    /// Records whose value is a pc in `pcs`: most of those that are among `instructions`.
    [[CORELANE_AVX2]] std::uint64_t knownOf(const Record *block, std::uint64_t instructions, const PcCollector &pcs)
    {
        std::uint64_t known = 0;
#pragma GCC unroll 8
        for (int first = 0; first < blockRecords; first += 8) {
            const auto low = Lanes(wordOf<ValueLow>(block + first));
            const auto high = Lanes(wordOf<ValueHigh>(block + first));
            Lanes bits = bitsAround(low, high);
            holdPage(lastPcBefore(first + 8, block, instructions), pcs);
            bits |= bitsAround(low, high);
            known |= std::uint64_t(_mm256_movemask_ps(__m256(bits << (~low & 31)))) << first;
        }
        return known;
    }

private:
    using Lanes [[gnu::vector_size(32)]] = std::uint32_t;

    /// A register holds only this much of a page.
    static constexpr std::uint32_t partBytes = 256;

    [[CORELANE_AVX2]] static __m256i load(const void *bytes)
    {
        return _mm256_loadu_si256(static_cast<const __m256i_u *>(bytes));
    }

    [[CORELANE_AVX2]] static __m256i repeated(const ByteTable &table)
    {
        return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i_u *>(table.data())));
    }

    /// Of eight records.
    template<Word Wanted>
    [[CORELANE_AVX2]] static __m256i wordOf(const Record *records)
    {
        const auto *bytes = reinterpret_cast<const char *>(records);
        constexpr int second = lanesWith(Wanted, 1, 8);
        constexpr int third = lanesWith(Wanted, 2, 8);
        const __m256i words =
            _mm256_blend_epi32(_mm256_blend_epi32(load(bytes), load(bytes + 32), second), load(bytes + 64), third);
        return _mm256_permutevar8x32_epi32(words, __m256i(Lanes{0, 1, 2, 3, 4, 5, 6, 7} * 3 + unsigned(Wanted)));
    }

    /// Of 16 records, by turns eight types and eight sizes. One that is too large for a byte becomes 127 or more.
    [[CORELANE_AVX2]] static __m256i headBytesOf(const Record *records)
    {
        return _mm256_shuffle_epi8(_mm256_packs_epi16(wordOf<Head>(records), wordOf<Head>(records + 8)),
                                   repeated(evenThenOddBytes));
    }

    template<class Number>
    [[CORELANE_AVX2]] static std::uint64_t equal(__m256i bytes, Number number)
    {
        return std::uint32_t(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(char(number)))));
    }

    [[CORELANE_AVX2]] static std::uint64_t among(__m256i types, const ByteTable &set)
    {
        const __m256i bit = _mm256_shuffle_epi8(repeated(bitInTypeSet), __m256i(Lanes(types) >> 4 & 0x0f0f0f0f));
        return equal(_mm256_shuffle_epi8(repeated(set), types) & bit, 0) ^ UINT32_MAX;
    }

    [[CORELANE_AVX2]] void holdPage(std::uint64_t pc, const PcCollector &pcs)
    {
        const std::uint64_t part = pc % PcCollector::pageBytes / partBytes * partBytes;
        m_startLow = (Lanes{} + halfOf(pcs.pageInSlot(pc), 0)) + std::uint32_t(part);
        m_startHigh = Lanes{} + halfOf(pcs.pageInSlot(pc), 1);
        m_bits = load(&pcs.bitsInSlot(pc).lines[part / 64]);
    }

    /// For each address, the 32 bits that include its own, or none if it lies outside what is held.
    [[nodiscard, CORELANE_AVX2]] Lanes bitsAround(Lanes low, Lanes high) const
    {
        const auto isInside = ((low & -partBytes) == m_startLow) & (high == m_startHigh);
        return Lanes(_mm256_permutevar8x32_epi32(m_bits, __m256i(low >> 5))) & Lanes(isInside);
    }

    Lanes m_startLow{};
    Lanes m_startHigh{};
    __m256i m_bits{};
};

/// Does what `Avx2` does, with vectors that are twice as wide.
class Avx512 {
public:
    [[CORELANE_AVX512]] static BlockKinds kindsOf(const Record *block)
    {
        const __m512i front = headBytesOf(block);
        const __m512i back = headBytesOf(block + 32);
        const Lanes order{0, 4, 8, 12, 1, 5, 9, 13, 16, 20, 24, 28, 17, 21, 25, 29};
        const __m512i types = _mm512_permutex2var_epi32(front, __m512i(order), back);
        const __m512i sizes = _mm512_permutex2var_epi32(front, __m512i(order + 2), back);
        const __mmask64 sized = _mm512_test_epi8_mask(sizes, sizes);
        const __mmask64 targets = equal(sizes, Marker::BranchTarget, equal(types, RecordType::Marker));
        return {.instructions = among(types, instructionTypes),
                .loads = equal(types, RecordType::Load),
                .stores = equal(types, RecordType::Store),
                .prefetches = among(types, prefetchTypes),
                .nonFetched = equal(types, RecordType::NonFetched),
                .sized = sized,
                .usual = _kor_mask64(among(types, usualTypes, sized), targets)};
    }

    [[CORELANE_AVX512]] std::uint64_t knownOf(const Record *block, std::uint64_t instructions, const PcCollector &pcs)
    {
        std::array<__mmask16, 4> known{};
#pragma GCC unroll 4
        for (int first = 0; first < blockRecords; first += 16) {
            const auto low = Lanes(wordOf<ValueLow>(block + first));
            const __m512i high = wordOf<ValueHigh>(block + first);
            __m512i bits = bitsAround(low, high);
            holdPage(lastPcBefore(first + 16, block, instructions), pcs);
            bits |= bitsAround(low, high);
            const __m512i ownBit = _mm512_maskz_rolv_epi32(allLanes, _mm512_set1_epi32(1), __m512i(low));
            known[first / 16] = _mm512_test_epi32_mask(bits, ownBit);
        }
        return _mm512_kunpackd(_mm512_kunpackw(known[3], known[2]), _mm512_kunpackw(known[1], known[0]));
    }

private:
    using Lanes [[gnu::vector_size(64)]] = std::uint32_t;

    // The forms without a mask make GCC 12 warn about its own header.
    static constexpr __mmask16 allLanes = 0xffff;

    [[CORELANE_AVX512]] static __m512i repeated(const ByteTable &table)
    {
        return _mm512_maskz_broadcast_i32x4(allLanes,
                                            _mm_loadu_si128(reinterpret_cast<const __m128i_u *>(table.data())));
    }

    template<Word Wanted>
    [[CORELANE_AVX512]] static __m512i wordOf(const Record *records)
    {
        const auto *bytes = reinterpret_cast<const char *>(records);
        constexpr auto second = __mmask16(lanesWith(Wanted, 1, 16));
        const __m512i firstTwo =
            _mm512_mask_blend_epi32(second, _mm512_loadu_si512(bytes), _mm512_loadu_si512(bytes + 64));
        const Lanes place = Lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 3 + unsigned(Wanted);
        return _mm512_permutex2var_epi32(firstTwo, __m512i(place % 16 + place / 32 * 16),
                                         _mm512_loadu_si512(bytes + 128));
    }

    [[CORELANE_AVX512]] static __m512i headBytesOf(const Record *records)
    {
        return _mm512_shuffle_epi8(_mm512_packs_epi16(wordOf<Head>(records), wordOf<Head>(records + 16)),
                                   repeated(evenThenOddBytes));
    }

    template<class Number>
    [[CORELANE_AVX512]] static __mmask64 equal(__m512i bytes, Number number, __mmask64 asked = UINT64_MAX)
    {
        return _mm512_mask_cmpeq_epi8_mask(asked, bytes, _mm512_set1_epi8(char(number)));
    }

    [[CORELANE_AVX512]] static __mmask64 among(__m512i types, const ByteTable &set, __mmask64 asked = UINT64_MAX)
    {
        const __m512i bit = _mm512_shuffle_epi8(repeated(bitInTypeSet), __m512i(Lanes(types) >> 4 & 0x0f0f0f0f));
        return _mm512_mask_test_epi8_mask(asked, _mm512_shuffle_epi8(repeated(set), types), bit);
    }

    [[CORELANE_AVX512]] void holdPage(std::uint64_t pc, const PcCollector &pcs)
    {
        m_startLow = Lanes{} + halfOf(pcs.pageInSlot(pc), 0);
        m_startHigh = Lanes{} + halfOf(pcs.pageInSlot(pc), 1);
        m_frontBits = _mm512_load_si512(pcs.bitsInSlot(pc).lines.data());
        m_backBits = _mm512_load_si512(&pcs.bitsInSlot(pc).lines[8]);
    }

    [[nodiscard, CORELANE_AVX512]] __m512i bitsAround(Lanes low, __m512i high) const
    {
        const auto page = __m512i(low & -std::uint32_t(PcCollector::pageBytes));
        const __mmask16 isInside = _mm512_mask_cmpeq_epi32_mask(_mm512_cmpeq_epi32_mask(page, __m512i(m_startLow)),
                                                                high, __m512i(m_startHigh));
        return _mm512_maskz_permutex2var_epi32(isInside, m_frontBits, __m512i(low >> 5), m_backBits);
    }

    Lanes m_startLow{};
    Lanes m_startHigh{};
    __m512i m_frontBits{};
    __m512i m_backBits{};
};

} // namespace blocks
} // namespace corelane::drmemtrace

#endif
