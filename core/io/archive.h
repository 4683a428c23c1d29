#pragma once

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

// Binary archives for cereal. Unlike its own, they work on memory and trust no length that they read.
namespace corelane {

class Packer : public cereal::OutputArchive<Packer, cereal::AllowEmptyClassElision> {
public:
    Packer() : OutputArchive(this) {}

    std::string bytes;
};

class Unpacker : public cereal::InputArchive<Unpacker, cereal::AllowEmptyClassElision> {
public:
    explicit Unpacker(std::string_view bytes) : InputArchive(this), cursor(bytes) {}

    Cursor cursor;
};

template<class Number>
    requires std::is_arithmetic_v<Number>
void save(Packer &archive, const Number &number)
{
    archive.bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
}

template<class Number>
    requires std::is_arithmetic_v<Number>
void load(Unpacker &archive, Number &number)
{
    const char *bytes = archive.cursor.bytes(sizeof number).data();
    if constexpr (std::is_same_v<Number, bool>)
        number = *bytes != 0;
    else
        std::memcpy(&number, bytes, sizeof number);
}

template<class Data>
void save(Packer &archive, const cereal::BinaryData<Data> &block)
{
    archive.bytes += std::string_view(static_cast<const char *>(block.data), block.size);
}

template<class Data>
void load(Unpacker &archive, cereal::BinaryData<Data> &block)
{
    std::ranges::copy(archive.cursor.bytes(block.size), static_cast<char *>(block.data));
}

template<class Size>
void save(Packer &archive, const cereal::SizeTag<Size> &tag)
{
    archive(std::uint64_t(tag.size));
}

template<class Size>
void load(Unpacker &archive, cereal::SizeTag<Size> &tag)
{
    tag.size = archive.cursor.readCount<std::uint64_t>(1);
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
    Packer archive;
    archive(values...);
    return std::move(archive.bytes);
}

/// False unless the values take up exactly these bytes.
template<class... Values>
[[nodiscard]] bool unpack(std::string_view bytes, Values &...values)
{
    try {
        Unpacker archive(bytes);
        archive(values...);
        return archive.cursor.left() == 0;
    } catch (const Overrun &) {
        return false;
    }
}

} // namespace corelane

CEREAL_SETUP_ARCHIVE_TRAITS(corelane::Unpacker, corelane::Packer)
