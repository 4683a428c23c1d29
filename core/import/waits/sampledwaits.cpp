#include "core/import/waits/sampledwaits.h"

#include "core/symbols/stackcopier.h"
#include "core/trace/owncode.h"

#include <map>

namespace corelane {
namespace {

bool isOfOpenMp(const Function &function)
{
    static constexpr std::array runtimes{"libgomp", "libomp", "libiomp"};
    return std::ranges::any_of(runtimes, [&](const char *name) { return function.module.starts_with(name); });
}

bool isNamedLikeSpin(const Function &function)
{
    static constexpr std::array parts{"spinlock", "spinwait", "spinpause",  "spinmutex",         "spinuntil",
                                      "cpurelax", "mmpause",  "schedyield", "receiveorstealtask"};
    // The types among a function's arguments say nothing of what it does.
    std::string name;
    int depth = 0;
    for (const char letter : function.name) {
        depth += int(letter == '(' || letter == '<') - int(depth > 0 && (letter == ')' || letter == '>'));
        if (depth == 0 && letter != '_')
            name += char(std::tolower(static_cast<unsigned char>(letter)));
    }
    return !function.module.starts_with('[')
        && std::ranges::any_of(parts, [&](const char *part) { return name.find(part) != std::string::npos; });
}

/// What such a function calls is part of its spinning.
bool isProgressLoopOfMpi(const Function &function)
{
    return function.name == "opal_progress" || function.name.starts_with("MPIDI_progress")
        || function.name.starts_with("MPID_Progress");
}

/// A sample stands for the half period on each side of it, as far as the thread was in no other wait.
Span widened(const Wait &spin, Time period, std::span<const Wait> others)
{
    Span span{spin.span.begin - period / 2, spin.span.end + period / 2};
    const auto next =
        std::ranges::lower_bound(others, spin.span.begin, {}, [](const Wait &wait) { return wait.span.begin; });
    if (next != others.begin())
        span.begin = std::max(span.begin, next[-1].span.end);
    if (next != others.end())
        span.end = std::min(span.end, next->span.begin);
    return span;
}

/// Of the innermost location outside the kernel.
std::span<const Frame> userLeafOf(const Profile &profile, std::uint32_t stack)
{
    for (const std::uint32_t location : profile.stacks[stack]) {
        const std::vector<Frame> &frames = profile.locations[location].frames;
        if (!frames.empty() && !profile.functions[frames.front().function].module.starts_with('['))
            return frames;
    }
    return {};
}

} // namespace

const Profile *switchSamplesOf(const Trace &trace)
{
    const auto found = std::ranges::find_if(trace.profiles, [](const std::shared_ptr<const Profile> &profile) {
        const std::string_view name = std::string_view(profile->name).substr(0, profile->name.find('/'));
        const bool isSwitch = name.starts_with("context-switches") || name == "cs" || name.starts_with("cs:")
            || name.starts_with("sched:sched_switch");
        return isSwitch && profile->timed
            && std::ranges::any_of(profile->stacks, [](const auto &stack) { return stack.size() > 1; });
    });
    return found == trace.profiles.end() ? nullptr : found->get();
}

void addSwitchStacks(Synchronization &synchronization, const Profile &switches)
{
    // The kernel takes the sample just before it writes the switch.
    constexpr Time longestLead = 1'000'000;
    ProfileBuilder builder(std::move(synchronization.stacks));
    StackCopier copy(switches, builder);
    std::vector<Wait> &waits = synchronization.waits;
    for (const Sample &sample : switches.samples) {
        const auto next =
            std::ranges::lower_bound(waits, std::pair(sample.thread, sample.time), {},
                                     [](const Wait &wait) { return std::pair(wait.thread, wait.span.begin); });
        if (next != waits.end() && next->thread == sample.thread && next->span.begin - sample.time < longestLead
            && (next->stack == noIndex || next->kind == WaitKind::Other))
            next->stack = copy(sample.stack);
    }
    synchronization.stacks = builder.finish();
}

void addSampledSpins(Synchronization &synchronization, const Profile &samples)
{
    std::vector<bool> isSpinLoop;
    isSpinLoop.reserve(samples.functions.size());
    for (const Function &function : samples.functions)
        isSpinLoop.push_back(isNamedLikeSpin(function));
    std::vector<bool> isInMpi;
    isInMpi.reserve(samples.locations.size());
    for (const Location &location : samples.locations)
        isInMpi.push_back(std::ranges::any_of(location.frames, [&](const Frame &frame) {
            return isProgressLoopOfMpi(samples.functions[frame.function]);
        }));
    std::vector<bool> spins;
    std::vector<bool> isInOpenMp;
    std::vector<bool> works;
    for (std::uint32_t stack = 0; stack < samples.stacks.size(); ++stack) {
        const std::span<const Frame> leaf = userLeafOf(samples, stack);
        isInOpenMp.push_back(!leaf.empty() && isOfOpenMp(samples.functions[leaf.back().function]));
        spins.push_back(
            isInOpenMp.back()
            || std::ranges::any_of(samples.stacks[stack],
                                   [&](std::uint32_t location) { return bool(isInMpi[location]); })
            || std::ranges::any_of(leaf, [&](const Frame &frame) { return bool(isSpinLoop[frame.function]); }));
        works.push_back(!leaf.empty() && !spins.back() && !isRuntimeFrame(samples, leaf.back()));
    }
    ProfileBuilder builder(std::move(synchronization.stacks));
    StackCopier copy(samples, builder);
    // Each thread's spin that its latest sample was in.
    std::map<ThreadIndex, std::size_t> open;
    std::vector<Wait> found;
    // One sample alone may be OpenMP's runtime at work.
    std::vector<bool> isDoubtful;
    for (const Sample &sample : samples.samples) {
        if (sample.thread == noThread)
            continue;
        if (const Wait *logged = synchronization.waitAt(sample.thread, sample.time)) {
            Wait &wait = synchronization.waits[std::size_t(logged - synchronization.waits.data())];
            if (wait.kind == WaitKind::Barrier && works[sample.stack]) {
                wait.kind = WaitKind::Other;
                wait.spun = 0;
            }
            open.erase(sample.thread);
        } else if (!spins[sample.stack]) {
            open.erase(sample.thread);
        } else if (const auto [spin, isNew] = open.try_emplace(sample.thread, found.size());
                   isNew || sample.time - found[spin->second].span.end > samples.periodNanoseconds * 3 / 2) {
            spin->second = found.size();
            found.push_back({.span = {sample.time, sample.time},
                             .thread = sample.thread,
                             .stack = copy(sample.stack),
                             .kind = WaitKind::Spin});
            isDoubtful.push_back(isInOpenMp[sample.stack]);
        } else {
            isDoubtful[spin->second] = false;
            found[spin->second].span.end = sample.time;
        }
    }
    synchronization.stacks = builder.finish();

    std::map<ThreadIndex, Time> latestEnds;
    for (std::size_t index = 0; index < found.size(); ++index) {
        Wait &spin = found[index];
        spin.span =
            isDoubtful[index] ? Span() : widened(spin, samples.periodNanoseconds, synchronization.waitsOf(spin.thread));
        spin.span.begin = std::max(spin.span.begin, std::exchange(latestEnds[spin.thread], spin.span.end));
        spin.spun = spin.span.length();
        spin.released = spin.span.end;
    }
    std::erase_if(found, [](const Wait &spin) { return spin.span.empty(); });
    if (found.empty())
        return;
    synchronization.waits.insert(synchronization.waits.end(), found.begin(), found.end());
    std::ranges::stable_sort(synchronization.waits, {},
                             [](const Wait &wait) { return std::pair(wait.thread, wait.span.begin); });
}

} // namespace corelane
