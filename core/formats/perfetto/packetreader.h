#pragma once

#include "core/formats/perfetto/clocks.h"
#include "core/formats/perfetto/kernelfields.h"
#include "core/formats/perfetto/stacksamples.h"
#include "core/formats/perfetto/tracks.h"

namespace corelane::perfetto {

inline constexpr Damage malformedPacket{"a packet does not parse or inflate, and was skipped", {}, "malformed_packet"};

/// Applies the packets of one machine, in file order, to an `Importer`.
class PacketReader {
public:
    PacketReader(Importer &importer, EventSchema &schema);

    /// `offset` is that of the outermost packet, for warnings.
    void apply(const Packet &packet, std::uint64_t offset);
    void finish(std::int64_t packets, const Job &job);

private:
    /// Null if the packet needs state that was lost.
    Sequence *enterSequence(const Packet &packet);
    void applySnapshot(std::span<const ClockReading> readings);
    void applyBundle(const Bundle &bundle, const Sequence &sequence);
    void applyStackSamples(const Packet &packet, std::uint64_t nanoseconds, Sequence &sequence);
    void applyListedTask(const ListedTask &task, Time time);
    std::optional<Time> checkedTime(std::uint64_t nanoseconds);

    Importer &m_importer;
    std::uint64_t m_offset = 0;
    EventSchema &m_schema;
    Tracks m_tracks{m_importer, m_schema};
    KernelFields m_kernelFields;
    StackSamples m_stackSamples;
    Clocks m_clocks;
    IdMap<Sequence> m_sequences;
    /// The trace is on the boot clock if anything ties it to that.
    bool m_hasBootTimes = false;
};

} // namespace corelane::perfetto
