#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace corelane::perf {

/// Gives scattered pieces of an uncompressed file, without copying all that lies between them.
class SparseFile {
public:
    /// A mapped file that shrinks ends the process, so only a child may ask for a mapping. Throws `FileError`.
    SparseFile(std::filesystem::path path, bool mayMap);
    ~SparseFile();
    SparseFile(const SparseFile &) = delete;
    SparseFile &operator=(const SparseFile &) = delete;

    [[nodiscard]] std::uint64_t size() const { return m_size; }
    /// Fewer bytes where the file ends. They last until the next call.
    std::string_view bytesAt(std::uint64_t offset, std::size_t count);

private:
    std::filesystem::path m_path;
    int m_descriptor;
    std::uint64_t m_size = 0;
    const char *m_mapping = nullptr;
    std::string m_buffer;
    std::uint64_t m_bufferOffset = 0;
    /// The kernel has been told to read ahead or, for a mapping, to let go up to here.
    std::uint64_t m_advisedUpTo = 0;
};

} // namespace corelane::perf
