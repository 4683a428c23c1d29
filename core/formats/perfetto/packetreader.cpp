#include "core/formats/perfetto/packetreader.h"

#include "core/base/namelimit.h"
#include "core/base/text.h"

#include <protozero/exception.hpp>

namespace corelane::perfetto {
namespace {

constexpr std::string_view largerBuffer = "Record with a larger buffer (size_kb in the trace config).";
constexpr Damage droppedPackets{"packets were lost while recording", largerBuffer, "lost_packets"};
constexpr Damage packetWithoutState{"a packet was skipped, as the names and clocks that it refers to were lost",
                                    largerBuffer, "packet_without_state"};
constexpr Damage badCompactArrays{
    "compact scheduler events were skipped, as their arrays do not fit together", {}, "malformed_compact_events"};
constexpr Damage obsoleteTime{"a track event was skipped, as its time is in an obsolete form",
                              "Convert the trace with Perfetto's `traceconv json`.", "obsolete_time"};
constexpr Damage lostStackSamples{"a stack sample was lost while recording",
                                  "Record with more ring_buffer_pages or a lower frequency.", "lost_samples"};
constexpr Damage hugeTime{"an event was skipped, as its time is out of range", {}, "time_out_of_range"};

} // namespace

PacketReader::PacketReader(Importer &importer, EventSchema &schema) : m_importer(importer), m_schema(schema)
{
    importer.kernel.setListing(KernelEventTracker::Listing::Scheduled);
}

std::optional<Time> PacketReader::checkedTime(std::uint64_t nanoseconds)
{
    if (const auto time = Time(nanoseconds); time >= -limits::time && time <= limits::time)
        return time;
    m_importer.diagnostics.note(hugeTime, m_offset);
    return std::nullopt;
}

Sequence *PacketReader::enterSequence(const Packet &packet)
{
    // Every sequence starts by saying that what came before was dropped.
    if (packet.followsDrop && m_sequences.contains(packet.sequence))
        m_importer.diagnostics.note(droppedPackets, m_offset);
    Sequence &sequence = m_sequences[packet.sequence];
    sequence.isIntact = packet.clearsState || (sequence.isIntact && !packet.followsDrop);
    if (packet.needsState && !sequence.isIntact) {
        m_importer.diagnostics.note(packetWithoutState, m_offset);
        return nullptr;
    }
    if (packet.clearsState)
        sequence.state = {};
    if (packet.defaults)
        sequence.state.defaults = *packet.defaults;
    for (const auto &[kind, id, text] : packet.interned)
        sequence.state.texts[kind][id] = limitedName(text);
    if (!packet.snapshot.empty()) {
        m_clocks.addSnapshot(packet.sequence, packet.snapshot);
        applySnapshot(packet.snapshot);
    }
    return &sequence;
}

void PacketReader::apply(const Packet &packet, std::uint64_t offset)
{
    m_offset = offset;
    Sequence *sequence = enterSequence(packet);
    if (!sequence)
        return;
    std::uint64_t nanoseconds = 0;
    if (packet.timestamp || packet.event) {
        const std::uint32_t clock = packet.clock != 0 ? packet.clock : sequence->state.defaults.clock;
        nanoseconds =
            m_clocks.convert(packet.sequence, clock != 0 ? clock : Clocks::boot, packet.timestamp.value_or(0));
    }
    m_importer.kernel.setKernelRelease(packet.kernelRelease);
    if (packet.hasUnreadContent)
        m_importer.diagnostics.count("unread_packet");
    for (const ListedTask &task : packet.tasks)
        applyListedTask(task, packet.timestamp ? Time(nanoseconds) : ThreadTable::latest);
    if (packet.bundle)
        applyBundle(*packet.bundle, *sequence);
    if (packet.sample || !packet.moduleSymbols.empty())
        applyStackSamples(packet, nanoseconds, *sequence);
    try {
        if (!packet.extensions.empty())
            m_schema.addFiles(packet.extensions);
    } catch (const protozero::exception &) {
        m_importer.diagnostics.note(malformedPacket, m_offset);
    }
    if (packet.descriptor)
        m_tracks.describe(*packet.descriptor, *sequence);
    if (!packet.event)
        return;
    if (packet.event->hasObsoleteTime && !packet.timestamp)
        m_importer.diagnostics.note(obsoleteTime, m_offset);
    else if (const std::optional<Time> time = checkedTime(nanoseconds))
        m_tracks.add(*packet.event, *time, *sequence);
}

void PacketReader::applySnapshot(std::span<const ClockReading> readings)
{
    static const std::map<std::uint32_t, SystemClock> systemClocks{
        {1, SystemClock::Realtime}, {3, SystemClock::Monotonic}, {5, SystemClock::MonotonicRaw}};
    const auto isUsable = [](const ClockReading &reading) {
        return reading.nanosecondsPerUnit == 1 && reading.value <= std::uint64_t(limits::time);
    };
    const auto boot = std::ranges::find(readings, Clocks::boot, &ClockReading::id);
    if (boot == readings.end() || !isUsable(*boot))
        return;
    m_hasBootTimes = true;
    for (const ClockReading &reading : readings) {
        if (systemClocks.contains(reading.id) && isUsable(reading))
            m_importer.clocks.push_back({systemClocks.at(reading.id), Time(boot->value), Time(reading.value)});
    }
}

void PacketReader::applyStackSamples(const Packet &packet, std::uint64_t nanoseconds, Sequence &sequence)
try {
    m_stackSamples.addSymbols(packet.moduleSymbols);
    const StackSample sample = packet.sample.value_or(StackSample());
    m_importer.diagnostics.note(lostStackSamples, m_offset,
                                std::int64_t(std::min<std::uint64_t>(sample.lostRecords, UINT32_MAX)));
    const std::optional<Time> time = sample.callstack == 0 ? std::nullopt : checkedTime(nanoseconds);
    if (!time)
        return;
    const ThreadIndex thread = m_importer.threads.unlessIdle(sample.tid, *time);
    if (sample.pid > 0)
        m_importer.threads.setPid(thread, sample.pid, InfoSource::Listed);
    m_importer.noteEvent(*time);
    if (!m_stackSamples.add(*time, thread, sample.callstack, sequence.state))
        m_importer.diagnostics.note(packetWithoutState, m_offset);
} catch (const protozero::exception &) {
    m_importer.diagnostics.note(malformedPacket, m_offset);
}

void PacketReader::applyListedTask(const ListedTask &task, Time time)
{
    const ThreadIndex thread = m_importer.threads.unlessIdle(task.tid, time);
    m_importer.threads.setName(thread, task.name, task.isProcess ? InfoSource::Hint : InfoSource::Listed);
    if (task.pid <= 0)
        return;
    m_importer.threads.setPid(thread, task.pid, InfoSource::Listed);
    if (!task.isProcess)
        return;
    Process &process = m_importer.threads.process(task.pid, time);
    if (!task.name.empty())
        process.name = task.name;
    if (task.arguments.size() > 1)
        process.commandLine = shellCommand({task.arguments.begin(), task.arguments.end()});
    if (task.parent > 0)
        process.parent = task.parent;
}

void PacketReader::applyBundle(const Bundle &bundle, const Sequence &sequence)
{
    m_hasBootTimes = true;
    m_importer.diagnostics.note(badCompactArrays, m_offset, bundle.badCompactArrays);
    if (bundle.followsLoss)
        m_importer.kernel.apply({.cpu = bundle.cpu, .kind = KernelEvent::Kind::Gap});
    for (KernelEvent event : bundle.events) {
        const std::optional<Time> time = checkedTime(std::uint64_t(event.time) + bundle.toBootClock);
        if (!time)
            continue;
        event.time = *time;
        event.cpu = bundle.cpu;
        try {
            if (event.kind == KernelEvent::Kind::Other && event.number != 0)
                m_kernelFields.convert(event, sequence.state);
        } catch (const protozero::exception &) {
            event.text = {};
            m_importer.diagnostics.count("malformed_arguments");
        }
        m_importer.kernel.apply(event);
    }
}

void PacketReader::finish(std::int64_t packets, const Job &job)
{
    m_importer.profiles = m_stackSamples.finish(job);
    m_tracks.finish();
    if (m_hasBootTimes)
        m_importer.clocks.push_back({SystemClock::Boot});
    m_importer.counts = {
        {"packets", packets}, {"switches", m_importer.schedule.switches()}, {"wakeups", m_importer.schedule.wakes()}};
    m_importer.countSlices();
}

} // namespace corelane::perfetto
