#pragma once

#include "core/io/cursor.h"
#include "core/trace/heapprofile.h"

namespace corelane::memprof {

/// The first `fieldCount` fields, in the order of their tags.
[[nodiscard]] HeapSchema schemaOf(std::size_t fieldCount = heapFieldCount);

/// Reads one field in its own width.
[[nodiscard]] std::uint64_t readField(Cursor &cursor, HeapField field);

/// Adds the allocations of `later` to `block`, as MemProf's runtime does. A sum wraps at its field's width.
void merge(MemInfoBlock &block, const MemInfoBlock &later);

} // namespace corelane::memprof
