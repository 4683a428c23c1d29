#include "core/import/argumentwriter.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace corelane {

void ArgumentWriter::separate()
{
    if (!m_members.empty() && m_members.back() != ':' && m_members.back() != '{' && m_members.back() != '[')
        m_members += ',';
}

ArgumentWriter &ArgumentWriter::key(std::string_view name)
{
    text(name);
    m_members += ':';
    return *this;
}

void ArgumentWriter::text(std::string_view value)
{
    separate();
    const bool isPlain =
        std::ranges::all_of(value, [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; });
    m_members.append(1, '"').append(isPlain ? value : std::string_view(jsonEscaped(value))).append(1, '"');
}

void ArgumentWriter::number(double value)
{
    if (std::isfinite(value))
        literal(fmt::to_string(value));
    else
        text(fmt::to_string(value));
}

void ArgumentWriter::value(const ArgumentValue &held)
{
    if (const auto *string = std::get_if<std::string>(&held))
        text(*string);
    else if (const auto *real = std::get_if<double>(&held))
        number(*real);
    else
        literal(textOf(held));
}

void ArgumentWriter::literal(std::string_view json)
{
    separate();
    m_members += json;
}

std::string_view findArgument(std::string_view members, std::string_view key)
{
    // A quote inside a text has a backslash before it, so a text cannot pass for a key.
    for (std::size_t at = members.find(key, 1); at != std::string_view::npos; at = members.find(key, at + 1)) {
        std::string_view rest = members.substr(at + key.size());
        if (members[at - 1] != '"' || (at > 1 && members[at - 2] != ',') || !rest.starts_with("\":"))
            continue;
        rest.remove_prefix(2);
        return rest.starts_with('"') ? rest.substr(1, rest.find('"', 1) - 1) : rest.substr(0, rest.find(','));
    }
    return {};
}

} // namespace corelane
