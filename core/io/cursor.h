#pragma once

#include "core/base/error.h"

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace corelane {

/// A read passed the end of a `Cursor`. Readers catch it and say what was cut short.
class Overrun : public Error {
public:
    Overrun() : Error("a field runs past the end of its record") {}
};

/// Reads fields from bytes in memory, never past their end.
class Cursor {
public:
    explicit Cursor(std::string_view bytes, std::endian order = std::endian::little) : m_bytes(bytes), m_order(order) {}

    [[nodiscard]] std::size_t offset() const { return m_offset; }
    [[nodiscard]] std::size_t left() const { return m_bytes.size() - m_offset; }
    [[nodiscard]] std::string_view rest() const { return m_bytes.substr(m_offset); }

    [[gnu::always_inline]] std::string_view bytes(std::uint64_t count)
    {
        if (count > left())
            overrun();
        const std::string_view taken(m_bytes.data() + m_offset, count);
        m_offset += count;
        return taken;
    }

    template<std::integral Number>
    [[gnu::always_inline]] Number read()
    {
        Number value = 0;
        std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
        return m_order == std::endian::native ? value : swapped(value);
    }

    /// Reads a count of entries, and checks that so many of at least `entryBytes` each can follow.
    template<std::unsigned_integral Number>
    [[gnu::always_inline]] Number readCount(std::size_t entryBytes)
    {
        const auto count = read<Number>();
        if (count > left() / entryBytes)
            throw Overrun();
        return count;
    }

    /// A cursor over the next `count` bytes, which this one moves past.
    [[gnu::always_inline]] Cursor take(std::uint64_t count) { return Cursor(bytes(count), m_order); }
    void skip(std::uint64_t count) { bytes(count); }

    void seek(std::uint64_t offset)
    {
        if (offset > m_bytes.size())
            throw Overrun();
        m_offset = offset;
    }

private:
    // These two stay out of line, so that a read is a few instructions.
    [[noreturn, gnu::noinline, gnu::cold]] static void overrun() { throw Overrun(); }

    template<std::integral Number>
    [[gnu::noinline]] static Number swapped(Number value)
    {
        auto raw = std::bit_cast<std::array<char, sizeof(Number)>>(value);
        std::ranges::reverse(raw);
        return std::bit_cast<Number>(raw);
    }

    std::string_view m_bytes;
    std::size_t m_offset = 0;
    std::endian m_order;
};

} // namespace corelane
