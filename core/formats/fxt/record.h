#pragma once

#include "core/base/idmap.h"
#include "core/base/tickrate.h"
#include "core/io/cursor.h"
#include "core/trace/arguments.h"
#include "core/trace/span.h"

#include <vector>

namespace corelane::fxt {

inline constexpr std::size_t wordBytes = 8;

/// Bits `first` to `last`, both included.
constexpr std::uint64_t bitsOf(std::uint64_t word, int first, int last)
{
    return word >> first & ((std::uint64_t(2) << (last - first)) - 1);
}

struct Koids {
    std::uint64_t process = 0;
    std::uint64_t thread = 0;
};

/// Each provider has its own tables and clock.
struct Provider {
    IdMap<std::string> strings;
    IdMap<Koids> threads;
    TickRate rate;
};

struct Argument {
    std::string_view name;
    /// An integer, pointer or koid, with its sign extended.
    std::optional<std::uint64_t> integer;
    /// Any number.
    std::optional<double> value;
    /// As a slice shows it.
    ArgumentValue shown;
};

/// Reads the parts of one record in order. Throws `Overrun` for any that is not there or makes no sense.
class Record {
public:
    Record(std::string_view bytes, const Provider &provider) : m_cursor(bytes), m_provider(provider), m_header(word())
    {
    }

    /// Of the first word.
    [[nodiscard]] std::uint64_t bits(int first, int last) const { return bitsOf(m_header, first, last); }
    [[nodiscard]] bool hasWord() const { return m_cursor.left() > 0; }
    std::uint64_t word() { return m_cursor.read<std::uint64_t>(); }
    /// Also moves past their padding.
    std::string_view bytes(std::uint64_t count);
    Time time();
    /// These two take a ref, and read on if it is inline.
    std::string_view string(std::uint64_t ref);
    Koids thread(std::uint64_t ref);
    void readArguments(std::uint64_t count, std::vector<Argument> &arguments);

private:
    Cursor m_cursor;
    const Provider &m_provider;
    std::uint64_t m_header;
};

} // namespace corelane::fxt
