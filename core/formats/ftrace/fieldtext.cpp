#include "core/formats/ftrace/fieldtext.h"

#include "core/io/textscanner.h"

#include <QByteArray>

// Most events print `key=value`, with spaces between the pairs and perhaps in the values. System calls have more forms:
//
//     sys_futex(uaddr: 7f00, op: 80)          sys_futex -> 0x0            tracefs
//     sys_enter_futex: uaddr: 0x7f00          sys_exit_futex: 0x0         trace-cmd and perf
//     sys_enter: NR 202 (7f00, 80)            sys_exit: NR 202 = 0        raw
namespace corelane::ftrace {
namespace {

bool isKeyCharacter(char character)
{
    return isDigit(character) || character == '_' || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

/// Where the next `key=` starts, or the size of the text.
std::size_t findKey(std::string_view text, std::size_t from)
{
    for (std::size_t sign = text.find('=', from); sign != std::string_view::npos; sign = text.find('=', sign + 1)) {
        std::size_t start = sign;
        while (start > from && isKeyCharacter(text[start - 1]))
            --start;
        if (start < sign && (start == 0 || text[start - 1] == ' ' || text[start - 1] == '['))
            return start;
    }
    return text.size();
}

std::string_view withoutTrailing(std::string_view text, std::string_view characters)
{
    return text.substr(0, text.find_last_not_of(characters) + 1);
}

} // namespace

void FieldText::addValue(std::string_view key, std::string_view value)
{
    m_writer.key(key);
    // These flags are the one field that matters and is printed in hex without saying so.
    if (key == "clone_flags" && !value.starts_with("0x"))
        m_writer.text("0x" + std::string(value));
    else if (const auto number = TextScanner::whole<std::int64_t>(value))
        m_writer.number(*number);
    else
        m_writer.text(value);
}

void FieldText::addPairs(std::string_view text)
{
    std::size_t start = findKey(text, 0);
    if (const std::string_view lead = withoutTrailing(text.substr(0, start), " ["); !lead.empty())
        addValue("text", lead);
    while (start < text.size()) {
        const std::size_t sign = text.find('=', start);
        const std::size_t next = findKey(text, sign + 1);
        const bool isInBrackets = start > 0 && text[start - 1] == '[';
        addValue(text.substr(start, sign - start),
                 withoutTrailing(text.substr(sign + 1, next - sign - 1), isInBrackets ? " ,[]" : " ,["));
        start = next;
    }
}

void FieldText::addCallArguments(std::string_view text)
{
    while (!text.empty()) {
        const std::string_view pair = text.substr(0, text.find(", "));
        const std::size_t colon = pair.find(": ");
        const bool isNamed = colon != std::string_view::npos;
        m_writer.key(isNamed ? pair.substr(0, colon) : "ret").text(isNamed ? pair.substr(colon + 2) : pair);
        text.remove_prefix(std::min(pair.size() + 2, text.size()));
    }
}

void FieldText::convert(KernelEvent &event)
{
    m_writer.clear();
    TextScanner fields(event.text);
    if (!event.name.starts_with("sys_")) {
        // The file systems' events print `key = value`.
        addPairs(
            event.text.find(" = ") == std::string_view::npos
                ? event.text
                : m_pairs.assign(
                    QByteArray(event.text.data(), qsizetype(event.text.size())).replace(" = ", "=").toStdString()));
    } else if (fields.skip("NR ")) {
        addValue("id", fields.word());
        const bool isReturn = fields.skip(" = ");
        fields.skipSpaces();
        addValue(isReturn ? "ret" : "args", fields.rest());
    } else {
        if (const bool isCall = fields.skip("("); isCall || fields.skip("-> "))
            event.name = m_name.assign(isCall ? "sys_enter_" : "sys_exit_").append(event.name.substr(4));
        addCallArguments(withoutTrailing(fields.rest(), ")"));
    }
    event.text = m_writer.members();
}

} // namespace corelane::ftrace
