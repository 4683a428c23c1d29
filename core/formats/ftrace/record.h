#pragma once

#include "core/import/argumentwriter.h"
#include "core/import/kernelevent.h"

struct tep_handle;
struct tep_record;

namespace corelane::ftrace {

/// Decodes one of the kernel's binary records by the layouts that came with it. The event's strings last until the
/// next call with the same `scratch`.
[[nodiscard]] KernelEvent decodeRecord(tep_handle *layouts, tep_record &record, ArgumentWriter &scratch);

} // namespace corelane::ftrace
