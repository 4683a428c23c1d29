#include "core/io/decompress.h"

#include "core/io/inflation.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <vector>

namespace corelane {
namespace {

constexpr std::size_t compressedBlockBytes = std::size_t(64) << 10;

class InflateStream final : public ByteStream {
public:
    InflateStream(std::unique_ptr<ByteStream> source, DeflateWrapper wrapper)
        : m_source(std::move(source)), m_wrapper(wrapper)
    {
        isal_inflate_init(&m_state);
        expectHeader();
    }

    [[nodiscard]] std::uint64_t sourcePosition() const override
    {
        const std::uint64_t unused = m_state.avail_in + std::uint64_t(std::max(m_state.read_in_length, 0) / 8);
        return m_source->sourcePosition() - std::min(unused, m_source->sourcePosition());
    }

private:
    void expectHeader()
    {
        if (m_wrapper != DeflateWrapper::None)
            m_state.crc_flag = m_wrapper == DeflateWrapper::Gzip ? ISAL_GZIP : ISAL_ZLIB;
    }

    bool hasInput()
    {
        if (m_state.avail_in == 0) {
            m_state.avail_in = std::uint32_t(m_source->read(m_input));
            m_state.next_in = reinterpret_cast<std::uint8_t *>(m_input.data());
        }
        return m_state.avail_in > 0;
    }

    /// Like gzip itself, this passes over padding after the last member.
    bool startNextMember()
    {
        constexpr std::uint8_t gzipFirstByte = 0x1f;
        if (m_wrapper != DeflateWrapper::Gzip || !hasInput() || *m_state.next_in != gzipFirstByte)
            return false;
        isal_inflate_reset(&m_state);
        expectHeader();
        return true;
    }

    std::size_t readSome(std::span<char> buffer) override
    {
        const auto room = std::uint32_t(std::min<std::size_t>(buffer.size(), INT32_MAX));
        while (!m_corrupt) {
            if (m_state.block_state == ISAL_BLOCK_FINISH && !startNextMember())
                return 0;
            const bool hadInput = hasInput();
            m_state.next_out = reinterpret_cast<std::uint8_t *>(buffer.data());
            m_state.avail_out = room;
            m_corrupt = isal_inflate(&m_state) != ISAL_DECOMP_OK;
            if (m_state.avail_out < room)
                return room - m_state.avail_out;
            if (!hadInput && m_state.block_state != ISAL_BLOCK_FINISH)
                throw DamagedStream("the compressed data is truncated");
        }
        throw DamagedStream("the compressed data is corrupt");
    }

    std::unique_ptr<ByteStream> m_source;
    DeflateWrapper m_wrapper;
    std::vector<char> m_input = std::vector<char>(compressedBlockBytes);
    inflate_state m_state{};
    bool m_corrupt = false;
};

class ZstdStream final : public ByteStream {
public:
    explicit ZstdStream(std::unique_ptr<ByteStream> source) : m_source(std::move(source)) {}

    [[nodiscard]] std::uint64_t sourcePosition() const override { return m_source->sourcePosition(); }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
        while (output.pos == 0) {
            if (m_pending.pos == m_pending.size)
                m_pending = {m_input.data(), m_source->read(m_input), 0};
            if (m_pending.size == 0 && !m_insideFrame)
                return 0;
            const std::size_t status = ZSTD_decompressStream(m_context.get(), &output, &m_pending);
            if (ZSTD_isError(status) != 0)
                throw DamagedStream(std::string("the compressed data is corrupt: ") + ZSTD_getErrorName(status));
            m_insideFrame = status != 0;
            if (m_pending.size == 0 && output.pos == 0)
                throw DamagedStream("the compressed data is truncated");
        }
        return output.pos;
    }

    std::unique_ptr<ByteStream> m_source;
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> m_context{ZSTD_createDCtx(), &ZSTD_freeDCtx};
    std::vector<char> m_input = std::vector<char>(compressedBlockBytes);
    ZSTD_inBuffer m_pending{};
    bool m_insideFrame = false;
};

} // namespace

std::unique_ptr<ByteStream> inflateStream(std::unique_ptr<ByteStream> source, DeflateWrapper wrapper)
{
    return std::make_unique<InflateStream>(std::move(source), wrapper);
}

std::unique_ptr<ByteStream> zstdStream(std::unique_ptr<ByteStream> source)
{
    return std::make_unique<ZstdStream>(std::move(source));
}

std::unique_ptr<ByteStream> openDecompressed(const std::filesystem::path &file)
{
    const std::string magic = readPrefix(*openFile(file), 4);
    if (magic.starts_with("\x1f\x8b"))
        return limitInflation(inflateStream(openFile(file), DeflateWrapper::Gzip), file);
    if (magic == "\x28\xb5\x2f\xfd")
        return limitInflation(zstdStream(openFile(file)), file);
    return openFile(file);
}

} // namespace corelane
