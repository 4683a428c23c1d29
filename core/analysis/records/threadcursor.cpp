#include "core/analysis/records/threadcursor.h"

#include "core/base/error.h"

namespace corelane {
namespace {

using Flow = RecordTool::Flow;

/// Bit n is set if records of type n are instructions, so that counting them takes no branch.
constexpr std::uint64_t instructionTypes = [] {
    std::uint64_t types = 0;
    for (unsigned type = 0; type <= unsigned(RecordType::Last); ++type)
        types |= std::uint64_t(isInstruction(RecordType(type))) << type;
    return types;
}();

/// The shortest start of `records` that holds `wanted` instructions, or as many as it can without splitting a bundle.
std::pair<std::size_t, std::int64_t> takeInstructions(std::span<const Record> records, std::int64_t wanted)
{
    std::size_t index = 0;
    std::int64_t count = 0;
    for (; index < records.size() && count < wanted; ++index) {
        const Record &record = records[index];
        if (record.type == RecordType::Bundle) [[unlikely]] {
            if (instructionsIn(record) > wanted - count)
                break;
            count += instructionsIn(record);
        }
        count += std::int64_t((instructionTypes >> (unsigned(record.type) % 64)) & unsigned(record.size != 0));
    }
    return {index, count};
}

/// Where the next piece begins among the records that follow a piece's last instruction, if it does.
std::optional<std::size_t> findCut(std::span<const Record> records, bool changesAtTimestamps)
{
    std::optional<std::size_t> lastTimestamp;
    for (std::size_t index = 0; index < records.size(); ++index) {
        const Record &record = records[index];
        if (instructionsIn(record) > 0 || record.type == RecordType::Encoding || record.is(Marker::BranchTarget))
            return lastTimestamp.value_or(index);
        if (changesAtTimestamps && record.is(Marker::Timestamp))
            lastTimestamp = index;
    }
    return std::nullopt;
}

} // namespace

std::int64_t instructionCountOf(const RecordSource &source, ThreadIndex thread)
{
    const std::span<const RecordExtent> extents = source.extentsOf(thread);
    return extents.empty() ? 0 : extents.back().firstInstruction + extents.back().instructions;
}

ThreadCursor::ThreadCursor(const RecordSource &source, ThreadIndex thread)
    : m_extents(source.extentsOf(thread)), m_total(instructionCountOf(source, thread))
{
    if (!m_extents.empty())
        enter(0);
}

Flow ThreadCursor::read(InstructionRange piece, const Reading &reading, const Sink &sink)
{
    if (m_extents.empty())
        return Flow::Continue;
    seek(piece.first, reading);
    // The thread's last piece takes all that is left.
    const std::int64_t end = piece.first + piece.count;
    return advance(end < m_total ? end : INT64_MAX, reading, sink);
}

void ThreadCursor::enter(std::size_t extent)
{
    m_extent = extent;
    m_taken = 0;
    m_bundleTaken = 0;
    m_instructions = m_extents[extent].firstInstruction;
    m_decoder.enter(m_extents[extent]);
}

void ThreadCursor::seek(std::int64_t first, const Reading &reading)
{
    if (m_isBetweenPieces && m_instructions == first)
        return;
    const auto later = std::ranges::lower_bound(m_extents, first, {}, &RecordExtent::firstInstruction);
    const std::size_t extent = later == m_extents.begin() ? 0 : std::size_t(later - m_extents.begin()) - 1;
    if (first <= m_instructions || extent > m_extent) {
        m_decoder = {};
        enter(extent);
    }
    if (first > 0)
        advance(first, reading, nullptr);
}

Flow ThreadCursor::advance(std::int64_t target, const Reading &reading, const Sink &sink)
{
    m_isBetweenPieces = false;
    Flow flow = Flow::Continue;
    while (flow == Flow::Continue && !m_isBetweenPieces) {
        if (m_taken < m_extents[m_extent].records) {
            std::unique_ptr<InputReader> reader = reading.readers.borrow(m_extents[m_extent], m_taken, reading.job);
            flow = advanceInExtent(target, *reader, reading, sink);
            reading.readers.giveBack(std::move(reader));
        } else if (m_instructions < target && m_extent + 1 < m_extents.size()) {
            enter(m_extent + 1);
        } else {
            m_isBetweenPieces = true;
        }
    }
    return flow;
}

Flow ThreadCursor::advanceInExtent(std::int64_t target, InputReader &reader, const Reading &reading, const Sink &sink)
{
    const RecordExtent &extent = m_extents[m_extent];
    RecordBatch batch{.position = {.workload = reading.source.inputs()[extent.input].workload, .input = extent.input}};
    batch.nextPcAt = [&](std::size_t index) -> std::uint64_t {
        // What is left of a split bundle is still the reader's first record.
        const std::optional<Record> next = reader.findPc(m_bundleTaken > 0 ? 0 : index + 1, reading.job);
        RecordDecoder state = m_decoder;
        state.pass(batch.raw.first(index + 1));
        return next ? state.pcOf(*next) : 0;
    };
    Flow flow = Flow::Continue;
    while (flow == Flow::Continue && !m_isBetweenPieces && m_taken < extent.records) {
        reading.job.checkStop();
        if (reader.ahead().empty())
            throw FileError(reading.source.inputs()[extent.input].path, std::nullopt,
                            "it has fewer records than when it was indexed", "Open the trace again.");
        const Stretch stretch = nextStretch(target, reader, reading.changesAtTimestamps);
        batch.raw = stretch.records;
        batch.position.instructions = m_instructions;
        batch.position.records = extent.firstRecord + m_taken;
        if (sink && !batch.raw.empty())
            flow = sink(batch, stretch.instructions, m_decoder);
        m_decoder.pass(batch.raw);
        const std::size_t finished = m_bundleTaken > 0 ? 0 : batch.raw.size();
        reader.consume(finished);
        m_taken += std::int64_t(finished);
        m_instructions += stretch.instructions;
        m_isBetweenPieces = stretch.endsPiece;
    }
    return flow;
}

ThreadCursor::Stretch ThreadCursor::nextStretch(std::int64_t target, InputReader &reader, bool changesAtTimestamps)
{
    std::span<const Record> own = reader.ahead();
    own = own.first(std::min({own.size(), reader.ready() + 1, std::size_t(m_extents[m_extent].records - m_taken)}));
    const std::span<const Record> ready = own.first(std::min(own.size(), reader.ready()));
    const std::int64_t wanted = target - m_instructions;

    const int bundled = own.front().type == RecordType::Bundle ? instructionsIn(own.front()) : 0;
    if (wanted > 0 && (m_bundleTaken > 0 || bundled > wanted)) {
        const auto count = int(std::min<std::int64_t>(wanted, bundled - m_bundleTaken));
        m_bundlePart = partOfBundle(own.front(), m_bundleTaken, count);
        m_bundleTaken = (m_bundleTaken + count) % bundled;
        return {{&m_bundlePart, 1}, count};
    }
    const auto [length, instructions] = takeInstructions(ready, wanted);
    if (instructions < wanted)
        return {ready.first(length), instructions};
    const std::optional<std::size_t> cut = findCut(own.subspan(length), changesAtTimestamps);
    return {cut ? own.first(length + *cut) : ready, instructions, cut.has_value()};
}

} // namespace corelane
