#include "core/import/tracecache.h"

#include "core/import/rangecheck.h"
#include "core/io/archive.h"
#include "core/trace/profile.h"
#include "core/trace/schedule.h"
#include "core/trace/slices.h"
#include "core/trace/synchronization.h"

namespace corelane {

CORELANE_FIELDS(Span, begin, end)
CORELANE_FIELDS(ThreadTotals, instructions, loads, stores)
CORELANE_FIELDS(Thread, pid, tid, name, job, totals, processLife)
CORELANE_FIELDS(Process, pid, name, job, parent, commandLine, life)
CORELANE_FIELDS(Count, name, value)
CORELANE_FIELDS(SyscallTally, thread, number, name, calls)
CORELANE_FIELDS(Diagnostic, code, count, offset)
CORELANE_FIELDS(ClockSync, clock, time, value)
CORELANE_FIELDS(NamedId, number, name)
CORELANE_FIELDS(SystemIds, thread, pid, tid)

CORELANE_FIELDS(Run, span, thread, reason)
CORELANE_FIELDS(InstructionRange, first, count)
CORELANE_FIELDS(CoreStatistic, name, value)
CORELANE_FIELDS(Interrupt, span, isSoft)
CORELANE_FIELDS(CoreLane, id, label, active, runs, instructions, waits, unknown, statistics, interrupts)
CORELANE_FIELDS(StateChange, time, detail, state, woken)
CORELANE_FIELDS(FutexWait, time, address, thread, fitsMutex)

/// Only a recorded schedule is stored, and that has no prediction.
template<class Archive>
void serialize(Archive &archive, Schedule &schedule)
{
    auto &[kind, axis, span, cores, threads, blockCauses, futexWaits, countsInstructions, gapsAreIdle, recordsWakes,
           hasHandovers, switchesInferred, wakersInferred, warnings, prediction] = schedule;
    archive(kind, axis, span, cores, threads, blockCauses, futexWaits, countsInstructions, gapsAreIdle, recordsWakes,
            hasHandovers, switchesInferred, wakersInferred, warnings);
}

CORELANE_FIELDS(Slice, span, name, depth, parent, category, arguments, isInstant, isUnended)
CORELANE_FIELDS(SliceTrack, thread, name, slices, process, core, kind, newestOwnsTime, id)
CORELANE_FIELDS(CounterPoint, time, value)
CORELANE_FIELDS(CounterTrack, thread, name, unit, points, process, core, id)
CORELANE_FIELDS(SliceRef, track, index)
CORELANE_FIELDS(Flow, source, target)
CORELANE_FIELDS(ArgumentSets::Place, block, offset, size)
CORELANE_FIELDS(ArgumentSets, blocks, places)
CORELANE_FIELDS(Slices, names, tracks, counters, categories, arguments, flows)

CORELANE_FIELDS(FileId, device, inode, generation)
CORELANE_FIELDS(Mapping, start, end, offset, offsetIsElfAddress, isMainExecutable, path, buildId, fileId, pid, symbol)
CORELANE_FIELDS(Function, name, module)
CORELANE_FIELDS(Frame, function, file, line, symbol)
CORELANE_FIELDS(Location, address, mapping, isReturnAddress, frames)
CORELANE_FIELDS(Sample, time, value, stack, thread, count)
CORELANE_FIELDS(SampleLabel, key, value)
CORELANE_FIELDS(Profile, name, unit, periodNanoseconds, timed, hasAddresses, hasPeriods, mappings, functions, files,
                symbols, locations, stacks, samples, labelSets, sampleLabels, warnings, missingModules)

CORELANE_FIELDS(SyncObject, name, address, stack, isLock, isNamedByFunction)
CORELANE_FIELDS(Wait, span, blocked, spun, released, thread, waker, stack, wakerStack, waitedOn, gate, kind, ending,
                isAtMadeBarrier)
CORELANE_FIELDS(Post, time, thread, gate, stack)
CORELANE_FIELDS(Hold, span, thread, lock, stack, isShared)
CORELANE_FIELDS(MachineReading, time, busy, throttled)
CORELANE_FIELDS(Synchronization, waits, holds, posts, gates, objects, stacks, readings, isLogged, isThinned)

namespace {

struct StoredJob {
    std::vector<TargetId> path;
    TargetId id = 0;
    std::string name;
};

CORELANE_FIELDS(StoredJob, path, id, name)

template<class Part>
void transferPart(Packer &archive, const std::shared_ptr<const Part> &part)
{
    archive(part != nullptr);
    if (part)
        archive(*part);
}

template<class Part>
void transferPart(Unpacker &archive, std::shared_ptr<const Part> &part)
{
    bool isThere = false;
    archive(isThere);
    if (!isThere)
        return;
    Part loaded;
    archive(loaded);
    part = std::make_shared<const Part>(std::move(loaded));
}

template<class Part>
void transferParts(Packer &archive, const std::vector<std::shared_ptr<const Part>> &parts)
{
    for (const std::shared_ptr<const Part> &part : parts)
        transferPart(archive, part);
    archive(false);
}

template<class Part>
void transferParts(Unpacker &archive, std::vector<std::shared_ptr<const Part>> &parts)
{
    do
        transferPart(archive, parts.emplace_back());
    while (parts.back());
    parts.pop_back();
}

template<class Archive, class StoredTrace, class Jobs>
void transferTrace(Archive &archive, StoredTrace &trace, Jobs &jobs)
{
    // Naming every field makes a new one a compile error here, rather than something that the cache drops.
    auto &[format, paths, shifts, counts, warnings, span, dependsOnOtherFiles, coreCount, availableCores, threads,
           processes, targets, syscalls, diagnostics, clocks, systemIds, namedIds, uniqueIds, recorded, slices,
           profiles, synchronization, heap, schedulingEvents, records, instructionProfiler] = trace;
    archive(format, counts, warnings, span, coreCount, availableCores, threads, processes, syscalls, jobs);
    archive(diagnostics, clocks, systemIds, namedIds, uniqueIds);
    transferPart(archive, recorded);
    transferPart(archive, slices);
    transferParts(archive, profiles);
    transferPart(archive, synchronization);
}

TargetTree treeOfJobs(const std::vector<StoredJob> &jobs)
{
    TargetTree tree;
    for (const StoredJob &job : jobs)
        std::ignore = tree.addJob(job.path, job.id, job.name);
    return tree;
}

/// Nothing if the trace cannot be stored.
std::optional<std::vector<StoredJob>> jobsToStore(const Trace &trace)
{
    std::vector<StoredJob> jobs;
    trace.targets.forEachJob([&](JobPath path, const JobTarget &job) {
        jobs.push_back({{path.begin(), path.end()}, job.id, job.name});
        return std::error_code();
    });
    if (trace.dependsOnOtherFiles || trace.heap || trace.schedulingEvents || trace.records || trace.instructionProfiler
        || treeOfJobs(jobs) != trace.targets)
        return {};
    return jobs;
}

Trace unpackedTrace(Unpacker &archive)
{
    Trace trace;
    std::vector<StoredJob> jobs;
    transferTrace(archive, trace, jobs);
    trace.targets = treeOfJobs(jobs);
    if (archive.left() > 0 || !isInRange(trace))
        throw Overrun();
    return trace;
}

} // namespace

CacheKey traceKey(const Format &format, const std::filesystem::path &path, const LoadOptions &options)
{
    CacheKey key(format.name, path);
    // Warnings name the file as it was given.
    key.dependOn(path.native());
    key.dependOn(options.sampleType);
    for (const std::filesystem::path &file : format.sourceFiles(path)) {
        key.dependOn(file.native());
        key.dependOn(stampOf(file));
    }
    return key;
}

void writeCachedTrace(Cache &cache, const CacheKey &key, const Trace &trace)
{
    if (const auto jobs = jobsToStore(trace))
        cache.write(key, [&](Packer &archive) { transferTrace(archive, trace, *jobs); });
}

std::optional<Trace> readCachedTrace(const Cache &cache, const CacheKey &key)
{
    Trace trace;
    if (!cache.read(key, [&](Unpacker &archive) { trace = unpackedTrace(archive); }))
        return {};
    return trace;
}

std::optional<std::string> packTrace(const Trace &trace)
{
    const auto jobs = jobsToStore(trace);
    if (!jobs)
        return {};
    std::string bytes;
    Packer archive([&](std::string_view piece) { bytes += piece; });
    transferTrace(archive, trace, *jobs);
    archive.flush();
    return bytes;
}

std::optional<Trace> unpackTrace(std::string_view bytes)
try {
    Unpacker archive(bytes);
    return unpackedTrace(archive);
} catch (const Overrun &) {
    return {};
}

} // namespace corelane
