#pragma once

#include "core/base/job.h"
#include "core/trace/heapprofile.h"

#include <filesystem>

// A file is one or more profiles, back to back, all little-endian and packed. Each has a header of six 8-byte numbers
// (magic, version, size, and the offsets of its sections) and three sections, each a count and its entries:
//
//     segments  start, end, offset, build ID length (from version 3), 32 bytes of build ID
//     blocks    stack id, the MemInfoBlock, its histogram
//     stacks    stack id, depth, that many addresses from the leaf up, already lessened by 1
namespace corelane::memprof {

inline constexpr std::string_view magic = "\x81rforpm\xff";
/// From this version a segment has a build ID, and its offset is the load bias instead of a file offset.
inline constexpr std::uint64_t firstVersionWithBuildIds = 3;

struct Segment {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    /// Lower-case hex, or empty.
    std::string buildId;

    bool operator==(const Segment &) const = default;
};

struct RawContext {
    std::vector<std::uint64_t> addresses;
    MemInfoBlock info;
};

/// All profiles of a file, merged.
struct RawProfile {
    std::uint64_t version = 0;
    std::int64_t profiles = 0;
    HeapSchema schema;
    std::vector<Segment> segments;
    /// In order of first appearance.
    std::vector<RawContext> contexts;
    std::vector<std::string> warnings;
};

/// Throws a `FileError` about `file` unless the first profile is whole.
[[nodiscard]] RawProfile readRawProfile(std::string_view bytes, const std::filesystem::path &file, const Job &job);

} // namespace corelane::memprof
