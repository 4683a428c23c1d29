#include "core/import/merge.h"

#include "core/base/error.h"
#include "core/base/idmap.h"
#include "core/base/limits.h"
#include "core/base/saturating.h"
#include "core/base/stringpool.h"
#include "core/base/text.h"
#include "core/import/clockmap.h"
#include "core/import/extent.h"
#include "core/import/nesting.h"
#include "core/trace/profile.h"
#include "core/trace/schedule.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

namespace corelane {
namespace {

/// How one input's times, threads and cores are numbered in the merged trace.
struct Placement {
    ClockMap time;
    std::vector<ThreadIndex> threads;
    std::int64_t firstCore = 0;

    [[nodiscard]] ThreadIndex thread(ThreadIndex own) const { return own == noThread ? noThread : threads[own]; }

    template<class Track>
    void placeOwner(Track &track) const
    {
        track.thread = thread(track.thread);
        if (track.core)
            *track.core += firstCore;
    }
};

class SliceMerger {
public:
    SliceMerger() { m_categories.intern({}); }

    void add(const Slices &slices, const Placement &placement)
    {
        const auto renumber = [](const std::vector<std::string> &texts, StringPool &pool) {
            std::vector<std::uint32_t> numbers(texts.size());
            std::ranges::transform(texts, numbers.begin(), [&](const std::string &text) { return pool.intern(text); });
            return numbers;
        };
        const std::vector<std::uint32_t> names = renumber(slices.names, m_names);
        const std::vector<std::uint32_t> categories = renumber(slices.categories, m_categories);
        std::vector<SliceRef> starts;
        for (SliceTrack track : slices.tracks) {
            placement.placeOwner(track);
            for (Slice &slice : track.slices) {
                slice.span = placement.time(slice.span);
                slice.name = names[slice.name];
                slice.category = categories[slice.category];
                slice.arguments = m_merged.arguments.add(slices.arguments[slice.arguments]);
            }
            starts.push_back(addTrack(std::move(track)));
        }
        const auto place = [&](SliceRef slice) {
            return SliceRef{starts[slice.track].track, starts[slice.track].index + slice.index};
        };
        for (const Flow &flow : slices.flows)
            m_merged.flows.push_back({place(flow.source), place(flow.target)});
        for (const CounterTrack &counter : slices.counters) {
            placement.placeOwner(m_merged.counters.emplace_back(counter));
            for (CounterPoint &point : m_merged.counters.back().points)
                point.time = placement.time(point.time);
        }
    }

    std::shared_ptr<const Slices> finish(std::span<const Thread> threads)
    {
        if (m_merged.tracks.empty() && m_merged.counters.empty())
            return nullptr;
        IdMap<std::vector<std::uint32_t>> newIndexes;
        for (const std::uint32_t track : m_joined)
            newIndexes[track] = nestAnew(m_merged.tracks[track].slices);
        for (Flow &flow : m_merged.flows) {
            for (SliceRef *end : {&flow.source, &flow.target})
                end->index = newIndexes.contains(end->track) ? newIndexes[end->track][end->index] : end->index;
        }
        std::ranges::sort(m_merged.flows);
        m_merged.names = m_names.strings();
        m_merged.categories = m_categories.strings();
        assignTrackIds(m_merged, threads);
        return std::make_shared<const Slices>(std::move(m_merged));
    }

private:
    /// Returns where its first slice went.
    SliceRef addTrack(SliceTrack track)
    {
        const auto next = std::uint32_t(m_merged.tracks.size());
        const std::uint32_t number =
            track.thread == noThread ? next : m_trackOfThread.try_emplace(track.thread, next).first->second;
        if (number == next) {
            m_merged.tracks.push_back(std::move(track));
            return {number, 0};
        }
        m_joined.insert(number);
        SliceTrack &joined = m_merged.tracks[number];
        joined.newestOwnsTime |= track.newestOwnsTime;
        joined.slices.insert(joined.slices.end(), track.slices.begin(), track.slices.end());
        return {number, std::uint32_t(joined.slices.size() - track.slices.size())};
    }

    /// Returns the new index of each slice.
    static std::vector<std::uint32_t> nestAnew(std::vector<Slice> &slices)
    {
        std::vector<std::uint32_t> order(slices.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
            return std::pair(slices[index].span.begin, -slices[index].span.end);
        });
        const std::vector<Slice> unsorted = slices;
        std::vector<std::uint32_t> newIndexes(slices.size());
        for (std::uint32_t index = 0; index < order.size(); ++index) {
            slices[index] = unsorted[order[index]];
            newIndexes[order[index]] = index;
        }
        nestSlices(slices);
        return newIndexes;
    }

    Slices m_merged;
    StringPool m_names;
    StringPool m_categories;
    IdMap<std::uint32_t> m_trackOfThread;
    std::set<std::uint32_t> m_joined;
};

class ScheduleMerger {
public:
    [[nodiscard]] std::int64_t nextCore() const { return m_merged.cores.empty() ? 0 : m_merged.cores.back().id + 1; }

    /// When the thread's states begin, if it has any.
    [[nodiscard]] std::optional<Time> startOf(ThreadIndex thread) const
    {
        const bool hasStates = thread < m_merged.threads.size() && !m_merged.threads[thread].empty();
        return hasStates ? std::optional(m_merged.threads[thread].front().time) : std::nullopt;
    }

    /// Outside its own span, the schedule's cores and threads are unknown.
    void add(const Schedule &schedule, const std::string &name, const Placement &placement, Span all,
             std::size_t threads)
    {
        const bool isFirst = m_merged.cores.empty();
        const Span own = placement.time(schedule.span);
        const auto firstLane = std::uint32_t(m_merged.cores.size());
        for (const CoreLane &core : schedule.cores) {
            placeLane(m_merged.cores.emplace_back(core), placement, own, all);
            if (!isFirst)
                m_merged.cores.back().label = fmt::format("{} of {}", labelOf(core), name);
        }
        m_merged.threads.resize(threads);
        for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
            std::vector<StateChange> &changes = m_merged.threads[placement.thread(thread)];
            for (StateChange change : schedule.threads[thread]) {
                change.time = placement.time(change.time);
                if (change.state == ThreadState::Running)
                    change.detail += firstLane;
                else if (change.state == ThreadState::Runnable)
                    change.detail = placement.thread(change.detail);
                else if (change.detail != StateChange::noDetail)
                    change.detail = m_causes.intern(schedule.blockCauses[change.detail]);
                changes.push_back(change);
            }
            if (own.end < all.end && !schedule.threads[thread].empty() && changes.back().state != ThreadState::Absent)
                changes.push_back({own.end, StateChange::noDetail, ThreadState::Unknown});
        }
        m_merged.span = all;
        m_merged.hasHandovers = isFirst ? schedule.hasHandovers : m_merged.hasHandovers;
        m_merged.gapsAreIdle = schedule.gapsAreIdle && m_merged.gapsAreIdle;
        m_merged.recordsWakes = schedule.recordsWakes && (isFirst || m_merged.recordsWakes);
    }

    std::shared_ptr<const Schedule> finish(std::size_t threads)
    {
        m_merged.threads.resize(threads);
        m_merged.blockCauses = m_causes.strings();
        return m_merged.cores.empty() ? nullptr : std::make_shared<const Schedule>(std::move(m_merged));
    }

private:
    static void placeLane(CoreLane &lane, const Placement &placement, Span own, Span all)
    {
        lane.id += placement.firstCore;
        lane.active = all;
        for (Run &run : lane.runs)
            run = {placement.time(run.span), placement.thread(run.thread), run.reason};
        for (Interrupt &interrupt : lane.interrupts)
            interrupt.span = placement.time(interrupt.span);
        for (Span &span : lane.unknown)
            span = placement.time(span);
        if (all.begin < own.begin)
            lane.unknown.insert(lane.unknown.begin(), {all.begin, own.begin});
        if (own.end < all.end)
            lane.unknown.push_back({own.end, all.end});
    }

    Schedule m_merged;
    StringPool m_causes;
};

/// Gives threads and processes the numbers by which other inputs know them.
void adoptSystemIds(Trace &trace)
{
    std::map<TargetId, TargetId> pids;
    for (const SystemIds &ids : trace.systemIds) {
        Thread &thread = trace.threads[ids.thread];
        pids[thread.pid.value_or(thread.tid)] = ids.pid;
        thread.pid = ids.pid;
        thread.tid = ids.tid;
    }
    for (Process &process : trace.processes)
        process.pid = pids.contains(process.pid) ? pids[process.pid] : process.pid;
}

class TraceMerger {
public:
    /// The first input is the one whose times stay.
    explicit TraceMerger(std::vector<MergeInput> &inputs) : m_inputs(inputs), m_merged(inputs.front().trace)
    {
        // These are added again below. Its times and thread indexes stay, so any other part holds as it is.
        m_merged.counts.clear();
        m_merged.warnings.clear();
        m_merged.diagnostics.clear();
        m_merged.clocks.clear();
        m_merged.systemIds.clear();
        m_merged.threads.clear();
        m_merged.processes.clear();
        m_merged.targets = {};
        m_merged.coreCount = 0;
    }

    Trace merge(const Job &job)
    {
        std::vector<ClockMap> times;
        Extent extent;
        for (const MergeInput &input : m_inputs) {
            times.push_back(relate(input));
            if (hasTimes(input.trace)) {
                extent.add(times.back()(input.trace.span.begin));
                extent.add(times.back()(input.trace.span.end));
            }
        }
        m_merged.span = extent.span();
        for (std::size_t index = 0; index < m_inputs.size(); ++index) {
            job.checkStop();
            add(std::move(m_inputs[index]), times[index], index == 0);
        }
        m_merged.recorded = m_schedules.finish(m_merged.threads.size());
        m_merged.slices = m_slices.finish(m_merged.threads);
        if (m_merged.threads.size() > limits::threads || m_schedules.nextCore() > std::int64_t(limits::cores))
            throw Error("Together the inputs are over the limit of threads or cores. Open fewer at once.");
        return std::move(m_merged);
    }

private:
    static bool hasTimes(const Trace &trace) { return trace.recorded || trace.slices || trace.span != Span(); }

    ClockMap relate(const MergeInput &input)
    {
        const MergeInput &first = m_inputs.front();
        const Time offset = input.offset - first.offset;
        const bool isFirstWithTimes = &input == &first || !hasTimes(first.trace);
        const std::optional<ClockMap> related = isFirstWithTimes
            ? ClockMap(offset)
            : ClockMap::between(input.trace.clocks, m_merged.clocks, !input.machine, offset);
        if (!related && offset == 0 && hasTimes(input.trace)) {
            m_merged.diagnostics.push_back({"unrelated_clocks", 1});
            m_merged.warnings.push_back(fmt::format("The clocks of {} and {} cannot be related, as they name none in "
                                                    "common, so their times are taken as they are.",
                                                    input.name, first.name));
            if (!input.machine)
                m_merged.warnings.back() +=
                    fmt::format(" If they do not line up, move one: {} makes them start together.",
                                shellCommand({"--shift",
                                              fmt::format("{}={}ns", input.name,
                                                          first.trace.span.begin - input.trace.span.begin)}));
        }
        // A later input may share a clock only with this one.
        for (const ClockSync &sync : input.trace.clocks) {
            const auto isKnown = [&](const ClockSync &known) { return known.clock == sync.clock; };
            if (related && offset == 0 && !input.machine
                && (&input == &first || std::ranges::none_of(first.trace.clocks, isKnown)))
                m_merged.clocks.push_back({sync.clock, (*related)(sync.time), sync.value});
        }
        return related.value_or(ClockMap(offset));
    }

    void add(MergeInput input, const ClockMap &time, bool isFirst)
    {
        Trace &trace = input.trace;
        adoptSystemIds(trace);
        addTargets(input);
        Placement placement{time, joinThreads(trace, time),
                            trace.recorded || input.machine ? m_schedules.nextCore() : 0};
        if (trace.recorded) {
            m_merged.availableCores = m_schedules.nextCore() == 0 ? trace.availableCores : 0;
            m_schedules.add(*trace.recorded, input.name, placement, m_merged.span, m_merged.threads.size());
        }
        m_merged.coreCount =
            trace.recorded ? m_merged.coreCount + trace.coreCount : std::max(m_merged.coreCount, trace.coreCount);
        if (trace.slices)
            m_slices.add(*trace.slices, placement);
        for (std::size_t index = 0; !isFirst && index < trace.profiles.size(); ++index)
            addProfile(*trace.profiles[index], input.name, placement);
        if (!isFirst && trace.synchronization)
            m_merged.warnings.push_back(fileMessage(
                input.name, {}, "its logged waits are left out, as only those of the first recording are kept",
                "Name it first to see them."));
        for (const Count &count : trace.counts) {
            const auto known = std::ranges::find(m_merged.counts, count.name, &Count::name);
            addSaturating(
                (known != m_merged.counts.end() ? *known : m_merged.counts.emplace_back(Count{count.name})).value,
                std::uint64_t(count.value));
        }
        std::ranges::move(trace.warnings, std::back_inserter(m_merged.warnings));
        std::ranges::move(trace.diagnostics, std::back_inserter(m_merged.diagnostics));
    }

    void addTargets(MergeInput &input)
    {
        Trace &trace = input.trace;
        // An addition fails only for a job that is there already.
        trace.targets.forEachJob([&](JobPath path, const JobTarget &job) {
            std::ignore = m_merged.targets.addJob(path, job.id, job.name);
            return std::error_code();
        });
        if (input.machine) {
            std::ignore = m_merged.targets.addJob({}, *input.machine, input.name);
            for (Thread &thread : trace.threads)
                thread.job = {*input.machine};
        }
        for (Process &process : trace.processes) {
            if (input.machine)
                process.job = {*input.machine};
            const auto [known, isNew] =
                m_processIndexes.try_emplace({process.job, process.pid, process.life}, m_merged.processes.size());
            if (isNew)
                m_merged.processes.push_back(process);
            else if (m_merged.processes[known->second].name.empty())
                m_merged.processes[known->second].name = process.name;
        }
    }

    std::vector<ThreadIndex> joinThreads(const Trace &trace, const ClockMap &time)
    {
        std::vector<Time> starts(trace.threads.size(), time(trace.span.begin));
        for (const SliceTrack &track : trace.slices ? std::span(trace.slices->tracks) : std::span<const SliceTrack>()) {
            if (track.thread != noThread)
                starts[track.thread] = time(track.slices.front().span.end);
        }
        std::vector<ThreadIndex> joined;
        std::set<ThreadIndex> scheduled;
        const std::size_t earlier = m_merged.threads.size();
        for (const Thread &thread : trace.threads) {
            const bool hasStates = trace.recorded && !trace.recorded->threads[joined.size()].empty();
            ThreadIndex best = noThread;
            // Where the tid had several lives, it is the last that began in time.
            for (const ThreadIndex other : m_threadsOfTid[std::uint64_t(thread.tid)]) {
                const Thread &known = m_merged.threads[other];
                const std::optional<Time> start = m_schedules.startOf(other);
                const bool fits = known.job == thread.job && (!known.pid || !thread.pid || known.pid == thread.pid)
                    && !(hasStates && (start || scheduled.contains(other)));
                if (fits
                    && (best == noThread
                        || (start && *start <= starts[joined.size()] && start > m_schedules.startOf(best))))
                    best = other;
            }
            if (best == noThread) {
                best = ThreadIndex(m_merged.threads.size());
                m_merged.threads.push_back(thread);
            } else if (hasStates) {
                scheduled.insert(best);
            }
            Thread &known = m_merged.threads[joined.emplace_back(best)];
            known.pid = known.pid ? known.pid : thread.pid;
            known.name = known.name.empty() ? thread.name : known.name;
        }
        for (std::size_t added = earlier; added < m_merged.threads.size(); ++added)
            m_threadsOfTid[std::uint64_t(m_merged.threads[added].tid)].push_back(ThreadIndex(added));
        return joined;
    }

    void addProfile(Profile profile, const std::string &input, const Placement &placement)
    {
        for (Sample &sample : profile.samples) {
            sample.time = profile.timed ? placement.time(sample.time) : 0;
            sample.thread = placement.thread(sample.thread);
        }
        if (profile.name.empty()
            || std::ranges::any_of(m_merged.profiles, [&](const auto &other) { return other->name == profile.name; }))
            profile.name = profile.name.empty() ? input : fmt::format("{} of {}", profile.name, input);
        m_merged.profiles.push_back(std::make_shared<const Profile>(std::move(profile)));
    }

    std::vector<MergeInput> &m_inputs;
    Trace m_merged;
    ScheduleMerger m_schedules;
    SliceMerger m_slices;
    IdMap<std::vector<ThreadIndex>> m_threadsOfTid;
    std::map<std::tuple<std::vector<TargetId>, TargetId, std::uint32_t>, std::size_t> m_processIndexes;
};

} // namespace

Trace mergeTraces(std::vector<MergeInput> inputs, const Job &job)
{
    if (inputs.size() == 1)
        return std::move(inputs.front().trace);
    const auto first = std::ranges::max_element(inputs, {}, [](const MergeInput &input) {
        return std::pair(input.trace.recorded != nullptr, input.trace.span != Span());
    });
    std::rotate(inputs.begin(), first, first + 1);
    return TraceMerger(inputs).merge(job);
}

} // namespace corelane
