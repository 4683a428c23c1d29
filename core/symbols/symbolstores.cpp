#include "core/symbols/symbolstores.h"
#include "core/io/temporaryfolder.h"

#include <QDir>
#include <QLibrary>
#include <QProcess>
#include <QStandardPaths>
#include <elfutils/debuginfod.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <mutex>

namespace corelane {
namespace {

/// "ab/cdef" for "abcdef". Empty unless the ID is a hex number, since it comes from the input.
std::string idPathOf(std::string_view buildId)
{
    if (buildId.size() <= 2 || buildId.find_first_not_of("0123456789abcdef") != std::string_view::npos)
        return {};
    return std::string(buildId.substr(0, 2)) + '/' + std::string(buildId.substr(2));
}

/// The folders that stand for the ID in each cache. An old perf has the binary itself in that place.
std::vector<std::filesystem::path> cacheEntries(std::string_view buildId, const SymbolSearch &search)
{
    const std::string idPath = idPathOf(buildId);
    if (idPath.empty())
        return {};
    std::vector<std::filesystem::path> caches;
    for (const std::filesystem::path &folder : search.folders)
        caches.insert(caches.end(), {folder, folder / ".debug"});
    caches.insert(caches.end(), {buildIdCache(), QDir::home().filesystemPath() / ".debug"});
    for (std::filesystem::path &cache : caches)
        cache /= ".build-id/" + idPath;
    return caches;
}

/// Removed when the program ends.
std::filesystem::path temporaryFolder()
{
    static const TemporaryFolder folder;
    return folder.isValid() ? QDir(folder.path()).filesystemAbsolutePath() : "";
}

std::uintmax_t bytesUnder(const std::filesystem::path &folder)
{
    std::uintmax_t bytes = 0;
    std::error_code failure;
    for (std::filesystem::recursive_directory_iterator entry(folder, failure), end; entry != end;
         entry.increment(failure)) {
        constexpr std::uintmax_t blockBytes = 4096;
        const std::uintmax_t size = entry->is_symlink(failure) ? 0 : entry->file_size(failure);
        bytes += blockBytes + (failure ? 0 : size);
    }
    return bytes;
}

void unpackArchive(const std::filesystem::path &archive, const std::filesystem::path &folder, const Job &job)
{
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    // Binaries compress to a fifth or so. Far more than that is no archive of perf's, and could fill the disk.
    const std::uintmax_t mostBytes = 50 * std::filesystem::file_size(archive, failure) + (std::uintmax_t(64) << 20);
    QProcess tar;
    tar.setStandardErrorFile(QProcess::nullDevice());
    tar.start("tar",
              {"--force-local", "--no-same-owner", "--no-same-permissions", "-xf", QFile::decodeName(archive.c_str()),
               "-C", QFile::decodeName(folder.c_str())});
    while (!tar.waitForFinished(100) && tar.state() != QProcess::NotRunning) {
        const std::uintmax_t bytes = bytesUnder(folder);
        job.report("Unpacking binaries", bytes, mostBytes / 10);
        if (job.stop.stop_requested() || bytes > mostBytes)
            tar.kill();
    }
    job.checkStop();
}

/// The ID's folder in the archive beside the input, which is unpacked once.
std::filesystem::path archiveEntry(std::string_view buildId, const SymbolSearch &search, const Job &job)
{
    static std::mutex mutex;
    static std::map<std::pair<std::filesystem::path, std::filesystem::file_time_type>, std::filesystem::path> unpacked;
    std::error_code missing;
    if (idPathOf(buildId).empty() || !std::filesystem::is_regular_file(search.archive, missing)
        || temporaryFolder().empty())
        return {};
    const std::scoped_lock lock(mutex);
    const std::pair key(search.archive, std::filesystem::last_write_time(search.archive, missing));
    if (!unpacked.contains(key)) {
        const std::filesystem::path folder = temporaryFolder() / std::to_string(unpacked.size());
        unpackArchive(search.archive, folder, job);
        unpacked[key] = folder;
    }
    return unpacked[key] / ".build-id" / idPathOf(buildId);
}

std::filesystem::path firstFileOf(const std::vector<std::filesystem::path> &candidates)
{
    std::error_code missing;
    const auto found =
        std::ranges::find_if(candidates, [&](const auto &file) { return is_regular_file(file, missing); });
    return found == candidates.end() ? "" : *found;
}

/// The library brings in an HTTP client, which takes longer to load than many a command takes to run.
template<class Function>
Function *debuginfodFunction(const char *name)
{
    return reinterpret_cast<Function *>(QLibrary::resolve("debuginfod", 1, name));
}

int reportDownload(debuginfod_client *client, long done, long total)
{
    static const auto userData = debuginfodFunction<decltype(debuginfod_get_user_data)>("debuginfod_get_user_data");
    const Job &job = *static_cast<const Job *>(userData(client));
    job.report("Downloading symbols", std::uint64_t(std::max(done, 0L)),
               std::uint64_t(std::max({total, 2 * done * long(total <= 0), 1L})));
    return int(job.stop.stop_requested());
}

/// The library takes a cancelled download for a file that no server has, and remembers that in an empty file.
void forgetMiss(const std::string &buildId, const std::string &kind)
{
    const std::filesystem::path userCache =
        QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString();
    for (const std::filesystem::path &cache :
         {std::filesystem::path(qgetenv("DEBUGINFOD_CACHE_PATH").toStdString()),
          QDir::home().filesystemPath() / ".debuginfod_client_cache", userCache / "debuginfod_client"}) {
        if (std::error_code missing; !cache.empty() && std::filesystem::file_size(cache / buildId / kind, missing) == 0)
            std::filesystem::remove(cache / buildId / kind, missing);
    }
}

/// `kind` is "executable" or "debuginfo".
std::filesystem::path download(const std::string &kind, std::string_view buildId, const Job &job)
{
    if (qEnvironmentVariableIsEmpty("DEBUGINFOD_URLS") || idPathOf(buildId).empty())
        return {};
    const auto begin = debuginfodFunction<decltype(debuginfod_begin)>("debuginfod_begin");
    const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(
        begin ? begin() : nullptr, debuginfodFunction<decltype(debuginfod_end)>("debuginfod_end"));
    if (!client)
        return {};
    Job progress = job;
    debuginfodFunction<decltype(debuginfod_set_user_data)>("debuginfod_set_user_data")(client.get(), &progress);
    debuginfodFunction<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn")(client.get(), reportDownload);
    const std::string id(buildId);
    char *found = nullptr;
    const int descriptor = debuginfodFunction<decltype(debuginfod_find_debuginfo)>(("debuginfod_find_" + kind).c_str())(
        client.get(), reinterpret_cast<const unsigned char *>(id.c_str()), 0, &found);
    const std::unique_ptr<char, void (*)(void *)> path(found, &std::free);
    if (descriptor >= 0)
        ::close(descriptor);
    else if (job.stop.stop_requested())
        forgetMiss(id, kind);
    job.checkStop();
    return descriptor >= 0 && path ? path.get() : "";
}

} // namespace

std::filesystem::path buildIdCache()
{
    const std::string chosen = qgetenv("PERF_BUILDID_DIR").toStdString();
    return chosen.empty() ? QDir::home().filesystemPath() / ".debug" : std::filesystem::path(chosen);
}

std::vector<std::filesystem::path> storedBinaries(std::string_view buildId, const SymbolSearch &search)
{
    std::vector<std::filesystem::path> files;
    for (const std::filesystem::path &entry : cacheEntries(buildId, search))
        files.insert(files.end(), {entry / "elf", entry / "vdso", entry});
    return files;
}

std::vector<std::filesystem::path> storedDebugFiles(std::string_view buildId, const SymbolSearch &search)
{
    std::vector<std::filesystem::path> files = cacheEntries(buildId, search);
    if (files.empty())
        return files;
    for (std::filesystem::path &entry : files)
        entry /= "debug";
    const std::string inRoot = "usr/lib/debug/.build-id/" + idPathOf(buildId) + ".debug";
    if (!search.sysroot.empty())
        files.push_back(search.sysroot / inRoot);
    files.emplace_back('/' + inRoot);
    return files;
}

std::filesystem::path storedKallsyms(std::string_view buildId, const SymbolSearch &search, const Job &job)
{
    std::vector<std::filesystem::path> files = cacheEntries(buildId, search);
    for (std::filesystem::path &entry : files)
        entry /= "kallsyms";
    if (std::filesystem::path cached = firstFileOf(files); !cached.empty())
        return cached;
    const std::filesystem::path entry = archiveEntry(buildId, search, job);
    return entry.empty() ? entry : firstFileOf({entry / "kallsyms"});
}

std::filesystem::path fetchBinary(std::string_view buildId, const SymbolSearch &search, const Job &job)
{
    const std::filesystem::path entry = archiveEntry(buildId, search, job);
    const std::filesystem::path archived = entry.empty() ? entry : firstFileOf({entry / "elf", entry / "vdso", entry});
    return archived.empty() ? download("executable", buildId, job) : archived;
}

std::filesystem::path fetchDebugFile(std::string_view buildId, const Job &job)
{
    return download("debuginfo", buildId, job);
}

std::filesystem::path runningVdso()
{
    static const std::filesystem::path copy = []() -> std::filesystem::path {
        const auto *header = reinterpret_cast<const ElfW(Ehdr) *>(getauxval(AT_SYSINFO_EHDR));
        if (!header || temporaryFolder().empty())
            return {};
        // Its section headers come last.
        std::ofstream(temporaryFolder() / "vdso", std::ios::binary)
            .write(reinterpret_cast<const char *>(header),
                   std::streamsize(header->e_shoff) + std::streamsize(header->e_shnum) * header->e_shentsize);
        return temporaryFolder() / "vdso";
    }();
    return copy;
}

} // namespace corelane
