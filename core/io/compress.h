#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

struct ZSTD_CCtx_s;

namespace corelane {

using ByteSink = std::function<void(std::string_view)>;

/// Writes one zstd frame with a checksum, favouring speed. `zstdStream` reads it.
class ZstdWriter {
public:
    explicit ZstdWriter(ByteSink sink);

    void write(std::string_view bytes) { compress(bytes, false); }
    void finish() { compress({}, true); }

private:
    void compress(std::string_view bytes, bool isLast);

    ByteSink m_sink;
    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s *)> m_context;
    std::vector<char> m_block;
};

} // namespace corelane
