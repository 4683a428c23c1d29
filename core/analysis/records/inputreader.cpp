#include "core/analysis/records/inputreader.h"

#include <utility>

namespace corelane {
namespace {

/// With small buffers they hold about 400 MiB. Past that, a thread's chunk is inflated again when it next runs.
constexpr std::size_t restingReaderLimit = 2048;

} // namespace

InputReader::InputReader(const RecordSource &source, std::uint32_t input, std::uint32_t chunk,
                         std::size_t bufferRecords)
    : m_source(source), m_input(input), m_chunk(chunk), m_stream(source.open(input, chunk)), m_buffer(bufferRecords)
{
}

std::span<const Record> InputReader::ahead()
{
    if (m_begin == m_ready && !m_isDrained) {
        if (m_begin > 0)
            std::copy(m_buffer.data() + m_begin, m_buffer.data() + m_end, m_buffer.data());
        m_end -= std::exchange(m_begin, 0);
        m_end += m_stream->read(std::span(m_buffer).subspan(m_end));
        m_isDrained = m_end < m_buffer.size();
        m_ready = m_isDrained ? 0 : m_end - 1;
        while (m_ready > 0 && instructionsIn(m_buffer[m_ready]) == 0)
            --m_ready;
        if (m_ready == 0)
            m_ready = m_end;
    }
    return {m_buffer.data() + m_begin, m_end - m_begin};
}

void InputReader::consume(std::size_t count)
{
    m_begin += count;
    m_offset += std::int64_t(count);
}

void InputReader::skipTo(std::int64_t offset, const Job &job)
{
    while (m_offset < offset && !ahead().empty()) {
        job.checkStop();
        consume(std::min(ready(), std::size_t(offset - m_offset)));
    }
}

std::optional<Record> InputReader::findPc(std::size_t index, const Job &job)
{
    const std::span<const Record> buffered(m_buffer.data() + m_begin + index, m_buffer.data() + m_end);
    if (const auto found = std::ranges::find_if(buffered, givesPc); found != buffered.end())
        return *found;
    if (m_isDrained)
        return std::nullopt;
    if (!m_scout)
        m_scout = std::make_unique<InputReader>(m_source, m_input, m_chunk, m_buffer.size());
    m_scout->skipTo(m_offset + std::int64_t(m_end - m_begin), job);
    for (std::span<const Record> far = m_scout->ahead(); !far.empty(); far = m_scout->ahead()) {
        job.checkStop();
        far = far.first(m_scout->ready());
        const auto found = std::ranges::find_if(far, givesPc);
        m_scout->consume(std::size_t(found - far.begin()));
        if (found != far.end())
            return *found;
    }
    return std::nullopt;
}

ReaderPool::ReaderPool(const RecordSource &source, std::size_t threads)
    : m_source(source), m_bufferRecords(threads <= restingReaderLimit / 4 ? 17'000 : 4096)
{
    for (ThreadIndex thread = 0; thread < threads; ++thread) {
        for (const RecordExtent &extent : source.extentsOf(thread)) {
            std::int64_t &end = m_chunkEnds[{extent.input, extent.chunk}];
            end = std::max(end, extent.offset + extent.records);
        }
    }
}

std::unique_ptr<InputReader> ReaderPool::borrow(const RecordExtent &extent, std::int64_t taken, const Job &job)
{
    const Chunk chunk{extent.input, extent.chunk};
    std::unique_ptr<InputReader> reader;
    {
        const std::scoped_lock lock(m_mutex);
        const auto after = m_resting.upper_bound({chunk, extent.offset + taken});
        if (after != m_resting.begin() && std::prev(after)->first.first == chunk)
            reader = std::move(m_resting.extract(std::prev(after)).mapped());
    }
    if (!reader)
        reader = std::make_unique<InputReader>(m_source, extent.input, extent.chunk, m_bufferRecords);
    reader->skipTo(extent.offset + taken, job);
    return reader;
}

void ReaderPool::giveBack(std::unique_ptr<InputReader> reader)
{
    const Chunk chunk{reader->input(), reader->chunk()};
    const std::int64_t offset = reader->offset();
    const std::scoped_lock lock(m_mutex);
    if (offset < m_chunkEnds.at(chunk) && m_resting.size() < restingReaderLimit)
        m_resting.try_emplace({chunk, offset}, std::move(reader));
}

} // namespace corelane
