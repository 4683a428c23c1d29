#pragma once

#include "core/formats/perfetto/packet.h"

#include <map>

namespace corelane::perfetto {

/// Converts timestamps to nanoseconds of the boot clock. All sums are modulo 2^64.
class Clocks {
public:
    static constexpr std::uint32_t boot = 6;

    void addSnapshot(std::uint32_t sequence, std::span<const ClockReading> readings);
    /// Forgets the clocks that are the sequence's own.
    void clear(std::uint32_t sequence);
    /// It advances an incremental clock, so call it once for each packet with a timestamp.
    std::uint64_t convert(std::uint32_t sequence, std::uint32_t clock, std::uint64_t timestamp);

private:
    /// A clock's id and, before that, its sequence + 1 if it belongs to one.
    using Key = std::pair<std::uint64_t, std::uint32_t>;

    struct Link {
        Key to;
        std::uint64_t offset = 0;
    };

    struct Clock {
        /// Its `value` is the running one of an incremental clock.
        ClockReading latest;
        std::optional<std::uint64_t> toBoot;
        /// From the snapshots since the last with the boot clock. The one to try first is last.
        std::vector<Link> links;
        /// The result of `offsetToBoot`, as of `m_revision`.
        std::uint64_t offset = 0;
        std::uint64_t revision = 0;
    };

    static Key keyOf(std::uint32_t sequence, std::uint32_t clock);
    static void addLink(Clock &clock, bool isGlobal, const Link &link);
    [[nodiscard]] std::optional<std::uint64_t> offsetToBoot(Key key, std::vector<Key> &visited) const;

    std::map<Key, Clock> m_clocks;
    std::uint64_t m_revision = 0;
};

} // namespace corelane::perfetto
