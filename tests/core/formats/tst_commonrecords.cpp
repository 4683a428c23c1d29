#include "core/formats/drmemtrace/commonrecords.h"
#include "tests/support/suite.h"

#include <cstring>
#include <random>
#include <set>

namespace corelane::test {
namespace {

using drmemtrace::CommonRun;
using drmemtrace::PcCollector;
using drmemtrace::RecordSums;
using drmemtrace::VectorCode;

struct RecordTally {
    std::array<std::int64_t, 5> sums{};
    std::vector<std::size_t> rarePlaces;
    std::set<std::uint64_t> pcs;
};

RecordTally tallyByTheRules(std::span<const Record> records)
{
    RecordTally tally;
    for (const Record &record : records) {
        const RecordType type = record.type;
        const std::array isOfField{isInstruction(type), type == RecordType::Load, type == RecordType::Store,
                                   isPrefetch(type), type == RecordType::NonFetched};
        const auto *field = std::ranges::find(isOfField, true);
        if (record.size != 0 && field != isOfField.end()) {
            ++tally.sums.at(std::size_t(field - isOfField.begin()));
            if (isInstruction(type))
                tally.pcs.insert(std::uint64_t(record.value));
        } else if (record.size == 0 || (type != RecordType::Encoding && !record.is(Marker::BranchTarget))) {
            tally.rarePlaces.push_back(std::size_t(&record - records.data()));
        }
    }
    return tally;
}

RecordTally tallyWith(VectorCode code, std::span<const Record> records, PcCollector &pcs)
{
    RecordTally tally;
    for (std::size_t done = 0; done < records.size();) {
        const CommonRun run = countCommonRecords(records.subspan(done), pcs, code);
        for (std::size_t field = 0; field < tally.sums.size(); ++field)
            tally.sums[field] += run.sums[RecordSums::Field(field)];
        done += run.records;
        if (run.isBeforeRare)
            tally.rarePlaces.push_back(done++);
    }
    for (const auto &[line, bits] : pcs.take()) {
        for (std::uint64_t left = bits; left != 0; left &= left - 1)
            tally.pcs.insert(line * 64 + std::uint64_t(std::countr_zero(left)));
    }
    return tally;
}

/// Loops over a little code, with all kinds of common record. The addresses of accesses lie among the pcs.
std::vector<Record> loopingRecords(std::size_t count, std::mt19937_64 &random)
{
    constexpr std::array<std::uint16_t, 12> types{0, 1, 10, 10, 10, 16, 31, 47, 48, 49, 29, 46};
    constexpr std::array<std::uint64_t, 4> loops{0, 0x7f12'3456'73e8, 0xffff'ffff'8100'00f0, UINT64_MAX - 20};
    const std::size_t typesUsed = random() % 2 == 0 ? types.size() : types.size() - 2;
    std::vector<Record> records(count);
    std::uint64_t loop = 0;
    for (Record &record : records) {
        if (random() % 40 == 0)
            loop = loops.at(random() % loops.size());
        record = {RecordType(types.at(random() % typesUsed)), std::uint16_t(1 + random() % 300)};
        record.value = loop + random() % 12 * 4 + std::uint64_t(!isInstruction(record.type));
        if (random() % 30 == 0)
            record = {RecordType::Marker, std::uint16_t(Marker::BranchTarget), loop + 2};
    }
    return records;
}

} // namespace

class TestCommonRecords : public QObject {
    Q_OBJECT

    /// With each code that this CPU runs, and with the records `offset` bytes into a buffer.
    void compareWithTheRules(std::span<const Record> records, std::size_t offset = 0)
    {
        std::vector<char> bytes(offset + records.size_bytes());
        std::memcpy(bytes.data() + offset, records.data(), records.size_bytes());
        const std::span moved(reinterpret_cast<const Record *>(bytes.data() + offset), records.size());
        const RecordTally expected = tallyByTheRules(records);
        for (const VectorCode code : {VectorCode::None, VectorCode::Avx2, VectorCode::Avx512}) {
            const RecordTally actual = tallyWith(std::min(code, drmemtrace::widestVectorCode()), moved, m_pcs);
            QCOMPARE(actual.sums, expected.sums);
            QCOMPARE(actual.rarePlaces, expected.rarePlaces);
            QCOMPARE(actual.pcs, expected.pcs);
        }
    }

    PcCollector m_pcs;

private Q_SLOTS:
    void anyLengthAndAlignmentIsCounted()
    {
        std::mt19937_64 random(1);
        for (std::size_t round = 0; round < 200; ++round)
            compareWithTheRules(loopingRecords(1 + random() % (round < 100 ? 200 : 6000), random), round % 64);
    }

    void aLongRunOfOneTypeDoesNotOverflowItsSum()
    {
        for (std::uint16_t type = 0; type <= std::uint16_t(RecordType::Last); ++type)
            compareWithTheRules(std::vector(9000, Record{RecordType(type), 4, 0x1000}));
    }

    void typesAndSizesAreJudgedByAllTheirBits()
    {
        std::mt19937_64 random(2);
        for (const unsigned above : {0, 0x40, 0x80, 0x100, 0x7f00, 0x8000, 0xffc0}) {
            for (unsigned type = 0; type < 64; ++type) {
                std::vector<Record> records = loopingRecords(700, random);
                for (const unsigned size : {0U, 4U, 29U, above, above | 29}) {
                    records[random() % records.size()] = {RecordType(type), std::uint16_t(size), random()};
                    records[random() % records.size()] = {RecordType(type | above), std::uint16_t(size), random()};
                }
                compareWithTheRules(records);
            }
        }
    }

    void aPcIsNotTakenForOneThatDiffersInOneBit()
    {
        std::mt19937_64 random(3);
        for (int round = 0; round < 256; ++round) {
            std::vector<Record> records = loopingRecords(5000, random);
            for (int change = 0; change < 8; ++change)
                records[2500 + random() % 2500].value ^= std::uint64_t(1) << round % 64;
            compareWithTheRules(records);
        }
    }

    void pagesThatShareASlotKeepTheirPcs()
    {
        std::mt19937_64 random(4);
        std::vector<Record> records(20'000);
        for (Record &record : records)
            record = {RecordType::Instruction, 1, (random() % 3 << 30) + random() % 3000};
        compareWithTheRules(records);
    }
};

const Suite<TestCommonRecords> commonRecordsSuite;

} // namespace corelane::test

#include "tst_commonrecords.moc"
