#pragma once

#include "core/io/bytestream.h"
#include "core/io/compress.h"
#include "core/io/cursor.h"

#include <cereal/cereal.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <cstring>

/// Lets `pack` and `unpack` handle a struct. All of its fields must be named, or this does not compile.
#define CORELANE_FIELDS(Type, ...)                                                                                     \
    template<class Archive>                                                                                            \
    void serialize(Archive &archive, Type &object) /* NOLINT(bugprone-macro-parentheses) */                            \
    {                                                                                                                  \
        auto &[__VA_ARGS__] = object;                                                                                  \
        archive(__VA_ARGS__);                                                                                          \
    }

// Binary archives for cereal. Unlike its own, they are fast on single numbers and trust no length that they read.
namespace corelane {

inline constexpr std::size_t archiveBlockBytes = std::size_t(128) << 10;

class Packer : public cereal::OutputArchive<Packer, cereal::AllowEmptyClassElision> {
public:
    explicit Packer(ByteSink sink) : OutputArchive(this), m_sink(std::move(sink)) {}

    void write(const void *bytes, std::size_t count)
    {
        if (count > m_block.size() - m_filled)
            flush();
        if (count > m_block.size()) {
            m_sink({static_cast<const char *>(bytes), count});
        } else if (count > 0) {
            std::memcpy(m_block.data() + m_filled, bytes, count);
            m_filled += count;
        }
    }

    /// Call it at the end.
    void flush() { m_sink({m_block.data(), std::exchange(m_filled, 0)}); }

private:
    ByteSink m_sink;
    std::array<char, 8192> m_block;
    std::size_t m_filled = 0;
};

/// Reading past the end throws `Overrun`.
class Unpacker : public cereal::InputArchive<Unpacker, cereal::AllowEmptyClassElision> {
public:
    explicit Unpacker(std::string_view bytes) : InputArchive(this), m_ready(bytes) {}
    Unpacker(ByteStream &stream, std::uint64_t bytes)
        : InputArchive(this), m_stream(&stream), m_unread(bytes), m_block(archiveBlockBytes)
    {
    }

    [[nodiscard]] std::uint64_t left() const { return m_ready.size() + m_unread; }

    void read(void *bytes, std::size_t count)
    {
        auto *place = static_cast<char *>(bytes);
        while (count > m_ready.size()) {
            place += m_ready.copy(place, count);
            count -= m_ready.size();
            refill();
        }
        if (count > 0)
            std::memcpy(place, m_ready.data(), count);
        m_ready.remove_prefix(count);
    }

private:
    void refill()
    {
        const std::span room(m_block.data(), std::min<std::uint64_t>(m_block.size(), m_unread));
        m_ready = {room.data(), room.empty() ? 0 : m_stream->read(room)};
        m_unread -= m_ready.size();
        if (m_ready.empty())
            throw Overrun();
    }

    ByteStream *m_stream = nullptr;
    std::uint64_t m_unread = 0;
    std::vector<char> m_block;
    std::string_view m_ready;
};

template<class Number>
    requires std::is_arithmetic_v<Number>
void save(Packer &archive, const Number &number)
{
    archive.write(&number, sizeof number);
}

template<class Number>
    requires std::is_arithmetic_v<Number>
void load(Unpacker &archive, Number &number)
{
    std::conditional_t<std::is_same_v<Number, bool>, char, Number> stored{};
    archive.read(&stored, sizeof stored);
    number = Number(stored);
}

template<class Data>
void save(Packer &archive, const cereal::BinaryData<Data> &block)
{
    archive.write(block.data, block.size);
}

template<class Data>
void load(Unpacker &archive, cereal::BinaryData<Data> &block)
{
    archive.read(block.data, block.size);
}

template<class Size>
void save(Packer &archive, const cereal::SizeTag<Size> &tag)
{
    archive(std::uint64_t(tag.size));
}

template<class Size>
void load(Unpacker &archive, cereal::SizeTag<Size> &tag)
{
    std::uint64_t size = 0;
    archive(size);
    if (size > archive.left())
        throw Overrun();
    tag.size = size;
}

template<class Archive, class Value>
    requires std::same_as<Archive, Packer> || std::same_as<Archive, Unpacker>
void serialize(Archive &archive, cereal::NameValuePair<Value> &pair)
{
    archive(pair.value);
}

template<class... Values>
[[nodiscard]] std::string pack(const Values &...values)
{
    std::string bytes;
    Packer archive([&bytes](std::string_view piece) { bytes += piece; });
    archive(values...);
    archive.flush();
    return bytes;
}

/// False unless the values take up exactly these bytes.
template<class... Values>
[[nodiscard]] bool unpack(std::string_view bytes, Values &...values)
{
    try {
        Unpacker archive(bytes);
        archive(values...);
        return archive.left() == 0;
    } catch (const Overrun &) {
        return false;
    }
}

/// Throws `Overrun` where `unpack` is false.
template<class... Values>
void unpackOrThrow(std::string_view bytes, Values &...values)
{
    if (!unpack(bytes, values...))
        throw Overrun();
}

} // namespace corelane

CEREAL_SETUP_ARCHIVE_TRAITS(corelane::Unpacker, corelane::Packer)
