#include "core/formats/perf/sparsefile.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace corelane::perf {

SparseFile::SparseFile(std::filesystem::path path, bool mayMap)
    : m_path(std::move(path)), m_descriptor(::open(m_path.c_str(), O_RDONLY | O_CLOEXEC))
{
    if (m_descriptor < 0)
        throw FileError(m_path, {}, std::generic_category().message(errno), "Check the path and its permissions.");
    m_size = std::uint64_t(std::max<off_t>(0, ::lseek(m_descriptor, 0, SEEK_END)));
    if (void *mapping = mayMap ? ::mmap(nullptr, m_size, PROT_READ, MAP_PRIVATE, m_descriptor, 0) : MAP_FAILED;
        mapping != MAP_FAILED)
        m_mapping = static_cast<const char *>(mapping);
}

SparseFile::~SparseFile()
{
    if (m_mapping)
        ::munmap(const_cast<char *>(m_mapping), m_size);
    ::close(m_descriptor);
}

std::string_view SparseFile::bytesAt(std::uint64_t offset, std::size_t count)
{
    constexpr std::uint64_t stretchBytes = std::uint64_t(4) << 20;
    offset = std::min(offset, m_size);
    if (m_mapping) {
        // Pages that are behind would count as this process's memory until it ends.
        if (const std::uint64_t behind = offset / stretchBytes * stretchBytes; behind > m_advisedUpTo) {
            ::madvise(const_cast<char *>(m_mapping) + m_advisedUpTo, behind - m_advisedUpTo, MADV_DONTNEED);
            m_advisedUpTo = behind;
        }
        return std::string_view(m_mapping, m_size).substr(offset, count);
    }
    if (offset < m_bufferOffset || offset + count > m_bufferOffset + m_buffer.size()) {
        // The kernel takes scattered reads for random ones, and would fetch each from the disk by itself.
        if (offset + stretchBytes > m_advisedUpTo) {
            m_advisedUpTo = std::max(m_advisedUpTo, offset);
            ::posix_fadvise(m_descriptor, off_t(m_advisedUpTo), stretchBytes / 32, POSIX_FADV_WILLNEED);
            m_advisedUpTo += stretchBytes / 32;
        }
        constexpr std::size_t leastBytes = 1024;
        m_buffer.resize(std::max(count, leastBytes));
        const ssize_t got = ::pread(m_descriptor, m_buffer.data(), m_buffer.size(), off_t(offset));
        if (got < 0)
            throw FileError(m_path, offset, std::generic_category().message(errno),
                            "Give a regular file that stays readable.");
        m_buffer.resize(std::size_t(got));
        m_bufferOffset = offset;
    }
    return std::string_view(m_buffer).substr(offset - m_bufferOffset, count);
}

} // namespace corelane::perf
