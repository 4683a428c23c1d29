#include "core/import/merge/clockmap.h"

#include "core/base/limits.h"

namespace corelane {
namespace {

using ClockPairs = std::vector<std::pair<Time, Time>>;

ClockPairs readingsOf(std::span<const ClockSync> syncs, SystemClock clock, bool isFromClock)
{
    ClockPairs all;
    for (const ClockSync &sync : syncs) {
        if (sync.clock == clock)
            all.push_back(isFromClock ? std::pair(sync.value, sync.time) : std::pair(sync.time, sync.value));
    }
    std::ranges::sort(all);
    ClockPairs ascending;
    for (const auto &[from, to] : all) {
        if (ascending.empty() || (from > ascending.back().first && to >= ascending.back().second))
            ascending.emplace_back(from, to);
    }
    return ascending;
}

Time boundedTime(__int128_t time)
{
    return Time(std::clamp<__int128_t>(time, -limits::time, limits::time));
}

/// Two clocks drift apart a little between readings. More than that is a jump, as when the machine slept.
Time convertBy(const ClockPairs &readings, Time time)
{
    if (readings.empty())
        return time;
    const auto later = std::ranges::upper_bound(readings, std::pair(time, INT64_MAX));
    const auto &[from, to] = *(later == readings.begin() ? later : later - 1);
    const __int128_t elapsed = __int128_t(time) - from;
    if (later == readings.begin() || later == readings.end())
        return boundedTime(to + elapsed);
    const Time interval = later->first - from;
    const Time converted = later->second - to;
    const bool drifts = std::abs(converted - interval) <= interval / 1000;
    return boundedTime(to + (drifts ? elapsed * converted / interval : std::min<__int128_t>(elapsed, converted)));
}

} // namespace

std::optional<ClockMap> ClockMap::between(std::span<const ClockSync> from, std::span<const ClockSync> to,
                                          bool isSameMachine, Time offset)
{
    const auto through = [&](SystemClock clock) -> std::optional<ClockMap> {
        ClockMap map(offset);
        map.m_toShared = readingsOf(from, clock, false);
        map.m_fromShared = readingsOf(to, clock, true);
        return map.m_toShared.empty() || map.m_fromShared.empty() ? std::nullopt : std::optional(map);
    };
    const auto isOwn = [](const Readings &readings) { return readings.front().first == readings.front().second; };
    const auto exactSides = [&](const ClockMap &map) {
        return int(isOwn(map.m_toShared)) + int(isOwn(map.m_fromShared));
    };
    std::optional<ClockMap> best;
    for (const SystemClock clock : {SystemClock::MonotonicRaw, SystemClock::Monotonic, SystemClock::Boot}) {
        if (std::optional<ClockMap> map = through(clock);
            isSameMachine && map && (!best || exactSides(*map) > exactSides(*best)))
            best = std::move(map);
    }
    // The other clocks start anew at each boot, which shows in that the calendar disagrees with them.
    constexpr Time mostDisagreement = 10'000'000'000;
    std::optional<ClockMap> byDate = through(SystemClock::Realtime);
    const Time probe = byDate ? byDate->m_toShared.front().first : 0;
    return best && (!byDate || std::abs((*best)(probe) - (*byDate)(probe)) < mostDisagreement) ? best : byDate;
}

Time ClockMap::operator()(Time time) const
{
    return boundedTime(__int128_t(convertBy(m_fromShared, convertBy(m_toShared, time))) + m_offset);
}

} // namespace corelane
