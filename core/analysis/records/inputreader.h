#pragma once

#include "core/base/job.h"
#include "core/trace/records.h"

#include <map>
#include <mutex>
#include <optional>

namespace corelane {

/// Whether the record gives a next trace pc.
[[nodiscard]] inline bool givesPc(const Record &record)
{
    return isInstruction(record.type) || (record.type == RecordType::Bundle && record.size > 0)
        || record.is(Marker::KernelEvent) || record.is(Marker::HardwareEvent);
}

/// A place in an input, and the records just ahead of it.
class InputReader {
public:
    InputReader(const RecordSource &source, std::uint32_t input, std::uint32_t chunk, std::size_t bufferRecords);

    [[nodiscard]] std::uint32_t input() const { return m_input; }
    [[nodiscard]] std::uint32_t chunk() const { return m_chunk; }
    /// How many records it is past the start of `chunk`.
    [[nodiscard]] std::int64_t offset() const { return m_offset; }

    /// Inflates more if nothing is `ready`. Empty only at the end of the input.
    [[nodiscard]] std::span<const Record> ahead();
    /// How many of those `ahead` may be consumed. The rest, from their last instruction on, is held back, so that
    /// what lies between two instructions is seen whole and the next pc is at hand.
    [[nodiscard]] std::size_t ready() const { return m_ready - m_begin; }
    void consume(std::size_t count);
    void skipTo(std::int64_t offset, const Job &job);

    /// The first record that `givesPc`, from number `index` of those `ahead` to the end of the input.
    [[nodiscard]] std::optional<Record> findPc(std::size_t index, const Job &job);

private:
    const RecordSource &m_source;
    std::uint32_t m_input;
    std::uint32_t m_chunk;
    std::unique_ptr<RecordStream> m_stream;
    std::vector<Record> m_buffer;
    std::size_t m_begin = 0;
    std::size_t m_ready = 0;
    std::size_t m_end = 0;
    std::int64_t m_offset = 0;
    bool m_isDrained = false;
    /// Looks beyond the buffer, as in a long `rep` instruction. It only moves forward.
    std::unique_ptr<InputReader> m_scout;
};

/// Keeps readers where they stopped, so that a thread's bytes are inflated once however often it changes cores.
/// Any thread may call it.
class ReaderPool {
public:
    ReaderPool(const RecordSource &source, std::size_t threads);

    /// A reader at record number `taken` of the extent.
    [[nodiscard]] std::unique_ptr<InputReader> borrow(const RecordExtent &extent, std::int64_t taken, const Job &job);
    void giveBack(std::unique_ptr<InputReader> reader);

private:
    using Chunk = std::pair<std::uint32_t, std::uint32_t>;

    const RecordSource &m_source;
    std::size_t m_bufferRecords;
    /// The offset past which no thread has records.
    std::map<Chunk, std::int64_t> m_chunkEnds;
    std::mutex m_mutex;
    std::map<std::pair<Chunk, std::int64_t>, std::unique_ptr<InputReader>> m_resting;
};

} // namespace corelane
