#include "core/io/unpack.h"

#include "core/io/childprocess.h"
#include "core/io/filestamp.h"
#include "core/io/inflation.h"

#include <QScopeGuard>
#include <archive.h>
#include <archive_entry.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <clocale>
#include <fstream>

namespace corelane {
namespace {

constexpr std::size_t unpackBlockBytes = std::size_t(256) << 10;

void checkUnpacked(std::ofstream &copy, const std::filesystem::path &input)
{
    if (!copy.flush())
        throw FileError(input, {}, "its temporary copy cannot be written: " + std::generic_category().message(errno),
                        "Point TMPDIR at a folder with free space.");
}

/// Empty for a name that leads out of the folder.
std::filesystem::path placeOfMember(const char *name, const std::filesystem::path &folder)
{
    const std::filesystem::path inside = std::filesystem::path(name ? name : "").relative_path().lexically_normal();
    return inside.empty() || inside == "." || *inside.begin() == ".." ? "" : folder / inside;
}

class ArchiveUnpacker {
public:
    ArchiveUnpacker(const std::filesystem::path &file, const Job &job) : m_file(file), m_job(job)
    {
        for (const auto support :
             {archive_read_support_filter_xz, archive_read_support_filter_bzip2, archive_read_support_filter_gzip,
              archive_read_support_filter_zstd, archive_read_support_format_zip, archive_read_support_format_tar,
              archive_read_support_format_raw})
            support(m_reader.get());
    }

    /// False at damage.
    bool unpackInto(const std::filesystem::path &folder)
    {
        if (archive_read_open_filename(m_reader.get(), m_file.c_str(), unpackBlockBytes) != ARCHIVE_OK)
            return false;
        archive_entry *member = nullptr;
        for (int status = 0; (status = archive_read_next_header(m_reader.get(), &member)) != ARCHIVE_EOF;) {
            if (status < ARCHIVE_WARN)
                return false;
            if (archive_entry_is_encrypted(member) != 0)
                throw FileError(m_file, {}, "this archive is encrypted", "Unpack it and open what it holds.");
            const std::filesystem::path place = archive_format(m_reader.get()) == ARCHIVE_FORMAT_RAW
                ? folder
                : placeOfMember(archive_entry_pathname(member), folder);
            // An empty file takes room too.
            constexpr std::uint64_t diskBlockBytes = 4096;
            count(diskBlockBytes);
            if (!place.empty() && archive_entry_filetype(member) == AE_IFREG && !copyMember(place))
                return false;
        }
        return true;
    }

    [[nodiscard]] bool hasContent() const { return m_hasContent; }
    [[nodiscard]] std::string damage() const
    {
        const char *cause = archive_error_string(m_reader.get());
        return std::string("the archive is truncated or damaged") + (cause ? " (" + std::string(cause) + ")" : "");
    }

private:
    bool copyMember(const std::filesystem::path &place)
    {
        std::error_code shownByWriting;
        std::filesystem::create_directories(place.parent_path(), shownByWriting);
        std::ofstream copy(place, std::ios::binary);
        la_ssize_t bytes = 0;
        while ((bytes = archive_read_data(m_reader.get(), m_block.data(), m_block.size())) > 0) {
            count(std::uint64_t(bytes));
            copy.write(m_block.data(), bytes);
            checkUnpacked(copy, m_file);
            m_hasContent = true;
        }
        return bytes == 0;
    }

    void count(std::uint64_t bytes)
    {
        m_job.checkStop();
        m_job.report("Unpacking", std::uint64_t(archive_filter_bytes(m_reader.get(), -1)), m_fileBytes);
        checkInflation(m_file, m_fileBytes, m_unpackedBytes += bytes);
    }

    const std::filesystem::path &m_file;
    const Job &m_job;
    std::unique_ptr<archive, int (*)(archive *)> m_reader{archive_read_new(), &archive_read_free};
    std::vector<char> m_block = std::vector<char>(std::size_t(64) << 10);
    std::uint64_t m_fileBytes = stampOf(m_file).bytes;
    std::uint64_t m_unpackedBytes = 0;
    bool m_hasContent = false;
};

} // namespace

bool startsLikeArchive(std::string_view head)
{
    using namespace std::string_view_literals;
    constexpr std::size_t tarMagicOffset = 257;
    const auto hasAt = [&](std::size_t offset, std::string_view bytes) {
        return head.substr(std::min(offset, head.size())).starts_with(bytes);
    };
    return hasAt(0, "\xfd\x37zXZ\0"sv) || (hasAt(0, "BZh") && hasAt(4, "1AY&SY")) || hasAt(0, "PK\3\4")
        || hasAt(tarMagicOffset, "ustar\0"sv) || hasAt(tarMagicOffset, "ustar  \0"sv);
}

std::string unpackArchive(const std::filesystem::path &archive, const std::filesystem::path &folder, const Job &job)
{
    // libarchive drops the names that the locale cannot spell.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr); // NOLINT(misc-misplaced-const)
    const auto restore = qScopeGuard([usual = uselocale(utf8)] { uselocale(usual); });
    ArchiveUnpacker unpacker(archive, job);
    const std::string damage = unpacker.unpackInto(folder) ? "" : unpacker.damage();
    if (!unpacker.hasContent())
        throw FileError(archive, {}, damage.empty() ? "the archive is empty" : damage, "Copy or download it again.");
    return damage.empty() ? "" : fileMessage(archive, {}, damage, "What comes before the damage is read.");
}

bool isPipedInput(const std::filesystem::path &path)
{
    std::error_code missing;
    return path == "-" || std::filesystem::is_fifo(path, missing);
}

void savePipedInput(const std::filesystem::path &path, const std::filesystem::path &file, const Job &job)
{
    // Opening a named pipe would wait for its writer, deaf to a stop.
    const Descriptor input(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (input.number() < 0)
        throw FileError(path, {}, std::generic_category().message(errno), "Check the path and its permissions.");
    if (isatty(input.number()) != 0)
        throw UsageError("Standard input is a terminal. Pipe a trace into Corelane, or give its path.");
    std::ofstream copy(file, std::ios::binary);
    std::vector<char> block(unpackBlockBytes);
    for (ssize_t count = -1; count != 0;) {
        job.checkStop();
        if (pollfd wanted{.fd = input.number(), .events = POLLIN}; poll(&wanted, 1, 100) <= 0)
            continue;
        count = read(input.number(), block.data(), block.size());
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            throw FileError(path, {}, std::generic_category().message(errno));
        copy.write(block.data(), std::max<ssize_t>(count, 0));
        checkUnpacked(copy, path);
    }
}

} // namespace corelane
