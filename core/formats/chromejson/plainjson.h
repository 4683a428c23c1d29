#pragma once

#include "core/io/textscanner.h"

#include <bit>
#include <rapidjson/stream.h>

namespace corelane::chromejson {

/// Gives a handler the same calls as rapidjson does with numbers as strings, in a third of the time, because it copies
/// nothing. It knows only what nearly all events consist of: no escapes, exponents or line breaks.
template<class Handler>
class PlainJsonReader {
public:
    /// The text has a NUL at `end`.
    PlainJsonReader(rapidjson::StringStream &source, const char *end, Handler &handler)
        : m_source(source), m_end(end), m_handler(handler)
    {
    }

    /// Reads the object at the source's place. False if it has anything else, or is cut short or malformed.
    [[nodiscard]] bool readObject()
    {
        const char *at = m_source.src_;
        return *at == '{' && object(at + 1) != nullptr;
    }

private:
    // Each returns the place after what it read, or null.

    [[gnu::always_inline]] static const char *blanks(const char *at)
    {
        while (*at == ' ')
            ++at;
        return at;
    }

    [[gnu::always_inline]] static const char *digits(const char *at)
    {
        while (isDigit(*at))
            ++at;
        return at;
    }

    /// Looks at eight bytes at a time for a quote, a backslash or a control character.
    [[gnu::always_inline]] const char *string(const char *at, std::string_view &text) const
    {
        constexpr std::uint64_t ones = 0x0101010101010101;
        const auto below = [](std::uint64_t bytes, std::uint64_t limit) { return (bytes - ones * limit) & ~bytes; };
        for (const char *end = at + 1; m_end - end >= 8 && std::endian::native == std::endian::little; end += 8) {
            std::uint64_t bytes = 0;
            std::memcpy(&bytes, end, sizeof bytes);
            const std::uint64_t stops =
                (below(bytes ^ ones * '"', 1) | below(bytes ^ ones * '\\', 1) | below(bytes, ' ')) & ones << 7;
            if (stops != 0) {
                end += std::countr_zero(stops) / 8;
                text = {at + 1, end};
                return *end == '"' ? end + 1 : nullptr;
            }
        }
        return nullptr;
    }

    /// With its colon.
    [[gnu::always_inline]] const char *key(const char *at)
    {
        if (const std::size_t length = m_end - at >= 8 ? m_handler.usualKey(at) : 0; length > 0)
            return at + length;
        std::string_view text;
        at = *at == '"' ? string(at, text) : nullptr;
        return at && *blanks(at) == ':' && m_handler.Key(text.data(), unsigned(text.size()), false) ? blanks(at) + 1
                                                                                                    : nullptr;
    }

    [[gnu::always_inline]] const char *value(const char *at)
    {
        if (std::string_view text; *at == '"') {
            at = string(at, text);
            return at && m_handler.String(text.data(), unsigned(text.size()), false) ? at : nullptr;
        }
        if (*at == '{')
            return object(at + 1);
        const char *first = at + (*at == '-' ? 1 : 0);
        const char *end = digits(first);
        if (end == first)
            return rarer(at);
        const bool isValid = *first != '0' || end == first + 1;
        if (*end == '.' && isDigit(end[1]))
            end = digits(end + 1);
        constexpr std::ptrdiff_t longestNumber = 64;
        return isValid && end - at < longestNumber && m_handler.RawNumber(at, unsigned(end - at), false) ? end
                                                                                                         : nullptr;
    }

    [[gnu::noinline]] const char *rarer(const char *at)
    {
        if (std::strncmp(at, "true", 4) == 0 || std::strncmp(at, "null", 4) == 0)
            return (*at == 't' ? m_handler.Bool(true) : m_handler.Null()) ? at + 4 : nullptr;
        if (std::strncmp(at, "false", 5) == 0)
            return m_handler.Bool(false) ? at + 5 : nullptr;
        if (*at != '[' || !m_handler.StartArray())
            return nullptr;
        unsigned count = 0;
        for (at = blanks(at + 1); *at != ']'; ++count) {
            at = count == 0 ? value(at) : (*at == ',' ? value(blanks(at + 1)) : nullptr);
            if (!at)
                return nullptr;
            at = blanks(at);
        }
        return m_handler.EndArray(count) ? at + 1 : nullptr;
    }

    /// From just after the brace. The handler limits the depth.
    const char *object(const char *at)
    {
        m_source.src_ = at;
        if (!m_handler.StartObject())
            return nullptr;
        unsigned count = 0;
        for (at = blanks(at); *at != '}'; ++count) {
            if (count > 0 && *at != ',')
                return nullptr;
            at = count > 0 ? blanks(at + 1) : at;
            at = key(at);
            if (!at)
                return nullptr;
            at = value(blanks(at));
            if (!at)
                return nullptr;
            at = blanks(at);
        }
        m_source.src_ = at + 1;
        return m_handler.EndObject(count) ? at + 1 : nullptr;
    }

    rapidjson::StringStream &m_source;
    const char *m_end;
    Handler &m_handler;
};

} // namespace corelane::chromejson
