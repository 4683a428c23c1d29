#include "core/io/streamwindow.h"

#include "core/io/decompress.h"
#include "core/io/filestamp.h"

#include <cstring>
#include <utility>

namespace corelane {

StreamWindow::StreamWindow(std::filesystem::path file, const Job &job, std::string_view activity)
    : m_file(std::move(file)), m_stream(openDecompressed(m_file)),
      m_isPlain(readPrefix(*openFile(m_file), 8) == readPrefix(*openDecompressed(m_file), 8)), m_job(job),
      m_activity(activity), m_fileBytes(stampOf(m_file).bytes), m_buffer(std::size_t(256) << 10, '\0')
{
}

void StreamWindow::seekOutsideBuffer(std::uint64_t offset)
{
    // The system refuses to read near the largest offset.
    offset = std::min<std::uint64_t>(offset, INT64_MAX / 2);
    if (m_isPlain || offset < m_bufferOffset) {
        m_stream = m_isPlain ? openFile(m_file, offset) : openDecompressed(m_file);
        m_bufferOffset = m_isPlain ? offset : 0;
        m_begin = m_end = 0;
    }
    skip(offset - m_bufferOffset - m_begin);
}

bool StreamWindow::skip(std::uint64_t count)
{
    while (count > m_end - m_begin) {
        count -= m_end - m_begin;
        m_begin = m_end;
        if (peek(1).empty())
            return false;
    }
    m_begin += count;
    return true;
}

void StreamWindow::fill(std::size_t count)
{
    std::memmove(m_buffer.data(), m_buffer.data() + m_begin, m_end - m_begin);
    m_bufferOffset += m_begin;
    m_end -= std::exchange(m_begin, 0);
    try {
        while (m_end < count) {
            m_job.checkStop();
            // It grows with the bytes that are there, not with those that a length field claims.
            if (m_end == m_buffer.size())
                m_buffer.resize(std::min(2 * m_end, count));
            const std::size_t added = m_stream->read(std::span(m_buffer).subspan(m_end));
            if (added == 0)
                break;
            m_end += added;
        }
    } catch (const DamagedStream &cause) {
        m_damage = cause.what();
    }
    if (!m_activity.empty())
        m_job.report(m_activity, filePosition(), m_fileBytes);
}

} // namespace corelane
