#include "core/formats/perfetto/stacksamples.h"

#include "core/base/limits.h"
#include "core/base/namelimit.h"
#include "core/formats/perfetto/wire.h"
#include "core/symbols/elffile.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/shownnames.h"
#include "core/symbols/stackresolver.h"

namespace corelane::perfetto {
namespace {

struct Timebase {
    Profile heading;
    /// The value of each sample.
    std::int64_t period = 1;
};

/// From a `Timebase` message. A counter's readings are for a whole CPU, so only a fixed period or a clock gives a
/// sample's own.
Timebase timebaseOf(std::string_view timebase)
{
    constexpr std::array<std::string_view, 20> counters{"cpu-clock",
                                                        "cpu-clock",
                                                        "page-faults",
                                                        "task-clock",
                                                        "context-switches",
                                                        "cpu-migrations",
                                                        "minor-faults",
                                                        "major-faults",
                                                        "alignment-faults",
                                                        "emulation-faults",
                                                        "cycles",
                                                        "instructions",
                                                        "cache-references",
                                                        "cache-misses",
                                                        "branches",
                                                        "branch-misses",
                                                        "bus-cycles",
                                                        "stalled-cycles-frontend",
                                                        "stalled-cycles-backend",
                                                        "ref-cycles"};
    const std::uint64_t counter = numberIn(timebase, 4);
    std::string_view event = bytesIn(bytesIn(timebase, 3), 1);
    if (event.empty())
        event = counter < counters.size() && bytesIn(timebase, 5).empty() ? counters.at(counter) : "events";
    const bool isClock = event == "cpu-clock" || event == "task-clock";
    const std::uint64_t frequency = numberIn(timebase, 2);
    const std::uint64_t period = isClock && frequency > 0 ? 1'000'000'000 / frequency : numberIn(timebase, 1);
    Profile heading{.name = std::string(limitedName(bytesIn(timebase, 10).empty() ? event : bytesIn(timebase, 10))),
                    .timed = true};
    if (period > 0 && period <= UINT32_MAX) {
        heading.unit = isClock ? "nanoseconds"
                               : (event.find_first_of(":/") == std::string_view::npos ? limitedName(event) : "events");
        heading.hasPeriods = true;
        heading.periodNanoseconds = isClock ? std::int64_t(period) : 0;
    }
    const std::int64_t value = heading.hasPeriods ? std::int64_t(period) : 1;
    return {std::move(heading), value};
}

/// A frame's address is relative to its binary, so the mapping spans all of that.
Mapping mappingOfMessage(std::string_view message, const IncrementalState &state)
{
    constexpr std::size_t longestPath = 4096;
    Mapping mapping{.end = UINT64_MAX, .offsetIsElfAddress = true};
    std::vector<std::uint64_t> parts;
    for (Message in(message); in.next();)
        in.collect(7, parts);
    for (const std::uint64_t id : parts) {
        const std::string_view part = state.text(Interned::MappingPath, id);
        if (mapping.path.size() + part.size() < longestPath)
            mapping.path.append(part.starts_with('/') || part.starts_with('[') ? "" : "/").append(part);
    }
    const std::string_view id = state.text(Interned::BuildId, numberIn(message, 2));
    const bool isText = id.size() >= 32 && id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
    mapping.buildId = isText ? std::string(id) : buildIdText(id);
    return mapping;
}

} // namespace

std::uint32_t StackSamples::locationOf(std::string_view frame, const IncrementalState &state)
{
    const Mapping mapping = mappingOfMessage(state.text(Interned::MappedFile, numberIn(frame, 3)), state);
    const std::string_view name = state.text(Interned::FunctionName, numberIn(frame, 2));
    Location location{numberIn(frame, 4), mapping.path.empty() ? Mapping::none : m_stacks.mapping(mapping)};
    // Where it could not unwind further, the profiler adds a frame that names the cause.
    if (frame.empty() || (name.starts_with("ERROR ") && location.address == 0))
        location = {.frames = {m_stacks.frame(unknownName)}};
    else if (!name.empty())
        location.frames = {m_stacks.frame(name, moduleNameOf(mapping),
                                          state.text(Interned::SourcePath, numberIn(frame, 5)),
                                          std::uint32_t(numberIn(frame, 6)), name)};
    return m_stacks.location(location);
}

bool StackSamples::add(Time time, ThreadIndex thread, std::uint64_t callstack, IncrementalState &state)
{
    if (!state.stacks.contains(callstack)) {
        const std::string_view message = state.text(Interned::Callstack, callstack);
        std::vector<std::uint64_t> frames;
        for (Message in(message); in.next();)
            in.collect(2, frames);
        if (message.empty() || frames.size() > limits::depth)
            return false;
        std::vector<std::uint32_t> locations;
        for (std::size_t depth = frames.size(); depth-- > 0;) {
            if (!state.locations.contains(frames[depth])) {
                const std::uint32_t location = locationOf(state.text(Interned::StackFrame, frames[depth]), state);
                state.locations[frames[depth]] = location;
            }
            locations.push_back(state.locations[frames[depth]]);
        }
        state.stacks[callstack] = m_stacks.stack(locations);
    }
    auto [heading, period] = timebaseOf(state.defaults.timebase);
    auto event = std::ranges::find(m_events, heading.name,
                                   [](const Event &known) -> const std::string & { return known.heading.name; });
    // Each gets a copy of all stacks.
    constexpr std::size_t mostEvents = 32;
    if (event == m_events.end() && m_events.size() == mostEvents)
        return false;
    if (event == m_events.end())
        event = m_events.insert(event, {std::move(heading)});
    event->samples.push_back({time, period, state.stacks[callstack], thread, event->heading.hasPeriods});
    return true;
}

void StackSamples::addSymbols(std::string_view message)
{
    const Mapping module{.path = std::string(bytesIn(message, 1).substr(0, 4096))};
    for (Message in(message); in.next();) {
        if (in.key() != delimited(3))
            continue;
        std::vector<Frame> frames;
        for (Message line(in.bytes()); line.next();) {
            if (line.key() == delimited(2) && !bytesIn(line.bytes(), 1).empty())
                frames.push_back(m_stacks.frame(bytesIn(line.bytes(), 1), moduleNameOf(module),
                                                bytesIn(line.bytes(), 2), std::uint32_t(numberIn(line.bytes(), 3))));
        }
        if (!frames.empty())
            m_symbols[{module.path, numberIn(in.bytes(), 1)}] = std::move(frames);
    }
}

std::vector<Profile> StackSamples::finish(const Job &job)
{
    Profile stacks = m_stacks.finish();
    for (Location &location : stacks.locations) {
        const auto found = location.mapping == Mapping::none || m_symbols.empty()
            ? m_symbols.end()
            : m_symbols.find({stacks.mappings[location.mapping].path, location.address});
        if (found != m_symbols.end())
            location.frames = found->second;
    }
    giveShownNames(stacks, job);
    std::vector<Profile> profiles;
    for (Event &event : m_events) {
        Profile &profile = profiles.emplace_back(std::move(event.heading));
        std::tie(profile.mappings, profile.functions, profile.files, profile.symbols, profile.locations,
                 profile.stacks) =
            std::tie(stacks.mappings, stacks.functions, stacks.files, stacks.symbols, stacks.locations, stacks.stacks);
        profile.samples = std::move(event.samples);
        std::ranges::stable_sort(profile.samples, {}, &Sample::time);
        noteBrokenStacks(profile, "Perfetto's profiler could not unwind them.");
    }
    return profiles;
}

} // namespace corelane::perfetto
