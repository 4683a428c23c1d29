#pragma once

#include "core/analysis/schedule/transitions.h"
#include "core/query/query.h"

#include <array>
#include <cmath>
#include <utility>

namespace corelane {

/// How many cores and chosen threads are in each state at one instant.
class StateCounts {
public:
    explicit StateCounts(std::size_t cores) : m_cores(int(cores)) {}

    [[nodiscard]] int running() const { return count(ThreadState::Running); }
    [[nodiscard]] int runnable() const { return count(ThreadState::Runnable); }
    [[nodiscard]] int blocked() const { return count(ThreadState::Blocked) + count(ThreadState::Uninterruptible); }
    [[nodiscard]] int unknownThreads() const { return count(ThreadState::Unknown); }
    /// Cores that run a thread that is not chosen.
    [[nodiscard]] int otherWork() const { return m_otherWork; }
    [[nodiscard]] int waitingCores() const { return m_spans[0]; }
    [[nodiscard]] int unknownCores() const { return m_spans[1]; }
    [[nodiscard]] int freeCores() const { return m_free; }

    /// Walks the query's span in time order. It calls `observer.change(thread, index)` when a chosen thread enters the
    /// state of that change, and after all changes of one time `observer.elapse(span, counts)` up to the next.
    template<class Observer>
    static void sweep(const Query &query, const Job &job, Observer &observer);

private:
    [[nodiscard]] int count(ThreadState state) const { return m_threads[std::size_t(state)]; }

    /// Under a CPU quota a program runs on more cores than it has for a while, and is then stopped. The cores that seem
    /// free afterwards are not, until they have made up for that.
    template<class Observer>
    void elapse(Span span, Observer &observer)
    {
        const int free = m_cores - running() - m_otherWork - waitingCores() - unknownCores();
        if (free < 0) {
            m_overdraft -= double(free) * double(span.length());
        } else if (m_overdraft > 0 && free > 0) {
            const auto repaying = Time(std::min(double(span.length()), std::ceil(m_overdraft / free)));
            m_overdraft -= double(repaying) * free;
            m_free = 0;
            observer.elapse({span.begin, span.begin + repaying}, *this);
            span.begin += repaying;
        }
        m_free = std::max(free, 0);
        if (!span.empty())
            observer.elapse(span, *this);
    }

    int m_cores = 0;
    int m_free = 0;
    double m_overdraft = 0;
    int m_otherWork = 0;
    std::array<int, 2> m_spans{};
    std::array<int, std::size_t(ThreadState::Unknown) + 1> m_threads{};
};

template<class Observer>
void StateCounts::sweep(const Query &query, const Job &job, Observer &observer)
{
    struct Tracked {
        ThreadState state = ThreadState::Absent;
        bool isChosen = false;
    };
    const Schedule &schedule = *query.schedule;
    const Span span = query.span();
    std::vector<Tracked> threads(schedule.threads.size());
    for (ThreadIndex thread = 0; thread < threads.size(); ++thread)
        threads[thread].isChosen = query.includes(thread);

    StateCounts counts(query.coreCount());
    Time now = span.begin;
    TransitionQueue queue(schedule, span, job);
    for (std::span<const Transition> slab = queue.next(); !slab.empty(); slab = queue.next()) {
        for (const Transition &transition : slab) {
            if (transition.time > now)
                counts.elapse({std::exchange(now, transition.time), transition.time}, observer);
            if (transition.source >= threads.size()) {
                counts.m_spans[(transition.source - threads.size()) % 2] += transition.index % 2 == 0 ? 1 : -1;
                continue;
            }
            const ThreadState state = schedule.threads[transition.source][transition.index].state;
            const ThreadState before = std::exchange(threads[transition.source].state, state);
            if (threads[transition.source].isChosen) {
                --counts.m_threads[std::size_t(before)];
                ++counts.m_threads[std::size_t(state)];
                observer.change(transition.source, transition.index);
            } else {
                counts.m_otherWork += int(state == ThreadState::Running) - int(before == ThreadState::Running);
            }
        }
    }
    if (now < span.end)
        counts.elapse({now, span.end}, observer);
}

[[nodiscard]] inline bool isBlocked(ThreadState state)
{
    return state == ThreadState::Blocked || state == ThreadState::Uninterruptible;
}

[[nodiscard]] inline bool wantsToRun(ThreadState state)
{
    return state == ThreadState::Running || state == ThreadState::Runnable;
}

/// The thread that caused the change by waking or creating this one, or `noThread`.
[[nodiscard]] inline ThreadIndex wakerOf(const StateChange &change)
{
    static_assert(noThread == StateChange::noDetail);
    return change.woken ? change.waker() : noThread;
}

} // namespace corelane
