#include "core/io/bytestream.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

namespace corelane {
namespace {

class FileStream final : public ByteStream {
public:
    FileStream(const std::filesystem::path &file, std::uint64_t offset, std::uint64_t length)
        : m_path(file), m_offset(offset), m_left(length)
    {
        m_handle.reset(std::fopen(file.c_str(), "rbe"));
        if (!m_handle)
            throw FileError(file, {}, std::generic_category().message(errno), "Check the path and its permissions.");
    }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        const auto wanted = std::min<std::uint64_t>(buffer.size(), m_left);
        const ssize_t count = ::pread(fileno(m_handle.get()), buffer.data(), wanted, off_t(m_offset));
        if (count < 0)
            throw FileError(m_path, m_offset, std::generic_category().message(errno),
                            "Give a regular file that stays readable.");
        m_offset += std::uint64_t(count);
        m_left -= std::uint64_t(count);
        return std::size_t(count);
    }

    std::filesystem::path m_path;
    std::unique_ptr<std::FILE, int (*)(std::FILE *)> m_handle{nullptr, &std::fclose};
    std::uint64_t m_offset;
    std::uint64_t m_left;
};

/// Opening a file again for each block costs as much as reading the block, so the first few streams hold theirs.
class BriefFileStream final : public ByteStream {
public:
    BriefFileStream(std::filesystem::path file, std::uint64_t offset, std::uint64_t length)
        : m_path(std::move(file)), m_offset(offset), m_left(length)
    {
    }

    ~BriefFileStream() override
    {
        if (m_holdsFile)
            --heldFiles();
    }

private:
    static constexpr int mostHeldFiles = 32;

    static std::atomic<int> &heldFiles()
    {
        static std::atomic<int> count;
        return count;
    }

    std::size_t readSome(std::span<char> buffer) override
    {
        if (m_left == 0)
            return 0;
        if (!m_file)
            m_file.emplace(m_path, m_offset, m_left);
        const std::size_t count = m_file->read(buffer);
        m_offset += count;
        m_left = count < buffer.size() ? 0 : m_left - count;
        m_holdsFile = m_holdsFile || ++heldFiles() <= mostHeldFiles;
        if (!m_holdsFile) {
            --heldFiles();
            m_file.reset();
        }
        return count;
    }

    std::filesystem::path m_path;
    std::uint64_t m_offset;
    std::uint64_t m_left;
    std::optional<FileStream> m_file;
    bool m_holdsFile = false;
};

class MemoryStream final : public ByteStream {
public:
    explicit MemoryStream(std::string_view bytes) : m_bytes(bytes) {}

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        const std::size_t count = m_bytes.copy(buffer.data(), buffer.size());
        m_bytes.remove_prefix(count);
        return count;
    }

    std::string_view m_bytes;
};

} // namespace

std::size_t ByteStream::read(std::span<char> buffer)
{
    std::size_t filled = 0;
    while (filled < buffer.size() && !m_damage) {
        try {
            const std::size_t count = readSome(buffer.subspan(filled));
            if (count == 0)
                break;
            filled += count;
        } catch (const DamagedStream &) {
            m_damage = std::current_exception();
        }
    }
    if (filled == 0 && m_damage)
        std::rethrow_exception(m_damage);
    m_position += filled;
    return filled;
}

std::unique_ptr<ByteStream> openFile(const std::filesystem::path &file, std::uint64_t offset, std::uint64_t length)
{
    return std::make_unique<FileStream>(file, offset, length);
}

std::unique_ptr<ByteStream> openFileBriefly(const std::filesystem::path &file, std::uint64_t offset,
                                            std::uint64_t length)
{
    return std::make_unique<BriefFileStream>(file, offset, length);
}

std::unique_ptr<ByteStream> openMemory(std::string_view bytes)
{
    return std::make_unique<MemoryStream>(bytes);
}

std::string readPrefix(ByteStream &stream, std::size_t count)
{
    std::string bytes(count, '\0');
    try {
        bytes.resize(stream.read(bytes));
    } catch (const DamagedStream &) {
        bytes.clear();
    }
    return bytes;
}

WholeStream readWhole(ByteStream &stream, const std::filesystem::path &file)
{
    WholeStream whole;
    // A size that doubles to just the limit, so that the last growth does not overshoot it.
    std::vector<char> block(std::size_t(1) << 16);
    try {
        while (const std::size_t count = stream.read(block)) {
            if (whole.bytes.size() + count > limits::heldBytes)
                throw FileError(file, {}, "its content is over the limit of " + formatBytes(limits::heldBytes),
                                "Record a shorter run.");
            whole.bytes.append(block.data(), count);
        }
    } catch (const DamagedStream &damage) {
        whole.damage = damage.what();
    }
    return whole;
}

} // namespace corelane
