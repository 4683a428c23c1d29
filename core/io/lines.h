#pragma once

#include "core/base/damagelog.h"
#include "core/io/bytestream.h"

#include <vector>

namespace corelane {

inline constexpr Damage loneReturns{"its lines end in a carriage return alone", "Save it with LF or CRLF line ends."};

/// Whether `text` is several lines that only carriage returns keep apart.
[[nodiscard]] bool hasLoneReturns(std::string_view text);

[[nodiscard]] inline std::string_view withoutByteOrderMark(std::string_view text)
{
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

/// Takes the first line off `text`, and returns it without its line end.
[[nodiscard]] inline std::string_view takeLine(std::string_view &text)
{
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    while (line.ends_with('\r'))
        line.remove_suffix(1);
    return line;
}

/// Throws `FileError` if the line at `offset` has more bytes than `limits::recordBytes`.
void checkLineLength(std::size_t bytes, const std::filesystem::path &file, std::uint64_t offset);

/// Cuts a stream of text into pieces of whole lines, without any byte order mark.
class PieceReader {
public:
    PieceReader(ByteStream &stream, std::filesystem::path file) : m_stream(stream), m_file(std::move(file)) {}

    /// The next piece, which lies in `buffer` and ends with a newline. Empty at the end of the stream or at damage.
    /// Throws `FileError` at a line longer than `limits::recordBytes`.
    std::string_view next(std::vector<char> &buffer);

    /// The bytes after the last piece: at the end, a line that has no line end.
    [[nodiscard]] std::string_view rest() const { return m_rest; }
    [[nodiscard]] std::uint64_t offsetOfRest() const { return m_stream.position() - m_rest.size(); }
    /// Why the stream stopped early, or empty.
    [[nodiscard]] const std::string &damage() const { return m_damage; }

private:
    std::size_t read(std::span<char> buffer);

    ByteStream &m_stream;
    std::filesystem::path m_file;
    std::string m_rest;
    std::string m_damage;
};

} // namespace corelane
