#include "core/analysis/records/decoder.h"

#include "core/analysis/records/inputreader.h"

#include <utility>

namespace corelane {
namespace {

std::uint16_t lengthInBundle(const Record &bundle, int index)
{
    return std::uint8_t(bundle.value >> (8 * index));
}

} // namespace

Record partOfBundle(const Record &bundle, int first, int count)
{
    return {RecordType::Bundle, std::uint16_t(count), (bundle.value >> (8 * first)) & (UINT64_MAX >> (64 - 8 * count))};
}

void RecordDecoder::enter(const RecordExtent &extent)
{
    m_repeatsTimestamp = extent.repeatsTimestamp;
    m_repeatsCpu = extent.repeatsCpu;
}

bool RecordDecoder::step(const Record &record)
{
    if (isInstruction(record.type)) {
        m_pc = record.value;
        m_length = record.size;
        m_repeatsTimestamp = m_repeatsCpu = false;
        return record.size != 0;
    }
    switch (record.type) {
    case RecordType::Bundle:
        for (int index = 0; index < instructionsIn(record); ++index)
            m_pc += std::exchange(m_length, lengthInBundle(record, index));
        return false;
    case RecordType::NonFetched:
        m_pc = record.value;
        return record.size != 0;
    case RecordType::Marker:
        if (record.is(Marker::ChunkFooter))
            m_repeatsTimestamp = m_repeatsCpu = true;
        if (record.is(Marker::Timestamp))
            return !std::exchange(m_repeatsTimestamp, false);
        if (record.is(Marker::Cpu))
            return !std::exchange(m_repeatsCpu, false);
        return !record.is(Marker::ChunkFooter) && !record.is(Marker::RecordOrdinal);
    case RecordType::Header:
    case RecordType::Footer:
    case RecordType::Thread:
    case RecordType::Process:
    case RecordType::Encoding:
        return false;
    default:
        return true;
    }
}

void RecordDecoder::pass(std::span<const Record> records)
{
    std::size_t first = records.size();
    while (first > 0 && !isInstruction(records[--first].type)) {
    }
    for (const Record &record : records.subspan(first))
        step(record);
}

void RecordDecoder::decode(const RecordBatch &batch, std::vector<DecodedRecord> &decoded) const
{
    const StreamPosition &at = batch.position;
    RecordDecoder state = *this;
    DecodedRecord next{
        .instructionOrdinal = at.instructions, .recordOrdinal = at.records, .pid = at.pid, .tid = at.tid};
    decoded.clear();
    std::size_t resolved = 0;
    const auto resolve = [&](std::uint64_t pc) {
        for (; resolved < decoded.size(); ++resolved)
            decoded[resolved].nextPc = pc;
    };
    const auto append = [&](const Record &record) {
        if (givesPc(record))
            resolve(record.value);
        next.instructionOrdinal += instructionsIn(record);
        if (!state.step(record))
            return;
        next.record = record;
        next.pc = state.m_pc;
        decoded.push_back(next);
    };
    for (const Record &record : batch.raw) {
        ++next.recordOrdinal;
        if (record.type != RecordType::Bundle) {
            append(record);
            continue;
        }
        // A length of 0 is damage, but the instruction still counts.
        for (int index = 0; index < instructionsIn(record); ++index)
            append({RecordType::Instruction, std::max<std::uint16_t>(1, lengthInBundle(record, index)),
                    state.pcOf(record)});
    }
    if (resolved < decoded.size())
        resolve(batch.nextPcAt(batch.raw.size() - 1));
}

} // namespace corelane
