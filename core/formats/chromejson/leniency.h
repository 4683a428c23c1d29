#pragma once

#include <charconv>
#include <span>
#include <string>
#include <string_view>

// rapidjson refuses two things that JSON allows: half a surrogate pair, and a number too large for a double.
namespace corelane::chromejson {

/// Turns each escape of a lone surrogate into that of U+FFFD. `text` does not begin inside an escape. Returns how
/// many bytes are done: unless `isAll`, the last few may depend on what follows them.
[[nodiscard]] std::size_t mendSurrogates(std::span<char> text, bool isAll);

// NOLINTBEGIN(readability-identifier-naming): rapidjson calls streams by these names.
/// A rapidjson stream that puts the numbers of another in quotes.
template<class Source>
class QuotedNumbers {
public:
    using Ch = char;

    explicit QuotedNumbers(Source &source) : m_source(source) {}

    char Peek()
    {
        if (m_unread.empty() && !m_inString && startsNumber(m_source.Peek()))
            takeNumber();
        return m_unread.empty() ? m_source.Peek() : m_unread.front();
    }

    char Take()
    {
        const char next = Peek();
        if (!m_unread.empty()) {
            m_unread.remove_prefix(1);
            return next;
        }
        m_inString ^= next == '"' && !m_isEscaped;
        m_isEscaped = next == '\\' && !m_isEscaped;
        return m_source.Take();
    }

    [[nodiscard]] std::size_t Tell() const { return m_source.Tell(); }

    // Only parsing in place would call these.
    static char *PutBegin() { return nullptr; }
    static void Put(char /*character*/) {}
    static std::size_t PutEnd(char * /*begin*/) { return 0; }
    // NOLINTEND(readability-identifier-naming)

private:
    static bool startsNumber(char next) { return next == '-' || (next >= '0' && next <= '9'); }

    void takeNumber()
    {
        m_number.clear();
        while (startsNumber(m_source.Peek()) || std::string_view("+.eE").find(m_source.Peek()) != std::string::npos)
            m_number += m_source.Take();
        const char *end = m_number.data() + m_number.size();
        if (double ignored = 0; std::from_chars(m_number.data(), end, ignored).ptr == end)
            m_number = '"' + m_number + '"';
        m_unread = m_number;
    }

    Source &m_source;
    std::string m_number;
    std::string_view m_unread;
    bool m_inString = false;
    bool m_isEscaped = false;
};

} // namespace corelane::chromejson
