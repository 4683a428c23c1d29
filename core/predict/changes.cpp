#include "core/predict/changes.h"

#include "core/base/error.h"
#include "core/trace/instructionprofiler.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

namespace corelane::predict {
namespace {

std::size_t editDistance(std::string_view first, std::string_view second)
{
    std::vector<std::size_t> row(second.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : first) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 0; at < second.size(); ++at) {
            const std::size_t best =
                std::min({row[at] + 1, row[at + 1] + 1, diagonal + (letter == second[at] ? 0 : 1)});
            diagonal = std::exchange(row[at + 1], best);
        }
    }
    return row.back();
}

void requireName(std::string_view name, const std::set<std::string_view> &known, std::string_view noun,
                 std::string_view table)
{
    constexpr std::size_t mostShown = 5;
    constexpr std::size_t longestCompared = 64;
    if (known.contains(name))
        return;
    std::vector<std::pair<std::size_t, std::string_view>> ranked;
    for (const std::string_view other : known) {
        const bool holdsName = other.find(name) != std::string_view::npos;
        ranked.emplace_back(
            holdsName ? 0 : editDistance(name.substr(0, longestCompared), other.substr(0, longestCompared)), other);
    }
    std::ranges::sort(ranked);
    std::vector<std::string_view> near;
    for (std::size_t index = 0; index < std::min(mostShown, ranked.size()); ++index)
        near.push_back(ranked[index].second);
    throw UsageError(
        near.empty()
            ? fmt::format(
                "The recording names no {}, so \"{}\" cannot be changed. Record with: corelane record -- COMMAND", noun,
                name)
            : fmt::format("The recording has no {} \"{}\". The nearest are: {}. `corelane table {}` lists them.", noun,
                          name, fmt::join(near, ", "), table));
}

Time scaled(Time length, double scale)
{
    // Slowed down without bound, times would no longer fit.
    constexpr double largestScale = 1 / Speedup::leastFactor;
    return std::llround(std::min(double(length) * std::min(scale, largestScale), std::max(double(length), 1e15)));
}

/// The mean of some samples' scales.
struct MeanScale {
    double sum = 0;
    double samples = 0;

    void add(double scale)
    {
        sum += scale;
        ++samples;
    }

    /// As if `other` were one more half of a sample.
    [[nodiscard]] double leaningOn(double other) const { return (sum + other / 2) / (samples + 0.5); }
};

/// Most steps are shorter than the time between two samples. But the work between the same two calls is much the same
/// each time, so a step with few samples of its own goes by all that are like it: its thread's, or else any thread's.
void scaleBySamples(TaskGraph &graph, const Profile &profile, std::span<const Speedup> faster)
{
    using Site = std::tuple<std::uint32_t, StepKind, std::uint32_t, StepKind>;
    const auto siteOf = [](const std::vector<Step> &steps, std::size_t index) {
        const Step before = index > 0 ? steps[index - 1] : Step();
        return Site(before.stack, before.kind, steps[index].stack, steps[index].kind);
    };
    const std::vector<double> scales = scalesOfStacks(profile, faster);
    std::map<Site, MeanScale> bySite;
    std::vector<std::map<Site, MeanScale>> byThreadAndSite(graph.threads.size());
    std::vector<std::map<std::size_t, MeanScale>> byStep(graph.threads.size());
    for (const Sample &sample : profile.samples) {
        if (sample.thread >= graph.threads.size() || graph.threads[sample.thread].steps.empty())
            continue;
        const Wait *wait = graph.synchronization->waitAt(sample.thread, sample.time);
        if (wait && wait->isSynchronizing())
            continue;
        const std::vector<Step> &steps = graph.threads[sample.thread].steps;
        const auto index =
            std::size_t(std::ranges::upper_bound(steps, sample.time, {}, &Step::recorded) - steps.begin());
        bySite[siteOf(steps, index)].add(scales[sample.stack]);
        byThreadAndSite[sample.thread][siteOf(steps, index)].add(scales[sample.stack]);
        byStep[sample.thread][index].add(scales[sample.stack]);
    }
    for (ThreadIndex thread = 0; thread < graph.threads.size(); ++thread) {
        std::vector<Step> &steps = graph.threads[thread].steps;
        auto own = byStep[thread].begin();
        for (std::size_t index = 0; index < steps.size(); ++index) {
            const auto anywhere = steps[index].work > 0 ? bySite.find(siteOf(steps, index)) : bySite.end();
            const bool hasSamples = own != byStep[thread].end() && own->first == index;
            if (anywhere != bySite.end()) {
                const double like = byThreadAndSite[thread][anywhere->first].leaningOn(anywhere->second.leaningOn(1));
                steps[index].work = scaled(steps[index].work, hasSamples ? own->second.leaningOn(like) : like);
            }
            if (hasSamples)
                ++own;
        }
    }
}

/// An instruction trace gives each thread's exact share, which is then spread evenly over its work.
void scaleByInstructions(TaskGraph &graph, const Trace &trace, std::span<const Speedup> faster,
                         std::set<std::string> &functions, const Job &job)
{
    for (ThreadIndex thread = 0; thread < graph.threads.size(); ++thread) {
        const Profile profile = trace.instructionProfiler->profile({{thread, {0, INT64_MAX / 2}}}, job);
        const std::vector<double> scales = scalesOfStacks(profile, faster);
        double before = 0;
        double after = 0;
        for (const Sample &sample : profile.samples) {
            before += double(sample.value);
            after += double(sample.value) * scales[sample.stack];
        }
        for (const Function &function : profile.functions)
            functions.insert(function.name);
        for (Step &step : graph.threads[thread].steps)
            step.work = scaled(step.work, before > 0 ? after / before : 1);
    }
}

void speedUp(TaskGraph &graph, const Trace &trace, std::span<const Speedup> faster, const Job &job)
{
    const Profile &waitStacks = graph.synchronization->stacks;
    const Profile *samples = timedSamplesOf(trace);
    std::set<std::string> executed;
    if (samples)
        scaleBySamples(graph, *samples, faster);
    else if (trace.instructionProfiler)
        scaleByInstructions(graph, trace, faster, executed, job);

    std::set<std::string_view> known(executed.begin(), executed.end());
    for (const Profile *profile : {samples, &waitStacks}) {
        for (const Function &function : profile ? std::span(profile->functions) : std::span<const Function>())
            known.insert(function.name);
    }
    for (const Speedup &speedup : faster)
        requireName(speedup.function, known, "function", "functions");

    const std::vector<double> scales = scalesOfStacks(waitStacks, faster);
    for (const ThreadPlan &plan : graph.threads) {
        for (const Step &step : plan.steps) {
            if (step.kind == StepKind::Delay && step.stack != noIndex)
                graph.delays[step.operand].length = scaled(graph.delays[step.operand].length, scales[step.stack]);
        }
    }
}

void removeLocks(TaskGraph &graph, std::span<const std::string> names)
{
    const Synchronization &synchronization = *graph.synchronization;
    std::set<std::string_view> known;
    std::vector<bool> isRemoved;
    for (const SyncObject &object : synchronization.objects) {
        isRemoved.push_back(object.isLock && std::ranges::find(names, object.name) != names.end());
        if (object.isLock)
            known.insert(object.name);
    }
    for (const std::string &name : names)
        requireName(name, known, "lock", "locks");
    for (ThreadPlan &plan : graph.threads) {
        for (Step &step : plan.steps) {
            const bool isWait = step.kind == StepKind::Await || step.kind == StepKind::Delay;
            const std::uint32_t object = step.source == noIndex ? noIndex
                : isWait                                        ? synchronization.waits[step.source].object
                                                                : step.operand;
            if (object != noIndex && isRemoved[object])
                step.kind = StepKind::Nothing;
        }
    }
}

} // namespace

std::vector<double> scalesOfStacks(const Profile &profile, std::span<const Speedup> faster)
{
    std::vector<double> scales(profile.stacks.size(), 1);
    for (const Speedup &speedup : faster) {
        std::vector<bool> isFunction;
        isFunction.reserve(profile.functions.size());
        for (const Function &function : profile.functions)
            isFunction.push_back(function.name == speedup.function);
        std::vector<bool> isInside;
        isInside.reserve(profile.locations.size());
        for (const Location &location : profile.locations)
            isInside.push_back(std::ranges::any_of(
                location.frames, [&](const Frame &frame) { return bool(isFunction[frame.function]); }));
        for (std::size_t stack = 0; stack < scales.size(); ++stack) {
            if (std::ranges::any_of(profile.stacks[stack],
                                    [&](std::uint32_t location) { return bool(isInside[location]); }))
                scales[stack] /= speedup.factor;
        }
    }
    return scales;
}

TaskGraph withChanges(TaskGraph graph, const Trace &trace, const WhatIf &whatIf, const Job &job)
{
    if (!whatIf.faster.empty())
        speedUp(graph, trace, whatIf.faster, job);
    if (!whatIf.withoutLocks.empty())
        removeLocks(graph, whatIf.withoutLocks);
    return graph;
}

} // namespace corelane::predict
