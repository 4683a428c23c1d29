#include "core/io/cache.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/io/decompress.h"

#include <QtGlobal>
#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <xxhash.h>
#include <zstd.h>

#include <unistd.h>

#include <fstream>
#include <random>

// An entry is one zstd frame with a checksum. Its content is the key's origin and then the caller's bytes.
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

void writeCompressed(std::ofstream &file, std::string_view origin, std::string_view bytes)
{
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), &ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(context.get(), origin.size() + bytes.size());
    std::vector<char> block(ZSTD_CStreamOutSize());
    for (const auto &[part, directive] : {std::pair(origin, ZSTD_e_continue), std::pair(bytes, ZSTD_e_end)}) {
        ZSTD_inBuffer input{part.data(), part.size(), 0};
        for (bool isDone = false; !isDone && file;) {
            ZSTD_outBuffer output{block.data(), block.size(), 0};
            const std::size_t left = ZSTD_compressStream2(context.get(), &output, &input, directive);
            if (ZSTD_isError(left) != 0)
                throw std::bad_alloc();
            file.write(block.data(), std::streamsize(output.pos));
            isDone = directive == ZSTD_e_end ? left == 0 : input.pos == input.size;
        }
    }
}

/// Unlike `OutputFile` this does not wait for the disk: after a crash, the checksum catches a torn entry.
std::error_code replaceEntry(const fs::path &entry, std::string_view origin, std::string_view bytes)
{
    std::error_code failure;
    std::error_code ignored;
    fs::create_directories(entry.parent_path(), failure);
    if (failure)
        return failure;
    const fs::path unfinished = fmt::format("{}.{:08x}{}", entry.native(), std::random_device()(), unfinishedEnding);
    std::ofstream file(unfinished, std::ios::binary);
    writeCompressed(file, origin, bytes);
    if (file)
        file.close();
    if (file) {
        fs::last_write_time(unfinished, fs::file_time_type::clock::now(), ignored);
        fs::rename(unfinished, entry, failure);
    } else {
        failure.assign(errno != 0 ? errno : EIO, std::generic_category());
    }
    if (failure)
        fs::remove(unfinished, ignored);
    return failure;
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

Cache::Cache(fs::path folder) : m_folder(std::move(folder)) {}

std::optional<std::string> Cache::read(const CacheKey &key) const
{
    const fs::path entry = m_folder / key.fileName();
    std::error_code ignored;
    if (!isEnabled() || !fs::is_regular_file(entry, ignored))
        return {};
    try {
        const std::unique_ptr<ByteStream> stream = zstdStream(openFile(entry));
        if (readPrefix(*stream, key.origin().size()) != key.origin())
            return {};
        WholeStream whole = readWhole(*stream, entry);
        if (!whole.damage.empty())
            return {};
        fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
        return std::move(whole.bytes);
    } catch (const FileError &) {
        return {};
    }
}

void Cache::write(const CacheKey &key, std::string_view bytes)
{
    if (!isEnabled())
        return;
    const std::error_code failure = bytes.size() > limits::heldBytes
        ? std::make_error_code(std::errc::file_too_large)
        : replaceEntry(m_folder / key.fileName(), key.origin(), bytes);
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
