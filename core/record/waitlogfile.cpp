#include "core/record/waitlogfile.h"

#include "core/io/waitattachments.h"
#include "core/symbols/elffile.h"
#include "core/tracer/waits/log.h"

#include <fmt/format.h>

#include <gelf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

namespace corelane {
namespace {

constexpr std::uint64_t waitLogCapacity = std::uint64_t(512) << 20;
/// Chunks are mapped, so they start on a page, which may be this large.
constexpr std::uint64_t firstChunkOffset = 64 << 10;

/// The base name of the program's dynamic loader, or nothing.
std::string loaderOf(const ElfFile &program)
{
    GElf_Phdr header;
    for (int index = 0; gelf_getphdr(program.handle(), index, &header); ++index) {
        if (header.p_type == PT_INTERP)
            return std::filesystem::path(
                       program.bytes(header.p_offset, std::min<std::uint64_t>(header.p_filesz, PATH_MAX)).c_str())
                .filename();
    }
    return {};
}

bool isBuiltByGo(const ElfFile &program)
{
    constexpr std::uint64_t headBytes = 8192;
    return program.bytes(0, headBytes).find(std::string_view("\4\0\0\0Go\0\0", 8)) != std::string::npos;
}

/// Puts `value` into the list that the command would have under that name.
void addToList(std::vector<std::string> &variables, const std::string &name, const std::string &value, bool comesFirst)
{
    const char *inherited = std::getenv(name.c_str());
    std::string list = inherited ? inherited : "";
    const std::string start = name + '=';
    for (const std::string &variable : variables) {
        if (variable.starts_with(start))
            list = variable.substr(start.size());
    }
    std::erase_if(variables, [&](const std::string &variable) { return variable.starts_with(start); });
    variables.push_back(start + (list.empty() ? value : comesFirst ? value + ':' + list : list + ':' + value));
}

} // namespace

Preloading preloadingOf(const std::filesystem::path &program)
{
    const std::unique_ptr<ElfFile> file = ElfFile::open(program);
    const std::unique_ptr<ElfFile> own = ElfFile::open("/proc/self/exe");
    if (!file || !own)
        return Preloading::Works;
    const std::string loader = loaderOf(*file);
    if (!loader.empty() && loader != loaderOf(*own))
        return Preloading::Unsafe;
    return loader.empty() || isBuiltByGo(*file) ? Preloading::SeesNothing : Preloading::Works;
}

WaitLogFile::WaitLogFile()
    : m_library(std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path()
                / "lib/corelane/libcorelane_waits.so")
{
    if (access(m_library.c_str(), R_OK) != 0)
        throw Error(fmt::format("{} is missing. Install Corelane again.", m_library.string()));
    if (m_library.native().find_first_of(":;$") != std::string::npos)
        throw Error(
            fmt::format("the loader cannot take {}. Move Corelane to a path without : ; or $.", m_library.string()));
    rlimit fileSize{};
    getrlimit(RLIMIT_FSIZE, &fileSize);
    WaitLogHeader header{WAIT_LOG_MAGIC, WaitLogVersion, std::min<std::uint64_t>(waitLogCapacity, fileSize.rlim_cur),
                         firstChunkOffset};
    m_descriptor = memfd_create("corelane-waits", MFD_CLOEXEC);
    if (m_descriptor < 0 || ftruncate(m_descriptor, off_t(header.capacity)) != 0
        || pwrite(m_descriptor, &header, sizeof header, 0) < 0) {
        const std::string cause = std::strerror(errno);
        close(m_descriptor);
        throw Error(fmt::format("there is no room for the log: {}.", cause));
    }
}

WaitLogFile::~WaitLogFile()
{
    close(m_descriptor);
}

std::string WaitLogFile::path() const
{
    return fmt::format("/proc/{}/fd/{}", getpid(), m_descriptor);
}

std::vector<std::string> WaitLogFile::addedTo(std::vector<std::string> variables) const
{
    // LD_PRELOAD is also split at spaces, and LD_LIBRARY_PATH is not.
    const bool hasSpace = m_library.native().find(' ') != std::string::npos;
    if (hasSpace)
        addToList(variables, "LD_LIBRARY_PATH", m_library.parent_path(), false);
    addToList(variables, "LD_PRELOAD", hasSpace ? m_library.filename() : m_library, false);
    // AddressSanitizer would end a program in which another library is loaded before its own.
    addToList(variables, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
    variables.push_back(WAIT_LOG_VARIABLE "=" + path());
    return variables;
}

std::uint64_t WaitLogFile::usedBytes() const
{
    WaitLogHeader header{};
    return pread(m_descriptor, &header, sizeof header, 0) > 0 ? std::min(header.used, waitLogCapacity) : 0;
}

bool WaitLogFile::isEmpty() const
{
    return usedBytes() <= firstChunkOffset;
}

void WaitLogFile::attachTo(const std::filesystem::path &recording) const
{
    appendAttachment(recording, waitLogAttachment, *openFile(path(), 0, usedBytes()));
}

} // namespace corelane
