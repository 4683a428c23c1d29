#include "core/formats/perf/source.h"

#include "core/io/decompress.h"

#include <cstring>

namespace corelane::perf {
namespace {

constexpr std::size_t windowBytes = std::size_t(256) << 10;

} // namespace

Source::Source(std::filesystem::path file)
    : m_file(std::move(file)), m_stream(openDecompressed(m_file)),
      m_isPlain(readPrefix(*openFile(m_file), 8) == readPrefix(*openDecompressed(m_file), 8)), m_window(windowBytes)
{
}

void Source::fill(std::size_t count)
{
    std::memmove(m_window.data(), m_window.data() + m_used, m_filled - m_used);
    m_windowStart += m_used;
    m_filled -= std::exchange(m_used, 0);
    m_window.resize(std::max(m_window.size(), count));
    try {
        // Damage is thrown only by the read after the last good byte.
        for (std::size_t added = 1; added > 0 && m_filled < count; m_filled += added)
            added = m_stream->read(std::span(m_window).subspan(m_filled));
    } catch (const DamagedStream &damage) {
        m_damage = damage.what();
    }
}

void Source::seek(std::uint64_t offset, const Job &job)
{
    offset = std::min<std::uint64_t>(offset, INT64_MAX / 2);
    if (offset < m_windowStart || (m_isPlain && offset > m_windowStart + m_filled)) {
        m_stream = m_isPlain ? openFile(m_file, offset) : openDecompressed(m_file);
        m_windowStart = m_isPlain ? offset : 0;
        m_used = m_filled = 0;
    }
    while (offset > m_windowStart + m_filled) {
        job.checkStop();
        m_used = m_filled;
        if (peek(1).empty())
            return;
    }
    m_used = offset - m_windowStart;
}

} // namespace corelane::perf
