#include "core/base/limits.h"
#include "core/formats/folded/reader.h"
#include "core/formats/otf/events.h"
#include "core/formats/otf/textfile.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/lines.h"

#include <fmt/format.h>

#include <atomic>
#include <set>

namespace corelane::otf {
namespace {

constexpr Damage missingDefinitions{"the definitions file is missing, so names and the clock's rate may be wrong",
                                    missingEvents.nextStep, "missing_file"};
constexpr std::string_view fontMagic = "OTTO";

/// BASE.S.KIND, without any `.z`.
std::filesystem::path partOf(const std::filesystem::path &master, std::uint64_t stream, std::string_view kind)
{
    const std::string name = master.filename();
    const std::size_t ending = name.rfind(".otf");
    return master.parent_path()
        / fmt::format("{}.{:x}.{}", ending == std::string::npos ? master.stem().string() : name.substr(0, ending),
                      stream, kind);
}

/// `stream:process,process,...`
std::optional<std::uint64_t> readMasterLine(Fields &fields)
{
    std::uint64_t stream = 0;
    if (!fields.number(stream) || !fields.accept(':'))
        return std::nullopt;
    for (std::uint64_t process = 0; fields.number(process) && fields.accept(',');) {
    }
    return fields.atLineEnd() ? std::optional(stream) : std::nullopt;
}

bool recognisesOtf(const Probe &probe)
{
    if (probe.isFolder)
        return false;
    const std::string text = std::string(withoutByteOrderMark(probe.head)) + '\n';
    Fields fields(text);
    while (!fields.atEnd() && fields.atLineEnd())
        fields.nextLine();
    if (fields.atEnd())
        return probe.path.extension() == ".otf" && findPart(partOf(probe.path, 0, "def"));
    if (folded::startsWithStack(text) && probe.path.extension() != ".otf" && !findPart(partOf(probe.path, 0, "def")))
        return false;
    return readMasterLine(fields) || (text.starts_with(fontMagic) && probe.path.extension() == ".otf");
}

/// In the order of the master file, each once.
std::vector<std::uint64_t> readStreamNumbers(const std::filesystem::path &master)
{
    const std::string text = readWhole(*openDecompressed(master), master).bytes + '\n';
    if (text.starts_with(fontMagic))
        throw FileError(master, {}, "this is an OpenType font, not an OTF trace",
                        "Open the .otf file that lies beside a trace's .def and .events files.");
    std::vector<std::uint64_t> streams;
    std::set<std::uint64_t> seen;
    for (Fields fields(withoutByteOrderMark(text)); !fields.atEnd(); fields.nextLine()) {
        const auto offset = std::uint64_t(fields.position() - text.data());
        if (fields.atLineEnd())
            continue;
        const std::optional<std::uint64_t> stream = readMasterLine(fields);
        if (!stream)
            throw FileError(master, offset, "this line of an OTF master file is not of the form stream:process,...",
                            "Restore the file from where the trace was recorded.");
        if (seen.insert(*stream).second)
            streams.push_back(*stream);
        checkThreadCount(streams.size(), master);
    }
    return streams;
}

struct Parts {
    std::vector<std::filesystem::path> definitions;
    std::vector<std::filesystem::path> events;
    DamageLog missing;
};

Parts findParts(const std::filesystem::path &master, const Job &job)
{
    Parts parts;
    if (const auto global = findPart(partOf(master, 0, "def")))
        parts.definitions.push_back(*global);
    else
        parts.missing.note(missingDefinitions, partOf(master, 0, "def"));
    for (const std::uint64_t stream : readStreamNumbers(master)) {
        job.checkStop();
        if (const auto local = findPart(partOf(master, stream, "def")); local && stream != 0)
            parts.definitions.push_back(*local);
        if (const auto events = findPart(partOf(master, stream, "events")))
            parts.events.push_back(*events);
        else
            parts.missing.note(missingEvents, partOf(master, stream, "events"));
    }
    return parts;
}

ThreadLogs readStreams(const std::vector<std::filesystem::path> &files, const Definitions &definitions,
                       DamageLog &damage, const Job &job)
{
    std::uint64_t totalBytes = 0;
    for (const std::filesystem::path &file : files)
        totalBytes += stampOf(file).bytes;
    std::atomic<std::uint64_t> doneBytes = 0;
    const auto report = [&](std::uint64_t bytes) { job.report("Reading events", doneBytes += bytes, totalBytes); };

    std::vector<ThreadLogs> streamLogs(files.size());
    std::vector<DamageLog> streamDamage(files.size());
    parallelFor(job, files.size(), [&](const Task &task) {
        readEvents(files[task.index], definitions, streamLogs[task.index], streamDamage[task.index], task.job, report);
    });
    ThreadLogs logs;
    for (ThreadLogs &stream : streamLogs)
        logs.merge(stream);
    if (std::ranges::all_of(streamLogs, &ThreadLogs::empty)) {
        for (const DamageLog &stream : streamDamage)
            damage.add(stream);
        return logs;
    }

    // A process turned up in two streams, so what it leaves in one may have been entered in the other.
    streamLogs.clear();
    logs.clear();
    doneBytes = 0;
    for (const std::filesystem::path &file : files)
        readEvents(file, definitions, logs, damage, job, report);
    return logs;
}

/// The topmost ancestor of each process. In a cycle it is the one at which the cycle is first entered.
IdMap<std::uint64_t> rootsOf(const std::map<std::uint64_t, ProcessDefinition> &processes)
{
    IdMap<std::uint64_t> roots;
    for (const auto &[first, defined] : processes) {
        std::vector<std::uint64_t> path;
        std::uint64_t at = first;
        while (roots.try_emplace(at, at).second) {
            path.push_back(at);
            if (const auto known = processes.find(at); known != processes.end() && known->second.parent != 0)
                at = known->second.parent;
        }
        const std::uint64_t root = roots[at];
        for (const std::uint64_t process : path)
            roots[process] = root;
    }
    return roots;
}

Trace readOtf(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    const std::filesystem::path &master = paths.front();
    const Parts parts = findParts(master, job);
    if (parts.definitions.empty() && parts.events.empty())
        throw FileError(master, {},
                        fmt::format("this is the master file of an OTF trace, but neither {} nor any events file lies "
                                    "beside it",
                                    partOf(master, 0, "def").filename().string()),
                        missingEvents.nextStep);
    Contents contents{.damage = parts.missing};
    Definitions definitions;
    for (const std::filesystem::path &file : parts.definitions)
        definitions.read(file, contents.damage, job);
    ThreadLogs logs = readStreams(parts.events, definitions, contents.damage, job);

    for (const auto &[process, log] : logs)
        definitions.processes.try_emplace(process);
    checkThreadCount(definitions.processes.size(), master);
    const IdMap<std::uint64_t> roots = rootsOf(definitions.processes);
    for (const auto &[process, defined] : definitions.processes) {
        if (const auto ids = definitions.systemIds.find(process); ids != definitions.systemIds.end())
            contents.systemIds.push_back({ThreadIndex(contents.threads.size()), ids->second.first, ids->second.second});
        contents.threads.push_back({TargetId(roots.at(process)), TargetId(process), defined.name});
        contents.logs.push_back(std::move(logs[process]));
        if (roots.at(process) == process)
            contents.processes.push_back({TargetId(process), defined.name});
    }
    for (const auto &[function, group] : definitions.groupOfFunction)
        contents.regionCategories[function] = definitions.groups[group].substr(0, 256);
    contents.clocks = std::move(definitions.clocks);
    contents.regionNames = std::move(definitions.functions);
    contents.counters = std::move(definitions.counters);
    Trace trace = assemble(master, std::move(contents), job);
    if (definitions.uniqueId)
        trace.uniqueIds = {*definitions.uniqueId};
    return trace;
}

std::vector<std::filesystem::path> otfFiles(const std::filesystem::path &master)
{
    Parts parts = findParts(master, {});
    std::vector<std::filesystem::path> files{master};
    std::ranges::move(parts.definitions, std::back_inserter(files));
    std::ranges::move(parts.events, std::back_inserter(files));
    return files;
}

const Registered<Format> otfFormat({
    .name = "otf",
    .order = Signature::Structure,
    .recognises = recognisesOtf,
    .read = readOtf,
    .sourceFiles = otfFiles,
});

} // namespace
} // namespace corelane::otf
