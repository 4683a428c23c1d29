#pragma once

#include "core/formats/drmemtrace/commonrecords.h"
#include "core/formats/drmemtrace/inputindex.h"
#include "core/formats/drmemtrace/lastinstruction.h"

#include <functional>

namespace corelane::drmemtrace {

struct ChunkScan {
    Digest digest;
    std::vector<PcLine> pcs;
    /// The type of the last record, if there is one.
    std::optional<RecordType> lastType;
    /// Its first instruction has a meaning only after the one before, so its input must be scanned in one go.
    bool needsChunkBefore = false;
};

/// Throws `FileError` if more would be kept of one input than fits in memory.
void checkEventLimit(const std::filesystem::path &file, const Digest &digest);

/// Inflates chunks a batch at a time and scans them in place. A worker keeps one, for the sake of its buffers.
class Scanner {
public:
    /// `onBatch` is told how many more bytes of the file are done, and may throw to stop the scan. After a throw
    /// the scanner is of no further use.
    [[nodiscard]] ChunkScan scan(const std::filesystem::path &file, const Layout &layout, std::uint32_t chunk,
                                 const std::function<void(std::uint64_t)> &onBatch);

private:
    /// Returns how many are sound: fewer than all only at damage.
    std::size_t scanRecords(std::span<const Record> records);
    void addSums(RecordSums sums);
    void findLastInstruction(const Record *end);
    void addInstruction(Record record);
    void addMarker(Marker kind, std::uint64_t value);
    void addRareRecord(const Record &record, std::int64_t ordinal);
    void noteBody();
    void closePiece(std::int64_t ordinal);

    std::vector<Record> m_batch;
    VectorCode m_vectorCode = widestVectorCode();
    PcCollector m_pcs;
    ChunkScan m_scan;
    Piece m_piece;
    /// Record ordinals in the chunk.
    std::int64_t m_pieceStart = 0;
    std::int64_t m_scanned = 0;
    /// `m_last` is right for the records before `m_lastKnownAt`.
    std::optional<LastInstruction> m_last;
    const Record *m_lastKnownAt = nullptr;
};

} // namespace corelane::drmemtrace
