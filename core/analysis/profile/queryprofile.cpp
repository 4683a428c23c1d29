#include "core/analysis/profile/queryprofile.h"

#include "core/analysis/profile/samplefilter.h"
#include "core/analysis/profile/sliceprofile.h"
#include "core/analysis/schedule/totals.h"
#include "core/analysis/slices/slicetotals.h"
#include "core/analysis/waits/waitprofile.h"
#include "core/base/error.h"
#include "core/trace/heapprofile.h"
#include "core/trace/instructionprofiler.h"

#include <fmt/format.h>

#include <deque>
#include <mutex>
#include <optional>
#include <random>

namespace corelane {
namespace {

Profile samplesWithin(const Query &query)
{
    const std::shared_ptr<const Profile> whole = chosenProfile(query);
    const SampleFilter filter(query, *whole);
    Profile profile = *whole;
    profile.samples.clear();
    profile.sampleLabels.clear();
    for (std::size_t index = 0; index < whole->samples.size(); ++index) {
        if (!filter.chooses(index))
            continue;
        profile.samples.push_back(whole->samples[index]);
        if (!whole->sampleLabels.empty())
            profile.sampleLabels.push_back(whole->sampleLabels[index]);
    }
    return profile;
}

HeapField heapMetricOf(const Query &query)
{
    std::vector<std::string_view> choices;
    for (const HeapField field : query.trace->heap->schema) {
        if (infoOf(field).metricUnit.empty())
            continue;
        if (infoOf(field).name == query.options.heapMetric)
            return field;
        choices.push_back(infoOf(field).name);
    }
    throw UsageError(fmt::format("This heap profile cannot be weighed by \"{}\". Choose one of: {}.",
                                 query.options.heapMetric, fmt::join(choices, ", ")));
}

Profile weighedHeap(const Query &query)
{
    const HeapField metric = heapMetricOf(query);
    Profile profile = *query.trace->defaultProfile();
    profile.unit = infoOf(metric).metricUnit;
    std::int64_t total = 0;
    for (Sample &sample : profile.samples) {
        const std::uint64_t value = query.trace->heap->contexts[sample.stack].info[metric];
        if (__builtin_add_overflow(total, value, &total))
            throw Error(fmt::format("The values of {} add up to more than 63 bits can hold.", infoOf(metric).name));
        sample.value = std::int64_t(value);
    }
    return profile;
}

bool rangeAppliesToInstructions(const Query &query)
{
    return query.range && query.schedule && query.schedule->countsInstructions;
}

std::vector<ThreadInstructions> chosenInstructions(const Query &query)
{
    std::vector<ThreadInstructions> parts;
    if (rangeAppliesToInstructions(query)) {
        for (const CoreLane &core : query.schedule->cores) {
            for (const Run &run : overlapping(core.runs, query.window())) {
                if (query.includes(run.thread))
                    parts.push_back(
                        {run.thread, instructionsWithin(core, std::size_t(&run - core.runs.data()), query.span())});
            }
        }
    } else {
        for (ThreadIndex thread = 0; thread < query.trace->threads.size(); ++thread) {
            if (const std::optional<ThreadTotals> &totals = query.trace->threads[thread].totals;
                totals && query.includes(thread))
                parts.push_back({thread, {0, totals->instructions}});
        }
    }
    return parts;
}

/// About `count` single instructions: one at a random place in each equal share, so that no loop keeps in step.
std::vector<ThreadInstructions> spreadOver(const std::vector<ThreadInstructions> &parts, std::int64_t count)
{
    std::int64_t all = 0;
    for (const ThreadInstructions &part : parts)
        all += part.range.count;
    const std::int64_t stride = std::max<std::int64_t>(all / count, 1);
    std::minstd_rand random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same input must give the same result.
    std::vector<ThreadInstructions> chosen;
    std::int64_t before = 0;
    std::int64_t next = std::int64_t(random()) % stride;
    for (const ThreadInstructions &part : parts) {
        for (; next < before + part.range.count; next = std::ssize(chosen) * stride + std::int64_t(random()) % stride)
            chosen.push_back({part.thread, {part.range.first + next - before, 1}});
        before += part.range.count;
    }
    return chosen;
}

Profile profileOfInstructions(const Query &query, const Job &job)
{
    Profile profile = query.trace->instructionProfiler->profile(chosenInstructions(query), job);
    if (query.range && !rangeAppliesToInstructions(query))
        profile.warnings.emplace_back("Without a schedule the range does not apply, so all instructions are counted.");
    return profile;
}

bool countsWaits(const Query &query)
{
    return (query.options.event == offCpuEvent || query.options.event == wallEvent) && query.schedule
        && hasWaitStacks(*query.trace);
}

/// A trace may hold mappings but no samples, and then its slices say more.
bool usesSamples(const Query &query)
{
    const Trace &trace = *query.trace;
    const std::shared_ptr<const Profile> profile = chosenProfile(query);
    return profile && (!profile->samples.empty() || (!trace.instructionProfiler && !whyNoSlices(query).empty()));
}

Profile computeProfile(const Query &query, const Job &job)
{
    if (countsWaits(query))
        return profileOfWaits(query, query.options.event);
    if (usesSamples(query))
        return query.trace->heap ? weighedHeap(query) : samplesWithin(query);
    if (query.trace->instructionProfiler)
        return profileOfInstructions(query, job);
    return whyNoSlices(query).empty() ? profileOfSlices(query, job) : Profile();
}

/// A profile, and all that it depends on. It keeps neither trace nor schedule alive.
struct RememberedProfile {
    std::weak_ptr<const Trace> trace;
    std::weak_ptr<const Schedule> schedule;
    std::optional<Span> range;
    std::optional<std::vector<ThreadIndex>> threads;
    AnalysisOptions options;
    /// Held while it is computed.
    std::timed_mutex mutex;
    std::shared_ptr<const Profile> profile;

    [[nodiscard]] bool answers(const Query &query) const
    {
        return trace.lock() == query.trace && range == query.range && threads == query.threads
            && giveSameProfile(options, query.options)
            && ((!range && query.trace->instructionProfiler) || schedule.lock() == query.schedule);
    }
};

std::shared_ptr<RememberedProfile> rememberedProfileFor(const Query &query)
{
    constexpr std::size_t rememberedCount = 4;
    static std::mutex mutex;
    static std::deque<std::shared_ptr<RememberedProfile>> latestFirst;

    const std::scoped_lock lock(mutex);
    const auto known = std::ranges::find_if(latestFirst, [&](const auto &entry) { return entry->answers(query); });
    // NOLINTBEGIN(modernize-make-shared): it cannot initialise an aggregate under clang 16.
    std::shared_ptr<RememberedProfile> wanted = known != latestFirst.end()
        ? *known
        : std::shared_ptr<RememberedProfile>(
            new RememberedProfile{query.trace, query.schedule, query.range, query.threads, query.options});
    // NOLINTEND(modernize-make-shared)
    std::erase_if(latestFirst, [&](const auto &entry) { return entry == wanted || entry->trace.expired(); });
    latestFirst.push_front(wanted);
    latestFirst.resize(std::min(latestFirst.size(), rememberedCount));
    return wanted;
}

bool hasNamePart(std::string_view name, std::string_view wanted)
{
    for (std::size_t begin = 0, end = 0; begin <= name.size(); begin = end + 1) {
        end = std::min(name.find_first_of(":/,", begin), name.size());
        if (name.substr(begin, end - begin) == wanted)
            return true;
    }
    return false;
}

} // namespace

std::vector<std::string> eventsOf(const Trace &trace)
{
    std::vector<std::string> names;
    for (const std::shared_ptr<const Profile> &profile : trace.profiles) {
        if (!profile->name.empty())
            names.push_back(profile->name);
    }
    if (hasWaitStacks(trace))
        names.insert(names.end(), {std::string(offCpuEvent), std::string(wallEvent)});
    return names;
}

std::shared_ptr<const Profile> chosenProfile(const Query &query)
{
    const std::vector<std::shared_ptr<const Profile>> &profiles = query.events().profiles;
    const std::string &wanted = query.options.event;
    if (countsWaits(query))
        return nullptr;
    if (wanted.empty())
        return profiles.empty() ? nullptr : profiles.front();
    auto found = std::ranges::find(profiles, wanted, &Profile::name);
    if (found == profiles.end() && wanted == offCpuEvent)
        found = std::ranges::find(profiles, perfOffCpuEvent, &Profile::name);
    if (found == profiles.end())
        found = std::ranges::find_if(profiles, [&](const auto &profile) { return hasNamePart(profile->name, wanted); });
    if (found != profiles.end())
        return *found;
    const std::string names = fmt::to_string(fmt::join(eventsOf(*query.trace), ", "));
    throw UsageError(fmt::format("{} has no samples of \"{}\". {}", titleOf(*query.trace), wanted,
                                 names.empty() ? "Leave out --event." : "Choose one of: " + names + "."));
}

std::string whyNoProfile(const Query &query)
{
    if (query.trace->defaultProfile() || query.trace->instructionProfiler || countsWaits(query)
        || whyNoSlices(query).empty())
        return {};
    return "This input has no call stacks. Record them with: corelane record -- COMMAND";
}

std::shared_ptr<const Profile> profileOf(const Query &query, const Job &job)
{
    const Trace &trace = *query.trace;
    if (usesSamples(query)) {
        const bool isReweighed = trace.heap && query.options.heapMetric != infoOf(HeapField::TotalSize).name;
        std::shared_ptr<const Profile> whole = chosenProfile(query);
        if (SampleFilter(query, *whole).choosesAll() && !isReweighed)
            return whole;
    } else if (!query.options.labels.empty()) {
        throw UsageError(titleOf(trace) + " has no labels. Leave out --label.");
    }
    const std::shared_ptr<RememberedProfile> entry = rememberedProfileFor(query);
    // If the job that computes it is cancelled, the next in line takes over.
    std::unique_lock lock(entry->mutex, std::defer_lock);
    while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
        job.checkStop();
    if (!entry->profile)
        entry->profile = std::make_shared<const Profile>(computeProfile(query, job));
    return entry->profile;
}

std::shared_ptr<const Profile> majorityProfileOf(const Query &query, std::int64_t instructions, const Job &job)
{
    if (usesSamples(query) || !query.trace->instructionProfiler)
        return profileOf(query, job);
    const std::vector<ThreadInstructions> parts = chosenInstructions(query);
    return std::make_shared<const Profile>(query.trace->instructionProfiler->majorityProfile(
        instructions > 0 ? spreadOver(parts, instructions) : parts, job));
}

std::shared_ptr<const Profile> requireProfile(const Query &query, const Job &job)
{
    if (const std::string reason = whyNoProfile(query); !reason.empty())
        throw Error(reason);
    return profileOf(query, job);
}

std::vector<std::string> profileNotes(const Query &query, const Profile &profile)
{
    std::vector<std::string_view> given(query.trace->warnings.begin(), query.trace->warnings.end());
    std::ranges::sort(given);
    std::vector<std::string> notes = profile.warnings;
    std::erase_if(notes, [&](std::string_view note) { return std::ranges::binary_search(given, note); });
    if (query.options.event.empty() && query.trace->profiles.size() > 1 && usesSamples(query))
        notes.push_back(fmt::format("This counts {}. --event chooses among: {}.", profile.name,
                                    fmt::to_string(fmt::join(eventsOf(*query.trace), ", "))));
    if (usesSamples(query) && !profile.timed && (query.range || query.threads))
        notes.emplace_back("These samples have no times or threads, so they all count, whatever is chosen.");
    return notes;
}

std::string describeCounted(const Query &query, const Profile &profile)
{
    std::string text = profile.name.empty() || profile.name == profile.unit ? profile.unit : profile.name;
    if (!profile.name.empty() && valueUnitOf(profile) == Unit::Count && !profile.name.ends_with(profile.unit)
        && !profile.hasPeriods)
        text += " in " + profile.unit;
    if (profile.name.empty() && valueUnitOf(profile) == Unit::Duration)
        text = usesSamples(query) ? "time" : "time in slices";
    if (query.trace->heap)
        text = query.options.heapMetric;
    if (!query.options.labels.empty())
        text += fmt::format(" with {}", fmt::join(query.options.labels, ", "));
    return text;
}

double magnitudeOf(const Profile &profile)
{
    std::int64_t sum = 0;
    for (const Sample &sample : profile.samples)
        sum += std::abs(sample.value);
    return double(sum);
}

Unit valueUnitOf(const Profile &profile)
{
    if (profile.unit == "bytes")
        return Unit::Bytes;
    return profile.unit == "nanoseconds" ? Unit::Duration : Unit::Count;
}

} // namespace corelane
