#pragma once

#include "core/io/filestamp.h"
#include "core/io/zip.h"
#include "core/trace/records.h"

namespace corelane::drmemtrace {

enum class Container : std::uint8_t { Plain, Gzip, Zstd, Lz4, Snappy, Zip, ZipWithoutDirectory };

/// A part of an input that holds whole records and can be read by itself.
struct Chunk {
    /// In the file. For a zip, `length` only measures progress.
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    std::vector<ZipMember> members;
};

/// How to get at an input's records.
struct Layout {
    FileStamp stamp;
    Container container = Container::Plain;
    /// Written by a 32-bit tracer, so a record has 8 bytes.
    bool isNarrow = false;
    std::uint64_t version = 0;
    std::vector<Chunk> chunks;

    [[nodiscard]] std::size_t recordBytes() const { return isNarrow ? 8 : sizeof(Record); }
    void joinChunks();
};

/// Nothing unless the first record is a header. Throws `FileError` if the file cannot be read, and `DamagedStream`
/// if its start cannot be inflated.
[[nodiscard]] std::optional<Layout> layoutOf(const std::filesystem::path &file);

/// Throws `FileError` if the file is no longer the one that `layout` describes.
void checkUnchanged(const std::filesystem::path &file, const Layout &layout);

/// Large enough that the inflater's copy of its window after each call is cheap, small enough for a core's cache.
inline constexpr std::size_t batchRecords = 49'152;

/// The whole records of one chunk. Any number of these can exist at once.
class ChunkReader {
public:
    ChunkReader(const std::filesystem::path &file, const Layout &layout, std::size_t chunk);

    /// Returns how many records it wrote: 0 only at the end or at damage.
    std::size_t read(std::span<Record> batch);
    /// Why the records stopped early, or empty.
    [[nodiscard]] const std::string &damage() const { return m_damage; }
    [[nodiscard]] std::uint64_t fileBytesRead() const { return m_stream->sourcePosition(); }

private:
    std::unique_ptr<ByteStream> m_stream;
    std::size_t m_recordBytes;
    std::string m_damage;
};

} // namespace corelane::drmemtrace
