#include "core/analysis/findings/threadroles.h"

#include "core/analysis/schedule/statesweep.h"
#include "core/trace/profile.h"

#include <set>

namespace corelane {
namespace {

/// Go moves a goroutine from thread to thread, which looks like taking turns and says nothing of locks or shares.
std::set<std::optional<TargetId>> pidsOfGoPrograms(const Trace &trace)
{
    std::set<std::optional<TargetId>> pids;
    const Profile *profile = timedSamplesOf(trace);
    const auto isRoot = [](const Function &function) { return function.name.starts_with("runtime.goexit"); };
    if (!profile || std::ranges::none_of(profile->functions, isRoot))
        return pids;
    for (const Sample &sample : profile->samples) {
        for (const std::uint32_t location : profile->stacks[sample.stack]) {
            const std::vector<Frame> &frames = profile->locations[location].frames;
            if (sample.thread != noThread && !frames.empty() && isRoot(profile->functions[frames.back().function]))
                pids.insert(trace.threads[sample.thread].pid);
        }
    }
    return pids;
}

/// The first thread of each process that has others. Java's only starts the real one, which alone keeps its name.
std::set<ThreadIndex> mainThreadsOf(const Trace &trace)
{
    std::map<TargetId, std::vector<ThreadIndex>> threadsOf;
    for (ThreadIndex thread = 0; thread < trace.threads.size(); ++thread) {
        if (trace.threads[thread].pid)
            threadsOf[*trace.threads[thread].pid].push_back(thread);
    }
    std::set<ThreadIndex> mainThreads;
    for (auto &[pid, threads] : threadsOf) {
        const auto others = std::ranges::partition(
            threads, [&](ThreadIndex thread) { return trace.threads[thread].tid == trace.threads[thread].pid; });
        if (others.empty() || others.begin() == threads.begin())
            continue;
        mainThreads.insert(threads.begin(), others.begin());
        const auto isNamesake = [&, first = threads.front()](ThreadIndex thread) {
            return trace.threads[thread].name == trace.threads[first].name;
        };
        if (others.size() > 1 && std::ranges::count_if(others, isNamesake) == 1)
            mainThreads.insert(*std::ranges::find_if(others, isNamesake));
    }
    return mainThreads;
}

} // namespace

ThreadRoles::ThreadRoles(const Query &query, const FindingThresholds &thresholds, const Job &job)
    : m_schedule(*query.schedule), m_span(query.span()), m_thresholds(thresholds), m_children(m_schedule),
      m_stats(m_schedule.threads.size())
{
    for (const std::string &cause : m_schedule.blockCauses)
        m_mayBeLock.push_back(cause == "sleep" || cause.find("futex") != std::string::npos);
    for (ThreadIndex thread = 0; thread < m_stats.size(); ++thread)
        m_stats[thread].isChosen = query.includes(thread);
    const std::set<ThreadIndex> mainThreads = mainThreadsOf(*query.trace);
    const std::set<std::optional<TargetId>> goPrograms = pidsOfGoPrograms(*query.trace);
    Time busiest = 0;
    for (ThreadIndex thread = 0; thread < m_stats.size(); ++thread) {
        job.checkStop();
        if (m_stats[thread].isChosen)
            measure(thread);
        busiest = std::max(busiest, m_stats[thread].running);
    }
    Time busiestTaker = 0;
    for (ThreadIndex thread = 0; thread < m_stats.size(); ++thread) {
        const Thread &known = query.trace->threads[thread];
        ThreadStats &stats = m_stats[thread];
        stats.takesTurns = !goPrograms.contains(known.pid) && double(stats.briefWaits) >= thresholds.fewestBriefWaits
            && double(stats.briefWaiting) >= double(stats.running) * thresholds.leastWaitingShare;
        stats.isWorker = double(stats.running) >= double(busiest) * thresholds.leastWorkerWork;
        stats.isMainThread = mainThreads.contains(thread) || goPrograms.contains(known.pid);
        const auto started = std::ranges::count_if(m_children.exitsOf(thread), [&](const Children::Event &exit) {
            return query.trace->threads[exit.child].pid != known.pid;
        });
        stats.isLauncher = started > 0 && double(stats.running) <= double(started) * thresholds.longestLaunch;
        if (stats.takesTurns && !stats.isMainThread)
            busiestTaker = std::max(busiestTaker, stats.running);
    }
    // A helper that is woken for odd jobs would not keep a core busy if it never had to wait.
    for (ThreadStats &stats : m_stats)
        stats.takesTurns =
            stats.takesTurns && double(stats.running) >= double(busiestTaker) * thresholds.leastTurnTakerWork;
}

void ThreadRoles::measure(ThreadIndex thread)
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    ThreadStats &stats = m_stats[thread];
    for (std::size_t index = m_schedule.stateIndexAt(thread, m_span.begin);
         index < changes.size() && changes[index].time < m_span.end; ++index) {
        const Time length = m_schedule.stateSpan(thread, index).clippedTo(m_span).length();
        if (changes[index].state == ThreadState::Running) {
            stats.running += length;
        } else if (isBriefWait(thread, index)) {
            ++stats.briefWaits;
            stats.briefWaiting += length;
        }
    }
}

bool ThreadRoles::isWokenByPeer(ThreadIndex thread, std::size_t index) const
{
    if (const ThreadIndex waker = wakerOf(m_schedule.threads[thread][index]); waker != noThread)
        return waker != thread && m_stats[waker].isChosen;
    if (index > 0 && m_children.exitThatEnded(thread, index - 1).child != noThread)
        return true;
    if (m_schedule.recordsWakes || m_schedule.kind == ScheduleKind::Simulated)
        return false;
    if (index == 0)
        return true;
    const StateChange &before = m_schedule.threads[thread][index - 1];
    return before.state == ThreadState::Blocked
        && (before.cause() >= m_mayBeLock.size() || m_mayBeLock[before.cause()]);
}

bool ThreadRoles::isBriefWait(ThreadIndex thread, std::size_t index) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    return isBlocked(changes[index].state) && index + 1 < changes.size() && wantsToRun(changes[index + 1].state)
        && double(changes[index + 1].time - changes[index].time)
        <= double(m_span.length()) * m_thresholds.longestBriefWait
        && isWokenByPeer(thread, index + 1) && !m_children.isAwaited(thread, index);
}

Role ThreadRoles::roleOfBlock(ThreadIndex thread, std::size_t index) const
{
    if (!m_stats[thread].takesTurns || !isBriefWait(thread, index))
        return Role::None;
    if (m_stats[thread].isWorker
        && double(m_schedule.stateSpan(thread, index).length()) <= m_thresholds.longestRetryWait
        && roleOfBurst(thread, index + 1) == Role::BrieflyAwake)
        return Role::Retrying;
    // Waiting for a thread that never waits itself is not taking turns with it.
    const ThreadIndex waker = wakerOf(m_schedule.threads[thread][index + 1]);
    return waker == noThread || m_stats[waker].takesTurns ? Role::AwaitingTurn : Role::None;
}

bool ThreadRoles::queuesForLock(ThreadIndex thread, std::size_t index) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    const ThreadStats &stats = m_stats[thread];
    if (!stats.takesTurns || index + 2 >= changes.size() || changes[index].state != ThreadState::Runnable
        || changes[index + 1].state != ThreadState::Running)
        return false;
    // Where every run is that short, each is a real share of the work.
    const auto ran = double(m_schedule.stateSpan(thread, index + 1).length());
    const double usualWork = double(stats.running) / double(stats.briefWaits);
    return ran <= std::min(m_thresholds.wakeLatency, usualWork * m_thresholds.longestFailedAttempt)
        && roleOfBlock(thread, index + 2) != Role::None;
}

Role ThreadRoles::roleOfBurst(ThreadIndex thread, std::size_t index) const
{
    const std::vector<StateChange> &changes = m_schedule.threads[thread];
    if (index == 0 || !isBlocked(changes[index - 1].state))
        return Role::Working;
    const auto waited = double(changes[index].time - changes[index - 1].time);
    const double retry = std::min(waited * m_thresholds.longestRetryShare, m_thresholds.longestRetryRun);
    const auto negligible = Time(std::max(waited * m_thresholds.negligibleRun, retry));
    Time ran = 0;
    for (; index < changes.size() && wantsToRun(changes[index].state); ++index) {
        if (changes[index].state == ThreadState::Running)
            ran += m_schedule.stateSpan(thread, index).length();
        if (ran > negligible)
            return Role::Working;
    }
    return Role::BrieflyAwake;
}

} // namespace corelane
