#include "core/io/lines.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <algorithm>

namespace corelane {

bool hasLoneReturns(std::string_view text)
{
    const std::string_view lines = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    return lines.find('\r') != std::string_view::npos
        && lines.find_first_of(std::string_view("\n\0", 2)) == std::string_view::npos;
}

void checkLineLength(std::size_t bytes, const std::filesystem::path &file, std::uint64_t offset)
{
    if (bytes > limits::recordBytes)
        throw FileError(file, offset, "a line is longer than the limit of " + formatBytes(limits::recordBytes),
                        "Check that the file is not damaged.");
}

std::size_t PieceReader::read(std::span<char> buffer)
{
    try {
        return m_stream.read(buffer);
    } catch (const DamagedStream &damage) {
        m_damage = damage.what();
        return 0;
    }
}

std::string_view PieceReader::next(std::vector<char> &buffer)
{
    // With what is parsed from it, a piece stays in the core's own cache.
    constexpr std::size_t pieceBytes = std::size_t(256) << 10;
    const bool isFirst = m_stream.position() == 0;
    std::size_t filled = m_rest.size();
    buffer.resize(std::max(buffer.size(), filled));
    std::ranges::copy(m_rest, buffer.begin());
    for (;;) {
        checkLineLength(filled, m_file, m_stream.position() - filled);
        buffer.resize(std::max(buffer.size(), filled + pieceBytes));
        const std::size_t count = read({buffer.data() + filled, pieceBytes});
        const std::size_t newline = std::string_view(buffer.data() + filled, count).rfind('\n');
        const std::string_view all(buffer.data(), filled + count);
        if (count > 0 && newline == std::string_view::npos) {
            filled += count;
            continue;
        }
        const std::string_view piece = all.substr(0, count == 0 ? 0 : filled + newline + 1);
        m_rest = all.substr(piece.size());
        return isFirst ? withoutByteOrderMark(piece) : piece;
    }
}

} // namespace corelane
