#include "core/formats/drmemtrace/indexentry.h"

#include "core/io/archive.h"
#include "core/io/cache.h"

namespace corelane {

CORELANE_FIELDS(FileStamp, bytes, modified, statusChanged)
CORELANE_FIELDS(ZipMember, offset, compressedBytes, bytes, crc)

namespace drmemtrace {

CORELANE_FIELDS(Chunk, offset, length, members)
CORELANE_FIELDS(Layout, stamp, container, isNarrow, version, chunks)
CORELANE_FIELDS(Event, value, place)
CORELANE_FIELDS(Piece, tid, pid, chunk, records, instructions, loads, stores, events, leadingEvents)
CORELANE_FIELDS(OtherCounts, nonFetched, prefetches, instructionFlushes, dataFlushes, kernelTransfers, maybeFetched)
CORELANE_FIELDS(Digest, pieces, events, counts, fileType, pageSize, damage)
CORELANE_FIELDS(InputIndex, layout, digest)
CORELANE_FIELDS(PcLine, line, bits)
CORELANE_FIELDS(IndexEntry, index, pcs)

namespace {

/// Keeps the sum of all of an input's counts so low that no total over inputs can overflow.
class CountBudget {
public:
    bool spend(std::initializer_list<std::int64_t> counts)
    {
        return std::ranges::all_of(
            counts, [this](std::int64_t count) { return count >= 0 && count <= m_left && (m_left -= count) >= 0; });
    }

private:
    std::int64_t m_left = std::int64_t(1) << 46;
};

bool areSound(std::span<const Event> events, const Piece &piece, CountBudget &budget)
{
    std::int64_t before = 0;
    for (const Event &event : events) {
        const bool isCount = event.kind() == Marker::CoreIdle || event.kind() == Marker::CoreWait;
        if (event.instructions() < std::exchange(before, event.instructions())
            || (isCount && !budget.spend({std::int64_t(event.value)})))
            return false;
    }
    return before <= piece.instructions;
}

bool isSound(const InputIndex &index)
{
    CountBudget budget;
    std::span events(index.digest.events);
    std::uint32_t chunk = 0;
    for (const Piece &piece : index.digest.pieces) {
        if (piece.chunk < std::exchange(chunk, piece.chunk) || piece.events > events.size() || piece.records == 0
            || !budget.spend({piece.records, piece.instructions, piece.loads, piece.stores})
            || !areSound(events.first(piece.events), piece, budget))
            return false;
        events = events.subspan(piece.events);
    }
    const OtherCounts &counts = index.digest.counts;
    return chunk < index.layout.chunks.size() && index.layout.container <= Container::ZipWithoutDirectory
        && budget.spend({counts.nonFetched, counts.prefetches, counts.instructionFlushes, counts.dataFlushes,
                         counts.kernelTransfers, counts.maybeFetched});
}

CacheKey keyOf(const std::filesystem::path &input, const FileStamp &stamp)
{
    CacheKey key("drmemtrace input", input);
    key.dependOn(stamp);
    return key;
}

} // namespace

std::optional<IndexEntry> unpackIndexEntry(std::string_view bytes)
{
    IndexEntry entry;
    if (!unpack(bytes, entry) || !isSound(entry.index))
        return {};
    return entry;
}

std::optional<IndexEntry> readIndexEntry(const Cache &cache, const std::filesystem::path &input)
{
    if (!cache.isEnabled())
        return {};
    const std::optional<std::string> bytes = cache.read(keyOf(input, stampOf(input)));
    return bytes ? unpackIndexEntry(*bytes) : std::nullopt;
}

void writeIndexEntry(Cache &cache, const std::filesystem::path &input, const IndexEntry &entry)
{
    if (cache.isEnabled())
        cache.write(keyOf(input, entry.index.layout.stamp), pack(entry));
}

} // namespace drmemtrace
} // namespace corelane
