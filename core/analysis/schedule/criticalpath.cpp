#include "core/analysis/schedule/criticalpath.h"

#include "core/analysis/schedule/statesweep.h"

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

class PathWalker {
public:
    PathWalker(const Schedule &schedule, Span span) : m_schedule(schedule), m_begin(span.begin), m_now(span.end)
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
            const StateChange &change = m_schedule.threads[m_thread][--m_unvisited[m_thread]];
            extendTo(change.time, wantsToRun(change.state) ? change.state : ThreadState::Blocked);
            if (change.state == ThreadState::Runnable && change.woken && change.detail < m_unvisited.size()
                && m_unvisited[change.detail] > 0)
                moveTo(change.detail);
        }
        extendTo(m_begin, ThreadState::Blocked);
        std::ranges::reverse(m_path);
        return std::move(m_path);
    }

private:
    /// Continues with the run that reaches the present moment, or else with the last that the thread did until then.
    void moveTo(ThreadIndex thread)
    {
        m_thread = thread;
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
    Time m_begin = 0;
    Time m_now = 0;
    ThreadIndex m_thread = noThread;
    /// For each thread, how many of its changes the walk may still reach. It only falls, so threads that wake each
    /// other at one instant make no loop.
    std::vector<std::size_t> m_unvisited;
    std::vector<PathStretch> m_path;
};

} // namespace

std::vector<PathStretch> criticalPathOf(const Query &query, const Job &job)
{
    const std::optional<Run> last = query.schedule ? lastRunOf(query) : std::nullopt;
    if (!last)
        return {};
    const Span span{query.span().begin, std::min(last->span.end, query.span().end)};
    return PathWalker(*query.schedule, span).walkBackFrom(last->thread, job);
}

} // namespace corelane
