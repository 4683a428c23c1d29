#pragma once

#include "core/base/job.h"
#include "core/trace/schedule.h"

namespace corelane {

/// A thread enters another state, or a core's wait or unknown span begins or ends.
struct Transition {
    Time time = 0;
    /// A thread; or, from the number of threads up, each core's waits and then its unknown spans.
    std::uint32_t source = 0;
    /// The number of the thread's change, or of the edge: an even one begins a span.
    std::uint32_t index = 0;
};

/// Merges all that happens in a span into time order, a cache-sized slab at a time, so that the work is linear in
/// the transitions and the memory is not. What is in force at the begin of the span is given there. States of no length
/// are left out, so a thread has at most one transition at a time; the order of simultaneous transitions means nothing.
class TransitionQueue {
public:
    TransitionQueue(const Schedule &schedule, Span span, const Job &job);

    /// Empty only at the end. Valid until the next call.
    [[nodiscard]] std::span<const Transition> next();

private:
    static constexpr std::uint32_t noSource = UINT32_MAX;

    /// The transitions of one source that are still to come.
    struct Remaining {
        std::uint32_t index = 0;
        std::uint32_t end = 0;
        /// The next source whose first transition lies in the same slab.
        std::uint32_t link = noSource;
    };

    [[nodiscard]] const std::vector<Span> &spansOf(std::uint32_t source) const;
    [[nodiscard]] Time timeOf(std::uint32_t source, std::uint32_t index) const;
    [[nodiscard]] Remaining transitionsOf(std::uint32_t source) const;
    void chooseSlabs();
    void enqueue(std::uint32_t source);
    void gather(std::uint32_t source, Time slabEnd);
    void sortSlab(Span slab);

    const Schedule &m_schedule;
    Span m_span;
    const Job &m_job;
    std::vector<Remaining> m_sources;
    std::vector<Time> m_slabEnds;
    std::vector<std::uint32_t> m_firstSourceOfSlab;
    std::size_t m_slab = 0;
    std::vector<Transition> m_transitions;
    std::vector<Transition> m_spare;
};

} // namespace corelane
