#pragma once

#include "core/trace/records.h"

namespace corelane::drmemtrace {

/// The instruction before, which gives their meaning to a bundle and to a record that is maybe fetched.
struct LastInstruction {
    std::uint64_t pc = 0;
    std::uint64_t size = 0;

    [[nodiscard]] static bool isSetBy(const Record &record)
    {
        return record.size != 0
            && (isInstruction(record.type) || record.type == RecordType::NonFetched
                || record.type == RecordType::MaybeFetched);
    }

    [[nodiscard]] RecordType resolve(const Record &maybeFetched) const
    {
        return size != 0 && maybeFetched.value == pc ? RecordType::NonFetched : RecordType::Instruction;
    }

    /// Moves past any record, and calls `visit` with the pc of each instruction in a bundle.
    template<class Visit>
    void pass(const Record &record, Visit visit)
    {
        if (isSetBy(record))
            *this = {record.value, record.size};
        if (record.type != RecordType::Bundle)
            return;
        for (int index = 0; index < instructionsIn(record); ++index) {
            *this = {pc + size, (record.value >> (8 * index)) & 0xff};
            visit(pc);
        }
    }
};

} // namespace corelane::drmemtrace
