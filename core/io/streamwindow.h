#pragma once

#include "core/base/job.h"
#include "core/io/bytestream.h"

namespace corelane {

/// Looks ahead in a file of records, out of any gzip or zstd, holding little more than the longest record.
class StreamWindow {
public:
    /// It checks `job` for a stop, and reports to it if there is an `activity`.
    StreamWindow(std::filesystem::path file, const Job &job, std::string_view activity = {});

    /// The next `count` bytes, or fewer at the end or at damage. They last until the next call.
    std::string_view peek(std::size_t count)
    {
        if (m_end - m_begin < count)
            fill(count);
        return {m_buffer.data() + m_begin, std::min(count, m_end - m_begin)};
    }

    /// False if the bytes run out first.
    bool skip(std::uint64_t count);
    /// Going backwards in a compressed file costs reading it again.
    void seek(std::uint64_t offset)
    {
        if (offset >= m_bufferOffset && offset - m_bufferOffset <= m_end)
            m_begin = offset - m_bufferOffset;
        else
            seekOutsideBuffer(offset);
    }

    [[nodiscard]] std::uint64_t offset() const { return m_bufferOffset + m_begin; }
    /// How much of the file on disk is behind.
    [[nodiscard]] std::uint64_t filePosition() const { return m_isPlain ? offset() : m_stream->sourcePosition(); }
    /// Why decompression stopped early, or empty.
    [[nodiscard]] const std::string &damage() const { return m_damage; }

private:
    void fill(std::size_t count);
    void seekOutsideBuffer(std::uint64_t offset);

    std::filesystem::path m_file;
    std::unique_ptr<ByteStream> m_stream;
    bool m_isPlain;
    const Job &m_job;
    std::string_view m_activity;
    std::uint64_t m_fileBytes;
    std::string m_buffer;
    std::uint64_t m_bufferOffset = 0;
    std::size_t m_begin = 0;
    std::size_t m_end = 0;
    std::string m_damage;
};

} // namespace corelane
