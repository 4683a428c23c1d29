#include "core/analysis/schedule/criticalpath.h"

#include "core/analysis/schedule/children.h"
#include "core/analysis/schedule/statesweep.h"
#include "core/trace/synchronization.h"

namespace corelane {
namespace {

/// Of runs that end together it takes the one that began last, which does not depend on how threads are numbered.
std::optional<Run> lastRunOf(const Query &query)
{
    const Span span = query.span();
    const auto lateness = [&](const Run &run) { return std::pair(std::min(run.span.end, span.end), run.span.begin); };
    std::optional<Run> last;
    for (const CoreLane &core : query.schedule->cores) {
        const std::span<const Run> runs = overlapping(core.runs, query.window());
        const auto found =
            std::find_if(runs.rbegin(), runs.rend(), [&](const Run &run) { return query.includes(run.thread); });
        if (found != runs.rend() && (!last || lateness(*found) > lateness(*last)))
            last = *found;
    }
    return last;
}

/// Where no chosen thread runs, the one whose state changes first from the end of the range on.
ThreadIndex firstToStopWaiting(const Query &query)
{
    const Schedule &schedule = *query.schedule;
    const Span span = query.span();
    std::pair first(INT64_MAX, noThread);
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        if (!query.includes(thread) || schedule.threads[thread].empty())
            continue;
        const std::size_t index = schedule.stateIndexAt(thread, span.end - 1);
        const StateChange &change = schedule.threads[thread][index];
        if (change.time < span.end && change.state != ThreadState::Absent)
            first = std::min(first, {schedule.stateSpan(thread, index).end, thread});
    }
    return first.second;
}

class PathWalker {
public:
    /// `waits` may be null.
    PathWalker(const Schedule &schedule, const Synchronization *waits, Span span)
        : m_schedule(schedule), m_waits(waits), m_children(schedule), m_begin(span.begin), m_now(span.end)
    {
        for (const std::vector<StateChange> &changes : schedule.threads)
            m_unvisited.push_back(changes.size());
    }

    std::vector<PathStretch> walkBackFrom(ThreadIndex thread, const Job &job)
    {
        moveTo(thread);
        for (std::size_t steps = 0; m_now > m_begin && m_unvisited[m_thread] > 0; ++steps) {
            if (steps % 4096 == 0)
                job.checkStop();
            const std::size_t index = --m_unvisited[m_thread];
            const StateChange &change = m_schedule.threads[m_thread][index];
            const Children::Event exit = m_children.exitThatEnded(m_thread, index);
            if (exit.child != noThread && change.time <= exit.time && exit.time <= m_now
                && m_unvisited[exit.child] > 0) {
                extendTo(exit.time, ThreadState::Blocked);
                moveTo(exit.child);
                continue;
            }
            if (const Wait *spin = change.state == ThreadState::Running ? latestSpinSince(change.time) : nullptr) {
                extendTo(spin->released, ThreadState::Running);
                ++m_unvisited[m_thread];
                moveTo(spin->waker);
                continue;
            }
            if (hasInterruptedLatest(change)) {
                moveTo(m_latest);
                continue;
            }
            const bool isShown = wantsToRun(change.state) || change.state == ThreadState::Unknown;
            extendTo(change.time, isShown ? change.state : ThreadState::Blocked);
            if (const ThreadIndex waker = wakerOf(change); waker != noThread && m_unvisited[waker] > 0)
                moveTo(waker);
        }
        extendTo(m_begin, ThreadState::Blocked);
        std::ranges::reverse(m_path);
        return std::move(m_path);
    }

private:
    /// A thread that spins is let go on without ever leaving its core.
    [[nodiscard]] const Wait *latestSpinSince(Time since) const
    {
        const std::span<const Wait> waits = m_waits ? m_waits->waitsOf(m_thread) : std::span<const Wait>();
        auto wait = std::ranges::lower_bound(waits, m_now, {}, [](const Wait &any) { return any.span.begin; });
        while (wait != waits.begin() && (--wait)->span.end > since) {
            if (wait->spun > 0 && wait->waker != noThread && wait->ending != WaitEnding::Unfinished
                && Span{std::max(since, wait->span.begin) + 1, m_now}.contains(wait->released)
                && m_unvisited[wait->waker] > 0)
                return &*wait;
        }
        return nullptr;
    }

    /// Whether the thread woke by its own timer only to hold up the one that the path came from, as Java's VM thread
    /// does.
    [[nodiscard]] bool hasInterruptedLatest(const StateChange &change) const
    {
        const Wait *wait =
            m_waits && change.state == ThreadState::Blocked ? m_waits->waitAt(m_thread, change.time) : nullptr;
        return wait && (wait->ending == WaitEnding::Retried || wait->isStoppableTimer()) && m_latest != noThread
            && m_unvisited[m_latest] > 0
            && wantsToRun(m_schedule.threads[m_latest][m_schedule.stateIndexAt(m_latest, m_now)].state);
    }

    /// Continues with the run that reaches the present moment, or else with the last that the thread did until then.
    void moveTo(ThreadIndex thread)
    {
        m_latest = std::exchange(m_thread, thread);
        const auto changes = std::span(m_schedule.threads[thread]).first(m_unvisited[thread]);
        auto end = std::ranges::lower_bound(changes, m_now, {}, &StateChange::time);
        if (end == changes.begin() || std::prev(end)->state != ThreadState::Running)
            end = std::ranges::upper_bound(end, changes.end(), m_now, {}, &StateChange::time);
        m_unvisited[thread] = std::size_t(end - changes.begin());
    }

    void extendTo(Time time, ThreadState state)
    {
        const Span span{std::max(time, m_begin), m_now};
        if (span.empty())
            return;
        m_now = span.begin;
        if (!m_path.empty() && m_path.back().thread == m_thread && m_path.back().state == state)
            m_path.back().span.begin = span.begin;
        else
            m_path.push_back({span, m_thread, state});
    }

    const Schedule &m_schedule;
    const Synchronization *m_waits;
    Children m_children;
    Time m_begin = 0;
    Time m_now = 0;
    ThreadIndex m_thread = noThread;
    /// The thread before that in the walk.
    ThreadIndex m_latest = noThread;
    /// For each thread, how many of its changes the walk may still reach. It only falls, so threads that wake each
    /// other at one instant make no loop.
    std::vector<std::size_t> m_unvisited;
    std::vector<PathStretch> m_path;
};

} // namespace

std::vector<PathStretch> criticalPathOf(const Query &query, const Job &job)
{
    if (!query.schedule || query.span().empty())
        return {};
    const std::optional<Run> last = lastRunOf(query);
    const ThreadIndex thread = last ? last->thread : firstToStopWaiting(query);
    if (thread == noThread)
        return {};
    const StateChange &final = query.schedule->threads[thread].back();
    const bool isGone = final.state == ThreadState::Absent || (last && final.state == ThreadState::Unknown);
    const Span span{query.span().begin, isGone ? std::min(final.time, query.span().end) : query.span().end};
    return PathWalker(*query.schedule, query.events().synchronization.get(), span).walkBackFrom(thread, job);
}

} // namespace corelane
