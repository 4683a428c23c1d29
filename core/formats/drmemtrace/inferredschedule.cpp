#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/drmemtrace/schedules.h"
#include "core/formats/drmemtrace/syscallnames.h"

#include <fmt/format.h>

#include <numeric>

namespace corelane::drmemtrace {
namespace {

/// A call that may block and took this long is taken to have blocked.
constexpr Time blockingLatency = 600'000;

/// How a stamp's span ends.
enum class Outcome : std::uint8_t { Exit, Window, Block, Cut, Migrate, Stay };

struct StampOnCpu {
    Time time = 0;
    /// Of the thread, in order of tid.
    std::uint32_t rank = 0;
    std::uint32_t stamp = 0;

    auto operator<=>(const StampOnCpu &) const = default;
};

/// A run as its thread sees it.
struct ThreadRun {
    std::uint32_t firstStamp = 0;
    std::uint32_t lastStamp = 0;
    std::uint32_t core = 0;
    std::uint32_t run = 0;
    Outcome outcome = Outcome::Stay;
};

Outcome outcomeOf(const std::vector<Stamp> &stamps, std::size_t index, std::optional<Time> nextOfOther)
{
    if (index + 1 == stamps.size())
        return Outcome::Exit;
    const Stamp &stamp = stamps[index];
    const Stamp &next = stamps[index + 1];
    const bool isCut = nextOfOther && *nextOfOther < next.time;
    if (stamp.leavesWindow)
        return Outcome::Window;
    if (stamp.mayBlock && (isCut || next.cpu != stamp.cpu || next.time - stamp.time >= blockingLatency))
        return Outcome::Block;
    if (isCut)
        return Outcome::Cut;
    return next.cpu != stamp.cpu ? Outcome::Migrate : Outcome::Stay;
}

EndReason reasonFor(Outcome outcome)
{
    constexpr std::array reasons{EndReason::Exit,    EndReason::Window,  EndReason::Block,
                                 EndReason::Preempt, EndReason::Migrate, EndReason::Preempt};
    return reasons.at(std::size_t(outcome));
}

class Inference {
public:
    explicit Inference(const std::vector<ThreadHistory> &histories, std::vector<ThreadIndex> byTid)
        : m_histories(histories), m_byTid(std::move(byTid)), m_runs(histories.size())
    {
        m_schedule.threads.resize(histories.size());
        m_schedule.countsInstructions = true;
        m_schedule.gapsAreIdle = false;
        m_schedule.switchesInferred = true;
    }

    Schedule run(const Job &job)
    {
        std::map<std::int64_t, std::vector<StampOnCpu>> cpus = stampsByCpu(job);
        std::vector<std::vector<StampOnCpu>> lanes;
        for (auto &[cpu, stamps] : cpus) {
            m_schedule.cores.push_back({.id = cpu, .active = m_schedule.span});
            lanes.push_back(std::move(stamps));
        }
        labelNumaNodes();
        parallelFor(job, lanes.size(), [&](const Task &task) { std::ranges::sort(lanes[task.index]); });
        for (std::uint32_t core = 0; core < lanes.size(); ++core) {
            job.checkStop();
            addRuns(core, std::exchange(lanes[core], {}));
        }
        for (ThreadIndex thread = 0; thread < m_histories.size(); ++thread) {
            job.checkStop();
            addStates(thread, std::exchange(m_runs[thread], {}));
        }
        m_schedule.blockCauses = m_causes.names();
        return std::move(m_schedule);
    }

private:
    std::map<std::int64_t, std::vector<StampOnCpu>> stampsByCpu(const Job &job)
    {
        std::map<std::int64_t, std::vector<StampOnCpu>> cpus;
        for (std::uint32_t rank = 0; rank < m_byTid.size(); ++rank) {
            job.checkStop();
            const std::vector<Stamp> &stamps = m_histories[m_byTid[rank]].stamps;
            for (std::uint32_t index = 0; index < stamps.size(); ++index) {
                m_schedule.span.end = std::max(m_schedule.span.end, stamps[index].time);
                if (stamps[index].cpu != noRecordValue)
                    cpus[std::int64_t(stamps[index].cpu)].push_back({stamps[index].time, rank, index});
                if (cpus.size() > limits::cores)
                    throw Error(fmt::format("The trace is over the limit of {}. Its CPU markers may be damaged.",
                                            formatCount(limits::cores, "core")));
            }
        }
        return cpus;
    }

    /// On x86, Linux puts the NUMA node above a CPU's 12 bits.
    void labelNumaNodes()
    {
        constexpr int cpuBits = 12;
        const bool isArm = std::ranges::any_of(m_histories, [](const ThreadHistory &history) {
            return (history.fileType & (filetype::arm | filetype::aarch64)) != 0;
        });
        if (isArm || m_schedule.cores.empty() || m_schedule.cores.back().id >> cpuBits <= 0)
            return;
        for (CoreLane &core : m_schedule.cores)
            core.label = fmt::format("Core {}, node {}", core.id & ((1 << cpuBits) - 1), core.id >> cpuBits);
    }

    void addRuns(std::uint32_t core, const std::vector<StampOnCpu> &onCpu)
    {
        CoreLane &lane = m_schedule.cores[core];
        std::size_t first = 0;
        for (std::size_t index = 0; index < onCpu.size(); ++index) {
            const StampOnCpu &here = onCpu[index];
            const ThreadIndex thread = m_byTid[here.rank];
            const ThreadHistory &history = m_histories[thread];
            const bool otherFollows = index + 1 < onCpu.size() && onCpu[index + 1].rank != here.rank;
            const Outcome outcome = outcomeOf(history.stamps, here.stamp,
                                              otherFollows ? std::optional(onCpu[index + 1].time) : std::nullopt);
            if (outcome == Outcome::Stay && !otherFollows)
                continue;

            Time end = here.time;
            if (outcome == Outcome::Cut)
                end = onCpu[index + 1].time;
            else if (outcome == Outcome::Migrate || outcome == Outcome::Stay)
                end = history.stamps[here.stamp + 1].time;
            const std::int64_t before = history.stamps[onCpu[first].stamp].instructions;
            const std::int64_t after = outcome == Outcome::Exit ? history.scheduling.instructions
                                                                : history.stamps[here.stamp + 1].instructions;
            m_runs[thread].push_back({onCpu[first].stamp, here.stamp, core, std::uint32_t(lane.runs.size()), outcome});
            lane.runs.push_back({{onCpu[first].time, end}, thread, reasonFor(outcome)});
            lane.instructions.push_back({before, after - before});
            first = index + 1;
        }
    }

    /// A thread that was cut resumed before its next stamp: as soon as it had left one CPU and the other was free.
    void startEarly(const ThreadRun &resumed, Time cut)
    {
        std::vector<Run> &runs = m_schedule.cores[resumed.core].runs;
        runs[resumed.run].span.begin = resumed.run == 0 ? cut : std::max(cut, runs[resumed.run - 1].span.end);
    }

    void addStates(ThreadIndex thread, std::vector<ThreadRun> runs)
    {
        const ThreadHistory &history = m_histories[thread];
        std::vector<StateChange> &changes = m_schedule.threads[thread];
        std::ranges::sort(runs, {}, &ThreadRun::firstStamp);
        if (history.creator != noThread)
            addWake(changes, history.stamps.front().time, history.creator);
        if (!history.stamps.empty() && (runs.empty() || runs.front().firstStamp > 0))
            changes.push_back({.time = history.stamps.front().time, .state = ThreadState::Unknown});
        for (std::size_t index = 0; index < runs.size(); ++index) {
            const ThreadRun &run = runs[index];
            const Span span = m_schedule.cores[run.core].runs[run.run].span;
            changes.push_back({span.begin, run.core, ThreadState::Running});
            if (run.outcome == Outcome::Exit)
                break;
            const Stamp &next = history.stamps[run.lastStamp + 1];
            if (run.outcome == Outcome::Block)
                addBlock(changes, history, history.stamps[run.lastStamp], next.time);
            else if (run.outcome == Outcome::Window)
                changes.push_back({.time = span.end, .state = ThreadState::Unknown});
            else if (run.outcome == Outcome::Cut)
                changes.push_back({.time = span.end, .state = ThreadState::Runnable});
            if (next.cpu == noRecordValue)
                changes.push_back({.time = next.time, .state = ThreadState::Unknown});
            else if (run.outcome == Outcome::Cut)
                startEarly(runs[index + 1], span.end);
        }
        if (!history.stamps.empty())
            changes.push_back({.time = history.stamps.back().time, .state = ThreadState::Absent});
        changes.shrink_to_fit();
    }

    void addBlock(std::vector<StateChange> &changes, const ThreadHistory &history, const Stamp &stamp, Time end)
    {
        const std::uint32_t cause = stamp.syscall == Stamp::noSyscall
            ? StateChange::noDetail
            : m_causes.indexOf(history.fileType, stamp.syscall);
        changes.push_back({stamp.time, cause, ThreadState::Blocked});
        if (stamp.waker != noThread)
            addWake(changes, end, stamp.waker);
    }

    void addWake(std::vector<StateChange> &changes, Time time, ThreadIndex waker)
    {
        changes.push_back({time, waker, ThreadState::Runnable, true});
        m_schedule.wakersInferred = true;
    }

    const std::vector<ThreadHistory> &m_histories;
    std::vector<ThreadIndex> m_byTid;
    std::vector<std::vector<ThreadRun>> m_runs;
    SyscallCauses m_causes;
    Schedule m_schedule;
};

} // namespace

Schedule inferSchedule(const std::vector<ThreadHistory> &histories, const std::vector<Thread> &threads, const Job &job)
{
    std::vector<ThreadIndex> byTid(threads.size());
    std::iota(byTid.begin(), byTid.end(), 0);
    std::ranges::stable_sort(byTid, {}, [&](ThreadIndex thread) { return threads[thread].tid; });
    return Inference(histories, std::move(byTid)).run(job);
}

} // namespace corelane::drmemtrace
