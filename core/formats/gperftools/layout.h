#pragma once

#include "core/io/cursor.h"

#include <optional>
#include <string_view>

// A profile is an array of slots, the words of the profiled machine, followed by its memory map as text:
//
//     header   0, 3, version 0, period in microseconds, 0
//     records  count, depth, that many addresses from the leaf up
//     trailer  0, 1, 0
namespace corelane::gperftools {

inline constexpr std::size_t headerSlots = 5;

class SlotReader {
public:
    /// Reads `bytes` in the width and byte order in which they begin 0, 3, if there is one.
    [[nodiscard]] static std::optional<SlotReader> of(std::string_view bytes);

    [[nodiscard]] std::size_t offset() const { return m_cursor.offset(); }
    [[nodiscard]] std::size_t slotsLeft() const { return m_cursor.left() / m_width; }
    [[nodiscard]] std::string_view rest() const { return m_cursor.rest(); }
    std::uint64_t next() { return m_width == 8 ? m_cursor.read<std::uint64_t>() : m_cursor.read<std::uint32_t>(); }
    /// Moves past the trailer if it comes next.
    bool skipTrailer();

private:
    SlotReader(Cursor cursor, std::size_t width) : m_cursor(cursor), m_width(width) {}

    Cursor m_cursor;
    std::size_t m_width;
};

struct TextLine {
    enum class Kind { Unknown, Build, Code, Data };

    Kind kind = Kind::Unknown;
    /// The path of a mapping, or what `$build` stands for.
    std::string_view text;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
};

/// `line` is without its end.
[[nodiscard]] TextLine parseTextLine(std::string_view line);

} // namespace corelane::gperftools
