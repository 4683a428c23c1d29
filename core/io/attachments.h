#pragma once

#include "core/base/job.h"
#include "core/io/bytestream.h"

#include <vector>

// Named blobs after the end of a file whose own readers ignore what follows, as perf does. Each is, little-endian:
//
//     "CORELANE", u32 version of the content, u32 length of the name, u64 length of the frame, name, zstd frame
namespace corelane {

/// A reader of one `version` knows all earlier ones.
struct AttachmentKind {
    std::string_view name;
    std::uint32_t version = 1;
};

/// Throws `FileError` if it cannot be written, and then leaves `file` as it was.
void appendAttachment(const std::filesystem::path &file, AttachmentKind kind, ByteStream &content);

/// The attachments of one file, which may be inside gzip or zstd. Damage is never more than a warning.
class Attachments {
public:
    /// Holds none.
    Attachments() = default;
    /// Lists those that follow `offset`, where the file's own content ends.
    Attachments(std::filesystem::path file, std::uint64_t offset, const Job &job);

    /// Calls `read` with the content and the version of each attachment of that name. If it is of a later version, or
    /// `read` throws `DamagedStream` or `Overrun`, there is a warning instead. The checksum is tested at the end of
    /// the content.
    void read(AttachmentKind kind, const std::function<void(ByteStream &, std::uint32_t)> &read, const Job &job);

    [[nodiscard]] bool empty() const { return m_entries.empty(); }
    [[nodiscard]] const std::vector<std::string> &warnings() const { return m_warnings; }

private:
    struct Entry {
        std::string name;
        std::uint32_t version = 0;
        std::uint64_t offset = 0;
        std::uint64_t bytes = 0;
    };

    void warnOfDamage(std::uint64_t offset, std::string_view cause);

    std::filesystem::path m_file;
    std::vector<Entry> m_entries;
    std::vector<std::string> m_warnings;
};

} // namespace corelane
