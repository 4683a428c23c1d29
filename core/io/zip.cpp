#include "core/io/zip.h"

#include "core/base/limits.h"
#include "core/io/cursor.h"
#include "core/io/decompress.h"

#include <fmt/format.h>
#include <isa-l/crc.h>

namespace corelane {
namespace {

constexpr std::string_view localSignature = "PK\3\4";
constexpr std::size_t localHeaderBytes = 30;

std::string zipBytesAt(const std::filesystem::path &file, std::uint64_t offset, std::size_t count)
{
    return readPrefix(*openFile(file, offset), count);
}

/// A field that is all ones has its real value in the zip64 extra field, in this order.
void widenZip64(Cursor extra, ZipMember &member)
{
    while (extra.left() >= 4) {
        const auto id = extra.read<std::uint16_t>();
        const auto length = extra.read<std::uint16_t>();
        Cursor field = extra.take(std::min<std::size_t>(length, extra.left()));
        for (std::uint64_t *value : {&member.bytes, &member.compressedBytes, &member.offset}) {
            if (id == 1 && *value == UINT32_MAX && field.left() >= sizeof *value)
                *value = field.read<std::uint64_t>();
        }
    }
}

ZipMember readCrcAndSizes(Cursor &header)
{
    ZipMember member;
    member.crc = header.read<std::uint32_t>();
    member.compressedBytes = header.read<std::uint32_t>();
    member.bytes = header.read<std::uint32_t>();
    return member;
}

/// Throws `Overrun` if there is none.
std::string directoryOf(const std::filesystem::path &file, std::uint64_t fileBytes)
{
    constexpr std::size_t locatorBytes = 20;
    const std::size_t tailBytes = std::min<std::uint64_t>(fileBytes, locatorBytes + 22 + UINT16_MAX);
    const std::string tail = zipBytesAt(file, fileBytes - tailBytes, tailBytes);
    const std::size_t end = tail.rfind("PK\5\6");
    Cursor record(tail);
    record.seek(end);
    record.skip(12);
    std::uint64_t bytes = record.read<std::uint32_t>();
    std::uint64_t offset = record.read<std::uint32_t>();
    if (end >= locatorBytes && tail.compare(end - locatorBytes, 4, "PK\6\7") == 0) {
        record.seek(end - locatorBytes + 8);
        const std::string wide = zipBytesAt(file, std::min(record.read<std::uint64_t>(), fileBytes), 56);
        Cursor wideRecord(wide);
        wideRecord.skip(40);
        bytes = wideRecord.read<std::uint64_t>();
        offset = wideRecord.read<std::uint64_t>();
    }
    if (offset > fileBytes || bytes > fileBytes - offset || bytes > limits::recordBytes)
        throw Overrun();
    return zipBytesAt(file, offset, bytes);
}

ZipMember readDirectoryEntry(Cursor &directory)
{
    if (directory.bytes(4) != "PK\1\2")
        throw Overrun();
    directory.skip(12);
    ZipMember member = readCrcAndSizes(directory);
    const auto nameBytes = directory.read<std::uint16_t>();
    const auto extraBytes = directory.read<std::uint16_t>();
    const auto commentBytes = directory.read<std::uint16_t>();
    directory.skip(8);
    member.offset = directory.read<std::uint32_t>();
    directory.skip(nameBytes);
    widenZip64(directory.take(extraBytes), member);
    directory.skip(commentBytes);
    return member;
}

class ZipStream final : public ByteStream {
public:
    ZipStream(std::filesystem::path file, std::optional<std::vector<ZipMember>> listed)
        : m_path(std::move(file)), m_listed(std::move(listed))
    {
    }

    [[nodiscard]] std::uint64_t sourcePosition() const override
    {
        return m_sourceDone + (m_data ? m_data->sourcePosition() : 0);
    }

private:
    /// A data descriptor of one of four lengths may stand between a member and the next header.
    [[nodiscard]] std::optional<std::uint64_t> findNextHeader() const
    {
        const std::string gap = zipBytesAt(m_path, m_dataOffset, 28);
        for (const std::size_t skipped : {0, 12, 16, 20, 24}) {
            if (skipped < gap.size() && gap.compare(skipped, localSignature.size(), localSignature) == 0)
                return m_dataOffset + skipped;
        }
        return {};
    }

    void openMember(std::uint64_t offset, const ZipMember *listed)
    {
        enum { Stored = 0, Deflated = 8 };
        enum { Encrypted = 1, SizesFollowData = 8 };
        const std::string bytes = zipBytesAt(m_path, offset, localHeaderBytes);
        if (bytes.size() < localHeaderBytes || !bytes.starts_with(localSignature))
            throw DamagedStream("the header of a zip member is cut short or corrupt");
        Cursor header(bytes);
        header.skip(6);
        const auto flags = header.read<std::uint16_t>();
        const auto method = header.read<std::uint16_t>();
        header.skip(4);
        ZipMember local = readCrcAndSizes(header);
        const std::uint64_t extraOffset = offset + localHeaderBytes + header.read<std::uint16_t>();
        const auto extraBytes = header.read<std::uint16_t>();
        if ((flags & Encrypted) != 0)
            throw DamagedStream("the zip is encrypted");
        if (method != Stored && method != Deflated)
            throw DamagedStream(fmt::format("the zip uses compression method {} instead of deflate", method));
        if (!listed)
            widenZip64(Cursor(zipBytesAt(m_path, extraOffset, extraBytes)), local);

        // A writer that was killed has not filled in the header of its last member.
        m_expected.reset();
        if (listed || ((flags & SizesFollowData) == 0 && local.compressedBytes > 0))
            m_expected = listed ? *listed : local;
        m_dataOffset = extraOffset + extraBytes;
        const std::uint64_t unknownLength = method == Stored ? 0 : UINT64_MAX;
        m_data = openFileBriefly(m_path, m_dataOffset, m_expected ? m_expected->compressedBytes : unknownLength);
        if (method == Deflated)
            m_data = inflateStream(std::move(m_data), DeflateWrapper::None);
        m_crc = 0;
    }

    bool openNextMember()
    {
        if (m_listed && m_next < m_listed->size()) {
            const ZipMember &member = (*m_listed)[m_next++];
            openMember(member.offset, &member);
        } else if (const auto header = m_listed ? std::nullopt : findNextHeader()) {
            openMember(*header, nullptr);
        }
        return m_data != nullptr;
    }

    void closeMember()
    {
        if (m_expected && m_data->position() < m_expected->bytes)
            throw DamagedStream("the compressed data is truncated");
        if (m_expected && (m_data->position() != m_expected->bytes || m_crc != m_expected->crc))
            throw DamagedStream("the compressed data fails its checksum");
        m_dataOffset += m_data->sourcePosition();
        m_sourceDone += m_data->sourcePosition();
        m_data.reset();
    }

    std::size_t readSome(std::span<char> buffer) override
    {
        while (m_data || openNextMember()) {
            if (const std::size_t count = m_data->read(buffer)) {
                m_crc = crc32_gzip_refl(m_crc, reinterpret_cast<const unsigned char *>(buffer.data()), count);
                return count;
            }
            closeMember();
        }
        return 0;
    }

    std::filesystem::path m_path;
    std::optional<std::vector<ZipMember>> m_listed;
    std::size_t m_next = 0;
    std::unique_ptr<ByteStream> m_data;
    std::optional<ZipMember> m_expected;
    /// Where the open member's data begins, or else where the last one's ended.
    std::uint64_t m_dataOffset = 0;
    std::uint64_t m_sourceDone = 0;
    std::uint32_t m_crc = 0;
};

} // namespace

std::optional<std::vector<ZipMember>> readZipDirectory(const std::filesystem::path &file)
{
    std::error_code failure;
    const std::uint64_t fileBytes = std::filesystem::file_size(file, failure);
    std::vector<ZipMember> members;
    try {
        const std::string bytes = directoryOf(file, failure ? 0 : fileBytes);
        for (Cursor directory(bytes); directory.left() > 0;)
            members.push_back(readDirectoryEntry(directory));
    } catch (const Overrun &) {
        return {};
    }
    // Members that overlap would let a small file inflate without end.
    std::ranges::sort(members, {}, &ZipMember::offset);
    std::uint64_t free = 0;
    for (const ZipMember &member : members) {
        if (member.offset < free || member.offset > fileBytes || member.compressedBytes > fileBytes - member.offset)
            return {};
        free = member.offset + localHeaderBytes + member.compressedBytes;
    }
    return members;
}

std::unique_ptr<ByteStream> openZipMembers(const std::filesystem::path &file, std::vector<ZipMember> members)
{
    return std::make_unique<ZipStream>(file, std::move(members));
}

std::unique_ptr<ByteStream> openZipWithoutDirectory(const std::filesystem::path &file)
{
    return std::make_unique<ZipStream>(file, std::nullopt);
}

} // namespace corelane
