#pragma once

#include "core/analysis/records/recordtool.h"

namespace corelane {

/// What a thread's earlier records mean for its next ones.
class RecordDecoder {
public:
    void enter(const RecordExtent &extent);
    /// Takes note of the records, looking only at those from their last instruction on.
    void pass(std::span<const Record> records);
    /// Fills `decoded` from the batch's raw records, which must be the next ones.
    void decode(const RecordBatch &batch, std::vector<DecodedRecord> &decoded) const;

    /// The pc that a record gives, if it is the thread's next one that `givesPc`.
    [[nodiscard]] std::uint64_t pcOf(const Record &record) const
    {
        return record.type == RecordType::Bundle ? m_pc + m_length : record.value;
    }

private:
    /// Returns whether a decoding tool sees the record.
    bool step(const Record &record);

    std::uint64_t m_pc = 0;
    std::uint64_t m_length = 0;
    bool m_repeatsTimestamp = false;
    bool m_repeatsCpu = false;
};

/// `count` of a bundle's instructions, after its first `first`.
[[nodiscard]] Record partOfBundle(const Record &bundle, int first, int count);

} // namespace corelane
