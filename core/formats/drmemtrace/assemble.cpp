#include "core/formats/drmemtrace/assemble.h"

#include "core/formats/drmemtrace/recordfiles.h"
#include "core/formats/drmemtrace/schedules.h"
#include "core/formats/drmemtrace/sidefiles.h"
#include "core/formats/drmemtrace/syscallnames.h"
#include "core/formats/drmemtrace/warnings.h"

namespace corelane::drmemtrace {
namespace {

/// The name of the folder or file, unless that is just "trace".
std::string jobName(const Workload &workload)
{
    std::error_code ignored;
    std::filesystem::path path = std::filesystem::absolute(workload.path, ignored).lexically_normal();
    if (!path.has_filename())
        path = path.parent_path();
    return (path.filename() == "trace" ? path.parent_path() : path).filename().string();
}

bool areCoreSharded(const std::vector<Input> &inputs)
{
    const auto sharded = std::ranges::find_if(inputs, &Input::isCoreSharded);
    // A file that was cut before it gave its type fits either kind.
    const auto other = std::ranges::find_if(
        inputs, [](const Input &input) { return !input.isCoreSharded() && !input.index->digest.events.empty(); });
    if (sharded != inputs.end() && other != inputs.end())
        throw FileError(sharded->path, {}, "this file is a core, but " + other->path.string() + " is a thread",
                        "Open the two kinds apart.");
    return sharded != inputs.end();
}

std::vector<SyscallTally> syscallTallies(const std::vector<ThreadHistory> &histories)
{
    std::vector<SyscallTally> tallies;
    for (ThreadIndex thread = 0; thread < histories.size(); ++thread) {
        for (const auto &[number, calls] : histories[thread].syscallCounts)
            tallies.push_back({thread, number, syscallName(histories[thread].fileType, std::uint64_t(number)), calls});
    }
    return tallies;
}

} // namespace

Trace assembleTrace(const std::vector<Workload> &workloads, const IndexedInputs &indexed, Completeness completeness,
                    const Job &job)
{
    const std::vector<Input> &inputs = indexed.inputs;
    const bool isCoreSharded = areCoreSharded(inputs);
    const Placement placement = placePieces(inputs, indexed.uniqueInstructions, job);
    std::vector<ThreadHistory> histories(placement.threads.size());
    parallelFor(job, histories.size(), [&](const Task &task) {
        histories[task.index] = historyOf(ThreadIndex(task.index), placement, inputs);
    });

    Trace trace{.counts = placement.counts, .warnings = warningsAbout(indexed), .threads = placement.threads};
    for (std::size_t index = 0; index < workloads.size(); ++index)
        std::ignore = trace.targets.addJob({}, TargetId(index), jobName(workloads[index]));
    trace.syscalls = syscallTallies(histories);
    trace.slices = callSlices(histories, workloads, trace, job);

    if (!isCoreSharded)
        inferWakers(histories, trace.threads, job);
    Schedule schedule =
        isCoreSharded ? coreShardedSchedule(placement, inputs, job) : inferSchedule(histories, trace.threads, job);
    if (!isCoreSharded)
        schedule.futexWaits = futexWaitsOf(histories);
    trace.span = schedule.span;
    trace.coreCount = schedule.cores.size();
    if (!schedule.cores.empty())
        trace.recorded = std::make_shared<const Schedule>(std::move(schedule));

    SchedulingEvents events;
    std::vector<std::vector<RecordExtent>> extents;
    for (ThreadHistory &history : std::exchange(histories, {})) {
        events.threads.push_back(std::move(history.scheduling));
        extents.push_back(std::move(history.extents));
    }
    if (completeness == Completeness::Whole)
        trace.records = recordSourceOf(inputs, std::move(extents));
    if (isCoreSharded)
        return trace;
    if (completeness == Completeness::Whole)
        addReplay(events, workloads, inputs, trace.threads, job);
    else
        events.whyNoReplay = "A replay has to wait until the whole trace is read.";
    trace.schedulingEvents = std::make_shared<const SchedulingEvents>(std::move(events));
    return trace;
}

} // namespace corelane::drmemtrace
