#pragma once

#include "core/io/cursor.h"
#include "core/trace/heapprofile.h"

// A form of heap profiles that belongs to no version of the raw format. All is little-endian, and a number is 8 bytes
// unless its type is narrower. Each reader throws `Error` where its bytes are damaged.
namespace corelane::memprof {

/// A function's sites, whole.
struct PortableRecord {
    std::vector<HeapContext> allocationSites;
    std::vector<std::vector<HeapFrame>> callSites;

    bool operator==(const PortableRecord &) const = default;
};

/// A count and the tags.
void writeSchema(const HeapSchema &schema, std::string &out);
[[nodiscard]] HeapSchema readSchema(Cursor &in);

/// Only the schema's fields, in its order; the others read back as 0. The histogram is a count and the buckets.
void writeBlock(const MemInfoBlock &block, const HeapSchema &schema, std::string &out);
[[nodiscard]] MemInfoBlock readBlock(Cursor &in, const HeapSchema &schema);

/// A count of allocation sites, each its frames and block, and a count of call sites, each its frames.
void writeRecord(const PortableRecord &record, const HeapSchema &schema, std::string &out);
[[nodiscard]] PortableRecord readRecord(Cursor &in, const HeapSchema &schema);

/// The schema and counts of contexts and records. Each record follows its GUID, and precedes the numbers of its
/// allocation sites' contexts.
[[nodiscard]] std::string portableForm(const HeapProfile &heap);
[[nodiscard]] HeapProfile fromPortableForm(std::string_view bytes);

} // namespace corelane::memprof
