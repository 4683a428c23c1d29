#include "core/predict/retiming.h"

#include "core/base/stringpool.h"
#include "core/predict/changes.h"
#include "core/predict/timemap.h"
#include "core/trace/prediction.h"
#include "core/trace/slices.h"

#include <cmath>

namespace corelane::predict {
namespace {

/// Gives each predicted run the instructions that lie as far into its thread's work as it does.
void countInstructions(Schedule &schedule, const Schedule &recorded)
{
    struct Progress {
        /// The thread's recorded running time and instructions by the end of each run.
        std::vector<std::pair<Time, std::int64_t>> recorded{{0, 0}};
        std::vector<std::pair<Span, InstructionRange *>> predicted;
    };
    std::vector<Progress> threads(schedule.threads.size());
    for (const CoreLane &core : recorded.cores) {
        for (std::size_t index = 0; index < core.runs.size(); ++index)
            threads[core.runs[index].thread].recorded.emplace_back(
                core.runs[index].span.length(), core.instructions[index].first + core.instructions[index].count);
    }
    for (CoreLane &core : schedule.cores) {
        core.instructions.resize(core.runs.size());
        for (std::size_t index = 0; index < core.runs.size(); ++index)
            threads[core.runs[index].thread].predicted.emplace_back(core.runs[index].span, &core.instructions[index]);
    }
    for (auto &[done, runs] : threads) {
        std::ranges::stable_sort(done, {}, [](const auto &run) { return run.second; });
        for (std::size_t index = 1; index < done.size(); ++index)
            done[index].first += done[index - 1].first;
        std::ranges::stable_sort(runs, {}, [](const auto &run) { return std::pair(run.first.begin, run.first.end); });
        double all = 0;
        for (const auto &[span, range] : runs)
            all += double(span.length());
        double elapsed = 0;
        std::int64_t first = 0;
        for (const auto &[span, range] : runs) {
            elapsed += double(span.length());
            const double work = elapsed / std::max(all, 1.0) * double(done.back().first);
            const auto next = std::ranges::upper_bound(done, Time(work), {}, [](const auto &run) { return run.first; });
            std::int64_t end = done.back().second;
            if (next != done.end() && range != runs.back().second) {
                const double part = (work - double(next[-1].first)) / double(next->first - next[-1].first);
                end = std::max(first, next[-1].second + std::int64_t(part * double(next->second - next[-1].second)));
            }
            *range = {first, end - first};
            first = end;
        }
    }
}

class Retimer {
public:
    Retimer(const Outcome &outcome, const TaskGraph &graph, const Trace &trace, const Job &job)
        : m_outcome(outcome), m_graph(graph), m_recorded(*graph.synchronization), m_span(trace.recorded->span),
          m_maps(graph.threads.size())
    {
        if (!trace.profiles.empty() || trace.slices)
            parallelFor(job, m_maps.size(), [&](const Task &task) {
                m_maps[task.index].emplace(ThreadIndex(task.index), *trace.recorded, graph, outcome);
            });
    }

    /// Samples of spinning are dropped, and those of a faster function weigh less.
    [[nodiscard]] Profile move(Profile profile, std::span<const Speedup> faster) const
    {
        const std::vector<double> scales = scalesOfStacks(profile, faster);
        std::vector<Sample> samples;
        for (Sample sample : profile.samples) {
            const Wait *wait = m_recorded.waitAt(sample.thread, sample.time);
            const std::optional<Time> time =
                sample.thread < m_maps.size() ? (*m_maps[sample.thread])(sample.time) : stretched(sample.time);
            if (!time || (wait && wait->spun > 0))
                continue;
            sample.time = m_span.begin + *time;
            sample.value = std::llround(double(sample.value) * scales[sample.stack]);
            samples.push_back(sample);
        }
        std::ranges::stable_sort(samples, {}, &Sample::time);
        profile.samples = std::move(samples);
        return profile;
    }

    /// What belongs to no thread keeps its place in proportion, but a core's own tracks mean nothing on other cores.
    [[nodiscard]] Slices move(Slices slices) const
    {
        const auto moved = [&](ThreadIndex thread, Time time) {
            const bool hasRun = thread < m_maps.size() && !m_graph.threads[thread].steps.empty();
            return m_span.begin + (hasRun ? m_maps[thread]->clamped(time) : stretched(time));
        };
        std::erase_if(slices.flows, [&](const Flow &flow) {
            return slices.tracks[flow.source.track].core || slices.tracks[flow.target.track].core;
        });
        for (SliceTrack &track : slices.tracks) {
            if (track.core)
                track.slices.clear();
            for (Slice &slice : track.slices)
                slice.span = {moved(track.thread, slice.span.begin), moved(track.thread, slice.span.end)};
        }
        std::erase_if(slices.counters, [](const CounterTrack &counter) { return counter.core.has_value(); });
        for (CounterTrack &counter : slices.counters) {
            for (CounterPoint &point : counter.points)
                point.time = moved(counter.thread, point.time);
        }
        return slices;
    }

    /// The waits and holds of the prediction. Its blocks are given their causes meanwhile.
    [[nodiscard]] Synchronization waitsIn(Schedule &schedule) const
    {
        Synchronization result{.objects = m_recorded.objects,
                               .stacks = m_recorded.stacks,
                               .isLogged = m_recorded.isLogged,
                               .isThinned = m_recorded.isThinned};
        std::vector<Span> holds(m_recorded.holds.size(), {-1, m_outcome.span});
        for (ThreadIndex thread = 0; thread < m_graph.threads.size(); ++thread) {
            for (std::size_t index = 0; index < m_outcome.steps[thread].size(); ++index) {
                const Step &step = m_graph.threads[thread].steps[index];
                if (step.kind == StepKind::Acquire || step.kind == StepKind::AcquireShared)
                    holds[step.source] = {m_outcome.steps[thread][index].end, m_outcome.states[thread].back().time};
                else if (step.kind == StepKind::Release)
                    holds[step.source].end = m_outcome.steps[thread][index].end;
            }
        }
        for (std::size_t index = 0; index < holds.size(); ++index) {
            if (holds[index].begin < 0)
                continue;
            result.holds.push_back(m_recorded.holds[index]);
            result.holds.back().span = {m_span.begin + holds[index].begin, m_span.begin + holds[index].end};
        }
        std::ranges::stable_sort(
            result.holds, {}, [](const Hold &hold) { return std::tuple(hold.object, hold.span.begin, hold.span.end); });
        StringPool causes;
        for (ThreadIndex thread = 0; thread < m_graph.threads.size(); ++thread)
            addWaitsOf(thread, schedule, causes, result);
        for (std::uint32_t index = 0; index < causes.size(); ++index)
            schedule.blockCauses.emplace_back(causes[index]);
        return result;
    }

private:
    [[nodiscard]] Time stretched(Time recorded) const
    {
        const double part = double(std::clamp(recorded, m_span.begin, m_span.end) - m_span.begin)
            / double(std::max<Time>(m_span.length(), 1));
        return Time(part * double(m_outcome.span));
    }

    [[nodiscard]] Wait waitOf(ThreadIndex thread, std::uint32_t number, Time begin) const
    {
        const Step &step = m_graph.threads[thread].steps[number];
        Wait wait{.thread = thread, .stack = step.stack};
        if (step.kind == StepKind::Acquire || step.kind == StepKind::AcquireShared) {
            wait.object = step.operand;
            wait.kind = step.kind == StepKind::Acquire ? WaitKind::Mutex : WaitKind::RwLock;
            wait.ending = WaitEnding::Acquired;
        } else if (step.source != noIndex) {
            wait = m_recorded.waits[step.source];
            // The last arrival at a barrier has only another thread's wait to go by.
            wait.thread = thread;
        }
        const std::vector<Span> &taken = m_outcome.steps[thread];
        wait.span = {begin,
                     m_span.begin + (number < taken.size() ? taken[number].end : m_outcome.states[thread].back().time)};
        wait.blocked = wait.spun = 0;
        wait.gate = noIndex;
        return wait;
    }

    void addWaitsOf(ThreadIndex thread, Schedule &schedule, StringPool &causes, Synchronization &result) const
    {
        std::vector<StateChange> &changes = schedule.threads[thread];
        std::uint32_t latest = noIndex;
        for (std::size_t index = 0; index < changes.size(); ++index) {
            StateChange &change = changes[index];
            if (change.state != ThreadState::Blocked)
                continue;
            if (std::exchange(latest, change.detail) != change.detail)
                result.waits.push_back(waitOf(thread, change.detail, change.time));
            Wait &wait = result.waits.back();
            const Span block = schedule.stateSpan(thread, index);
            wait.blocked += block.length();
            wait.released = block.end;
            wait.waker = index + 1 < changes.size() && changes[index + 1].woken ? changes[index + 1].waker() : noThread;
            change.detail = causes.intern(result.labelOf(wait));
            if (wait.ending != WaitEnding::Acquired)
                continue;
            const std::span<const Hold> holds = result.holdsOf(wait.object);
            const auto next =
                std::ranges::lower_bound(holds, block.end, {}, [](const Hold &hold) { return hold.span.begin; });
            wait.wakerStack = next == holds.begin() ? noIndex : std::prev(next)->stack;
        }
    }

    const Outcome &m_outcome;
    const TaskGraph &m_graph;
    const Synchronization &m_recorded;
    Span m_span;
    std::vector<std::optional<TimeMap>> m_maps;
};

} // namespace

Schedule scheduleOf(Outcome outcome, const TaskGraph &changed, const Trace &trace, const WhatIf &whatIf,
                    std::vector<std::string> notes, const Job &job)
{
    const Schedule &recorded = *trace.recorded;
    const Time origin = recorded.span.begin;
    Schedule schedule{.kind = ScheduleKind::Predicted,
                      .axis = recorded.axis,
                      .span = {origin, origin + outcome.span},
                      .threads = outcome.states,
                      .countsInstructions = recorded.countsInstructions,
                      .recordsWakes = true};
    for (std::vector<Run> &runs : outcome.runs) {
        for (Run &run : runs)
            run.span = {origin + run.span.begin, origin + run.span.end};
        schedule.cores.push_back({.id = std::ssize(schedule.cores), .active = schedule.span, .runs = std::move(runs)});
    }
    for (std::vector<StateChange> &changes : schedule.threads) {
        for (StateChange &change : changes)
            change.time += origin;
    }
    if (schedule.countsInstructions)
        countInstructions(schedule, recorded);

    const Retimer retimer(outcome, changed, trace, job);
    Prediction prediction{trace, recorded.span.length(), std::move(notes)};
    Trace &moved = prediction.moved;
    moved.span = schedule.span;
    moved.synchronization = std::make_shared<const Synchronization>(retimer.waitsIn(schedule));
    for (std::shared_ptr<const Profile> &profile : moved.profiles) {
        if (profile->timed)
            profile = std::make_shared<const Profile>(retimer.move(*profile, whatIf.faster));
    }
    if (moved.slices)
        moved.slices = std::make_shared<const Slices>(retimer.move(*moved.slices));
    schedule.prediction = std::make_shared<const Prediction>(std::move(prediction));
    return schedule;
}

} // namespace corelane::predict
