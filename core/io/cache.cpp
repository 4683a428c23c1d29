#include "core/io/cache.h"

#include "core/base/text.h"
#include "core/io/archive.h"
#include "core/io/childprocess.h"
#include "core/io/decompress.h"
#include "core/io/privatefolder.h"

#include <QtGlobal>
#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <fcntl.h>
#include <unistd.h>

#include <random>

// An entry is one zstd frame with a checksum, of the key's origin and then the caller's bytes, and the number of those.
namespace corelane {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view entryEnding = ".corelane-index";
constexpr std::string_view unfinishedEnding = ".corelane-part";

std::string hashText(std::string_view bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// Another build may read the same bytes differently, so no entry outlives the one that made it.
std::string identifyBuild()
{
    constexpr const char *program = "/proc/self/exe";
    elf_version(EV_CURRENT);
    const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(program, "rbe"), &std::fclose);
    const std::unique_ptr<Elf, int (*)(Elf *)> elf(
        file ? elf_begin(fileno(file.get()), ELF_C_READ_MMAP, nullptr) : nullptr, &elf_end);
    const void *id = nullptr;
    const ssize_t length = elf ? dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
    return length > 0 ? std::string(static_cast<const char *>(id), std::size_t(length))
                      : std::to_string(stampOf(program).modified);
}

/// Throws `std::system_error`.
void writeEntry(const fs::path &path, std::string_view origin, const std::function<void(Packer &)> &pack)
{
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode_t(privateFileMode)));
    if (file.number() < 0)
        throw std::system_error(errno, std::generic_category());
    const auto writeAll = [&](std::string_view bytes) {
        while (!bytes.empty()) {
            const ssize_t count = write(file.number(), bytes.data(), bytes.size());
            if (count < 0)
                throw std::system_error(errno, std::generic_category());
            bytes.remove_prefix(std::size_t(count));
        }
    };
    ZstdWriter frame(writeAll);
    frame.write(origin);
    std::uint64_t packedBytes = 0;
    Packer archive([&](std::string_view bytes) {
        frame.write(bytes);
        packedBytes += bytes.size();
    });
    pack(archive);
    archive.flush();
    frame.finish();
    writeAll(corelane::pack(packedBytes));
}

/// Unlike `OutputFile` this does not wait for the disk: after a crash, the checksum catches a torn entry.
std::error_code replaceEntry(const fs::path &entry, std::string_view origin, const std::function<void(Packer &)> &pack)
{
    const fs::path unfinished = fmt::format("{}.{:08x}{}", entry.native(), std::random_device()(), unfinishedEnding);
    try {
        if (const std::error_code failure = makePrivateFolder(entry.parent_path()))
            return failure;
        writeEntry(unfinished, origin, pack);
        fs::last_write_time(unfinished, fs::file_time_type::clock::now());
        fs::rename(unfinished, entry);
        return {};
    } catch (const std::system_error &failure) {
        std::error_code ignored;
        fs::remove(unfinished, ignored);
        return failure.code();
    }
}

std::uint64_t sizeCap()
{
    bool isSet = false;
    const int mebibytes = qEnvironmentVariableIntValue("CORELANE_CACHE_MB", &isSet);
    return std::uint64_t(isSet && mebibytes >= 0 ? mebibytes : 2048) << 20;
}

} // namespace

CacheKey::CacheKey(std::string_view kind, const fs::path &file)
{
    static const std::string build = identifyBuild();
    std::error_code failure;
    const fs::path real = fs::canonical(file, failure);
    m_fileName = hashText(fmt::format("{}:{}", kind, (failure ? file : real).native())).append(entryEnding);
    m_origin = hashText(build + m_fileName);
}

void CacheKey::dependOn(const FileStamp &stamp)
{
    dependOn(fmt::format("{} {} {}", stamp.bytes, stamp.modified, stamp.statusChanged));
}

void CacheKey::dependOn(std::string_view text)
{
    m_origin = hashText(m_origin.append(text));
}

Cache::Cache(fs::path folder) : m_folder(std::move(folder))
{
    // An entry tells as much as its trace, which may be private.
    if (isEnabled())
        restrictToOwner(m_folder, {entryEnding, unfinishedEnding});
}

bool Cache::read(const CacheKey &key, const std::function<void(Unpacker &)> &unpack) const
{
    const fs::path entry = m_folder / key.fileName();
    std::error_code ignored;
    std::uint64_t packedBytes = 0;
    if (!isEnabled() || !fs::is_regular_file(entry, ignored))
        return false;
    try {
        const std::uint64_t frameBytes = stampOf(entry).bytes - sizeof packedBytes;
        const std::unique_ptr<ByteStream> stream = zstdStream(openFile(entry, 0, frameBytes));
        // A damaged length must not allow absurd counts, and zstd shrinks nothing more than this.
        constexpr std::uint64_t bestRatio = 1 << 15;
        if (readPrefix(*stream, key.origin().size()) != key.origin()
            || !corelane::unpack(readPrefix(*openFile(entry, frameBytes), sizeof packedBytes), packedBytes)
            || packedBytes / bestRatio > frameBytes)
            return false;
        Unpacker archive(*stream, packedBytes);
        unpack(archive);
        // Reading on to the end tests the checksum.
        if (std::array<char, 1> more{}; archive.left() > 0 || stream->read(more) > 0)
            return false;
    } catch (const Error &) {
        return false;
    } catch (const std::bad_alloc &) {
        return false;
    }
    fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
    return true;
}

std::optional<std::string> Cache::read(const CacheKey &key) const
{
    std::string bytes;
    return read(key, [&](Unpacker &archive) { archive(bytes); }) ? std::optional(std::move(bytes)) : std::nullopt;
}

void Cache::write(const CacheKey &key, std::string_view bytes)
{
    write(key, [&](Packer &archive) {
        archive(std::uint64_t(bytes.size()));
        archive.write(bytes.data(), bytes.size());
    });
}

void Cache::write(const CacheKey &key, const std::function<void(Packer &)> &pack)
{
    if (!isEnabled())
        return;
    const std::error_code failure = replaceEntry(m_folder / key.fileName(), key.origin(), pack);
    const std::lock_guard lock(m_mutex);
    m_hasWritten = true;
    if (failure)
        m_failure = fileMessage(m_folder, {}, "the index cannot be written: " + failure.message(),
                                "Choose a writable folder with free space by --cache-dir.");
}

std::string Cache::failure() const
{
    const std::lock_guard lock(m_mutex);
    return m_failure;
}

void Cache::trim() const
{
    const std::lock_guard lock(m_mutex);
    if (!m_hasWritten)
        return;
    std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> entries;
    std::uint64_t total = 0;
    std::error_code failure;
    std::error_code gone;
    for (fs::directory_iterator file(m_folder, failure), end; !failure && file != end; file.increment(failure)) {
        const fs::path &path = file->path();
        const fs::file_time_type used = file->last_write_time(gone);
        const std::uint64_t bytes = gone ? 0 : file->file_size(gone);
        if (!gone && path.extension() == entryEnding) {
            entries.emplace_back(used, bytes, path);
            total += bytes;
        } else if (!gone && path.extension() == unfinishedEnding && used < m_opened - std::chrono::hours(1)) {
            fs::remove(path, gone);
        }
    }
    std::ranges::sort(entries);
    const std::uint64_t cap = sizeCap();
    for (const auto &[used, bytes, path] : entries) {
        if (total <= cap || used >= m_opened)
            break;
        fs::remove(path, gone);
        total -= bytes;
    }
}

} // namespace corelane
