#pragma once

#include "core/base/damagelog.h"
#include "core/formats/perfetto/clocks.h"
#include "core/formats/perfetto/tracks.h"

namespace corelane::perfetto {

inline constexpr Damage malformedPacket{"a packet does not parse or inflate, and was skipped"};

/// Applies the packets of a trace, in file order, to a `TraceBuilder`.
class PacketReader {
public:
    /// `isLinux414OrLater` is unset unless an earlier reading found it out.
    PacketReader(const std::filesystem::path &file, std::optional<bool> isLinux414OrLater);

    /// `offset` is that of the outermost packet, for warnings.
    void apply(const Packet &packet, std::uint64_t offset);
    /// The kernel's version came after switches whose meaning it changes.
    [[nodiscard]] bool learntKernelTooLate() const { return m_guessedKernel && m_isLinux414OrLater == true; }
    [[nodiscard]] Trace finish(std::int64_t packets, const Job &job);

    TraceBuilder builder;
    DamageLog damage;

private:
    /// Null if the packet needs state that was lost.
    Sequence *enterSequence(const Packet &packet);
    void applyBundle(const Bundle &bundle);
    void applyKernelEvent(const KernelEvent &event, Time time, std::int64_t cpu);
    void applyListedTask(const ListedTask &task);
    ThreadIndex scheduled(const KernelTask &task, Time time);
    std::optional<Time> checkedTime(std::uint64_t nanoseconds);

    std::filesystem::path m_file;
    std::uint64_t m_offset = 0;
    std::optional<bool> m_isLinux414OrLater;
    bool m_guessedKernel = false;
    Tracks m_tracks{builder};
    Clocks m_clocks;
    IdMap<Sequence> m_sequences;
};

} // namespace corelane::perfetto
