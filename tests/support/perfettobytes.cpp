#include "tests/support/perfettobytes.h"

#include <protozero/pbf_writer.hpp>

#include <map>
#include <utility>

namespace corelane::test::proto {
namespace {

std::int64_t linuxStateOf(const KernelEvent &event)
{
    return event.reason == EndReason::Preempt ? 0 : 1;
}

std::string plainEvents(std::span<const KernelEvent> events)
{
    std::string fields;
    for (const KernelEvent &event : events) {
        const std::string wake = bytes(20, bytes(1, randomScheduleName(event.to)) + number(2, event.to));
        fields += event.isWake ? bytes(2, number(1, event.time) + number(2, event.from) + wake)
                               : switchEvent(event.time, event.from, linuxStateOf(event), event.to);
    }
    return fields;
}

/// Switches are packed, and wakes are not.
std::string compactEvents(std::span<const KernelEvent> events)
{
    std::string fields;
    std::map<std::uint32_t, std::vector<std::int64_t>> switches;
    Time lastSwitch = 0;
    Time lastWake = 0;
    std::int64_t name = 0;
    for (const KernelEvent &event : events) {
        fields += bytes(5, randomScheduleName(event.to));
        const Time step = event.time - std::exchange(event.isWake ? lastWake : lastSwitch, event.time);
        if (event.isWake) {
            fields += number(7, step) + number(8, event.to) + number(11, name++);
            continue;
        }
        switches[1].push_back(step);
        switches[2].push_back(linuxStateOf(event));
        switches[3].push_back(event.to);
        switches[6].push_back(name++);
    }
    for (const auto &[field, values] : switches)
        fields += packed(field, values);
    return bytes(4, fields);
}

} // namespace

std::string number(std::uint32_t field, std::int64_t value)
{
    std::string encoded;
    protozero::pbf_writer(encoded).add_int64(field, value);
    return encoded;
}

std::string bytes(std::uint32_t field, std::string_view value)
{
    std::string encoded;
    protozero::pbf_writer(encoded).add_bytes(field, value.data(), value.size());
    return encoded;
}

std::string packed(std::uint32_t field, const std::vector<std::int64_t> &values)
{
    std::string encoded;
    protozero::pbf_writer(encoded).add_packed_int64(field, values.begin(), values.end());
    return encoded;
}

std::string packet(std::string_view fields)
{
    return bytes(1, fields);
}

std::string bundlePacket(int cpu, std::string_view fields)
{
    return packet(bytes(1, std::string(fields) + number(1, cpu)));
}

std::string switchEvent(Time time, TargetId from, std::int64_t state, TargetId to)
{
    const std::string fields = bytes(1, randomScheduleName(from)) + number(2, from) + number(4, state)
        + bytes(5, randomScheduleName(to)) + number(6, to);
    return bytes(2, number(1, time) + number(2, from) + bytes(4, fields));
}

std::string perfettoTrace(const std::vector<KernelEvent> &events, bool isCompact)
{
    constexpr std::size_t bundleEvents = 50;
    std::map<int, std::vector<KernelEvent>> cores;
    for (const KernelEvent &event : events)
        cores[event.core].push_back(event);
    std::string trace;
    for (const auto &[core, ofCore] : cores) {
        for (std::size_t first = 0; first < ofCore.size(); first += bundleEvents) {
            const auto batch = std::span(ofCore).subspan(first, std::min(bundleEvents, ofCore.size() - first));
            trace += bundlePacket(core, isCompact ? compactEvents(batch) : plainEvents(batch));
        }
    }
    return trace;
}

} // namespace corelane::test::proto
