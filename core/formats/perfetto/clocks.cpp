#include "core/formats/perfetto/clocks.h"

#include <ranges>

namespace corelane::perfetto {
namespace {

/// Several times the number of clocks that a machine has. It keeps a snapshot's cost linear.
constexpr std::size_t linksOfAClock = 32;

std::uint64_t nanosecondsOf(const ClockReading &reading)
{
    return reading.value * reading.nanosecondsPerUnit;
}

} // namespace

Clocks::Key Clocks::keyOf(std::uint32_t sequence, std::uint32_t clock)
{
    return {clock >= 64 && clock < 128 ? std::uint64_t(sequence) + 1 : 0, clock};
}

void Clocks::addSnapshot(std::uint32_t sequence, std::span<const ClockReading> readings)
{
    const auto bootReading = std::ranges::find(readings, boot, &ClockReading::id);
    for (const ClockReading &reading : readings) {
        Clock &clock = m_clocks[keyOf(sequence, reading.id)];
        clock.latest = reading;
        if (bootReading != readings.end()) {
            clock.toBoot = nanosecondsOf(*bootReading) - nanosecondsOf(reading);
            continue;
        }
        for (const ClockReading &other : readings.first(std::min(readings.size(), linksOfAClock))) {
            const Key to = keyOf(sequence, other.id);
            std::erase_if(clock.links, [&](const Link &link) { return link.to == to; });
            if (clock.links.size() == linksOfAClock)
                clock.links.erase(clock.links.begin());
            clock.links.push_back({to, nanosecondsOf(other) - nanosecondsOf(reading)});
        }
    }
}

void Clocks::clear(std::uint32_t sequence)
{
    m_clocks.erase(m_clocks.lower_bound(keyOf(sequence, 64)), m_clocks.upper_bound(keyOf(sequence, 127)));
}

std::uint64_t Clocks::offsetToBoot(const Clock &clock) const
{
    if (clock.toBoot)
        return *clock.toBoot;
    for (const Link &link : clock.links | std::views::reverse) {
        if (const auto other = m_clocks.find(link.to); other != m_clocks.end() && other->second.toBoot)
            return link.offset + *other->second.toBoot;
    }
    return 0;
}

std::uint64_t Clocks::convert(std::uint32_t sequence, std::uint32_t clock, std::uint64_t timestamp)
{
    const auto known = m_clocks.find(keyOf(sequence, clock));
    if (known == m_clocks.end())
        return timestamp;
    ClockReading &reading = known->second.latest;
    reading.value = reading.isIncremental ? reading.value + timestamp : timestamp;
    return nanosecondsOf(reading) + offsetToBoot(known->second);
}

} // namespace corelane::perfetto
