#pragma once

#include "core/formats/perfetto/packet.h"

#include <map>

namespace corelane::perfetto {

/// Converts timestamps to nanoseconds of the boot clock. All sums are modulo 2^64.
class Clocks {
public:
    static constexpr std::uint32_t boot = 6;

    void addSnapshot(std::uint32_t sequence, std::span<const ClockReading> readings);
    /// It advances an incremental clock, so call it once for each packet with a timestamp.
    std::uint64_t convert(std::uint32_t sequence, std::uint32_t clock, std::uint64_t timestamp);

private:
    /// A clock's id and, before that, its sequence + 1 if it belongs to one.
    using Key = std::pair<std::uint64_t, std::uint32_t>;

    /// How one clock converts to another, which changes when the machine sleeps or a clock is set.
    struct Link {
        Key to;
        /// From each value of the first clock on, in ascending order, what to add.
        std::vector<std::pair<std::uint64_t, std::uint64_t>> offsets;
    };

    struct Clock {
        /// Its `value` is the running one of an incremental clock.
        ClockReading latest;
        /// The one to try first is last.
        std::vector<Link> links;
        /// To the boot clock, last link first, as of `m_revision`. Empty if there is no way.
        std::vector<const Link *> path;
        std::uint64_t revision = 0;
    };

    static Key keyOf(std::uint32_t sequence, std::uint32_t clock);
    static void addLink(Clock &clock, bool isGlobal, Key to, std::uint64_t value, std::uint64_t offset);
    bool findPath(Key key, std::vector<Key> &visited, std::vector<const Link *> &path) const;

    std::map<Key, Clock> m_clocks;
    std::uint64_t m_revision = 0;
};

} // namespace corelane::perfetto
