#include "core/io/blockcodecs.h"

#include "core/base/limits.h"
#include "core/io/cursor.h"

#include <isa-l/crc.h>
#include <lz4frame.h>
#include <snappy.h>

#include <vector>

namespace corelane {
namespace {

class Lz4Stream final : public ByteStream {
public:
    explicit Lz4Stream(std::unique_ptr<ByteStream> source) : m_source(std::move(source))
    {
        LZ4F_dctx *context = nullptr;
        if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0)
            throw std::bad_alloc();
        m_context.reset(context);
    }

    [[nodiscard]] std::uint64_t sourcePosition() const override { return m_source->sourcePosition(); }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        for (;;) {
            if (m_pending.empty())
                m_pending = {m_input.data(), m_source->read(m_input)};
            if (m_pending.empty() && !m_insideFrame)
                return 0;
            std::size_t written = buffer.size();
            // A call that fails disowns all that it wrote, so give it no more than the next block.
            std::size_t used = std::min(m_pending.size(), m_wanted);
            const std::size_t status =
                LZ4F_decompress(m_context.get(), buffer.data(), &written, m_pending.data(), &used, nullptr);
            if (LZ4F_isError(status) != 0)
                throw DamagedStream(std::string("the compressed data is corrupt: ") + LZ4F_getErrorName(status));
            if (m_pending.empty() && written == 0)
                throw DamagedStream("the compressed data is truncated");
            m_pending.remove_prefix(used);
            m_insideFrame = status != 0;
            m_wanted = std::max<std::size_t>(status, 1);
            if (written > 0)
                return written;
        }
    }

    std::unique_ptr<ByteStream> m_source;
    std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> m_context{nullptr,
                                                                                   &LZ4F_freeDecompressionContext};
    std::vector<char> m_input = std::vector<char>(std::size_t(64) << 10);
    std::string_view m_pending;
    std::size_t m_wanted = 1;
    bool m_insideFrame = false;
};

// A block is a type byte, a 24-bit length and that many bytes.
class SnappyStream final : public ByteStream {
public:
    explicit SnappyStream(std::unique_ptr<ByteStream> source) : m_source(std::move(source)) {}

    [[nodiscard]] std::uint64_t sourcePosition() const override { return m_source->sourcePosition(); }

private:
    enum BlockType { Compressed, Plain, CompressedUnchecked, PlainUnchecked, FirstSkippable = 0x80 };

    static std::uint32_t maskedCrc(std::string &bytes)
    {
        const std::uint32_t crc = ~crc32_iscsi(reinterpret_cast<unsigned char *>(bytes.data()), int(bytes.size()), ~0U);
        return std::rotr(crc, 15) + 0xa282ead8;
    }

    void decode(unsigned type)
    {
        const bool hasCrc = type == Compressed || type == Plain;
        if (type > PlainUnchecked || (hasCrc && m_block.size() < sizeof(std::uint32_t)))
            throw DamagedStream("the compressed data is corrupt");
        Cursor block(m_block);
        const std::uint32_t crc = hasCrc ? block.read<std::uint32_t>() : 0;
        const std::string_view data = block.rest();
        std::size_t length = 0;
        if (type == Plain || type == PlainUnchecked)
            m_output = data;
        else if (!snappy::GetUncompressedLength(data.data(), data.size(), &length) || length > limits::recordBytes
                 || !snappy::Uncompress(data.data(), data.size(), &m_output))
            throw DamagedStream("the compressed data is corrupt");
        if (hasCrc && crc != maskedCrc(m_output))
            throw DamagedStream("the compressed data fails its checksum");
        m_pending = m_output;
    }

    std::size_t readSome(std::span<char> buffer) override
    {
        while (m_pending.empty()) {
            std::array<char, 4> bytes{};
            const std::size_t count = m_source->read(bytes);
            if (count == 0)
                return 0;
            const auto head = Cursor({bytes.data(), bytes.size()}).read<std::uint32_t>();
            m_block.resize(head >> 8);
            if (count < bytes.size() || m_source->read(m_block) < m_block.size())
                throw DamagedStream("the compressed data is truncated");
            if ((head & 0xff) < FirstSkippable)
                decode(head & 0xff);
        }
        const std::size_t count = m_pending.copy(buffer.data(), buffer.size());
        m_pending.remove_prefix(count);
        return count;
    }

    std::unique_ptr<ByteStream> m_source;
    std::string m_block;
    std::string m_output;
    std::string_view m_pending;
};

} // namespace

std::unique_ptr<ByteStream> lz4Stream(std::unique_ptr<ByteStream> source)
{
    return std::make_unique<Lz4Stream>(std::move(source));
}

std::unique_ptr<ByteStream> snappyStream(std::unique_ptr<ByteStream> source)
{
    return std::make_unique<SnappyStream>(std::move(source));
}

} // namespace corelane
