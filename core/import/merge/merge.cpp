#include "core/import/merge/merge.h"

#include "core/base/error.h"
#include "core/base/idmap.h"
#include "core/base/limits.h"
#include "core/base/saturating.h"
#include "core/base/text.h"
#include "core/import/extent.h"
#include "core/import/merge/profilemerger.h"
#include "core/import/merge/schedulemerger.h"
#include "core/import/merge/sharedids.h"
#include "core/import/merge/slicemerger.h"
#include "core/import/merge/waitmerger.h"

#include <fmt/format.h>

#include <set>

namespace corelane {
namespace {

/// A recording carries the phases that its program wrote, so their file adds nothing.
void dropRepeatedPhases(std::vector<MergeInput> &inputs)
{
    for (auto input = inputs.begin() + 1; input != inputs.end();) {
        const Trace &trace = input->trace;
        const bool isPhases = trace.uniqueIds.size() == 1 && !trace.recorded && trace.profiles.empty();
        const auto carrier = std::ranges::find_if(inputs, [&](const MergeInput &other) {
            return isPhases && &other != &*input && std::ranges::count(other.trace.uniqueIds, trace.uniqueIds[0]) > 0;
        });
        input = carrier == inputs.end() ? input + 1 : inputs.erase(input);
    }
}

class TraceMerger {
public:
    /// The first input is the one whose times stay.
    explicit TraceMerger(std::vector<MergeInput> &inputs)
        : m_inputs(inputs), m_merged(inputs.front().trace), m_ids(inputs)
    {
        // These are added again below. Its times and thread indexes stay, so any other part holds as it is.
        m_merged.counts.clear();
        m_merged.warnings.clear();
        m_merged.diagnostics.clear();
        m_merged.clocks.clear();
        m_merged.systemIds.clear();
        m_merged.namedIds.clear();
        m_merged.uniqueIds.clear();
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
        m_mergesWaits = std::ranges::any_of(
                            m_inputs, [](const MergeInput &input) { return input.trace.synchronization != nullptr; })
            && std::ranges::any_of(std::span(m_inputs).subspan(1),
                                   [](const MergeInput &input) { return input.trace.recorded != nullptr; });
        for (std::size_t index = 0; index < m_inputs.size(); ++index) {
            job.checkStop();
            add(std::move(m_inputs[index]), times[index], index == 0);
        }
        m_merged.recorded = m_schedules.finish(m_merged.threads.size());
        if (m_mergesWaits)
            m_merged.synchronization = m_waits.finish(*m_merged.recorded);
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
        std::map<TargetId, TargetId> pids = m_ids.renumber(trace);
        addTargets(input);
        Renumbering renumbering{time, joinThreads(trace, time),
                                trace.recorded || input.machine ? m_schedules.nextCore() : 0, std::move(pids)};
        if (trace.recorded) {
            m_merged.availableCores = m_schedules.nextCore() == 0 ? trace.availableCores : 0;
            m_schedules.add(*trace.recorded, input.name, renumbering, m_merged.span, m_merged.threads.size());
        }
        m_merged.coreCount =
            trace.recorded ? m_merged.coreCount + trace.coreCount : std::max(m_merged.coreCount, trace.coreCount);
        if (trace.slices)
            m_slices.add(*trace.slices, renumbering);
        for (std::size_t index = 0; !isFirst && index < trace.profiles.size(); ++index)
            addProfile(m_merged.profiles, *trace.profiles[index], input.name, renumbering);
        if (trace.synchronization && m_mergesWaits)
            m_waits.add(*trace.synchronization, renumbering);
        for (const Count &count : trace.counts) {
            const auto known = std::ranges::find(m_merged.counts, count.name, &Count::name);
            addSaturating(
                (known != m_merged.counts.end() ? *known : m_merged.counts.emplace_back(Count{count.name})).value,
                std::uint64_t(count.value));
        }
        std::ranges::copy(trace.uniqueIds, std::back_inserter(m_merged.uniqueIds));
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
                const bool fits = known.job == thread.job && mayBeOneThread(known, thread)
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

    std::vector<MergeInput> &m_inputs;
    Trace m_merged;
    SharedIds m_ids;
    ScheduleMerger m_schedules;
    SliceMerger m_slices;
    WaitMerger m_waits;
    /// With one schedule, the waits stay as they are.
    bool m_mergesWaits = false;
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
    dropRepeatedPhases(inputs);
    return TraceMerger(inputs).merge(job);
}

} // namespace corelane
