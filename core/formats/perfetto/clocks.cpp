#include "core/formats/perfetto/clocks.h"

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

void Clocks::addLink(Clock &clock, bool isGlobal, Key to, std::uint64_t value, std::uint64_t offset)
{
    Link link{to};
    if (const auto known = std::ranges::find(clock.links, to, &Link::to); known != clock.links.end()) {
        link = std::move(*known);
        clock.links.erase(known);
    }
    // A clock that went back was set or defined anew, and what held for its later values no longer does.
    while (!link.offsets.empty() && link.offsets.back().first >= value)
        link.offsets.pop_back();
    link.offsets.emplace_back(value, offset);
    // A sequence may redefine its own clocks at any time, so a global clock goes through them only as a last resort.
    const bool isLastResort = isGlobal && to.first != 0;
    if (clock.links.size() == linksOfAClock)
        clock.links.erase(clock.links.begin());
    clock.links.insert(isLastResort ? clock.links.begin() : clock.links.end(), std::move(link));
}

void Clocks::addSnapshot(std::uint32_t sequence, std::span<const ClockReading> readings)
{
    ++m_revision;
    const auto bootReading = std::ranges::find(readings, boot, &ClockReading::id);
    const auto others = bootReading != readings.end() ? std::span(bootReading, 1)
                                                      : readings.first(std::min(readings.size(), linksOfAClock));
    for (const ClockReading &reading : readings) {
        const Key key = keyOf(sequence, reading.id);
        Clock &clock = m_clocks[key];
        clock.latest = reading;
        for (const ClockReading &other : others) {
            if (other.id != reading.id)
                addLink(clock, key.first == 0, keyOf(sequence, other.id), nanosecondsOf(reading),
                        nanosecondsOf(other) - nanosecondsOf(reading));
        }
    }
}

bool Clocks::findPath(Key key, std::vector<Key> &visited, std::vector<const Link *> &path) const
{
    if (key == keyOf(0, boot))
        return true;
    const auto clock = m_clocks.find(key);
    if (visited.size() == clocksOfASearch || std::ranges::count(visited, key) > 0 || clock == m_clocks.end())
        return false;
    visited.push_back(key);
    for (std::size_t index = clock->second.links.size(); index-- > 0;) {
        auto *link = &clock->second.links[index];
        if (findPath(link->to, visited, path)) {
            path.push_back(link);
            return true;
        }
    }
    return false;
}

std::uint64_t Clocks::convert(std::uint32_t sequence, std::uint32_t clock, std::uint64_t timestamp)
{
    const auto known = m_clocks.find(keyOf(sequence, clock));
    if (known == m_clocks.end())
        return timestamp;
    Clock &state = known->second;
    if (std::exchange(state.revision, m_revision) != m_revision) {
        std::vector<Key> visited;
        state.path.clear();
        findPath(known->first, visited, state.path);
    }
    ClockReading &reading = state.latest;
    reading.value = reading.isIncremental ? reading.value + timestamp : timestamp;
    std::uint64_t time = nanosecondsOf(reading);
    for (std::size_t index = state.path.size(); index-- > 0;) {
        const auto &offsets = state.path[index]->offsets;
        const auto later = std::ranges::upper_bound(offsets, std::pair(time, UINT64_MAX));
        time += (later == offsets.begin() ? later : later - 1)->second;
    }
    return time;
}

} // namespace corelane::perfetto
