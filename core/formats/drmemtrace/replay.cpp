#include "core/base/limits.h"
#include "core/formats/drmemtrace/sidefiles.h"

namespace corelane::drmemtrace {
namespace {

/// The file is a zip of these, with a member for each CPU.
struct CpuScheduleEntry {
    std::uint64_t tid = 0;
    std::uint64_t timestamp = 0;
    std::int64_t cpu = 0;
    std::int64_t start = 0;
};

using EntriesByCpu = std::map<std::int64_t, std::vector<ReplayEntry>>;

constexpr std::string_view simulateInstead = "Simulate a schedule instead, for example with --cores 4.";

/// Entries of threads whose inputs are missing are left out.
void readCpuSchedule(const std::filesystem::path &file, const std::map<std::uint64_t, ThreadIndex> &threads,
                     EntriesByCpu &cpus, const Job &job)
{
    std::optional<std::vector<ZipMember>> members = readZipDirectory(file);
    if (!members)
        throw DamagedStream("it is no whole zip file");
    const std::unique_ptr<ByteStream> stream = openZipMembers(file, std::move(*members));
    std::vector<CpuScheduleEntry> batch(4096);
    while (const std::size_t bytes =
               stream->read({reinterpret_cast<char *>(batch.data()), std::span(batch).size_bytes()})) {
        job.checkStop();
        if (bytes % sizeof(CpuScheduleEntry) != 0)
            throw DamagedStream("its last entry is truncated");
        for (const CpuScheduleEntry &entry : std::span(batch).first(bytes / sizeof(CpuScheduleEntry))) {
            if (entry.start < 0 || entry.start > limits::time)
                throw DamagedStream("an entry has an impossible instruction count");
            const auto thread = threads.find(entry.tid);
            if (thread != threads.end() && std::uint64_t(entry.cpu) != noRecordValue)
                cpus[entry.cpu].push_back({thread->second, entry.timestamp, entry.start});
        }
        if (stream->position() > limits::heldBytes || cpus.size() > limits::cores)
            throw DamagedStream("it is over the limit of entries or CPUs");
    }
}

void addWorkloadReplay(const Workload &workload, const std::map<std::uint64_t, ThreadIndex> &threads,
                       EntriesByCpu &cpus, const Job &job)
{
    constexpr std::string_view name = "cpu_schedule.bin.zip";
    const std::filesystem::path file = workload.findSideFile(name).value_or(workload.folder / name);
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored))
        throw FileError(file, {}, "a replay needs this file, which is missing", simulateInstead);
    EntriesByCpu own;
    try {
        readCpuSchedule(file, threads, own, job);
    } catch (const DamagedStream &damage) {
        throw FileError(file, {}, std::string("cannot be replayed: ") + damage.what(), simulateInstead);
    }
    if (own.empty())
        throw FileError(file, {}, "there is nothing to replay: it puts none of these threads on a CPU",
                        simulateInstead);
    for (auto &[cpu, entries] : own) {
        std::vector<ReplayEntry> &all = cpus[cpu];
        const bool isShared = !all.empty();
        all.insert(all.end(), entries.begin(), entries.end());
        if (isShared)
            std::ranges::stable_sort(all, {}, &ReplayEntry::timestamp);
        entries = {};
    }
}

} // namespace

void addReplay(SchedulingEvents &events, const std::vector<Workload> &workloads, const std::vector<Input> &inputs,
               const std::vector<Thread> &threads, const Job &job)
{
    std::vector<std::map<std::uint64_t, ThreadIndex>> byTid(workloads.size());
    for (ThreadIndex thread = 0; thread < threads.size(); ++thread)
        byTid[std::size_t(threads[thread].job.front())][std::uint64_t(threads[thread].tid)] = thread;
    try {
        for (const Input &input : inputs) {
            const Workload &workload = workloads[input.workload];
            if (input.path != workload.path && input.path != workload.folder / input.path.filename())
                throw FileError(workload.folder, {}, "a trace in several windows has no single order to replay",
                                "Open one window's folder, or simulate a schedule, for example with --cores 4.");
        }
        EntriesByCpu cpus;
        for (std::size_t index = 0; index < workloads.size(); ++index)
            addWorkloadReplay(workloads[index], byTid[index], cpus, job);
        for (auto &[cpu, entries] : cpus)
            events.replayCpus.push_back({cpu, std::move(entries)});
    } catch (const FileError &error) {
        events.whyNoReplay = error.what();
    }
}

} // namespace corelane::drmemtrace
