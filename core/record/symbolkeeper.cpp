#include "core/record/symbolkeeper.h"

#include "core/io/attachments.h"
#include "core/io/privatefolder.h"
#include "core/symbols/elffile.h"
#include "core/symbols/jitmap.h"
#include "core/symbols/symbolstores.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace corelane {
namespace {

std::filesystem::path pathOfDescriptor(const Descriptor &descriptor)
{
    return fmt::format("/proc/self/fd/{}", descriptor.number());
}

bool hasBuildId(const std::filesystem::path &file, std::string_view buildId)
{
    const std::unique_ptr<ElfFile> elf = ElfFile::open(file);
    return elf && elf->buildId() == buildId;
}

std::filesystem::path cacheEntryOf(const Mapping &mapping)
{
    return buildIdCache() / ".build-id" / mapping.buildId.substr(0, 2) / mapping.buildId.substr(2);
}

/// As perf lays it out: PATH/ID/elf, and a link to that folder at .build-id/XX/REST. perf makes `elf` a hard link,
/// which a linker that writes in place would change, so this is a copy. Throws `filesystem_error`.
void saveBinary(const std::filesystem::path &binary, const Mapping &mapping)
{
    namespace fs = std::filesystem;
    const fs::path entry = cacheEntryOf(mapping);
    const fs::path place = fs::path(mapping.path).lexically_normal().relative_path() / mapping.buildId;
    const fs::path folder = buildIdCache() / place;
    makePrivateFolder(buildIdCache());
    fs::create_directories(folder);
    fs::create_directories(entry.parent_path());
    const fs::path unfinished = folder / fmt::format("elf.{}", getpid());
    std::error_code failure;
    fs::copy_file(binary, unfinished, fs::copy_options::overwrite_existing, failure);
    if (!failure)
        fs::permissions(unfinished, privateFileMode, failure);
    if (failure) {
        fs::remove(unfinished);
        throw fs::filesystem_error("", failure);
    }
    fs::rename(unfinished, folder / "elf");
    fs::remove(entry, failure);
    fs::create_directory_symlink("../.." / place, entry, failure);
}

} // namespace

std::filesystem::path SymbolKeeper::hold(const std::filesystem::path &path, int flags)
{
    constexpr std::size_t mostHeld = 200;
    Descriptor opened(open(path.c_str(), O_PATH | O_CLOEXEC | flags));
    struct stat status {};
    if (fstat(opened.number(), &status) != 0)
        return {};
    const std::pair<std::uint64_t, std::uint64_t> key(status.st_dev, status.st_ino);
    if (!m_held.contains(key) && m_held.size() == mostHeld)
        return {};
    return pathOfDescriptor(m_held.try_emplace(key, std::move(opened)).first->second);
}

void SymbolKeeper::noteProcess(TargetId pid)
{
    const std::filesystem::path folder = m_roots.processes / std::to_string(pid);
    const std::optional<TaskStatus> status = readTaskStatus(folder);
    const std::string pids = statusField(folder, "NSpid");
    struct stat attributes {};
    struct sysinfo system {};
    if (!status || stat(folder.c_str(), &attributes) != 0 || sysinfo(&system) != 0)
        return;
    SeenProcess seen{hold(folder / "root", O_DIRECTORY),
                     hold(folder / "root/tmp", O_DIRECTORY | O_NOFOLLOW),
                     hold(folder / "exe", 0),
                     pids.empty() ? std::to_string(pid) : pids.substr(pids.rfind('\t') + 1),
                     attributes.st_uid,
                     std::time(nullptr) - system.uptime + status->startTick / sysconf(_SC_CLK_TCK)};
    if (!seen.root.empty())
        m_processes[pid] = std::move(seen);
}

/// The build ID tells whether a file is the right one, so any place may be tried.
std::filesystem::path SymbolKeeper::findBinary(const Mapping &mapping) const
{
    std::vector<std::filesystem::path> candidates{mapping.path,
                                                  m_roots.processes / std::to_string(mapping.pid) / "exe"};
    for (const auto &[key, folder] : m_held)
        candidates.emplace_back(pathOfDescriptor(folder).native() + mapping.path);
    const auto process = m_processes.find(mapping.pid);
    if (process != m_processes.end())
        candidates.push_back(process->second.program);
    if (process != m_processes.end() && mapping.path.starts_with("/tmp/"))
        candidates.push_back(process->second.temporaryFolder / mapping.path.substr(std::string_view("/tmp/").size()));
    const auto found =
        std::ranges::find_if(candidates, [&](const auto &file) { return hasBuildId(file, mapping.buildId); });
    return found == candidates.end() ? "" : *found;
}

/// Anyone can write to /tmp, and a map may be that of an earlier process with the same pid.
void SymbolKeeper::attachJitMap(std::int32_t pid, const std::filesystem::path &recording) const
{
    const auto seen = m_processes.find(pid);
    if (seen == m_processes.end() || seen->second.temporaryFolder.empty())
        return;
    const SeenProcess &process = seen->second;
    const std::filesystem::path path = process.temporaryFolder / fmt::format("perf-{}.map", process.ownPid);
    const Descriptor map(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    constexpr int clockSlack = 2;
    struct stat status {};
    if (fstat(map.number(), &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == process.owner
        && status.st_mtime + clockSlack >= process.started)
        appendAttachment(recording, {jitMapName(pid)},
                         *openFile(pathOfDescriptor(map), 0, std::uint64_t(status.st_size)));
}

std::vector<std::string> SymbolKeeper::keep(const std::vector<Mapping> &code,
                                            const std::filesystem::path &recording) const
{
    std::vector<std::string> notes;
    for (const Mapping &mapping : code) {
        if (mapping.isAnonymous()) {
            attachJitMap(mapping.pid, recording);
            continue;
        }
        std::error_code missing;
        const std::filesystem::path saved = cacheEntryOf(mapping) / "elf";
        if (!notes.empty()
            || (std::filesystem::hard_link_count(saved, missing) == 1 && hasBuildId(saved, mapping.buildId)))
            continue;
        try {
            if (const std::filesystem::path binary = findBinary(mapping); !binary.empty())
                saveBinary(binary, mapping);
        } catch (const std::filesystem::filesystem_error &failure) {
            notes.push_back(fileMessage(buildIdCache(), {},
                                        "the binaries cannot be saved, so a rebuild will lose their names: "
                                            + failure.code().message(),
                                        "Set PERF_BUILDID_DIR to a writable folder."));
        }
    }
    return notes;
}

} // namespace corelane
