#include "core/formats/drmemtrace/commonrecords.h"

#include <array>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace corelane::drmemtrace {
namespace {

/// Vector lanes keep sums of half the width, and so are emptied after this many groups of records.
constexpr int laneFieldBits = RecordSums::fieldBits / 2;
constexpr std::size_t groupsInRun = (std::size_t(1) << laneFieldBits) - 1;
constexpr std::size_t recordsInRun = (std::size_t(1) << RecordSums::fieldBits) - 16;
/// Rare records come in bursts, so vectors are tried only after this many common ones.
constexpr std::size_t scalarLead = 16;

/// A record's type and size as one number.
constexpr std::uint32_t branchTargetHead =
    std::uint32_t(RecordType::Marker) | std::uint32_t(Marker::BranchTarget) << 16;
constexpr std::uint32_t typeMask = 0x3f;
constexpr std::uint32_t aboveTypeMask = 0xffff & ~typeMask;
constexpr std::uint32_t sizeMask = 0xffff0000;

/// Lies above all five sums, and marks a type that is common but not counted.
constexpr std::uint64_t uncounted = std::uint64_t(1) << 60;

/// 0 for the rare types.
constexpr auto weights = [] {
    std::array<std::uint64_t, typeMask + 1> table{};
    for (std::size_t type = 0; type < table.size(); ++type)
        table[type] = RecordSums::of(RecordType(type)).word();
    table[std::size_t(RecordType::Encoding)] = uncounted;
    return table;
}();

std::size_t countOneByOne(std::span<const Record> records, const RecentPcs &recent, std::uint64_t &sums)
{
    std::uint64_t total = 0;
    std::size_t done = 0;
    for (; done < records.size(); ++done) {
        std::uint32_t head = 0;
        std::memcpy(&head, &records[done], sizeof head);
        const std::uint64_t weight = weights[head & typeMask];
        const std::uint64_t ifInstruction = -(weight & 1);
        if ((head & aboveTypeMask) != 0 || (head & sizeMask) == 0 || weight == 0
            || (recent.mismatch(records[done].value & ifInstruction) & ifInstruction) != 0) [[unlikely]] {
            if (head != branchTargetHead)
                break;
        }
        total += weight;
    }
    sums += total % uncounted;
    return done;
}

#ifdef __x86_64__

// A lane has the first three sums where `RecordSums` has them, and the other two in the gaps between those.
constexpr std::uint32_t firstThreeFields = 0x3f03f03f;
constexpr std::uint32_t lastTwoFields = 0x3f03f;
/// By class: none, the five fields, and uncounted.
constexpr std::array<std::uint32_t, 8> laneWeights{0, 1, 1 << 12, 1 << 24, 1 << 6, 1 << 18, 1 << 30};

/// Each type's class, in four bits.
constexpr auto classNibbles = [] {
    std::array<std::uint32_t, 8> words{};
    for (std::size_t type = 0; type < weights.size(); ++type) {
        if (weights[type] != 0)
            words[type / 8] |= std::uint32_t(std::countr_zero(weights[type]) / RecordSums::fieldBits + 1)
                << type % 8 * 4;
    }
    return words;
}();

std::uint64_t sumOfLanes(std::span<const std::uint32_t> lanes)
{
    std::uint64_t sums = 0;
    for (const std::uint32_t lane : lanes)
        sums += (lane & firstThreeFields) | std::uint64_t(lane >> laneFieldBits & lastTwoFields) << 36;
    return sums;
}

/// A group is three vectors, and a record three words. These are the lanes of one vector that hold word `word` of
/// some record. Blending by them gathers that word of every record, rotated by `word` lanes.
constexpr int lanesWith(int word, int vector, int lanes)
{
    int mask = 0;
    for (int lane = 0; lane < lanes; ++lane)
        mask |= int((vector * lanes + lane) % 3 == word) << lane;
    return mask;
}

template<int Word>
[[gnu::target("avx2")]] __m256i wordOfEight(const void *records)
{
    const auto *group = static_cast<const __m256i_u *>(records);
    constexpr int second = lanesWith(Word, 1, 8);
    constexpr int third = lanesWith(Word, 2, 8);
    const __m256i words =
        _mm256_blend_epi32(_mm256_blend_epi32(_mm256_loadu_si256(group), _mm256_loadu_si256(group + 1), second),
                           _mm256_loadu_si256(group + 2), third);
    const __m256i rotation =
        _mm256_setr_epi32(Word, Word + 1, Word + 2, Word + 3, Word + 4, Word + 5, Word + 6, Word + 7);
    return Word == 0 ? words : _mm256_permutevar8x32_epi32(words, rotation);
}

/// Like the next, it stops at the first group that has a rare record, and counts nothing of that.
[[gnu::target("avx2")]] std::size_t countByEights(std::span<const Record> records, const RecentPcs &recent,
                                                  std::uint64_t &sums)
{
    using Lanes [[gnu::vector_size(32)]] = std::uint32_t;
    constexpr std::size_t width = 8;
    const __m256i classes = _mm256_loadu_si256(reinterpret_cast<const __m256i_u *>(classNibbles.data()));
    const __m256i byClass = _mm256_loadu_si256(reinterpret_cast<const __m256i_u *>(laneWeights.data()));
    const int *tags = reinterpret_cast<const int *>(recent.tags());
    Lanes total{};
    std::size_t done = 0;
    for (const std::size_t end = std::min(records.size() / width, groupsInRun) * width; done < end; done += width) {
        const Record *group = &records[done];
        const auto head = Lanes(wordOfEight<0>(group));
        const auto low = Lanes(wordOfEight<1>(group));
        const Lanes high = Lanes(wordOfEight<2>(group)) + RecentPcs::highBias;
        const Lanes nibbles = Lanes(_mm256_permutevar8x32_epi32(classes, __m256i(head >> 3))) >> (head << 2 & 28);
        const auto weight = Lanes(_mm256_permutevar8x32_epi32(byClass, __m256i(nibbles)));
        const auto isInstruction = weight == 1;
        const Lanes slot = low & RecentPcs::slotMask;
        const auto held =
            Lanes(_mm256_mask_i32gather_epi32(_mm256_setzero_si256(), tags, __m256i(slot), __m256i(isInstruction), 4));
        const Lanes mismatch = (held ^ ((low ^ slot) | high)) | Lanes(high >= RecentPcs::slotMask);
        const auto isOdd = (((head & sizeMask) == 0) | (weight == 0)) & ~(head == branchTargetHead);
        const auto rare = __m256i((mismatch & Lanes(isInstruction)) | (head & aboveTypeMask) | Lanes(isOdd));
        if (_mm256_testz_si256(rare, rare) == 0)
            break;
        total += weight;
    }
    std::array<std::uint32_t, width> lanes{};
    std::memcpy(lanes.data(), &total, sizeof total);
    sums += sumOfLanes(lanes);
    return done;
}

// The forms without a mask make GCC 12 warn about its own header.
constexpr __mmask16 allLanes = 0xffff;

template<int Word>
[[gnu::target("avx512f")]] __m512i wordOfSixteen(const void *records)
{
    const auto *group = static_cast<const __m512i_u *>(records);
    const __m512i words =
        _mm512_mask_blend_epi32(__mmask16(lanesWith(Word, 2, 16)),
                                _mm512_mask_blend_epi32(__mmask16(lanesWith(Word, 1, 16)), _mm512_loadu_si512(group),
                                                        _mm512_loadu_si512(group + 1)),
                                _mm512_loadu_si512(group + 2));
    return Word == 0 ? words : _mm512_maskz_alignr_epi32(allLanes, words, words, Word);
}

[[gnu::target("avx512f")]] std::size_t countBySixteens(std::span<const Record> records, const RecentPcs &recent,
                                                       std::uint64_t &sums)
{
    using Lanes [[gnu::vector_size(64)]] = std::uint32_t;
    constexpr std::size_t width = 16;
    const __m512i classes = _mm512_maskz_loadu_epi32(0xff, classNibbles.data());
    const __m512i eightWeights = _mm512_maskz_loadu_epi32(0xff, laneWeights.data());
    const __m512i byClass = _mm512_maskz_shuffle_i32x4(allLanes, eightWeights, eightWeights, 0x44);
    const __m512i slotMask = _mm512_set1_epi32(RecentPcs::slotMask);
    const std::uint32_t *tags = recent.tags();
    Lanes total{};
    std::size_t done = 0;
    for (const std::size_t end = std::min(records.size() / width, groupsInRun) * width; done < end; done += width) {
        const Record *group = &records[done];
        const __m512i head = wordOfSixteen<0>(group);
        const auto low = Lanes(wordOfSixteen<1>(group));
        const Lanes high = Lanes(wordOfSixteen<2>(group)) + RecentPcs::highBias;
        const __mmask16 isInTable = _mm512_mask_testn_epi32_mask(_mm512_cmpgt_epu32_mask(head, slotMask), head,
                                                                 _mm512_set1_epi32(aboveTypeMask));
        const Lanes nibbles = Lanes(_mm512_maskz_permutexvar_epi32(isInTable, __m512i(Lanes(head) >> 3), classes))
            >> (Lanes(head) << 2 & 28);
        const __m512i weight = _mm512_maskz_permutexvar_epi32(allLanes, __m512i(nibbles), byClass);
        const __mmask16 isInstruction = _mm512_cmpeq_epi32_mask(weight, _mm512_set1_epi32(1));
        const __mmask16 canBeHeld = _mm512_mask_cmplt_epu32_mask(isInstruction, __m512i(high), slotMask);
        const auto tag = __m512i((low & ~RecentPcs::slotMask) | high);
        const __m512i held =
            _mm512_mask_i32gather_epi32(__m512i(~Lanes(tag)), canBeHeld, __m512i(low & RecentPcs::slotMask), tags, 4);
        const __mmask16 isOdd = _mm512_mask_cmpneq_epi32_mask(_mm512_testn_epi32_mask(weight, weight), head,
                                                              _mm512_set1_epi32(branchTargetHead));
        if (_mm512_kortestz(isOdd, _mm512_mask_cmpneq_epi32_mask(isInstruction, held, tag)) == 0)
            break;
        total += Lanes(weight);
    }
    std::array<std::uint32_t, width> lanes{};
    std::memcpy(lanes.data(), &total, sizeof total);
    sums += sumOfLanes(lanes);
    return done;
}

#endif

std::size_t countGroups([[maybe_unused]] std::span<const Record> records, [[maybe_unused]] const RecentPcs &recent,
                        [[maybe_unused]] VectorCode code, [[maybe_unused]] std::uint64_t &sums)
{
#ifdef __x86_64__
    if (code == VectorCode::Avx512)
        return countBySixteens(records, recent, sums);
    if (code == VectorCode::Avx2)
        return countByEights(records, recent, sums);
#endif
    return 0;
}

} // namespace

VectorCode widestVectorCode()
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return __builtin_cpu_supports("avx512f") ? VectorCode::Avx512 : VectorCode::Avx2;
#endif
    return VectorCode::None;
}

CommonRun countCommonRecords(std::span<const Record> records, const RecentPcs &recent, VectorCode code)
{
    records = records.first(std::min(records.size(), recordsInRun));
    std::uint64_t sums = 0;
    std::size_t done = countOneByOne(records.first(std::min(records.size(), scalarLead)), recent, sums);
    if (done == scalarLead) {
        while (const std::size_t counted = countGroups(records.subspan(done), recent, code, sums))
            done += counted;
        done += countOneByOne(records.subspan(done), recent, sums);
    }
    return {done, RecordSums(sums), done < records.size()};
}

} // namespace corelane::drmemtrace
