#include "core/io/compress.h"

#include <zstd.h>

namespace corelane {

ZstdWriter::ZstdWriter(ByteSink sink)
    : m_sink(std::move(sink)), m_context(ZSTD_createCCtx(), &ZSTD_freeCCtx), m_block(ZSTD_CStreamOutSize())
{
    ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(m_context.get(), ZSTD_c_checksumFlag, 1);
}

void ZstdWriter::compress(std::string_view bytes, bool isLast)
{
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (bool isDone = false; !isDone;) {
        ZSTD_outBuffer output{m_block.data(), m_block.size(), 0};
        const std::size_t left =
            ZSTD_compressStream2(m_context.get(), &output, &input, isLast ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(left) != 0)
            throw std::bad_alloc();
        m_sink({m_block.data(), output.pos});
        isDone = isLast ? left == 0 : input.pos == input.size;
    }
}

} // namespace corelane
