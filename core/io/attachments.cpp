#include "core/io/attachments.h"

#include "core/io/compress.h"
#include "core/io/cursor.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/inflation.h"
#include "core/io/streamwindow.h"

#include <QtEndian>
#include <fmt/format.h>

#include <fstream>

namespace corelane {
namespace {

constexpr std::string_view attachmentMagic = "CORELANE";
constexpr std::size_t longestAttachmentHead = 256;
constexpr std::size_t mostAttachments = 10'000;

template<class Number>
std::string littleEndian(Number number)
{
    std::string bytes(sizeof number, '\0');
    qToLittleEndian(number, bytes.data());
    return bytes;
}

/// A stretch of a file's content, out of any gzip or zstd.
class ContentRange final : public ByteStream {
public:
    ContentRange(const std::filesystem::path &file, std::uint64_t offset, std::uint64_t bytes, const Job &job)
        : m_window(file, job), m_left(bytes)
    {
        m_window.seek(offset);
    }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        const std::size_t count =
            m_window.peek(std::min<std::uint64_t>(buffer.size(), m_left)).copy(buffer.data(), buffer.size());
        m_window.skip(count);
        m_left -= count;
        return count;
    }

    StreamWindow m_window;
    std::uint64_t m_left;
};

} // namespace

void appendAttachment(const std::filesystem::path &file, AttachmentKind kind, ByteStream &content)
{
    const std::uint64_t start = stampOf(file).bytes;
    const auto headFor = [&](std::uint64_t frameBytes) {
        return fmt::format("{}{}{}{}{}", attachmentMagic, littleEndian(kind.version),
                           littleEndian(std::uint32_t(kind.name.size())), littleEndian(frameBytes), kind.name);
    };
    std::fstream output(file, std::ios::in | std::ios::out | std::ios::binary | std::ios::ate);
    output << headFor(0);
    std::uint64_t frameBytes = 0;
    ZstdWriter writer([&](std::string_view bytes) {
        output << bytes;
        frameBytes += bytes.size();
    });
    std::vector<char> block(std::size_t(128) << 10);
    for (std::size_t count = 0; output && (count = content.read(block)) > 0;)
        writer.write({block.data(), count});
    writer.finish();
    if (output.seekp(std::streamoff(start)) << headFor(frameBytes) << std::flush)
        return;
    const std::string cause = std::generic_category().message(errno);
    output.close();
    std::error_code ignored;
    std::filesystem::resize_file(file, start, ignored);
    throw FileError(file, {}, fmt::format("its attachment \"{}\" cannot be written: {}", kind.name, cause));
}

Attachments::Attachments(std::filesystem::path file, std::uint64_t offset, const Job &job) : m_file(std::move(file))
{
    StreamWindow window(m_file, job);
    window.seek(offset);
    // perf can leave the start of a section that it gave up on.
    constexpr std::size_t mostLeftOver = std::size_t(64) << 10;
    const std::size_t first = window.peek(mostLeftOver).find(attachmentMagic);
    if (first == std::string_view::npos)
        return;
    window.skip(first);
    try {
        while (!window.peek(1).empty()) {
            offset = window.offset();
            Cursor head(window.peek(longestAttachmentHead));
            if (head.bytes(attachmentMagic.size()) != attachmentMagic || m_entries.size() == mostAttachments)
                throw Overrun();
            Entry entry{.version = head.read<std::uint32_t>()};
            const auto nameBytes = head.read<std::uint32_t>();
            entry.bytes = head.read<std::uint64_t>();
            entry.name = head.bytes(nameBytes);
            entry.offset = offset + head.offset();
            if (entry.bytes == 0 || entry.bytes > INT64_MAX / 2)
                throw Overrun();
            window.seek(entry.offset + entry.bytes);
            m_entries.push_back(std::move(entry));
        }
    } catch (const Overrun &) {
        warnOfDamage(offset, "the attachments from here on are cut short or damaged");
    }
}

void Attachments::read(AttachmentKind kind, const std::function<void(ByteStream &, std::uint32_t)> &read,
                       const Job &job)
{
    for (const Entry &entry : m_entries) {
        if (entry.name != kind.name)
            continue;
        if (entry.version > kind.version) {
            m_warnings.push_back(fileMessage(m_file, entry.offset,
                                             fmt::format("its attachment \"{}\" is of a later version", entry.name),
                                             "Open it with the Corelane that recorded it."));
            continue;
        }
        const std::string damaged = fmt::format("its attachment \"{}\" is cut short or damaged", entry.name);
        try {
            auto frame = std::make_unique<ContentRange>(m_file, entry.offset, entry.bytes, job);
            read(*limitInflation(zstdStream(std::move(frame)), m_file), entry.version);
        } catch (const DamagedStream &) {
            warnOfDamage(entry.offset, damaged);
        } catch (const Overrun &) {
            warnOfDamage(entry.offset, damaged);
        }
    }
}

void Attachments::warnOfDamage(std::uint64_t offset, std::string_view cause)
{
    m_warnings.push_back(fileMessage(m_file, offset, cause, "Copy the file again, or record again."));
}

} // namespace corelane
