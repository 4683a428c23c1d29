#include "core/formats/drmemtrace/container.h"

#include "core/io/blockcodecs.h"
#include "core/io/cursor.h"
#include "core/io/decompress.h"

#include <cstring>

namespace corelane::drmemtrace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view headerStart = "\x19\0\0\0"sv;
/// A multiple of both record sizes.
constexpr std::uint64_t plainChunkBytes = std::uint64_t(24) << 20;

std::optional<Container> containerOf(const std::filesystem::path &file)
{
    constexpr std::array<std::pair<std::string_view, Container>, 6> signatures{{
        {headerStart, Container::Plain},
        {"\x1f\x8b", Container::Gzip},
        {"\x28\xb5\x2f\xfd", Container::Zstd},
        {"\x04\x22\x4d\x18", Container::Lz4},
        {"\xff\x06\0\0sNaPpY"sv, Container::Snappy},
        {"PK\3\4", Container::Zip},
    }};
    const std::string head = readPrefix(*openFile(file), 10);
    for (const auto &[signature, container] : signatures) {
        if (head.starts_with(signature))
            return container;
    }
    return {};
}

std::unique_ptr<ByteStream> openChunk(const std::filesystem::path &file, Container container, const Chunk &chunk)
{
    std::unique_ptr<ByteStream> bytes = openFileBriefly(file, chunk.offset, chunk.length);
    switch (container) {
    case Container::Gzip:
        return inflateStream(std::move(bytes), DeflateWrapper::Gzip);
    case Container::Zstd:
        return zstdStream(std::move(bytes));
    case Container::Lz4:
        return lz4Stream(std::move(bytes));
    case Container::Snappy:
        return snappyStream(std::move(bytes));
    case Container::Zip:
        return openZipMembers(file, chunk.members);
    case Container::ZipWithoutDirectory:
        return openZipWithoutDirectory(file);
    case Container::Plain:
        break;
    }
    return bytes;
}

std::vector<Chunk> splitIntoChunks(const Chunk &whole, const Layout &layout)
{
    std::vector<Chunk> chunks;
    if (layout.container == Container::Plain) {
        for (std::uint64_t offset = 0; offset < whole.length; offset += plainChunkBytes)
            chunks.push_back({offset, std::min(plainChunkBytes, whole.length - offset)});
    }
    std::uint64_t straddling = 0;
    for (const ZipMember &member : whole.members) {
        if (chunks.empty() || (straddling == 0 && member.bytes > 0))
            chunks.push_back({.offset = member.offset});
        chunks.back().members.push_back(member);
        chunks.back().length += member.compressedBytes;
        straddling = (straddling + member.bytes % layout.recordBytes()) % layout.recordBytes();
    }
    return chunks.empty() ? std::vector{whole} : chunks;
}

/// Turns the 8-byte records at the start of `batch` into whole ones, last first so that none is overwritten.
void widen(std::span<Record> batch)
{
    for (std::size_t index = batch.size(); index-- > 0;) {
        Record record;
        std::memcpy(static_cast<void *>(&record), reinterpret_cast<const char *>(batch.data()) + index * 8, 8);
        const bool canBeUnknown =
            record.is(Marker::Cpu) || record.type == RecordType::Thread || record.type == RecordType::Process;
        if (canBeUnknown && record.value == UINT32_MAX)
            record.value = noRecordValue;
        batch[index] = record;
    }
}

} // namespace

void Layout::joinChunks()
{
    Chunk whole{.length = stamp.bytes};
    for (const Chunk &chunk : chunks)
        whole.members.insert(whole.members.end(), chunk.members.begin(), chunk.members.end());
    chunks = {std::move(whole)};
}

std::optional<Layout> layoutOf(const std::filesystem::path &file)
{
    Layout layout{.stamp = stampOf(file)};
    const std::optional<Container> container = containerOf(file);
    if (!container)
        return {};
    layout.container = *container;
    Chunk whole{.length = layout.stamp.bytes};
    if (container == Container::Zip) {
        whole.members = readZipDirectory(file).value_or(std::vector<ZipMember>());
        if (whole.members.empty())
            layout.container = Container::ZipWithoutDirectory;
    }

    std::string first(sizeof(Record), '\0');
    if (openChunk(file, layout.container, whole)->read(first) < first.size() || !first.starts_with(headerStart))
        return {};
    Cursor value(std::string_view(first).substr(headerStart.size()));
    layout.version = value.read<std::uint32_t>();
    layout.isNarrow = value.read<std::uint32_t>() != 0;
    layout.chunks = splitIntoChunks(whole, layout);
    return layout;
}

void checkUnchanged(const std::filesystem::path &file, const Layout &layout)
{
    const FileStamp now = stampOf(file);
    if (now.bytes != layout.stamp.bytes || now.modified != layout.stamp.modified)
        throw FileError(file, {}, "the file was changed or removed while it was being read",
                        "Open the trace again once nothing writes to it.");
}

ChunkReader::ChunkReader(const std::filesystem::path &file, const Layout &layout, std::size_t chunk)
    : m_stream(openChunk(file, layout.container, layout.chunks.at(chunk))), m_recordBytes(layout.recordBytes())
{
}

std::size_t ChunkReader::read(std::span<Record> batch)
{
    std::size_t bytes = 0;
    try {
        bytes = m_stream->read({reinterpret_cast<char *>(batch.data()), batch.size() * m_recordBytes});
    } catch (const DamagedStream &damage) {
        m_damage = damage.what();
    }
    if (bytes % m_recordBytes != 0)
        m_damage = "the last record is truncated";
    const std::size_t count = bytes / m_recordBytes;
    if (m_recordBytes != sizeof(Record))
        widen(batch.first(count));
    return count;
}

} // namespace corelane::drmemtrace
