#pragma once

#include "core/analysis/records/recordtool.h"

namespace corelane {

/// "load", "direct call", or a marker's own name such as "timestamp".
[[nodiscard]] std::string_view kindOf(const Record &record);
/// Its size and value for people, such as "8 bytes at 0x7ffe10". `syscalls` gives system calls their names.
[[nodiscard]] std::string detailOf(const Record &record, std::span<const SyscallTally> syscalls, ThreadIndex thread);

/// The shard's first `limit` decoded records, with a note if there are more.
[[nodiscard]] Table recordTable(std::shared_ptr<const Trace> trace, const RecordShard &shard, std::size_t limit,
                                const Job &job);

} // namespace corelane
