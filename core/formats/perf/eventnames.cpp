#include "core/formats/perf/eventnames.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

namespace corelane::perf {

std::string nameOf(const Attr &attr)
{
    constexpr std::array hardware{
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    constexpr std::array software{"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                  "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                  "emulation-faults", "dummy",        "bpf-output"};
    if (!attr.name.empty())
        return attr.name;
    // The upper half of a hardware event's config is the type of core that counts it.
    const auto config = std::uint32_t(attr.config);
    const std::string modifier = attr.excludesKernel ? ":u" : "";
    if (attr.type == PERF_TYPE_HARDWARE && config < hardware.size())
        return hardware.at(config) + modifier;
    if (attr.type == PERF_TYPE_SOFTWARE && attr.config < software.size())
        return software.at(config) + modifier;
    if (attr.isTracepoint())
        return fmt::format("tracepoint-{}", attr.config);
    return attr.type == PERF_TYPE_RAW ? fmt::format("r{:x}{}", attr.config, modifier)
                                      : fmt::format("event-{}-{:#x}{}", attr.type, attr.config, modifier);
}

std::string withoutCoreType(std::string_view name)
{
    constexpr std::array<std::string_view, 5> coreTypes{"cpu_", "armv7_", "armv8_", "armv9_", "apple_"};
    const std::size_t first = name.find('/');
    const std::size_t last = name.rfind('/');
    if (first == last || std::ranges::none_of(coreTypes, [&](std::string_view type) { return name.starts_with(type); }))
        return std::string(name);
    const std::string_view modifiers = name.substr(last + 1);
    return fmt::format("{}{}{}", name.substr(first + 1, last - first - 1),
                       modifiers.empty() || modifiers.starts_with(':') ? "" : ":", modifiers);
}

Profile headingOfEvent(std::string_view name, bool countsNanoseconds)
{
    // "cycles:u" counts cycles, but "sched:sched_switch" and "cpu/event=0x3c/" give no word for what they count.
    const std::size_t end = std::min(name.find_first_of(":/"), name.size());
    const bool isPlain = name.substr(end).find_first_not_of(":ukhIGHpPSDWeb") == std::string_view::npos;
    return {.name = std::string(name),
            .unit =
                std::string(countsNanoseconds ? "nanoseconds" : (isPlain && end > 0 ? name.substr(0, end) : "events")),
            .hasPeriods = true};
}

} // namespace corelane::perf
