#pragma once

#include "core/formats/ftrace/event.h"

struct tep_handle;
struct tep_record;

namespace corelane::ftrace {

/// Decodes one of the kernel's binary records by the layouts that came with it. The event's strings last until the
/// next call with the same `scratch`.
[[nodiscard]] Event decodeRecord(tep_handle *layouts, tep_record &record, int cpu, std::string &scratch);

} // namespace corelane::ftrace
