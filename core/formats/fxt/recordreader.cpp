#include "core/formats/fxt/recordreader.h"

#include "core/import/traceevent.h"

#include <fmt/format.h>

#include <cmath>

namespace corelane::fxt {
namespace {

constexpr Damage malformedRecord{"a malformed record was skipped", {}, "malformed_record"};
constexpr Damage reversedSlice{"a slice ends before it begins, so it was given no length", {}, "reversed_slice"};
constexpr Damage bufferFilled{"a provider's buffer filled up, so records were lost",
                              "Record with a larger --buffer-size, or fewer categories.", "lost_events"};

enum class RecordType : std::uint8_t {
    Metadata,
    Initialization,
    String,
    Thread,
    Event,
    KernelObject = 7,
    Scheduling,
    Profiler = 10,
};
enum class MetadataKind : std::uint8_t { ProviderInfo = 1, ProviderSection, ProviderEvent };
enum class ObjectKind : std::uint8_t { Process = 1, Thread, Job = 17 };
enum class SchedulingKind : std::uint8_t { LegacySwitch, Switch, Wake };
enum class ProfilerKind : std::uint8_t { Module, Mapping, Backtrace };

EndReason reasonOfState(std::uint64_t state)
{
    enum : std::uint64_t { New, Running, Suspended, Blocked, Dying, Dead };
    if (state == New || state == Running)
        return EndReason::Preempt;
    return state == Dying || state == Dead ? EndReason::Exit : EndReason::Sleep;
}

} // namespace

RecordReader::RecordReader(const std::filesystem::path &file, std::set<std::uint64_t> &idleKoids)
    : importer(file), m_idleKoids(idleKoids)
{
}

void RecordReader::read(std::string_view bytes, std::uint64_t offset)
{
    try {
        Record record(bytes, *m_provider);
        const auto type = RecordType(record.bits(0, 3));
        const auto scheduling = SchedulingKind(record.bits(60, 63));
        if (type == RecordType::Event)
            readEvent(record, offset);
        else if (type == RecordType::Scheduling && scheduling == SchedulingKind::Switch)
            readSwitch(record);
        else if (type == RecordType::Scheduling && scheduling == SchedulingKind::Wake)
            readWake(record);
        else if (type == RecordType::Scheduling && scheduling == SchedulingKind::LegacySwitch)
            readLegacySwitch(record);
        else if (type == RecordType::KernelObject)
            readKernelObject(record);
        else if (type == RecordType::Profiler)
            readProfiler(record);
        else if (type == RecordType::Metadata)
            readMetadata(record, offset);
        else
            readTables(record);
    } catch (const Overrun &) {
        importer.diagnostics.note(malformedRecord, offset);
    }
}

void RecordReader::readMetadata(const Record &record, std::uint64_t offset)
{
    const auto kind = MetadataKind(record.bits(16, 19));
    if (kind == MetadataKind::ProviderInfo || kind == MetadataKind::ProviderSection)
        m_provider = &m_providers[record.bits(20, 51)];
    else if (kind == MetadataKind::ProviderEvent && record.bits(52, 55) == 0)
        importer.diagnostics.note(bufferFilled, offset);
}

void RecordReader::readTables(Record &record)
{
    const auto type = RecordType(record.bits(0, 3));
    if (type == RecordType::String) {
        m_provider->strings.insert_or_assign(record.bits(16, 30), std::string(record.bytes(record.bits(32, 46))));
    } else if (type == RecordType::Thread) {
        m_provider->threads.insert_or_assign(record.bits(16, 23), record.thread(0));
    } else if (type == RecordType::Initialization) {
        const std::uint64_t ticksPerSecond = record.word();
        if (ticksPerSecond == 0)
            throw Overrun();
        m_provider->rate = TickRate(ticksPerSecond);
    }
}

std::optional<std::uint64_t> RecordReader::integerArgument(std::string_view name) const
{
    const auto found = std::ranges::find(m_arguments, name, &Argument::name);
    return found != m_arguments.end() ? found->integer : std::nullopt;
}

bool RecordReader::hasIdleWeight(std::string_view argument) const
{
    return integerArgument(argument) == std::uint64_t(INT32_MIN);
}

ThreadIndex RecordReader::threadOf(std::uint64_t koid, bool isIdle)
{
    if (isIdle && m_idleKoids.insert(koid).second)
        m_learntIdleTooLate |= importer.threads.find(TargetId(koid)) != noThread;
    return koid == 0 || m_idleKoids.contains(koid) ? noThread : importer.threads.threadAt(TargetId(koid));
}

ThreadIndex RecordReader::threadOf(Koids koids, bool isIdle)
{
    const ThreadIndex thread = threadOf(koids.thread, isIdle);
    importer.threads.setPid(thread, TargetId(koids.process), InfoSource::Listed);
    return thread;
}

SliceChannel RecordReader::channelOf(ThreadIndex thread, std::uint64_t koid)
{
    return thread != noThread ? importer.slices.channelOf(thread)
                              : importer.slices.channelOf({.name = fmt::format("idle {}", koid)});
}

void RecordReader::readEvent(Record &record, std::uint64_t offset)
{
    // By kind, the letters of Chrome's JSON.
    constexpr std::string_view phases = "iCBEXbnestfiiiii";
    TraceEvent event{.phase = phases[record.bits(16, 19)], .time = record.time(), .bindsToEnclosing = true};
    const Koids koids = record.thread(record.bits(24, 31));
    event.label.category = record.string(record.bits(32, 47));
    const std::string_view name = record.string(record.bits(48, 63));
    record.readArguments(record.bits(20, 23), m_arguments);
    const Time end = event.phase == 'X' ? record.time() : event.time;
    if (end < event.time)
        importer.diagnostics.note(reversedSlice, offset);

    event.end = std::max(event.time, end);
    event.pid = TargetId(koids.process);
    event.channel = channelOf(threadOf(koids), koids.thread);
    importer.noteEvent(event.time);
    if (event.phase == 'C') {
        readCounter(record, name, event.time, event.pid);
        return;
    }
    m_writer.clear();
    for (const Argument &argument : m_arguments)
        m_writer.key(argument.name).value(argument.shown);
    const std::string id = record.hasWord() ? std::to_string(record.word()) : "";
    event.id = id;
    event.label.arguments = m_writer.members();
    // Only its id ties a flow together, and an end closes the newest slice whatever its name.
    if (startsSlice(event.phase))
        event.label.name = name;
    else if (event.phase != 'e')
        event.label.category = {};
    addTraceEvent(importer.slices, event);
}

void RecordReader::readCounter(Record &record, std::string_view name, Time time, TargetId pid)
{
    // The id tells apart counters of one name, such as each core's.
    const std::uint64_t id = record.hasWord() ? record.word() : 0;
    for (const Argument &series : m_arguments) {
        const std::string label = fmt::format("{} {}{}", name, series.name, id != 0 ? fmt::format(" #{}", id) : "");
        importer.slices.count(importer.slices.counterOf({.name = label, .process = pid}), time,
                              series.value.value_or(NAN));
    }
}

void RecordReader::readKernelObject(Record &record)
{
    const auto kind = ObjectKind(record.bits(16, 23));
    const std::uint64_t koid = record.word();
    const std::string_view name = record.string(record.bits(24, 39));
    record.readArguments(record.bits(40, 43), m_arguments);
    if (kind == ObjectKind::Process)
        importer.threads.process(TargetId(koid)).name = name;
    else if (kind == ObjectKind::Thread)
        m_threadObjects.push_back({koid, std::string(name), integerArgument("process")});
    else if (kind == ObjectKind::Job)
        m_jobs[TargetId(koid)] = name;
}

void RecordReader::readLegacySwitch(Record &record)
{
    const Time time = record.time();
    const Koids from = record.thread(record.bits(28, 35));
    const Koids to = record.thread(record.bits(36, 43));
    // Other kernel threads have process 0 too.
    const ThreadIndex outgoing = threadOf(from, from.process == 0 && record.bits(44, 51) == 0);
    const ThreadIndex incoming = threadOf(to, to.process == 0 && record.bits(52, 59) == 0);
    importer.schedule.contextSwitch(time, std::int64_t(record.bits(16, 23)), outgoing,
                                    reasonOfState(record.bits(24, 27)), incoming);
}

void RecordReader::readSwitch(Record &record)
{
    const Time time = record.time();
    const std::uint64_t from = record.word();
    const std::uint64_t to = record.word();
    record.readArguments(record.bits(16, 19), m_arguments);
    const ThreadIndex outgoing = threadOf(from, hasIdleWeight("outgoing_weight"));
    const ThreadIndex incoming = threadOf(to, hasIdleWeight("incoming_weight"));
    importer.schedule.contextSwitch(time, std::int64_t(record.bits(20, 35)), outgoing,
                                    reasonOfState(record.bits(36, 39)), incoming);
}

void RecordReader::readWake(Record &record)
{
    const Time time = record.time();
    const std::uint64_t woken = record.word();
    record.readArguments(record.bits(16, 19), m_arguments);
    const std::optional<std::uint64_t> waker = integerArgument("waker");
    importer.schedule.wake(time, std::int64_t(record.bits(20, 35)), WakeKind::Wakeup,
                           threadOf(woken, hasIdleWeight("weight")),
                           waker ? importer.threads.find(TargetId(*waker)) : whoeverRuns);
}

void RecordReader::readProfiler(Record &record)
{
    const auto kind = ProfilerKind(record.bits(16, 19));
    if (kind > ProfilerKind::Backtrace)
        return;
    const Time time = record.time();
    const Koids koids = record.thread(record.bits(20, 27));
    if (kind == ProfilerKind::Module) {
        const std::string_view name = record.bytes(record.bits(44, 51));
        m_profiler.addModule(koids.process, record.bits(28, 43), name, record.bytes(record.bits(52, 59)));
    } else if (kind == ProfilerKind::Mapping) {
        const std::uint64_t start = record.word();
        const std::uint64_t length = record.word();
        m_profiler.addMapping(koids.process, record.bits(28, 43), start, length, record.word());
    } else {
        const std::string_view addresses = record.bytes(record.bits(28, 35) * wordBytes);
        m_profiler.addBacktrace(time, koids.process, threadOf(koids), addresses);
        importer.noteEvent(time);
    }
}

Trace RecordReader::finish(std::int64_t records, const Job &job)
{
    for (const ThreadObject &object : m_threadObjects) {
        const ThreadIndex thread = threadOf(object.koid);
        importer.threads.setName(thread, object.name, InfoSource::Declared);
        if (object.process)
            importer.threads.setPid(thread, TargetId(*object.process), InfoSource::Declared);
    }
    importer.counts = {
        {"records", records}, {"switches", importer.schedule.switches()}, {"wakeups", importer.schedule.wakes()}};
    importer.countSlices();
    importer.counts.push_back({"samples", m_profiler.samples()});
    Trace trace = importer.finish(job);
    if (std::shared_ptr<const Profile> profile = m_profiler.finish(job))
        trace.profiles = {std::move(profile)};
    // The koids are distinct and the path is the root, so no addition fails.
    for (const auto &[koid, name] : m_jobs)
        (void)trace.targets.addJob({}, koid, name);
    return trace;
}

} // namespace corelane::fxt
