#pragma once

#include "core/analysis/schedule/transitions.h"
#include "core/query/query.h"

#include <array>
#include <utility>

namespace corelane {

/// How many cores and chosen threads are in each state at one instant.
class StateCounts {
public:
    explicit StateCounts(const Schedule &schedule) : m_cores(int(schedule.cores.size())) {}

    [[nodiscard]] int running() const { return count(ThreadState::Running); }
    [[nodiscard]] int runnable() const { return count(ThreadState::Runnable); }
    [[nodiscard]] int blocked() const { return count(ThreadState::Blocked) + count(ThreadState::Uninterruptible); }
    [[nodiscard]] int unknownThreads() const { return count(ThreadState::Unknown); }
    /// Cores that run a thread that is not chosen.
    [[nodiscard]] int otherWork() const { return m_otherWork; }
    [[nodiscard]] int waitingCores() const { return m_spans[0]; }
    [[nodiscard]] int unknownCores() const { return m_spans[1]; }
    [[nodiscard]] int freeCores() const { return m_cores - running() - m_otherWork - waitingCores() - unknownCores(); }

    /// Walks the query's span in time order. It calls `observer.change(thread, index)` when a chosen thread enters the
    /// state of that change, and after all changes of one time `observer.elapse(span, counts)` up to the next.
    template<class Observer>
    static void sweep(const Query &query, const Job &job, Observer &observer);

private:
    [[nodiscard]] int count(ThreadState state) const { return m_threads[std::size_t(state)]; }

    int m_cores = 0;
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

    StateCounts counts(schedule);
    Time now = span.begin;
    TransitionQueue queue(schedule, span, job);
    for (std::span<const Transition> slab = queue.next(); !slab.empty(); slab = queue.next()) {
        for (const Transition &transition : slab) {
            if (transition.time > now)
                observer.elapse({std::exchange(now, transition.time), transition.time}, counts);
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
        observer.elapse({now, span.end}, counts);
}

[[nodiscard]] inline bool isBlocked(ThreadState state)
{
    return state == ThreadState::Blocked || state == ThreadState::Uninterruptible;
}

[[nodiscard]] inline bool wantsToRun(ThreadState state)
{
    return state == ThreadState::Running || state == ThreadState::Runnable;
}

} // namespace corelane
