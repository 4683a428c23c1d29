#pragma once

#include "core/base/job.h"
#include "core/io/bytestream.h"

#include <vector>

namespace corelane::perf {

/// A file's content, out of any gzip or zstd, seen through a window that slides along it.
class Source {
public:
    explicit Source(std::filesystem::path file);

    /// The next `count` bytes, or fewer at the end. They last until the next call of anything here.
    [[nodiscard]] std::string_view peek(std::size_t count)
    {
        if (m_filled - m_used < count)
            fill(count);
        return {m_window.data() + m_used, std::min(count, m_filled - m_used)};
    }

    /// Going backwards in a compressed file costs reading it again.
    void seek(std::uint64_t offset, const Job &job);

    [[nodiscard]] std::uint64_t offset() const { return m_windowStart + m_used; }
    /// How much of the file on disk is behind, for progress.
    [[nodiscard]] std::uint64_t filePosition() const { return m_isPlain ? offset() : m_stream->sourcePosition(); }
    /// Why a compressed file's content ends early, or empty.
    [[nodiscard]] const std::string &damage() const { return m_damage; }

private:
    void fill(std::size_t count);

    std::filesystem::path m_file;
    std::unique_ptr<ByteStream> m_stream;
    bool m_isPlain;
    std::vector<char> m_window;
    std::uint64_t m_windowStart = 0;
    std::size_t m_used = 0;
    std::size_t m_filled = 0;
    std::string m_damage;
};

} // namespace corelane::perf
