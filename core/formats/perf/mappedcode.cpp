#include "core/formats/perf/mappedcode.h"

#include "core/formats/perf/container.h"
#include "core/formats/perf/header.h"
#include "core/symbols/elffile.h"

#include <linux/perf_event.h>
#include <sys/sysmacros.h>

#include <set>

namespace corelane::perf {

std::string modulePath(std::string_view path)
{
    return std::string(path.starts_with(kernelPath) ? kernelPath : path);
}

Mapping readMapping(Record &record)
{
    Cursor &body = record.body;
    Mapping mapping;
    mapping.start = body.read<std::uint64_t>();
    mapping.end = Section{mapping.start, body.read<std::uint64_t>()}.end();
    mapping.offset = body.read<std::uint64_t>();
    if (record.type == RecordType::Mmap2) {
        Cursor identity = body.take(32);
        if ((record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
            const auto size = identity.take(4).read<std::uint8_t>();
            mapping.buildId = buildIdText(identity.bytes(buildIdBytes).substr(0, size));
        } else {
            const auto kind = identity.read<std::uint32_t>();
            mapping.fileId = {makedev(kind, identity.read<std::uint32_t>()), identity.read<std::uint64_t>(),
                              std::uint32_t(identity.read<std::uint64_t>())};
        }
    }
    const std::string_view path = readText(body);
    mapping.path = modulePath(path);
    if (mapping.path == kernelPath)
        mapping.symbol = path.substr(kernelPath.size());
    return mapping;
}

std::vector<Mapping> mappedCode(const std::filesystem::path &recording, const Job &job)
{
    std::vector<Mapping> found;
    std::set<std::pair<std::string, std::int32_t>> seen;
    const auto onRecord = [&](Record record) {
        if (record.type != RecordType::Mmap2 || (record.misc & PERF_RECORD_MISC_MMAP_DATA) != 0)
            return;
        const auto pid = record.body.read<std::int32_t>();
        record.body.skip(sizeof pid);
        Mapping mapping = readMapping(record);
        mapping.pid = pid;
        const bool isFile = !mapping.buildId.empty() && mapping.path.starts_with('/') && pid != Mapping::kernelPid;
        if ((isFile || mapping.isAnonymous()) && seen.emplace(mapping.buildId, isFile ? 0 : pid).second)
            found.push_back(std::move(mapping));
    };
    Events events;
    Attachments attachments;
    std::ignore = readContainer(recording, {events, [](Feature, Cursor) {}, onRecord, attachments}, job);
    return found;
}

} // namespace corelane::perf
