#include "core/predict/hiddenwaits.h"

#include <map>

namespace corelane::predict {
namespace {

/// Looking at a flag or a queue takes no longer than this.
constexpr Time longestLook = 100'000;
/// No search for one loop's cause goes further back, so that many loops at once do not multiply the time.
constexpr std::size_t mostSearched = 256;

template<class Item>
std::span<Item> latestOf(std::span<Item> items)
{
    return items.last(std::min(items.size(), mostSearched));
}

bool isTimedSleep(const Wait &wait)
{
    return wait.kind == WaitKind::Sleep && wait.ending == WaitEnding::Elapsed && wait.stack != noIndex
        && wait.blocked > 0;
}

class HiddenWaitFinder {
public:
    HiddenWaitFinder(const Schedule &schedule, const Synchronization &synchronization)
        : m_schedule(schedule), m_all(synchronization), m_found{.isFiller = std::vector<bool>(m_all.waits.size())}
    {
    }

    HiddenWaits find(const std::vector<bool> &isHousekeeper)
    {
        for (std::uint32_t index = 0; index < m_all.waits.size(); ++index) {
            const Wait &wait = m_all.waits[index];
            if (isTimedSleep(wait) && !isHousekeeper[wait.thread])
                index = followSleeps(index);
            else if (wait.kind == WaitKind::Spin && !wait.isOnLock() && wait.ending == WaitEnding::Elapsed)
                followSpin(index);
        }
        for (auto &[stack, loops] : m_loopsByStack)
            addPolling(loops);
        dropInterruptions();
        addLastArrivals();
        return std::move(m_found);
    }

private:
    /// Sleeps that one place repeats with no work between them.
    struct SleepLoop {
        std::vector<std::uint32_t> sleeps;
        /// What seems to have ended it, if anything.
        std::vector<Post> posts;
    };

    /// Whether the thread did no more than look around after `wait`.
    [[nodiscard]] bool onlyLooks(const Wait &wait, Time until) const
    {
        return m_schedule.runningTime(wait.thread, {wait.span.end, until})
            < std::max(longestLook, wait.span.length() / 100);
    }

    /// Whether the thread gave another something to take then, as a producer does that its sleeps pace.
    bool handsOn(ThreadIndex thread, Span span)
    {
        if (!m_handovers) {
            m_handovers.emplace();
            for (const Wait &wait : m_all.waits) {
                if (wait.ending == WaitEnding::Gate && !wait.isOnLock())
                    m_handovers->emplace_back(wait.waker, wait.released);
            }
            std::ranges::sort(*m_handovers);
        }
        const auto next = std::ranges::lower_bound(*m_handovers, std::pair(thread, span.begin));
        return next != m_handovers->end() && *next < std::pair(thread, span.end);
    }

    /// Returns the index of the loop's last sleep.
    std::uint32_t followSleeps(std::uint32_t first)
    {
        SleepLoop loop{{first}};
        for (std::uint32_t index = first; index + 1 < m_all.waits.size(); ++index) {
            const Wait &last = m_all.waits[loop.sleeps.back()];
            const Wait &next = m_all.waits[index + 1];
            if (next.thread != last.thread || !onlyLooks(last, next.span.begin))
                break;
            const bool takesSomething = next.ending == WaitEnding::Gate && !next.isOnLock();
            if (takesSomething && next.waker != noThread && last.span.contains(next.released))
                loop.posts.push_back({next.released, next.waker, 0, next.wakerStack});
            if (isTimedSleep(next) && next.stack == last.stack
                && !handsOn(last.thread, {last.span.end, next.span.begin}))
                loop.sleeps.push_back(index + 1);
            else if (takesSomething || next.blocked > 0)
                break;
        }
        // One sleep alone is as likely to be meant as a pause.
        if (loop.sleeps.size() < 2)
            return first;
        const Wait &last = m_all.waits[loop.sleeps.back()];
        if (loop.posts.empty())
            loop.posts = releaseSeenAfter(last, m_all.waits[loop.sleeps.end()[-2]].span.begin);
        if (loop.posts.empty())
            loop.posts = stopsDuring(last, m_all.waits[first].span.begin);
        return m_loopsByStack[last.stack].emplace_back(std::move(loop)).sleeps.back();
    }

    /// A timer may end just after another thread's work by chance. To rule that out, one of a place's loops must be
    /// long, and half of them must have a cause.
    void addPolling(std::span<SleepLoop> loops)
    {
        constexpr std::size_t fewestSleeps = 4;
        if (std::ranges::none_of(loops, [](const SleepLoop &loop) { return loop.sleeps.size() >= fewestSleeps; })
            || std::ranges::count_if(loops, [](const SleepLoop &loop) { return loop.posts.empty(); })
                > std::ssize(loops) / 2)
            return;
        for (auto &[sleeps, posts] : loops) {
            if (posts.empty())
                continue;
            for (const std::uint32_t index : sleeps) {
                m_found.isFiller[index] = true;
                m_found.polled += m_all.waits[index].blocked;
            }
            const Wait &last = m_all.waits[sleeps.back()];
            const Time overslept = last.span.end - std::ranges::max(posts, {}, &Post::time).time;
            m_found.waits.push_back({last.thread, last.span.end, sleeps.back(), std::move(posts), overslept});
        }
    }

    /// Another thread's release, during `sleep`, of the lock that the sleeper takes next. A lock that others also took
    /// since `before` tells nothing, as the sleeper then slept on.
    std::vector<Post> releaseSeenAfter(const Wait &sleep, Time before)
    {
        const std::vector<const Hold *> &own = holdsBy(sleep.thread);
        const auto next = std::ranges::lower_bound(own, sleep.span.end, {}, beginOf);
        if (next == own.end() || (*next)->span.begin - sleep.span.end > longestLook)
            return {};
        const std::span<const Hold> earlier = latestOf(std::span(m_all.holdsOf((*next)->object).data(), *next));
        const auto isSeen = [&](const Hold &hold) { return hold.thread != sleep.thread && hold.span.end > before; };
        const auto first = std::ranges::find_if(earlier, isSeen);
        if (first == earlier.end() || (earlier.size() == mostSearched && earlier.front().span.end > before)
            || first->span.end < sleep.span.begin - longestLook)
            return {};
        return {{std::min(first->span.end, sleep.span.end), first->thread, 0, first->stack}};
    }

    /// The threads that had been at work since `loopBegin`, and that ended or went to wait during `sleep`.
    [[nodiscard]] std::vector<Post> stopsDuring(const Wait &sleep, Time loopBegin) const
    {
        std::vector<Post> posts;
        for (const CoreLane &core : m_schedule.cores) {
            for (const Run &run : latestOf(overlapping(core.runs, sleep.span))) {
                const std::size_t stop = m_schedule.stateIndexAt(run.thread, sleep.span.end);
                const StateChange &change = m_schedule.threads[run.thread][stop];
                if (run.thread != sleep.thread && change.time == run.span.end
                    && (change.state == ThreadState::Absent || change.state == ThreadState::Blocked)
                    && wasAtWork(run.thread, stop, loopBegin)) {
                    const Wait *wait = m_all.waitAt(run.thread, change.time);
                    posts.push_back({wait ? std::max(wait->span.begin, sleep.span.begin) : change.time, run.thread});
                }
            }
        }
        return posts;
    }

    /// Whether the thread ran or queued for most of the time from `since` until its change number `stop`.
    [[nodiscard]] bool wasAtWork(ThreadIndex thread, std::size_t stop, Time since) const
    {
        constexpr double leastShare = 0.8;
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        const Span span{stop > mostSearched ? std::max(since, changes[stop - mostSearched].time) : since,
                        changes[stop].time};
        Time working = 0;
        for (std::size_t index = m_schedule.stateIndexAt(thread, span.begin); index < stop; ++index) {
            if (changes[index].state == ThreadState::Running || changes[index].state == ThreadState::Runnable)
                working += m_schedule.stateSpan(thread, index).clippedTo(span).length();
        }
        return double(working) >= leastShare * double(span.length());
    }

    /// A spin that gives up and blocks is part of that wait. Any other ends through a thread that is working then.
    void followSpin(std::uint32_t index)
    {
        const Wait &spin = m_all.waits[index];
        const Wait &next = m_all.waits[std::min<std::size_t>(index + 1, m_all.waits.size() - 1)];
        if (next.thread == spin.thread && next.ending == WaitEnding::Gate && next.blocked > 0
            && next.span.begin - spin.span.end < longestLook) {
            m_found.isFiller[index] = true;
            return;
        }
        if (spin.spun < shortestSpin)
            return;
        std::vector<Post> posts;
        const Span end{spin.span.end - longestLook, spin.span.end};
        for (const CoreLane &core : m_schedule.cores) {
            const std::span<const Run> runs = overlapping(core.runs, end);
            if (runs.empty() || runs.back().thread == spin.thread)
                continue;
            const Wait *wait = m_all.waitAt(runs.back().thread, end.begin);
            if (!wait || !wait->isSynchronizing())
                posts.push_back({std::min(runs.back().span.end, end.end), runs.back().thread});
        }
        // Among more, the one that it waited for cannot be told.
        constexpr std::size_t mostWorkers = 8;
        m_found.isFiller[index] = !posts.empty() && posts.size() <= mostWorkers;
        if (m_found.isFiller[index])
            m_found.waits.push_back({spin.thread, spin.span.end, index, std::move(posts)});
    }

    /// A thread that another's timer holds up for a moment, as at Java's safepoints, was not waiting for that timer.
    void dropInterruptions()
    {
        constexpr int leastRatioToStop = 20;
        // By thread and end, until when a timer's thread may hold others up.
        std::map<std::pair<ThreadIndex, Time>, Time> timers;
        for (std::size_t index = 0; index < m_all.waits.size(); ++index) {
            const Wait &timer = m_all.waits[index];
            if (!timer.isStoppableTimer())
                continue;
            Time until = timer.span.end + timer.span.length() / leastRatioToStop;
            for (const Wait &later : std::span(m_all.waits).subspan(index + 1)) {
                if (later.thread != timer.thread || later.span.begin >= until)
                    break;
                until = later.stack == timer.stack ? later.span.begin : until;
            }
            timers.emplace_hint(timers.end(), std::pair(timer.thread, timer.span.end), until);
        }
        for (std::size_t index = 0; index < m_all.waits.size() && !timers.empty(); ++index) {
            const Wait &wait = m_all.waits[index];
            const auto after = timers.upper_bound({wait.waker, wait.span.begin});
            if (wait.ending == WaitEnding::Gate && wait.released > wait.span.begin && after != timers.begin()
                && std::prev(after)->first.first == wait.waker && wait.released < std::prev(after)->second)
                m_found.isFiller[index] = true;
        }
    }

    /// The thread that comes last to such a barrier only wakes the others. Had it come first, it would have waited.
    void addLastArrivals()
    {
        std::map<std::pair<ThreadIndex, Time>, std::vector<std::uint32_t>> rounds;
        for (std::uint32_t index = 0; index < m_all.waits.size(); ++index) {
            const Wait &wait = m_all.waits[index];
            if (wait.isAtMadeBarrier && !m_found.isFiller[index] && wait.ending == WaitEnding::Gate
                && wait.released > wait.span.begin)
                rounds[{wait.waker, wait.released}].push_back(index);
        }
        for (const auto &[release, waits] : rounds) {
            HiddenWait arrival{release.first, release.second, waits.front()};
            for (const std::uint32_t index : waits)
                arrival.posts.push_back({m_all.waits[index].span.begin, m_all.waits[index].thread});
            // It must not wait inside the barrier's own lock, which the others need in order to arrive.
            const std::vector<const Hold *> &own = holdsBy(arrival.thread);
            const auto after = std::ranges::upper_bound(own, arrival.time, {}, beginOf);
            if (after != own.begin() && after[-1]->span.end >= arrival.time)
                arrival.time = after[-1]->span.begin;
            // Steps of one moment are sorted by kind, and its signal must follow.
            --arrival.time;
            std::erase_if(arrival.posts, [&](const Post &post) { return post.time > arrival.time; });
            if (!arrival.posts.empty())
                m_found.waits.push_back(std::move(arrival));
        }
    }

    static Time beginOf(const Hold *hold) { return hold->span.begin; }

    /// In time order. Few recordings need any, so they are sorted on the first call.
    const std::vector<const Hold *> &holdsBy(ThreadIndex thread)
    {
        if (m_holds.empty()) {
            m_holds.resize(m_schedule.threads.size());
            for (const Hold &hold : m_all.holds)
                m_holds[hold.thread].push_back(&hold);
            for (std::vector<const Hold *> &holds : m_holds)
                std::ranges::sort(holds, {}, beginOf);
        }
        return m_holds[thread];
    }

    const Schedule &m_schedule;
    const Synchronization &m_all;
    HiddenWaits m_found;
    std::map<std::uint32_t, std::vector<SleepLoop>> m_loopsByStack;
    std::vector<std::vector<const Hold *>> m_holds;
    /// By waker and time. It is made on first use.
    std::optional<std::vector<std::pair<ThreadIndex, Time>>> m_handovers;
};

} // namespace

HiddenWaits hiddenWaitsOf(const Schedule &schedule, const Synchronization &synchronization,
                          const std::vector<bool> &isHousekeeper)
{
    return HiddenWaitFinder(schedule, synchronization).find(isHousekeeper);
}

} // namespace corelane::predict
