#pragma once

#include "core/io/cursor.h"

#include <protozero/pbf_reader.hpp>

#include <string_view>
#include <vector>

namespace corelane::perfetto {

/// A case label for a field. One that comes with another wire type matches none, and so is skipped.
constexpr std::uint32_t varint(std::uint32_t field)
{
    return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}

constexpr std::uint32_t delimited(std::uint32_t field)
{
    return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

constexpr std::uint32_t fixed64(std::uint32_t field)
{
    return protozero::tag_and_type(field, protozero::pbf_wire_type::fixed64);
}

/// The most fields of a message, and values of a repeated one. Decoded, each takes many times its bytes.
inline constexpr std::size_t mostEntries = std::size_t(1) << 21;

inline void checkEntries(std::size_t count)
{
    if (count > mostEntries)
        throw protozero::invalid_length_exception();
}

/// Steps through the fields of a message, with the value of each already read. Throws `protozero::exception`.
class Message {
public:
    explicit Message(std::string_view bytes) : m_reader(bytes.data(), bytes.size()) {}

    bool next()
    {
        if (!m_reader.next())
            return false;
        checkEntries(++m_fields);
        m_key = m_reader.tag_and_type();
        if (m_reader.wire_type() == protozero::pbf_wire_type::varint) {
            m_number = m_reader.get_uint64();
        } else if (m_reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
            const protozero::data_view view = m_reader.get_view();
            m_bytes = {view.data(), view.size()};
        } else {
            m_number = m_reader.wire_type() == protozero::pbf_wire_type::fixed64 ? m_reader.get_fixed64()
                                                                                 : m_reader.get_fixed32();
        }
        return true;
    }

    [[nodiscard]] std::uint32_t key() const { return m_key; }
    [[nodiscard]] std::uint32_t field() const { return m_key >> 3; }
    [[nodiscard]] std::uint64_t number() const { return m_number; }
    /// For pids and tids, which are `int32`.
    [[nodiscard]] std::int32_t id() const { return std::int32_t(m_number); }
    [[nodiscard]] std::string_view bytes() const { return m_bytes; }

    /// If this is the repeated number `wanted`, packed or not, appends its values.
    void collect(std::uint32_t wanted, std::vector<std::uint64_t> &values) const
    {
        if (m_key == varint(wanted))
            values.push_back(m_number);
        if (m_key != delimited(wanted))
            return;
        for (const char *at = m_bytes.data(), *end = at + m_bytes.size(); at != end; checkEntries(values.size()))
            values.push_back(protozero::decode_varint(&at, end));
    }

    /// The same for 64-bit numbers of fixed size.
    void collectFixed(std::uint32_t wanted, std::vector<std::uint64_t> &values) const
    {
        if (m_key == fixed64(wanted))
            values.push_back(m_number);
        for (Cursor packed(m_key == delimited(wanted) ? m_bytes : ""); packed.left() >= 8; checkEntries(values.size()))
            values.push_back(packed.read<std::uint64_t>());
    }

private:
    protozero::pbf_reader m_reader;
    std::size_t m_fields = 0;
    std::uint32_t m_key = 0;
    std::uint64_t m_number = 0;
    std::string_view m_bytes;
};

/// The last value of one field, or 0 or nothing.
inline std::uint64_t numberIn(std::string_view message, std::uint32_t field)
{
    std::uint64_t value = 0;
    for (Message in(message); in.next();)
        value = in.key() == varint(field) ? in.number() : value;
    return value;
}

inline std::string_view bytesIn(std::string_view message, std::uint32_t field)
{
    std::string_view value;
    for (Message in(message); in.next();)
        value = in.key() == delimited(field) ? in.bytes() : value;
    return value;
}

} // namespace corelane::perfetto
