#include "core/base/saturating.h"
#include "core/base/text.h"
#include "core/formats/perf/attachedjitmaps.h"
#include "core/formats/perf/circumstances.h"
#include "core/formats/perf/header.h"
#include "core/formats/perf/history.h"
#include "core/formats/perf/mappedcode.h"
#include "core/formats/perf/samplelog.h"
#include "core/formats/perf/schedulelog.h"
#include "core/formats/perf/waitlog.h"
#include "core/import/format.h"
#include "core/import/merge/merge.h"
#include "core/import/unsampledtime.h"
#include "core/io/isolated.h"
#include "core/io/phasefiles.h"
#include "core/io/textscanner.h"
#include "core/symbols/elffile.h"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

namespace corelane::perf {
namespace {

std::string_view readString(Cursor &content)
{
    Cursor padded = content.take(content.read<std::uint32_t>());
    return readText(padded);
}

/// Whether a file was written since this machine was started, on one of its name and kernel release.
bool isOfRunningKernel(std::string_view host, std::string_view release, const SymbolSearch &search)
{
    utsname system{};
    struct sysinfo status {};
    return ::uname(&system) == 0 && ::sysinfo(&status) == 0 && host == system.nodename && release == system.release
        && search.inputModified > std::filesystem::file_time_type::clock::now() - std::chrono::seconds(status.uptime);
}

class Reader {
public:
    Reader(const std::filesystem::path &path, Hindsight &hindsight)
        : m_path(path), m_hindsight(hindsight), m_importer(path, hindsight)
    {
    }

    /// Unset if it has learnt something for which the file has to be read again.
    std::optional<Trace> read(const SymbolSearch &search, const Job &job)
    {
        std::vector<std::string> warnings = readContainer(m_path,
                                                          {m_events, std::bind_front(&Reader::onFeature, this),
                                                           std::bind_front(&Reader::onRecord, this), m_attachments},
                                                          job);
        m_circumstances.readAttachment(m_attachments, job);
        if (m_circumstances.info())
            addInitialThreads(*m_circumstances.info());
        if (isOfRunningKernel(m_hostName, m_osRelease, search))
            m_history.assumeRunningKernel();
        const bool hasJitDumps = m_history.addJitDumps(m_events[0].clockId == CLOCK_MONOTONIC, search, warnings, job);
        const AddressHistory addresses = m_history.replay(m_importer.threads, job);
        if (m_circumstances.info() && !m_tracepoints.empty())
            m_importer.schedule.expectWakes();
        m_log.replay(m_importer, job);
        if (const std::optional<Hindsight> learnt = m_importer.hindsight(); learnt && m_hindsight.tidReuses.empty()) {
            m_hindsight = *learnt;
            return std::nullopt;
        }
        if (m_events.size() > 0 && m_events[0].clockId)
            m_importer.clocks.push_back({SystemClock(*m_events[0].clockId)});
        const UnwindReport unwinding = m_sampleLog.unwind(m_path, addresses, search, job);
        std::ranges::copy(unwinding.warnings, std::back_inserter(warnings));
        warnOfOmissions();

        Trace trace = m_importer.finish(job);
        trace.warnings.insert(trace.warnings.begin(), warnings.begin(), warnings.end());
        trace.coreCount = m_cpus.count();
        m_circumstances.describe(trace);
        trace.counts = {{"samples", m_samples}, {"switches", m_switches}, {"forks", m_forks},
                        {"exits", m_exits},     {"lost", m_lost},         {"lost_samples", m_lostSamples}};
        trace.dependsOnOtherFiles = hasJitDumps || !unwinding.isRepeatable;
        addProfiles(trace, addresses, job);
        addLoggedWaits(trace, m_attachments, addresses, m_path, job);
        return withPhases(std::move(trace), job);
    }

private:
    Trace withPhases(Trace trace, const Job &job)
    {
        std::vector<MergeInput> inputs;
        inputs.push_back({std::move(trace), m_path});
        const Format &otf = *Registered<Format>::find("otf");
        readPhaseTraces(
            m_attachments,
            [&](const std::filesystem::path &master) {
                inputs.push_back({otf.read({master}, {}, job), "its phases"});
            },
            job);
        std::ranges::copy(m_attachments.warnings(), std::back_inserter(inputs.front().trace.warnings));
        return mergeTraces(std::move(inputs), job);
    }

    void addProfiles(Trace &trace, const AddressHistory &addresses, const Job &job)
    {
        for (auto &[attr, profile] : m_sampleLog.profiles(m_events, addresses, job)) {
            const bool countsTime = attr->isClock() && profile.timed;
            // In a recording by perf alone, the shares stay those that perf reports.
            if (countsTime && trace.recorded && (attr->excludesKernel || m_circumstances.info()))
                addUnsampledTime(profile, *trace.recorded, std::max(m_lost, m_lostSamples), !attr->excludesKernel);
            else if (countsTime && attr->excludesKernel && profile.hasPeriods)
                noteUnsampledKernel(profile, trace.span.length());
            applyAttachedJitMaps(m_attachments, profile, job);
            if (!profile.samples.empty())
                trace.profiles.push_back(std::make_shared<const Profile>(std::move(profile)));
        }
    }

    /// Threads that sleep all along leave no record, at either end of the recording.
    void addInitialThreads(const RecordingInfo &info)
    {
        for (const std::optional<Time> &time : {info.start, info.end}) {
            if (time)
                m_importer.noteEvent(*time);
        }
        for (const InitialThread &thread : info.threads) {
            noteThread(std::int32_t(thread.pid), std::int32_t(thread.tid), 0);
            m_cpus.set(std::size_t(thread.cpu));
        }
        if (info.start)
            m_log.setInitialThreads(*info.start, info.threads);
    }

    void warnOfOmissions()
    {
        // Newer versions of perf repeat the first sum in the second.
        if (const std::int64_t lost = std::max(m_lost, m_lostSamples); lost > 0)
            m_importer.diagnostics.warn({"lost_records", lost},
                                        "perf lost " + formatCount(lost, "record")
                                            + ", so runs and samples may be missing",
                                        "Record with larger buffers (perf record -m) or a lower frequency.");
        if (m_unknownTracepoints > 0)
            m_importer.diagnostics.warn({"unknown_tracepoint", m_unknownTracepoints},
                                        formatCount(m_unknownTracepoints, "tracepoint sample")
                                            + " cannot be decoded, since the file lacks the layouts");
    }

    void onFeature(Feature feature, Cursor content)
    {
        m_circumstances.readFeature(feature, content);
        if (feature == Feature::TracingData) {
            m_tracepoints = readTracepoints(content.rest());
            m_hasTracingData = true;
        } else if (feature == Feature::OsRelease) {
            m_osRelease = readString(content);
            m_importer.kernel.setKernelRelease(m_osRelease);
        } else if (feature == Feature::HostName) {
            m_hostName = readString(content);
        } else if (feature == Feature::Architecture) {
            const std::string_view name = readString(content);
            m_events.setArchitecture(name == "x86_64"                           ? Architecture::X86
                                         : name == "aarch64" || name == "arm64" ? Architecture::Arm64
                                                                                : Architecture::Other);
        } else if (feature == Feature::CpuCapabilities && content.left() > 0) {
            for (auto count = content.read<std::uint32_t>(); count > 0; --count) {
                const std::string_view name = readString(content);
                if (const auto value = TextScanner::whole<std::size_t>(readString(content));
                    value > 0U && name == "branches")
                    m_sampleLog.setBranchCapacity(*value);
            }
        } else if (feature == Feature::ClockData) {
            content.skip(8);
            const auto date = content.read<std::uint64_t>();
            if (const auto time = content.read<std::uint64_t>(); std::max(date, time) <= std::uint64_t(limits::time))
                m_importer.clocks.push_back({SystemClock::Realtime, Time(time), Time(date)});
        } else if (feature == Feature::EventNames) {
            m_events.readNames(content);
        }
        while (feature == Feature::BuildIds && content.left() > 0) {
            content.skip(4);
            const auto misc = content.read<std::uint16_t>();
            readBuildId(misc, content.take(content.read<std::uint16_t>() - std::uint64_t(8)));
        }
    }

    void readBuildId(std::uint16_t misc, Cursor body)
    {
        constexpr std::uint16_t hasSize = 0x8000;
        body.skip(4);
        std::string_view id = body.bytes(buildIdBytes);
        const auto size = body.take(4).read<std::uint8_t>();
        if ((misc & hasSize) != 0)
            id = id.substr(0, size);
        // Older versions of perf only pad a shorter ID.
        while ((misc & hasSize) == 0 && id.ends_with(std::string_view("\0\0\0\0", 4)))
            id.remove_suffix(4);
        m_history.addBuildId(modulePath(readText(body)), buildIdText(id));
    }

    void onRecord(Record record)
    {
        if (record.type == RecordType::BuildId)
            readBuildId(record.misc, record.body);
        if (record.type == RecordType::EventUpdate)
            m_events.readUpdate(record.body);
        if (record.type >= RecordType::HeaderAttr)
            return;
        if (m_events.size() == 0)
            throw Overrun();
        const std::size_t event = m_events.indexOf(record);
        if (record.type == RecordType::Sample) {
            onSample(record, event);
            return;
        }
        const Origin origin = checked(takeTrailer(m_events[event], record.body));
        onTaskRecord(record, origin);
        noteOrigin(origin);
    }

    void onTaskRecord(Record &record, const Origin &origin)
    {
        switch (record.type) {
        case RecordType::Switch:
        case RecordType::SwitchCpuWide:
            ++m_switches;
            return m_log.addSwitch(origin, record);
        case RecordType::Fork:
        case RecordType::Exit:
            return onForkOrExit(record, origin);
        case RecordType::Lost:
            record.body.skip(8);
            addSaturating(m_lost, record.body.read<std::uint64_t>());
            return m_log.addLoss(origin);
        case RecordType::LostSamples:
            addSaturating(m_lostSamples, record.body.read<std::uint64_t>());
            break;
        case RecordType::Mmap:
        case RecordType::Mmap2:
            onMapping(record, origin);
            break;
        case RecordType::KernelSymbol:
            onKernelSymbol(record, origin);
            break;
        case RecordType::Comm:
            onName(record, origin);
            break;
        default:
            break;
        }
        m_log.addSeen(origin);
    }

    void onSample(const Record &record, std::size_t event)
    {
        const Attr &attr = m_events[event];
        SampleFields sample = readSample(attr, record);
        const bool isOffCpu = attr.name == perfOffCpuEvent;
        // perf writes its sums last, with made-up times past any real one.
        if (isOffCpu && sample.origin.time > std::uint64_t(limits::time))
            sample.origin = {sample.origin.pid, sample.origin.tid, std::nullopt, m_latestTime};
        const Origin origin = checked(sample.origin);
        const auto tracepoint = attr.isTracepoint() ? m_tracepoints.find(attr.config) : m_tracepoints.end();
        bool isScheduling = false;
        if (tracepoint != m_tracepoints.end() && sample.raw.left() > 0)
            isScheduling = m_log.addTracepoint(origin, tracepoint->second, sample.raw);
        else if (!isOffCpu)
            m_log.addSeen(origin);
        // Samples have to be unwound or named, which children do.
        if (m_samples++ == 0)
            prepareForChildren();
        m_unknownTracepoints += attr.isTracepoint() && !m_hasTracingData ? 1 : 0;
        // `corelane record` takes wakes only for the schedule, and their senders may be outside the recording.
        if (!isScheduling || m_attachments.empty())
            m_sampleLog.add(m_events, event, momentOf(origin), sample, noteOrigin(origin));
    }

    void onMapping(Record &record, const Origin &origin)
    {
        Cursor &body = record.body;
        TaskChange change{momentOf(origin), TaskChange::Kind::Map, body.read<std::int32_t>(),
                          body.read<std::int32_t>()};
        change.mapping = readMapping(record);
        // `perf record -d` also reports data, where no return address can lie, and `perf kvm` a guest's code.
        if ((record.misc & PERF_RECORD_MISC_MMAP_DATA) == 0
            && (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) < PERF_RECORD_MISC_GUEST_KERNEL)
            m_history.addChange(std::move(change));
    }

    void onKernelSymbol(Record &record, const Origin &origin)
    {
        TaskChange change{momentOf(origin), TaskChange::Kind::Map, Mapping::kernelPid};
        Mapping &code = change.mapping;
        code = {.start = record.body.read<std::uint64_t>(), .path = "[bpf]"};
        code.end = code.start + record.body.read<std::uint32_t>();
        const auto type = record.body.read<std::uint16_t>();
        const auto flags = record.body.read<std::uint16_t>();
        code.symbol = readText(record.body);
        if (type == PERF_RECORD_KSYMBOL_TYPE_BPF && (flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) == 0)
            m_history.addChange(std::move(change));
    }

    void onName(Record &record, const Origin &origin)
    {
        const bool isExec = (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
        TaskChange change{momentOf(origin), isExec ? TaskChange::Kind::Exec : TaskChange::Kind::Rename,
                          record.body.read<std::int32_t>(), record.body.read<std::int32_t>()};
        change.name = readText(record.body);
        // perf lists the command that it starts, which for `corelane record` is no part of the target.
        if (origin.time == 0 && change.name == "perf-exec" && !m_attachments.empty())
            return;
        if (isExec)
            m_circumstances.noteNewProgram(change.pid, Time(origin.time));
        noteThread(change.pid, change.tid, origin.time);
        m_history.addChange(std::move(change));
    }

    void onForkOrExit(Record &record, const Origin &origin)
    {
        TaskChange change{momentOf(origin), TaskChange::Kind::Fork};
        for (std::int32_t *id : {&change.pid, &change.parentPid, &change.tid, &change.parentTid})
            *id = record.body.read<std::int32_t>();
        const auto time = record.body.read<std::uint64_t>();
        noteThread(change.pid, change.tid, origin.time);
        if (record.type == RecordType::Exit) {
            ++m_exits;
            m_importer.threads.noteExit(change.tid, Time(origin.time));
            m_log.addExit(origin, change.tid);
            return;
        }
        ++m_forks;
        m_importer.threads.noteBirth({Time(origin.time), change.tid});
        if (change.pid != change.parentPid)
            m_circumstances.noteNewProgram(change.pid, Time(origin.time));
        m_log.addFork(origin, change.tid);
        if (time == 0 && origin.time == 0)
            change.kind = TaskChange::Kind::ForkBeforeRecording;
        m_history.addChange(std::move(change));
    }

    /// A time or CPU that cannot be is damage to that one record.
    static Origin checked(const Origin &origin)
    {
        if (origin.time > std::uint64_t(limits::time) || origin.cpu.value_or(0) >= limits::cores)
            throw Overrun();
        return origin;
    }

    ThreadIndex noteThread(std::int32_t pid, std::int32_t tid, std::uint64_t time)
    {
        const ThreadIndex thread = m_importer.threads.unlessIdle(tid, Time(time));
        if (pid > 0)
            m_importer.threads.setPid(thread, pid, InfoSource::Declared);
        return thread;
    }

    ThreadIndex noteOrigin(const Origin &origin)
    {
        if (origin.cpu)
            m_cpus.set(*origin.cpu);
        if (origin.time != 0)
            m_importer.noteEvent(Time(origin.time));
        m_latestTime = std::max(m_latestTime, origin.time);
        return noteThread(origin.pid, origin.tid, origin.time);
    }

    /// If only samples have times, nothing but the file's order relates them to the other records.
    Moment momentOf(const Origin &origin) { return {m_events[0].hasTrailers ? origin.time : 0, m_serial++}; }

    std::filesystem::path m_path;
    Hindsight &m_hindsight;
    Importer m_importer;
    History m_history;
    SampleLog m_sampleLog;
    ScheduleLog m_log;
    Events m_events;
    Attachments m_attachments;
    Circumstances m_circumstances;
    std::map<std::uint64_t, Tracepoint> m_tracepoints;
    bool m_hasTracingData = false;
    std::string m_osRelease;
    std::string m_hostName;
    std::uint64_t m_serial = 0;
    std::uint64_t m_latestTime = 0;
    std::bitset<limits::cores> m_cpus;

    std::int64_t m_samples = 0;
    std::int64_t m_unknownTracepoints = 0;
    std::int64_t m_switches = 0;
    std::int64_t m_forks = 0;
    std::int64_t m_exits = 0;
    std::int64_t m_lost = 0;
    std::int64_t m_lostSamples = 0;
};

bool isPerfData(const Probe &probe)
{
    std::error_code missing;
    if (probe.isFolder && std::filesystem::is_regular_file(probe.path / "data", missing))
        return byteOrderOf(readPrefix(*openFile(probe.path / "data"), 8)).has_value();
    return byteOrderOf(probe.head).has_value();
}

Trace readPerfData(const std::vector<std::filesystem::path> &paths, const LoadOptions &options, const Job &job)
{
    const SymbolSearch search = symbolSearchFor(paths.front(), options.symbols);
    Hindsight hindsight;
    std::optional<Trace> trace = Reader(paths.front(), hindsight).read(search, job);
    return trace ? std::move(*trace) : Reader(paths.front(), hindsight).read(search, job).value();
}

const Registered<Format> perfFormat({
    .name = "perf",
    .recognises = isPerfData,
    .read = readPerfData,
    .sourceFiles = filesOfRecording,
});

} // namespace
} // namespace corelane::perf
