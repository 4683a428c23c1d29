#include "core/formats/perfetto/packetreader.h"

#include "core/base/namelimit.h"
#include "core/formats/ftrace/markers.h"
#include "core/formats/ftrace/taskstate.h"

namespace corelane::perfetto {
namespace {

constexpr std::string_view largerBuffer = "Record with a larger buffer (size_kb in the trace config).";
constexpr Damage droppedPackets{"packets were lost while recording", largerBuffer};
constexpr Damage packetWithoutState{"a packet was skipped, as the names and clocks that it refers to were lost",
                                    largerBuffer};
constexpr Damage badCompactArrays{"compact scheduler events were skipped, as their arrays do not fit together"};
constexpr Damage obsoleteTime{"a track event was skipped, as its time is in an obsolete form",
                              "Convert the trace with Perfetto's `traceconv json`."};
constexpr Damage hugeTime{"an event was skipped, as its time is out of range"};

} // namespace

PacketReader::PacketReader(const std::filesystem::path &file, std::optional<bool> isLinux414OrLater)
    : builder(file), m_file(file), m_isLinux414OrLater(isLinux414OrLater)
{
}

std::optional<Time> PacketReader::checkedTime(std::uint64_t nanoseconds)
{
    if (const auto time = Time(nanoseconds); time >= -limits::time && time <= limits::time)
        return time;
    damage.note(hugeTime, m_file, m_offset);
    return std::nullopt;
}

Sequence *PacketReader::enterSequence(const Packet &packet)
{
    // Every sequence starts by saying that what came before was dropped.
    if (packet.followsDrop && m_sequences.contains(packet.sequence))
        damage.note(droppedPackets, m_file, m_offset);
    Sequence &sequence = m_sequences[packet.sequence];
    sequence.isIntact = packet.clearsState || (sequence.isIntact && !packet.followsDrop);
    if (packet.needsState && !sequence.isIntact) {
        damage.note(packetWithoutState, m_file, m_offset);
        return nullptr;
    }
    if (packet.clearsState) {
        sequence.state = {};
        m_clocks.clear(packet.sequence);
    }
    if (packet.defaults)
        sequence.state.defaults = *packet.defaults;
    for (const auto &[id, name] : packet.internedNames)
        sequence.state.names[id] = limitedName(name);
    if (!packet.snapshot.empty())
        m_clocks.addSnapshot(packet.sequence, packet.snapshot);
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
    if (!packet.kernelRelease.empty() && !m_isLinux414OrLater)
        m_isLinux414OrLater = ftrace::isLinux414OrLater(packet.kernelRelease);
    for (const ListedTask &task : packet.tasks)
        applyListedTask(task);
    if (packet.bundle)
        applyBundle(*packet.bundle);
    if (packet.descriptor)
        m_tracks.describe(*packet.descriptor, *sequence);
    if (!packet.event)
        return;
    if (packet.event->hasObsoleteTime && !packet.timestamp)
        damage.note(obsoleteTime, m_file, m_offset);
    else if (const std::optional<Time> time = checkedTime(nanoseconds))
        m_tracks.add(*packet.event, *time, *sequence);
}

void PacketReader::applyListedTask(const ListedTask &task)
{
    const ThreadIndex thread = builder.threads.unlessIdle(task.tid);
    if (!task.name.empty())
        builder.threads.setName(thread, task.name, task.isProcess ? Credit::Hint : Credit::Listed);
    if (task.pid <= 0)
        return;
    builder.threads.setPid(thread, task.pid, Credit::Listed);
    if (!task.isProcess)
        return;
    Process &process = builder.threads.process(task.pid);
    if (!task.name.empty())
        process.name = task.name;
    if (task.parent > 0)
        process.parent = task.parent;
}

void PacketReader::applyBundle(const Bundle &bundle)
{
    damage.note(badCompactArrays, m_file, m_offset, bundle.badCompactArrays);
    if (bundle.followsLoss)
        builder.schedule.gap(bundle.cpu);
    for (const KernelEvent &event : bundle.events) {
        if (const std::optional<Time> time = checkedTime(event.time + bundle.toBootClock))
            applyKernelEvent(event, *time, bundle.cpu);
    }
}

ThreadIndex PacketReader::scheduled(const KernelTask &task, Time time)
{
    const ThreadIndex thread = builder.threads.unlessIdle(task.tid);
    if (!task.name.empty())
        builder.threads.setName(thread, task.name, Credit::Scheduler, time);
    return thread;
}

void PacketReader::applyKernelEvent(const KernelEvent &event, Time time, std::int64_t cpu)
{
    if (event.kind == KernelEvent::Kind::Switch) {
        const EndReason reason = ftrace::reasonOfNumber(event.outgoingState, m_isLinux414OrLater.value_or(false));
        m_guessedKernel |= !m_isLinux414OrLater && reason != ftrace::reasonOfNumber(event.outgoingState, true);
        const ThreadIndex outgoing = event.current ? scheduled(*event.current, time) : whoeverRuns;
        builder.schedule.contextSwitch(time, cpu, outgoing, reason, scheduled(event.target, time));
    } else if (event.kind == KernelEvent::Kind::Wake) {
        // Waking a thread does not make the waker a row of `threads`.
        ThreadIndex waker = event.current ? builder.threads.find(event.current->tid) : noThread;
        if (waker == noThread && (!event.current || event.current->tid > 0))
            waker = whoeverRuns;
        builder.schedule.wake(time, cpu, event.wakeKind, scheduled(event.target, time),
                              event.isInInterrupt ? noThread : waker);
    } else {
        builder.schedule.noteEvent(time, cpu);
        if (event.kind == KernelEvent::Kind::Print)
            ftrace::applyMarker(builder, time, builder.threads.unlessIdle(event.current->tid), event.text);
    }
}

Trace PacketReader::finish(std::int64_t packets, const Job &job)
{
    m_tracks.finish();
    Trace trace = builder.finish(job);
    trace.counts = {{"packets", packets},
                    {"switches", builder.schedule.switches()},
                    {"wakeups", builder.schedule.wakes()},
                    {"slices", builder.slices.size()}};
    damage.appendTo(trace.warnings);
    return trace;
}

} // namespace corelane::perfetto
