#include "core/formats/chromejson/mending.h"

#include "core/base/text.h"
#include "core/formats/chromejson/window.h"
#include "core/io/textscanner.h"

#include <cmath>

namespace corelane::chromejson {
namespace {

constexpr std::string_view jsonSpaces = " \t\r\n";

std::string_view withoutLeadingSpace(std::string_view text)
{
    return text.substr(std::min(text.find_first_not_of(jsonSpaces), text.size()));
}

/// Whether `rest` can follow the closing quote of a value.
bool followsValue(std::string_view rest, bool isInObject)
{
    rest = withoutLeadingSpace(rest);
    if (rest.empty())
        return true;
    const std::string_view after = withoutLeadingSpace(rest.substr(1));
    if (rest.front() == (isInObject ? '}' : ']'))
        return after.empty() || std::string_view(",}]{").find(after.front()) != std::string_view::npos;
    if (rest.front() != ',' || !isInObject || after.empty() || after.front() == '}')
        return rest.front() == ',';
    const std::size_t keyEnd = after.find('"', 1);
    return after.front() == '"'
        && (keyEnd == std::string_view::npos || keyEnd + 1 == after.size()
            || withoutLeadingSpace(after.substr(keyEnd + 1)).starts_with(':'));
}

bool hasOnlyValidEscapes(std::string_view content)
{
    for (std::size_t at = content.find('\\'); at != std::string_view::npos; at = content.find('\\', at + 2)) {
        const std::string_view escape = content.substr(at + 1, 5);
        const bool isUnit = escape.size() == 5 && escape[0] == 'u'
            && escape.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string_view::npos;
        if (!isUnit && (escape.empty() || std::string_view("\"\\/bfnrt").find(escape[0]) == std::string_view::npos))
            return false;
    }
    return true;
}

/// One bad escape shows that the producer escapes nothing, so that `\t` in the same path is no tab.
std::string mendedString(std::string_view content)
{
    if (!hasOnlyValidEscapes(content))
        return '"' + jsonEscaped(content) + '"';
    std::string mended = "\"";
    for (std::size_t at = 0; at < content.size(); ++at) {
        if (content[at] == '\\')
            mended += content.substr(at++, 2);
        else if (content[at] == '"' || std::uint8_t(content[at]) < ' ')
            mended += jsonEscaped(content.substr(at, 1));
        else
            mended += content[at];
    }
    return mended + '"';
}

/// Follows the structure of one object, and is lenient about what its strings and words hold.
class Mender {
public:
    explicit Mender(std::string_view text) : m_text(text) {}

    /// False if the structure breaks or the text ends. If `stopsAtPhase`, true once the object has a `ph`, and only
    /// then.
    bool run(bool stopsAtPhase)
    {
        if (!m_text.starts_with('{'))
            return false;
        do {
            m_at = m_text.size() - withoutLeadingSpace(m_text.substr(m_at)).size();
            if (m_at == m_text.size() || !step())
                return false;
            if (stopsAtPhase && m_brackets.size() == 1 && m_json.ends_with("\"ph\":"))
                return true;
        } while (!m_brackets.empty());
        return !stopsAtPhase;
    }

    Mending mend() { return run(false) ? Mending{std::move(m_json), m_at} : Mending{.isCut = m_at == m_text.size()}; }

private:
    bool step()
    {
        const char next = m_text[m_at];
        const char last = m_json.empty() ? '[' : m_json.back();
        const bool isInObject = m_brackets.ends_with('{');
        const bool isKey = isInObject && (last == '{' || last == ',');
        const bool mayStart = last == '{' || last == '[' || last == ',' || last == ':';
        if (next == '}' || next == ']') {
            if ((next == '}') != isInObject)
                return false;
            m_brackets.pop_back();
            m_json.resize(m_json.size() - (last == ',' ? 1 : 0));
        } else if (next == '{' || next == '[') {
            if (isKey || !mayStart || m_brackets.size() == deepestNesting)
                return false;
            m_brackets += next;
        } else if (next != ',' && next != ':') {
            return mayStart && (next == '"' ? takeString(isKey, isInObject) : !isKey && takeWord());
        }
        m_json += m_text[m_at++];
        return true;
    }

    bool takeString(bool isKey, bool isInObject)
    {
        const std::size_t start = ++m_at;
        for (bool isEscaped = false; m_at < m_text.size(); ++m_at) {
            const std::string_view rest = m_text.substr(m_at + 1);
            // The event was cut short, and the next one starts on this line.
            if (m_text[m_at] == '\n'
                && rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size())).starts_with("{\""))
                return false;
            const std::string_view content = m_text.substr(start, m_at - start);
            // A path may end in a backslash.
            const bool mayClose = m_text[m_at] == '"'
                && (!isEscaped
                    || !hasOnlyValidEscapes(content.substr(0, std::min<std::size_t>(content.size() - 1, 256))));
            if (mayClose
                && (isKey ? rest.empty() || withoutLeadingSpace(rest).starts_with(':')
                          : followsValue(rest, isInObject))) {
                m_json += mendedString(content);
                ++m_at;
                return true;
            }
            isEscaped = m_text[m_at] == '\\' && !isEscaped;
        }
        return false;
    }

    /// Such as `nan`, which becomes a string.
    bool takeWord()
    {
        const std::string_view word = m_text.substr(m_at, m_text.substr(m_at).find_first_of(",]} \t\r\n\"{["));
        m_at += word.size();
        const std::optional<double> number = TextScanner::whole<double>(word);
        if (word == "true" || word == "false" || word == "null" || (number && std::isfinite(*number)))
            m_json += word;
        else
            m_json += mendedString(word);
        return true;
    }

    std::string_view m_text;
    std::size_t m_at = 0;
    std::string m_json;
    /// Those that are open.
    std::string m_brackets;
};

} // namespace

Mending mendElement(std::string_view text)
{
    return Mender(text).mend();
}

std::size_t findNextEvent(std::string_view text, std::size_t from)
{
    // Far more than precedes the phase in an event. It keeps the search linear.
    constexpr std::size_t mostExamined = std::size_t(64) << 10;
    for (std::size_t at = text.find_first_of("{]", from); at != std::string_view::npos;
         at = text.find_first_of("{]", at + 1)) {
        const bool isFound = text[at] == ']' ? at > 0 && text[at - 1] == '\n'
                                             : withoutLeadingSpace(text.substr(at + 1)).starts_with('"')
                && Mender(text.substr(at, mostExamined)).run(true);
        if (isFound)
            return at;
    }
    return std::string_view::npos;
}

} // namespace corelane::chromejson
