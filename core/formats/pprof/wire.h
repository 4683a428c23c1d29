#pragma once

#include "core/formats/pprof/fields.h"

#include <protozero/pbf_message.hpp>

#include <algorithm>
#include <array>
#include <string_view>

// All of these throw `protozero::exception` where the bytes are no protocol buffer.
namespace corelane::pprof {

using protozero::pbf_wire_type;

template<class Field>
protozero::pbf_message<Field> messageIn(std::string_view bytes)
{
    return {bytes.data(), bytes.size()};
}

inline std::string_view bytesOfField(protozero::pbf_reader &message)
{
    const protozero::data_view view = message.get_view();
    return {view.data(), view.size()};
}

/// The varint fields of a small message. One that is absent is 0.
template<class Field>
class Numbers {
public:
    explicit Numbers(std::string_view bytes)
    {
        for (auto message = messageIn<Field>(bytes); message.next();) {
            if (message.wire_type() == pbf_wire_type::varint && std::size_t(message.tag()) < m_values.size())
                m_values[std::size_t(message.tag())] = message.get_uint64();
            else
                message.skip();
        }
    }

    [[nodiscard]] std::uint64_t operator[](Field field) const { return m_values.at(std::size_t(field)); }

private:
    std::array<std::uint64_t, 16> m_values{};
};

/// Calls `visit` with each message or string in a repeated field.
template<class Field, class Visit>
void forEachPart(std::string_view bytes, Field field, Visit visit)
{
    for (auto message = messageIn<Field>(bytes); message.next(field, pbf_wire_type::length_delimited);)
        visit(bytesOfField(message));
}

/// The same for numbers, which may come packed, singly or both.
template<class Visit>
void forEachNumber(std::string_view bytes, SampleField field, Visit visit)
{
    for (auto message = messageIn<SampleField>(bytes); message.next(field);) {
        if (message.wire_type() == pbf_wire_type::varint)
            visit(message.get_uint64());
        else if (message.wire_type() == pbf_wire_type::length_delimited)
            for (const std::uint64_t number : message.get_packed_uint64())
                visit(number);
        else
            message.skip();
    }
}

/// There is no magic, and `head` may be only a part, so this asks that all of it fits the schema.
[[nodiscard]] bool beginsAsProfile(std::string_view head);

} // namespace corelane::pprof
