#include "core/formats/tracecache.h"

#include "core/base/limits.h"
#include "core/io/archive.h"
#include "core/trace/profile.h"
#include "core/trace/schedule.h"
#include "core/trace/slices.h"

namespace corelane {

CORELANE_FIELDS(Span, begin, end)
CORELANE_FIELDS(ThreadTotals, instructions, loads, stores)
CORELANE_FIELDS(Thread, pid, tid, name, job, totals)
CORELANE_FIELDS(Process, pid, name, job, parent)
CORELANE_FIELDS(Count, name, value)
CORELANE_FIELDS(SyscallTally, thread, number, name, calls)

CORELANE_FIELDS(Run, span, thread, reason)
CORELANE_FIELDS(InstructionRange, first, count)
CORELANE_FIELDS(CoreStatistic, name, value)
CORELANE_FIELDS(CoreLane, id, label, active, runs, instructions, waits, unknown, statistics)
CORELANE_FIELDS(StateChange, time, detail, state, woken)
CORELANE_FIELDS(Schedule, kind, axis, span, cores, threads, blockCauses, countsInstructions, gapsAreIdle, recordsWakes,
                switchesInferred, wakersInferred, warnings)

CORELANE_FIELDS(Slice, span, name, depth)
CORELANE_FIELDS(SliceTrack, thread, name, slices)
CORELANE_FIELDS(CounterPoint, time, value)
CORELANE_FIELDS(CounterTrack, thread, name, unit, points)
CORELANE_FIELDS(Message, sent, received, sender, receiver, bytes)
CORELANE_FIELDS(Slices, names, tracks, counters, messages)

CORELANE_FIELDS(Mapping, start, end, offset, offsetIsElfAddress, isMainExecutable, path, buildId)
CORELANE_FIELDS(Function, name, module)
CORELANE_FIELDS(Frame, function, file, line)
CORELANE_FIELDS(Location, address, mapping, isReturnAddress, frames)
CORELANE_FIELDS(Sample, time, value, stack, thread)
CORELANE_FIELDS(Profile, unit, periodNanoseconds, timed, hasAddresses, mappings, functions, files, locations, stacks,
                samples, warnings, missingModules)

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

template<class Archive, class StoredTrace, class Jobs>
void transferTrace(Archive &archive, StoredTrace &trace, Jobs &jobs)
{
    // Naming every field makes a new one a compile error here, rather than something that the cache drops.
    auto &[format, paths, counts, warnings, span, coreCount, threads, processes, targets, syscalls, recorded, slices,
           profile, heap, schedulingEvents, records, instructionProfiler] = trace;
    archive(format, counts, warnings, span, coreCount, threads, processes, syscalls, jobs);
    transferPart(archive, recorded);
    transferPart(archive, slices);
    transferPart(archive, profile);
}

TargetTree treeOfJobs(const std::vector<StoredJob> &jobs)
{
    TargetTree tree;
    for (const StoredJob &job : jobs)
        std::ignore = tree.addJob(job.path, job.id, job.name);
    return tree;
}

/// Checks all that other code takes for granted when it indexes or subtracts.
class RangeCheck {
public:
    explicit RangeCheck(const Trace &trace) : m_threads(trace.threads.size())
    {
        check(trace.span);
        for (const SyscallTally &tally : trace.syscalls)
            require(tally.thread < m_threads);
        if (trace.recorded)
            check(*trace.recorded);
        if (trace.slices)
            check(*trace.slices);
        if (trace.profile)
            check(*trace.profile);
    }

    [[nodiscard]] bool passed() const { return m_passed; }

private:
    void require(bool condition) { m_passed = m_passed && condition; }
    void check(Time time) { require(time >= -limits::time && time <= limits::time); }
    void checkOptionalThread(ThreadIndex thread) { require(thread == noThread || thread < m_threads); }

    void check(Span span)
    {
        check(span.begin);
        check(span.end);
        require(span.begin <= span.end);
    }

    template<class Item>
    void checkDisjoint(const std::vector<Item> &items)
    {
        Time free = -limits::time;
        for (const Item &item : items) {
            check(spanOf(item));
            require(spanOf(item).begin >= std::exchange(free, spanOf(item).end));
        }
    }

    void check(const CoreLane &core, bool countsInstructions)
    {
        check(core.active);
        checkDisjoint(core.runs);
        checkDisjoint(core.waits);
        checkDisjoint(core.unknown);
        require(core.instructions.size() == (countsInstructions ? core.runs.size() : 0) && core.statistics.empty());
        for (const Run &run : core.runs)
            require(run.thread < m_threads && run.reason <= EndReason::End);
    }

    void check(const StateChange &change, const Schedule &schedule)
    {
        check(change.time);
        require(change.state <= ThreadState::Unknown);
        if (change.state == ThreadState::Running)
            require(change.detail < schedule.cores.size());
        else if (change.state == ThreadState::Runnable)
            checkOptionalThread(change.detail);
        else if (change.state == ThreadState::Blocked || change.state == ThreadState::Uninterruptible)
            require(change.detail == StateChange::noDetail || change.detail < schedule.blockCauses.size());
    }

    void check(const Schedule &schedule)
    {
        check(schedule.span);
        require(schedule.kind == ScheduleKind::Recorded && schedule.axis <= Axis::Steps
                && schedule.threads.size() == m_threads);
        for (const CoreLane &core : schedule.cores)
            check(core, schedule.countsInstructions);
        for (const std::vector<StateChange> &changes : schedule.threads) {
            require(std::ranges::is_sorted(changes, {}, &StateChange::time));
            for (const StateChange &change : changes)
                check(change, schedule);
        }
    }

    void check(const Slices &slices)
    {
        for (const SliceTrack &track : slices.tracks) {
            checkOptionalThread(track.thread);
            for (const Slice &slice : track.slices) {
                check(slice.span);
                require(slice.name < slices.names.size() && slice.depth <= limits::depth);
            }
        }
        for (const CounterTrack &counter : slices.counters) {
            checkOptionalThread(counter.thread);
            for (const CounterPoint &point : counter.points)
                check(point.time);
        }
        for (const Message &message : slices.messages) {
            check(message.sent);
            check(message.received);
            checkOptionalThread(message.sender);
            checkOptionalThread(message.receiver);
        }
    }

    void check(const Profile &profile)
    {
        for (const Location &location : profile.locations) {
            require(location.mapping == Mapping::none || location.mapping < profile.mappings.size());
            for (const Frame &frame : location.frames)
                require(frame.function < profile.functions.size() && frame.file < profile.files.size());
        }
        for (const std::vector<std::uint32_t> &stack : profile.stacks)
            require(stack.empty() || std::ranges::max(stack) < profile.locations.size());
        __int128_t magnitudes = 0;
        for (const Sample &sample : profile.samples) {
            check(sample.time);
            checkOptionalThread(sample.thread);
            magnitudes += sample.value < 0 ? -__int128_t(sample.value) : sample.value;
            require(sample.stack < profile.stacks.size() && magnitudes <= INT64_MAX);
        }
    }

    std::size_t m_threads;
    bool m_passed = true;
};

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

std::optional<std::string> packTrace(const Trace &trace)
{
    std::vector<StoredJob> jobs;
    trace.targets.forEachJob([&](JobPath path, const JobTarget &job) {
        jobs.push_back({{path.begin(), path.end()}, job.id, job.name});
        return std::error_code();
    });
    if (trace.heap || trace.schedulingEvents || trace.records || trace.instructionProfiler
        || treeOfJobs(jobs) != trace.targets)
        return {};
    Packer archive;
    transferTrace(archive, trace, jobs);
    return std::move(archive.bytes);
}

std::optional<Trace> unpackTrace(std::string_view bytes)
{
    Trace trace;
    std::vector<StoredJob> jobs;
    Unpacker archive(bytes);
    try {
        transferTrace(archive, trace, jobs);
    } catch (const Overrun &) {
        return {};
    }
    trace.targets = treeOfJobs(jobs);
    if (archive.cursor.left() > 0 || !RangeCheck(trace).passed())
        return {};
    return trace;
}

} // namespace corelane
