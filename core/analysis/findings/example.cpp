#include "core/analysis/findings/example.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/analysis/schedule/totals.h"
#include "core/base/error.h"

namespace corelane {
namespace {

bool isCheapToProfile(const Query &query)
{
    constexpr std::int64_t mostInstructions = 5'000'000;
    const Trace &trace = *query.trace;
    if (const std::shared_ptr<const Profile> profile = chosenProfile(query))
        return profile->timed && query.axis() == Axis::Nanoseconds;
    if (!trace.instructionProfiler)
        return trace.slices && query.axis() == Axis::Nanoseconds;
    if (!query.schedule->countsInstructions)
        return false;
    std::int64_t instructions = 0;
    for (const CoreLane &core : query.schedule->cores) {
        for (const Run &run : overlapping(core.runs, query.span())) {
            if (query.includes(run.thread))
                instructions += instructionsWithin(core, std::size_t(&run - core.runs.data()), query.span()).count;
        }
    }
    return instructions <= mostInstructions;
}

/// Null unless its self value is over `share` of all.
const Function *heaviestLeaf(const Profile &profile, double share)
{
    std::vector<double> self(profile.functions.size());
    double all = 0;
    for (const Sample &sample : profile.samples) {
        const std::vector<std::uint32_t> &stack = profile.stacks[sample.stack];
        all += double(sample.value);
        if (!stack.empty() && !profile.locations[stack.front()].frames.empty())
            self[profile.locations[stack.front()].frames.front().function] += double(sample.value);
    }
    const auto heaviest = std::ranges::max_element(self);
    if (heaviest == self.end() || *heaviest <= all * share)
        return nullptr;
    return &profile.functions[std::size_t(heaviest - self.begin())];
}

std::string nameOfMajority(const Query &query, const Job &job)
{
    // Most examples have no such function, which a sample shows for far less: 45% is six standard errors below half.
    constexpr std::int64_t sampleSize = 4096;
    if (!heaviestLeaf(*majorityProfileOf(query, sampleSize, job), 0.45))
        return {};
    const std::shared_ptr<const Profile> profile = majorityProfileOf(query, 0, job);
    const Function *function = heaviestLeaf(*profile, 0.5);
    // An address, or a stand-in such as [unknown], tells a reader nothing.
    return !function || function->name.starts_with('[') || function->name.find("0x") != std::string::npos
        ? ""
        : function->name;
}

} // namespace

std::vector<ThreadIndex> threadsMostIn(const Query &query, Span span, bool (*counts)(ThreadState), ThreadIndex first)
{
    constexpr std::size_t mostThreads = 8;
    const Schedule &schedule = *query.schedule;
    std::vector<std::pair<Time, ThreadIndex>> ranked;
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        if (!query.includes(thread))
            continue;
        const std::vector<StateChange> &changes = schedule.threads[thread];
        Time total = 0;
        for (std::size_t index = schedule.stateIndexAt(thread, span.begin);
             index < changes.size() && changes[index].time < span.end; ++index)
            total += counts(changes[index].state) ? schedule.stateSpan(thread, index).clippedTo(span).length() : 0;
        if (total > 0 || thread == first)
            ranked.emplace_back(thread == first ? INT64_MIN : -total, thread);
    }
    const auto kept = std::span(ranked).first(std::min(ranked.size(), mostThreads));
    std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(kept));
    std::vector<ThreadIndex> threads;
    for (const auto &[order, thread] : kept)
        threads.push_back(thread);
    return threads;
}

std::string functionMostRun(const Query &query, Span span, std::vector<ThreadIndex> threads, const Job &job)
{
    std::ranges::sort(threads);
    Query example = query;
    example.options = {};
    example.range = span;
    example.threads = std::move(threads);
    if (!isCheapToProfile(example))
        return {};
    try {
        return nameOfMajority(example, job);
    } catch (const FileError &) {
        // The finding stands without a function when the records can no longer be read.
        return {};
    }
}

} // namespace corelane
