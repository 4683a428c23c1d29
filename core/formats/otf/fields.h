#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace corelane::otf {

/// Reads the records of OTF text, one a line. It checks no bounds: every loop stops at the LF that ends each line.
class Fields {
public:
    /// `lines` is empty or ends in LF.
    explicit Fields(std::string_view lines) : m_at(lines.data()), m_end(lines.data() + lines.size()) {}

    [[nodiscard]] bool atEnd() const { return m_at == m_end; }
    [[nodiscard]] const char *position() const { return m_at; }

    void nextLine()
    {
        if (*m_at != '\n')
            m_at = static_cast<const char *>(std::memchr(m_at, '\n', std::size_t(m_end - m_at)));
        ++m_at;
    }

    /// The next character that is no blank.
    char peek()
    {
        while (*m_at == ' ' || *m_at == '\t' || *m_at == '\r')
            ++m_at;
        return *m_at;
    }

    bool atLineEnd() { return peek() == '\n'; }
    bool atNumber() { return digitOf(peek()) != noDigit; }
    /// Only further keywords may follow the fields that matter.
    bool atKeywordOrLineEnd() { return isCapital(peek()) || *m_at == '\n'; }

    bool accept(char wanted)
    {
        const bool found = peek() == wanted;
        m_at += found ? 1 : 0;
        return found;
    }

    /// The whole run of capitals, which may be empty.
    std::string_view keyword()
    {
        peek();
        const char *first = m_at;
        while (isCapital(*m_at))
            ++m_at;
        return {first, m_at};
    }

    /// False if there is none, or it has more than 64 bits.
    [[nodiscard]] bool number(std::uint64_t &value)
    {
        if (!atNumber())
            return false;
        std::uint64_t sum = 0;
        std::uint64_t overflow = 0;
        const char *at = m_at;
        for (std::uint8_t digit = digitOf(*at); digit != noDigit; digit = digitOf(*++at)) {
            overflow |= sum >> 60;
            sum = sum << 4 | digit;
        }
        m_at = at;
        value = sum;
        return overflow == 0;
    }

    [[nodiscard]] bool string(std::string_view &text)
    {
        if (!accept('"'))
            return false;
        const char *first = m_at;
        while (*m_at != '"' && *m_at != '\n')
            ++m_at;
        text = {first, m_at};
        return accept('"');
    }

    /// What is left of the line, which stays unread.
    std::string_view restOfLine()
    {
        peek();
        const std::string_view rest(m_at, m_end);
        return rest.substr(0, rest.find_first_of("\r\n"));
    }

    /// A keyword in either spelling, and its number.
    [[nodiscard]] bool field(std::string_view brief, std::string_view full, std::uint64_t &value)
    {
        const std::string_view found = keyword();
        return (found == brief || found == full) && number(value);
    }

private:
    static constexpr std::uint8_t noDigit = 16;
    static constexpr std::array<std::uint8_t, 256> digits = [] {
        std::array<std::uint8_t, 256> table{};
        table.fill(noDigit);
        for (std::uint8_t digit = 0; digit < 16; ++digit)
            table[std::uint8_t("0123456789abcdef"[digit])] = digit;
        return table;
    }();

    static std::uint8_t digitOf(char character) { return digits[std::uint8_t(character)]; }
    static bool isCapital(char character) { return character >= 'A' && character <= 'Z'; }

    const char *m_at;
    const char *m_end;
};

} // namespace corelane::otf
