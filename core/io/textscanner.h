#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace corelane {

[[nodiscard]] inline bool isDigit(char character)
{
    return character >= '0' && character <= '9';
}

/// Compares a word at a time. For names and keys, a call of `memcmp` would cost more than the comparison.
[[nodiscard]] inline bool startsWithShort(std::string_view text, std::string_view start)
{
    constexpr std::size_t word = 8;
    const auto sameWordAt = [&](std::size_t at) { return std::memcmp(text.data() + at, start.data() + at, word) == 0; };
    if (text.size() < start.size())
        return false;
    if (start.size() < word)
        return std::equal(start.begin(), start.end(), text.begin(), [](char a, char b) { return a == b; });
    for (std::size_t at = 0; at + word < start.size(); at += word) {
        if (!sameWordAt(at))
            return false;
    }
    return sameWordAt(start.size() - word);
}

/// Takes words and numbers off the front of a line. A step that fails takes nothing.
class TextScanner {
public:
    /// No number of this many digits overflows.
    static constexpr std::size_t mostDigits = 18;

    explicit TextScanner(std::string_view text) : m_rest(text) {}

    [[nodiscard]] std::string_view rest() const { return m_rest; }

    bool skip(std::string_view expected)
    {
        if (!startsWithShort(m_rest, expected))
            return false;
        m_rest.remove_prefix(expected.size());
        return true;
    }

    void skipSpaces()
    {
        while (!m_rest.empty() && m_rest.front() == ' ')
            m_rest.remove_prefix(1);
    }

    /// Spaces and tabs. False if there are none.
    bool skipBlanks() { return !take(m_rest.find_first_not_of(" \t")).empty(); }

    /// Of any length, or none.
    std::string_view digitText()
    {
        return take(std::size_t(std::ranges::find_if_not(m_rest, isDigit) - m_rest.begin()));
    }

    /// All up to the next space.
    std::string_view word() { return take(std::size_t(std::ranges::find(m_rest, ' ') - m_rest.begin())); }

    std::string_view take(std::size_t count)
    {
        const std::string_view taken = m_rest.substr(0, count);
        m_rest.remove_prefix(taken.size());
        return taken;
    }

    /// What `std::from_chars` reads, in the `base` if one is given.
    template<class Number>
    bool number(Number &value, std::same_as<int> auto... base)
    {
        const auto [end, error] = std::from_chars(m_rest.data(), m_rest.data() + m_rest.size(), value, base...);
        if (error != std::errc())
            return false;
        m_rest.remove_prefix(std::size_t(end - m_rest.data()));
        return true;
    }

    /// Faster than `number`, which matters in ftrace text.
    [[gnu::always_inline]] bool digits(std::int64_t &value)
    {
        std::uint64_t sum = 0;
        std::size_t count = 0;
        for (; count < m_rest.size() && isDigit(m_rest[count]); ++count)
            sum = sum * 10 + std::uint64_t(m_rest[count] - '0');
        if (count == 0 || count > mostDigits)
            return false;
        m_rest.remove_prefix(count);
        value = std::int64_t(sum);
        return true;
    }

    bool integer(std::int64_t &value)
    {
        TextScanner ahead = *this;
        const bool isNegative = ahead.skip("-");
        if (!ahead.digits(value))
            return false;
        value = isNegative ? -value : value;
        *this = ahead;
        return true;
    }

    /// The number that is all of `text`.
    template<class Number>
    [[nodiscard]] static std::optional<Number> whole(std::string_view text)
    {
        TextScanner scanner(text);
        Number value = 0;
        return scanner.number(value) && scanner.rest().empty() ? std::optional(value) : std::nullopt;
    }

private:
    std::string_view m_rest;
};

} // namespace corelane
