#include "core/io/streamwindow.h"

#include "core/io/decompress.h"

#include <cstring>
#include <utility>

namespace corelane {

StreamWindow::StreamWindow(const std::filesystem::path &file, const Job &job, std::string_view activity)
    : m_stream(openDecompressed(file)), m_job(job), m_activity(activity), m_buffer(std::size_t(256) << 10, '\0')
{
    std::error_code ignored;
    m_fileBytes = std::filesystem::file_size(file, ignored);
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
    m_job.report(m_activity, m_stream->sourcePosition(), m_fileBytes);
}

} // namespace corelane
