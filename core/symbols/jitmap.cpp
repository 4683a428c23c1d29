#include "core/symbols/jitmap.h"

#include "core/base/namelimit.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"
#include "core/symbols/addressspace.h"

#include <QFileInfo>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

namespace corelane {
namespace {

/// The pid by which a running process knows itself.
std::string innermostPidOf(std::int32_t pid)
{
    std::ifstream status(fmt::format("/proc/{}/status", pid));
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("NSpid:"))
            return line.substr(line.rfind('\t') + 1);
    }
    return std::to_string(pid);
}

bool takeHexNumber(TextScanner &line, std::uint64_t &number)
{
    line.skip("0x");
    return line.number(number, 16) && line.skipBlanks();
}

} // namespace

std::string jitMapName(std::int32_t pid)
{
    return fmt::format("perf-{}.map", pid);
}

std::filesystem::path findJitMap(std::int32_t pid, const SymbolSearch &search)
{
    const std::string name = jitMapName(pid);
    std::vector<std::filesystem::path> given;
    given.reserve(search.folders.size() + 1);
    for (const std::filesystem::path &folder : search.folders)
        given.push_back(folder / name);
    if (!search.sysroot.empty())
        given.push_back(search.sysroot / "tmp" / name);
    for (const std::filesystem::path &file : given) {
        if (const QFileInfo info(file); info.isFile() && info.isReadable())
            return file;
    }
    // Anyone can write to /tmp, so a map there must be root's, ours, or that of the process's own user.
    const QFileInfo process(std::filesystem::path(fmt::format("/proc/{}", pid)));
    for (std::filesystem::path file :
         {fmt::format("/proc/{}/root/tmp/perf-{}.map", pid, innermostPidOf(pid)), "/tmp/" + name}) {
        const QFileInfo info(file);
        if (info.isFile() && info.isReadable()
            && (info.ownerId() == 0 || info.ownerId() == ::geteuid() || info.ownerId() == process.ownerId()))
            return file;
    }
    return {};
}

std::vector<std::string> jitNamesAt(ByteStream &content, const std::filesystem::path &map,
                                    std::span<const std::uint64_t> addresses, const Job &job)
{
    std::vector<std::uint64_t> ascending(addresses.begin(), addresses.end());
    std::ranges::sort(ascending);
    AddressSpace functions;
    std::vector<std::string> functionNames;
    const auto readLines = [&](std::string_view text) {
        while (!text.empty()) {
            TextScanner line(takeLine(text));
            std::uint64_t start = 0;
            std::uint64_t size = 0;
            if (!takeHexNumber(line, start) || !takeHexNumber(line, size))
                continue;
            if (const auto first = std::ranges::lower_bound(ascending, start);
                first != ascending.end() && *first - start < size) {
                functions.map(start, start + size, std::uint32_t(functionNames.size()));
                functionNames.emplace_back(limitedName(line.rest()));
            }
        }
    };
    PieceReader pieces(content, map);
    std::vector<char> buffer;
    for (std::string_view piece; !(piece = pieces.next(buffer)).empty(); job.checkStop())
        readLines(piece);
    readLines(pieces.rest());

    std::vector<std::string> names;
    names.reserve(addresses.size());
    for (const std::uint64_t address : addresses) {
        const std::uint32_t function = functions.mappingAt(address);
        names.push_back(function == Mapping::none ? "" : functionNames[function]);
    }
    return names;
}

} // namespace corelane
