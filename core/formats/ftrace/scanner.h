#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace corelane::ftrace {

[[nodiscard]] inline bool isDigit(char character)
{
    return character >= '0' && character <= '9';
}

/// Takes words and numbers off the front of a line. A step that fails takes nothing.
class Scanner {
public:
    /// No number of this many digits overflows.
    static constexpr std::size_t mostDigits = 18;

    explicit Scanner(std::string_view text) : m_rest(text) {}

    [[nodiscard]] std::string_view rest() const { return m_rest; }

    bool skip(std::string_view expected)
    {
        if (m_rest.size() < expected.size()
            || std::char_traits<char>::compare(m_rest.data(), expected.data(), expected.size()) != 0)
            return false;
        m_rest.remove_prefix(expected.size());
        return true;
    }

    void skipSpaces()
    {
        while (!m_rest.empty() && m_rest.front() == ' ')
            m_rest.remove_prefix(1);
    }

    /// All up to the next space.
    std::string_view word() { return take(std::size_t(std::ranges::find(m_rest, ' ') - m_rest.begin())); }

    std::string_view take(std::size_t count)
    {
        const std::string_view taken = m_rest.substr(0, count);
        m_rest.remove_prefix(taken.size());
        return taken;
    }

    bool digits(std::int64_t &value)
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
        Scanner ahead = *this;
        const bool isNegative = ahead.skip("-");
        if (!ahead.digits(value))
            return false;
        value = isNegative ? -value : value;
        *this = ahead;
        return true;
    }

private:
    std::string_view m_rest;
};

} // namespace corelane::ftrace
