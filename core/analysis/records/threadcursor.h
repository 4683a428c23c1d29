#pragma once

#include "core/analysis/records/decoder.h"
#include "core/analysis/records/inputreader.h"

namespace corelane {

[[nodiscard]] std::int64_t instructionCountOf(const RecordSource &source, ThreadIndex thread);

/// How far one thread's records have been read. It holds no buffer, so every thread can have one.
class ThreadCursor {
public:
    /// Gets a batch in which the records, `nextPcAt`, the input and the thread's ordinals are filled in, and how many
    /// instructions it holds.
    using Sink =
        std::function<RecordTool::Flow(RecordBatch &batch, std::int64_t instructions, const RecordDecoder &decoder)>;

    struct Reading {
        const RecordSource &source;
        ReaderPool &readers;
        const Job &job;
        bool changesAtTimestamps = false;
    };

    ThreadCursor(const RecordSource &source, ThreadIndex thread);

    /// Pieces that follow one another share no record and miss none. Reading them in order is fastest.
    RecordTool::Flow read(InstructionRange piece, const Reading &reading, const Sink &sink);

private:
    /// The next records to hand over.
    struct Stretch {
        std::span<const Record> records;
        std::int64_t instructions = 0;
        bool endsPiece = false;
    };

    void enter(std::size_t extent);
    void seek(std::int64_t first, const Reading &reading);
    RecordTool::Flow advance(std::int64_t target, const Reading &reading, const Sink &sink);
    RecordTool::Flow advanceInExtent(std::int64_t target, InputReader &reader, const Reading &reading,
                                     const Sink &sink);
    [[nodiscard]] Stretch nextStretch(std::int64_t target, InputReader &reader, bool changesAtTimestamps);

    std::span<const RecordExtent> m_extents;
    std::int64_t m_total;
    std::size_t m_extent = 0;
    /// Records of that extent, and instructions of the thread, that lie behind.
    std::int64_t m_taken = 0;
    std::int64_t m_instructions = 0;
    /// Instructions that lie behind in the bundle just ahead, and the part of it last handed over.
    int m_bundleTaken = 0;
    Record m_bundlePart;
    /// It stands where a piece ends and the next begins.
    bool m_isBetweenPieces = true;
    RecordDecoder m_decoder;
};

} // namespace corelane
