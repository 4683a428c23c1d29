#include "core/import/unsampledtime.h"

#include "core/base/text.h"
#include "core/symbols/profilebuilder.h"

#include <fmt/format.h>

#include <set>
#include <utility>

namespace corelane {
namespace {

/// Goes back in time through one thread's runs. A sample covers as much of the running time before it as its period.
class UncoveredTime {
public:
    UncoveredTime(std::span<const Sample *const> samples, Time step) : m_samples(samples), m_step(step) {}

    void passRun(Span run)
    {
        for (Time end = run.end; end > run.begin;) {
            for (; !m_samples.empty() && m_samples.back()->time >= end;
                 m_samples = m_samples.first(m_samples.size() - 1))
                m_covered += m_samples.back()->value;
            const Time begin = m_samples.empty() ? run.begin : std::max(run.begin, m_samples.back()->time);
            const Time covered = std::min(m_covered, end - begin);
            m_covered -= covered;
            for (end -= covered; end > begin;) {
                if (pieces.empty() || pieces.back().value == m_step)
                    pieces.push_back({.time = end - 1});
                const Time length = std::min(end - begin, m_step - pieces.back().value);
                pieces.back().value += length;
                total += length;
                end -= length;
            }
        }
    }

    /// Latest first, and none longer than the step.
    std::vector<Sample> pieces;
    Time total = 0;

private:
    std::span<const Sample *const> m_samples;
    Time m_step;
    Time m_covered = 0;
};

/// Each core's timer is part of the way to its next sample when a thread ends, which is no time in the kernel.
std::vector<Sample> unsampledTimeOf(ThreadIndex thread, std::span<const Sample *const> samples,
                                    const Schedule &schedule, Time period, Time step)
{
    UncoveredTime uncovered(samples, step);
    std::set<std::uint32_t> cores;
    const std::vector<StateChange> &changes = schedule.threads[thread];
    for (std::size_t index = changes.size(); index-- > 0;) {
        if (changes[index].state == ThreadState::Running) {
            cores.insert(changes[index].core());
            uncovered.passRun(schedule.stateSpan(thread, index));
        }
    }
    if (!samples.empty() && uncovered.total / std::max<Time>(1, std::ssize(cores)) < period)
        return {};
    return std::move(uncovered.pieces);
}

} // namespace

void addUnsampledTime(Profile &profile, const Schedule &schedule, std::int64_t lostSamples, bool samplesKernel)
{
    std::vector<std::vector<const Sample *>> samplesByThread(schedule.threads.size());
    double sampled = 0;
    for (const Sample &sample : profile.samples) {
        sampled += double(sample.value);
        if (sample.thread < samplesByThread.size())
            samplesByThread[sample.thread].push_back(&sample);
    }
    double busy = 0;
    for (const CoreLane &core : schedule.cores) {
        for (const Run &run : core.runs)
            busy += double(run.span.length());
    }
    if (busy + sampled > 0x1p62)
        return;
    // A few records can describe a run of any length, so the pieces are limited in number.
    constexpr double mostPieces = 200'000;
    const Time step = std::max(profile.periodNanoseconds, Time(std::max(0.0, busy - sampled) / mostPieces) + 1);

    std::vector<Sample> added;
    Time total = 0;
    for (ThreadIndex thread = 0; thread < samplesByThread.size(); ++thread) {
        for (Sample piece :
             unsampledTimeOf(thread, samplesByThread[thread], schedule, profile.periodNanoseconds, step)) {
            piece.thread = thread;
            total += piece.value;
            added.push_back(piece);
        }
    }
    constexpr double leastBriefShare = 0.1;
    if (total == 0 || (samplesKernel && double(total) < busy * leastBriefShare)
        || double(lostSamples) * double(profile.periodNanoseconds) * 2 >= double(total))
        return;
    std::vector<Sample> samples = std::exchange(profile.samples, {});
    ProfileBuilder builder(std::move(profile));
    const std::string_view name = samplesKernel ? "[unsampled]" : kernelName;
    const std::uint32_t location = builder.location({.frames = {builder.frame(name, name)}});
    const std::uint32_t stack = builder.stack({&location, 1});
    profile = builder.finish();
    for (Sample &piece : added)
        piece.stack = stack;
    std::ranges::stable_sort(added, {}, &Sample::time);
    const auto firstAdded = samples.insert(samples.end(), added.begin(), added.end());
    std::ranges::inplace_merge(samples, firstAdded, {}, &Sample::time);
    profile.samples = std::move(samples);
    profile.warnings.push_back(
        fmt::format("{} is the {} of CPU time that no sample covers: {}", name, formatNanoseconds(total),
                    samplesKernel ? "time in threads too brief for a sample. A higher --frequency sees into it."
                                  : "time in the kernel, which this recording could not sample, and in threads too "
                                    "brief for a sample. To see into it, record as root or with "
                                    "kernel.perf_event_paranoid at 1."));
}

void noteUnsampledKernel(Profile &profile, Time recorded)
{
    Time sampled = 0;
    for (const Sample &sample : profile.samples)
        sampled += sample.value;
    if (sampled < recorded / 2)
        profile.warnings.push_back(
            fmt::format("These shares are of user code only, which ran for {} of the recording's {}. The rest went to "
                        "the kernel or to waiting. To see which, use corelane record.",
                        formatNanoseconds(sampled), formatNanoseconds(recorded)));
}

} // namespace corelane
