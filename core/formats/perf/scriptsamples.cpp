#include "core/formats/perf/scriptsamples.h"

#include "core/base/limits.h"
#include "core/base/namelimit.h"
#include "core/formats/perf/eventnames.h"
#include "core/symbols/shownnames.h"
#include "core/symbols/stackresolver.h"

#include <fmt/format.h>

namespace corelane::perf {
namespace {

std::string_view moduleOfScriptPath(std::string_view path)
{
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return name.starts_with("perf-") && name.ends_with(".map") ? jitName : name;
}

} // namespace

void ScriptSamples::begin(const ScriptHead &head, ThreadIndex thread)
{
    end();
    constexpr std::size_t mostProfiles = 4096;
    const std::string name = withoutCoreType(limitedName(head.event));
    const std::uint32_t event = m_eventNames.intern(name);
    if (event >= mostProfiles)
        throw Error(fmt::format("The text has samples of more than {} events, so it is no output of perf script.",
                                mostProfiles));
    if (event == m_profiles.size()) {
        const bool isClock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
        Profile heading = head.period ? headingOfEvent(name, isClock) : Profile{.name = name};
        heading.periodNanoseconds = isClock ? head.period.value_or(0) : 0;
        heading.timed = true;
        m_profiles.emplace_back(std::move(heading));
    }
    m_current = &m_profiles[event];
    const bool hasPeriods = m_current->profile().hasPeriods;
    m_sample = {.time = Time(head.origin.time),
                .value = hasPeriods ? head.period.value_or(1) : 1,
                .thread = thread,
                .count = hasPeriods};
}

bool ScriptSamples::addFrame(const ScriptFrame &frame, bool isInHead)
{
    if (!m_current)
        return false;
    if (std::exchange(m_hasOnlyHeadFrame, isInHead))
        m_stack.clear();
    if (m_isBroken || m_stack.size() + m_functions.size() + 2 >= limits::depth)
        return true;
    // perf sometimes leaves out the function that the others were inlined into.
    if (frame.address != m_address)
        endLocation({});
    m_address = frame.address;
    std::string_view module = moduleOfScriptPath(frame.path);
    const bool isNowhere = frame.function.empty() && module.empty();
    const bool isInKernel = std::int64_t(frame.address) < 0 && !chain::isMarker(frame.address);
    if (isNowhere && isInKernel && (m_stack.empty() || m_current->profile().locations[m_stack.back()].address == 0)) {
        // The addresses of a kernel that was hidden from the recording make one frame.
        m_stack.assign(1, m_current->location({.frames = {m_current->frame(kernelName, kernelName)}}));
        return true;
    }
    m_isBroken = isNowhere && !m_stack.empty();
    if (m_isBroken) {
        m_address = 0;
        m_functions.emplace_back(unknownName);
    } else if (frame.function.empty()) {
        m_functions.push_back(fmt::format("{}{}{:#x}", limitedName(module), module.empty() ? "" : "+", frame.address));
    } else {
        m_functions.emplace_back(limitedName(frame.function));
    }
    if (!frame.isInlined)
        endLocation(module);
    return true;
}

void ScriptSamples::endLocation(std::string_view module)
{
    Location location{m_address};
    for (const std::string &function : m_functions)
        location.frames.push_back(m_current->frame(function, limitedName(module), {}, 0, function));
    m_functions.clear();
    if (!location.frames.empty())
        m_stack.push_back(m_current->location(location));
}

void ScriptSamples::end()
{
    if (!m_current)
        return;
    endLocation({});
    // A tracepoint without a stack is an event of the trace, and no sample.
    if (!m_stack.empty()) {
        m_sample.stack = m_current->stack(m_stack);
        m_current->add(m_sample);
    }
    m_current = nullptr;
    m_stack.clear();
    m_isBroken = m_hasOnlyHeadFrame = false;
}

std::vector<Profile> ScriptSamples::finish(const Job &job)
{
    end();
    std::vector<Profile> profiles;
    for (ProfileBuilder &builder : m_profiles) {
        if (builder.profile().samples.empty())
            continue;
        Profile &profile = profiles.emplace_back(builder.finish());
        giveShownNames(profile, job);
        noteBrokenStacks(profile, "Record with --call-graph dwarf, and run perf script where the binaries are.");
    }
    // The text does not say which event was asked for first, and stacks at switches only go with samples of time.
    std::ranges::stable_sort(profiles, {}, [](const Profile &profile) {
        return std::pair(!profile.hasPeriods, profile.name.starts_with("context-switches"));
    });
    return profiles;
}

} // namespace corelane::perf
