#pragma once

#include "core/formats/drmemtrace/container.h"

namespace corelane::drmemtrace {

[[nodiscard]] constexpr bool hasFilteredInstructions(std::uint64_t fileType)
{
    return (fileType & (filetype::filtered | filetype::instructionsFiltered)) != 0;
}

/// A marker that is worth keeping, or a thread's exit.
struct Event {
    static constexpr Marker threadExit{255};

    /// The marker's own, except that idle and wait markers in a row are one event whose value is their number.
    std::uint64_t value = 0;
    /// How many of its piece's instructions precede it, above a byte for the kind.
    std::uint64_t place = 0;

    [[nodiscard]] static std::uint64_t placeOf(Marker kind, std::int64_t instructions)
    {
        return std::uint64_t(instructions) << 8 | std::uint64_t(kind);
    }

    [[nodiscard]] Marker kind() const { return Marker(place & 0xff); }
    [[nodiscard]] std::int64_t instructions() const { return std::int64_t(place >> 8); }
};

/// The records of a chunk from one change of thread to the next.
struct Piece {
    /// Unset at the start of a chunk, where the thread is still the one before.
    std::optional<std::uint64_t> tid;
    std::optional<std::uint64_t> pid;
    std::uint32_t chunk = 0;
    std::int64_t records = 0;
    std::int64_t instructions = 0;
    std::int64_t loads = 0;
    std::int64_t stores = 0;
    /// How many of the input's events are this piece's.
    std::uint32_t events = 0;
    /// How many of those come before its first instruction, access or flush. Unset if it has none of these.
    std::optional<std::uint32_t> leadingEvents;
};

/// What is counted for a whole input only.
struct OtherCounts {
    std::int64_t nonFetched = 0;
    std::int64_t prefetches = 0;
    std::int64_t instructionFlushes = 0;
    std::int64_t dataFlushes = 0;
    std::int64_t kernelTransfers = 0;
    std::int64_t maybeFetched = 0;

    void add(const OtherCounts &other)
    {
        nonFetched += other.nonFetched;
        prefetches += other.prefetches;
        instructionFlushes += other.instructionFlushes;
        dataFlushes += other.dataFlushes;
        kernelTransfers += other.kernelTransfers;
        maybeFetched += other.maybeFetched;
    }
};

/// What is kept of some records. It does not depend on those before them, so chunks can be scanned in any order.
struct Digest {
    std::vector<Piece> pieces;
    std::vector<Event> events;
    OtherCounts counts;
    std::optional<std::uint64_t> fileType;
    std::optional<std::uint64_t> pageSize;
    /// Why the records end early, or empty.
    std::string damage;
};

/// All that is kept of an input, and what the cache holds of it besides its pcs.
struct InputIndex {
    Layout layout;
    Digest digest;
};

struct Input {
    std::filesystem::path path;
    std::uint32_t workload = 0;
    std::shared_ptr<const InputIndex> index;

    [[nodiscard]] std::uint64_t fileType() const { return index->digest.fileType.value_or(0); }
    [[nodiscard]] bool isCoreSharded() const { return (fileType() & filetype::coreSharded) != 0; }
};

} // namespace corelane::drmemtrace
