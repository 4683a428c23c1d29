#pragma once

#include "core/io/bytestream.h"

#include <vector>

// libzip reads neither an archive that was cut short nor one that is not kept open, and inflates with zlib.
namespace corelane {

struct ZipMember {
    /// Of its local header.
    std::uint64_t offset = 0;
    std::uint64_t compressedBytes = 0;
    std::uint64_t bytes = 0;
    std::uint32_t crc = 0;

    bool operator==(const ZipMember &) const = default;
};

/// The members in archive order, or nothing if the directory is missing or damaged.
[[nodiscard]] std::optional<std::vector<ZipMember>> readZipDirectory(const std::filesystem::path &file);

/// The contents of `members`, one after another. Like the next, it reads through `openFileBriefly`.
[[nodiscard]] std::unique_ptr<ByteStream> openZipMembers(const std::filesystem::path &file,
                                                         std::vector<ZipMember> members);
/// The contents of all the members that can be found without the directory, from one local header to the next.
[[nodiscard]] std::unique_ptr<ByteStream> openZipWithoutDirectory(const std::filesystem::path &file);

} // namespace corelane
