#include "core/formats/perfetto/clocks.h"

#include <ranges>

namespace corelane::perfetto {
namespace {

/// Several times the number of clocks that a machine has. It keeps a snapshot's cost linear.
constexpr std::size_t linksOfAClock = 32;
constexpr std::size_t clocksOfASearch = 16;

std::uint64_t nanosecondsOf(const ClockReading &reading)
{
    return reading.value * reading.nanosecondsPerUnit;
}

} // namespace

Clocks::Key Clocks::keyOf(std::uint32_t sequence, std::uint32_t clock)
{
    return {clock >= 64 && clock < 128 ? std::uint64_t(sequence) + 1 : 0, clock};
}

void Clocks::addLink(Clock &clock, bool isGlobal, const Link &link)
{
    // A sequence may redefine its own clocks at any time, so a global clock goes through them only as a last resort.
    const bool isLastResort = isGlobal && link.to.first != 0;
    if (isLastResort && clock.toBoot)
        return;
    std::erase_if(clock.links, [&](const Link &known) { return known.to == link.to; });
    if (clock.links.size() == linksOfAClock)
        clock.links.erase(clock.links.begin());
    clock.links.insert(isLastResort ? clock.links.begin() : clock.links.end(), link);
}

void Clocks::addSnapshot(std::uint32_t sequence, std::span<const ClockReading> readings)
{
    ++m_revision;
    const auto bootReading = std::ranges::find(readings, boot, &ClockReading::id);
    for (const ClockReading &reading : readings) {
        const Key key = keyOf(sequence, reading.id);
        Clock &clock = m_clocks[key];
        clock.latest = reading;
        if (bootReading != readings.end()) {
            clock.toBoot = nanosecondsOf(*bootReading) - nanosecondsOf(reading);
            clock.links.clear();
            continue;
        }
        for (const ClockReading &other : readings.first(std::min(readings.size(), linksOfAClock)))
            addLink(clock, key.first == 0, {keyOf(sequence, other.id), nanosecondsOf(other) - nanosecondsOf(reading)});
    }
}

void Clocks::clear(std::uint32_t sequence)
{
    ++m_revision;
    m_clocks.erase(m_clocks.lower_bound(keyOf(sequence, 64)), m_clocks.upper_bound(keyOf(sequence, 127)));
}

std::optional<std::uint64_t> Clocks::offsetToBoot(Key key, std::vector<Key> &visited) const
{
    if (visited.size() == clocksOfASearch || std::ranges::count(visited, key) > 0)
        return std::nullopt;
    const auto clock = m_clocks.find(key);
    if (clock == m_clocks.end())
        return std::nullopt;
    visited.push_back(key);
    for (const Link &link : clock->second.links | std::views::reverse) {
        if (const std::optional<std::uint64_t> rest = offsetToBoot(link.to, visited))
            return link.offset + *rest;
    }
    return clock->second.toBoot;
}

std::uint64_t Clocks::convert(std::uint32_t sequence, std::uint32_t clock, std::uint64_t timestamp)
{
    const auto known = m_clocks.find(keyOf(sequence, clock));
    if (known == m_clocks.end())
        return timestamp;
    Clock &state = known->second;
    if (state.revision != m_revision) {
        std::vector<Key> visited;
        state.offset = offsetToBoot(known->first, visited).value_or(0);
        state.revision = m_revision;
    }
    ClockReading &reading = state.latest;
    reading.value = reading.isIncremental ? reading.value + timestamp : timestamp;
    return nanosecondsOf(reading) + state.offset;
}

} // namespace corelane::perfetto
