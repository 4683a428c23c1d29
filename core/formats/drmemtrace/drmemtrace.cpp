#include "core/formats/drmemtrace/drmemtrace.h"

#include "core/base/text.h"
#include "core/formats/drmemtrace/assemble.h"
#include "core/formats/drmemtrace/profiler.h"
#include "core/formats/drmemtrace/warnings.h"

#include <queue>

namespace corelane::drmemtrace {
namespace {

bool hasHeader(const std::filesystem::path &file)
{
    try {
        return layoutOf(file).has_value();
    } catch (const Error &) {
        return false;
    }
}

bool isNamedByTracer(const std::filesystem::path &file)
{
    const std::string name = file.filename().string();
    return name.starts_with("drmemtrace.") || name.find(".memtrace") != std::string::npos;
}

/// A raw or ruined trace is claimed too, so that the error can say which it is. Other formats also use names such as
/// `x.trace` and `x.raw`, so for a single file the content or the tracer's own prefix must show that it is ours.
bool recognisesDrmemtrace(const Probe &probe)
{
    const Workload workload = workloadAt(probe.path);
    if (std::ranges::any_of(workload.files, hasHeader))
        return true;
    if (!probe.isFolder)
        return isNamedByTracer(probe.path) && workload.rawFolder();
    return workload.rawFolder() || std::ranges::any_of(workload.files, isNamedByTracer);
}

std::vector<Input> filesOf(const std::vector<Workload> &workloads)
{
    std::vector<Input> files;
    for (std::uint32_t index = 0; index < workloads.size(); ++index) {
        for (const std::filesystem::path &file : workloads[index].files)
            files.push_back({file, index});
    }
    return files;
}

std::vector<Workload> workloadsAt(const std::vector<std::filesystem::path> &paths)
{
    std::vector<Workload> workloads;
    for (const std::filesystem::path &path : paths) {
        const Workload &workload = workloads.emplace_back(workloadAt(path));
        if (std::ranges::any_of(workload.files, hasHeader))
            continue;
        if (const std::optional<std::filesystem::path> folder = workload.rawFolder())
            throw FileError(path, {}, "this trace is still raw",
                            "Convert it with: " + shellCommand({"drraw2trace", "-indir", folder->string()}));
        const std::vector<std::string> causes = indexInputs(filesOf({workload}), {}, {}, {}).unreadable;
        throw FileError(path, {}, "no trace file here can be read",
                        causes.empty() ? "Convert the raw trace again with drraw2trace." : causes.front());
    }
    return workloads;
}

/// Deals the files out, largest first, each to the shard that has the fewest bytes so far.
std::vector<Input> shareOf(const std::vector<Input> &files, Shard shard)
{
    std::vector<std::pair<std::uint64_t, const Input *>> bySize;
    bySize.reserve(files.size());
    for (const Input &file : files)
        bySize.emplace_back(stampOf(file.path).bytes, &file);
    std::ranges::stable_sort(bySize, std::greater(), [](const auto &file) { return file.first; });

    using Load = std::pair<std::uint64_t, std::size_t>;
    std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
    for (std::size_t number = 1; number <= std::min(shard.count, files.size()); ++number)
        loads.emplace(0, number);
    std::vector<Input> share;
    for (const auto &[bytes, file] : bySize) {
        const auto [load, number] = loads.top();
        loads.pop();
        loads.emplace(load + bytes, number);
        if (number == shard.number)
            share.push_back(*file);
    }
    return share;
}

std::vector<WorkloadCode> codeOf(const std::vector<Workload> &workloads, const std::vector<Input> &inputs)
{
    std::vector<WorkloadCode> code;
    code.reserve(workloads.size());
    for (const Workload &workload : workloads)
        code.push_back({workload});
    for (const Input &input : inputs) {
        if (const std::uint64_t pageSize = input.index->digest.pageSize.value_or(0); std::has_single_bit(pageSize))
            code[input.workload].pageSize = pageSize;
    }
    return code;
}

Trace readDrmemtrace(const std::vector<std::filesystem::path> &paths, const LoadOptions &options, const Job &job)
{
    const std::vector<Workload> workloads = workloadsAt(paths);
    std::function<void(const IndexedInputs &)> onPartial;
    if (options.onPartial) {
        onPartial = [&](const IndexedInputs &soFar) {
            options.onPartial(assembleTrace(workloads, soFar, Completeness::Partial, {.workers = 1, .stop = job.stop}));
        };
    }
    const IndexedInputs indexed = indexInputs(filesOf(workloads), options.cacheDir, onPartial, job);
    Trace trace = assembleTrace(workloads, indexed, Completeness::Whole, job);
    trace.instructionProfiler = profilerOf(trace.records, codeOf(workloads, indexed.inputs), options.symbols);
    return trace;
}

const Registered<Format> drmemtraceFormat({
    .name = formatName,
    .order = Signature::Magic,
    .recognises = recognisesDrmemtrace,
    .read = readDrmemtrace,
    .takesSeveralPaths = true,
    .sideFiles = sideFilesAt,
});

} // namespace

void indexShard(const std::vector<std::filesystem::path> &paths, Shard shard, const std::filesystem::path &cacheDir,
                IndexReport &report, const Job &job)
{
    const IndexedInputs indexed = indexInputs(shareOf(filesOf(workloadsAt(paths)), shard), cacheDir, {}, job);
    if (!indexed.cacheFailure.empty())
        throw Error(indexed.cacheFailure);
    report.indexed += indexed.inputs.size() - indexed.cached;
    report.cached += indexed.cached;
    std::ranges::move(warningsAbout(indexed), std::back_inserter(report.warnings));
}

} // namespace corelane::drmemtrace
