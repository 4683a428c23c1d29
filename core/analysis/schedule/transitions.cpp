#include "core/analysis/schedule/transitions.h"

#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace corelane {

TransitionQueue::TransitionQueue(const Schedule &schedule, Span span, const Job &job)
    : m_schedule(schedule), m_span(span), m_job(job)
{
    if (span.empty())
        return;
    const std::size_t sources = schedule.threads.size() + 2 * schedule.cores.size();
    for (std::uint32_t source = 0; source < sources; ++source)
        m_sources.push_back(transitionsOf(source));
    chooseSlabs();
    for (std::uint32_t source = 0; source < sources; ++source)
        enqueue(source);
}

std::span<const Transition> TransitionQueue::next()
{
    m_transitions.clear();
    while (m_transitions.empty() && m_slab < m_slabEnds.size()) {
        m_job.checkStop();
        m_job.report("Analysing", m_slab, m_slabEnds.size());
        const Span slab{m_slab == 0 ? m_span.begin : m_slabEnds[m_slab - 1], m_slabEnds[m_slab]};
        for (std::uint32_t source = m_firstSourceOfSlab[m_slab++]; source != noSource;) {
            const std::uint32_t following = m_sources[source].link;
            gather(source, slab.end);
            enqueue(source);
            source = following;
        }
        sortSlab(slab);
    }
    return m_transitions;
}

const std::vector<Span> &TransitionQueue::spansOf(std::uint32_t source) const
{
    const std::size_t lane = source - m_schedule.threads.size();
    return lane % 2 == 0 ? m_schedule.cores[lane / 2].waits : m_schedule.cores[lane / 2].unknown;
}

Time TransitionQueue::timeOf(std::uint32_t source, std::uint32_t index) const
{
    if (source < m_schedule.threads.size())
        return std::max(m_schedule.threads[source][index].time, m_span.begin);
    const Span span = spansOf(source)[index / 2];
    return std::max(index % 2 == 0 ? span.begin : span.end, m_span.begin);
}

TransitionQueue::Remaining TransitionQueue::transitionsOf(std::uint32_t source) const
{
    if (source < m_schedule.threads.size()) {
        const std::vector<StateChange> &changes = m_schedule.threads[source];
        const auto end = std::ranges::lower_bound(changes, m_span.end, {}, &StateChange::time);
        return {std::uint32_t(m_schedule.stateIndexAt(source, m_span.begin)), std::uint32_t(end - changes.begin())};
    }
    const std::span<const Span> inside = overlapping(spansOf(source), m_span);
    if (inside.empty())
        return {};
    const auto first = std::uint32_t(2 * (inside.data() - spansOf(source).data()));
    return {first, first + std::uint32_t(2 * inside.size()) - (inside.back().end >= m_span.end ? 1 : 0)};
}

/// Cuts at quantiles of a sample of the times, so that busy and quiet times give slabs of about one size.
void TransitionQueue::chooseSlabs()
{
    constexpr std::size_t transitionsPerSample = 251;
    constexpr std::size_t samplesPerSlab = 32;
    std::vector<Time> samples;
    std::size_t toSkip = 0;
    for (std::uint32_t source = 0; source < m_sources.size(); ++source) {
        std::size_t index = m_sources[source].index + toSkip;
        for (; index < m_sources[source].end; index += transitionsPerSample)
            samples.push_back(timeOf(source, std::uint32_t(index)));
        toSkip = index - m_sources[source].end;
    }
    std::ranges::sort(samples);
    for (std::size_t index = samplesPerSlab; index < samples.size(); index += samplesPerSlab)
        m_slabEnds.push_back(samples[index]);
    m_slabEnds.push_back(m_span.end);
    m_firstSourceOfSlab.assign(m_slabEnds.size(), noSource);
}

void TransitionQueue::enqueue(std::uint32_t source)
{
    Remaining &remaining = m_sources[source];
    if (remaining.index >= remaining.end)
        return;
    const Time time = timeOf(source, remaining.index);
    const auto coming = std::span(m_slabEnds).subspan(m_slab);
    if (coming.empty() || time >= coming.back())
        return;
    const auto ahead = time < coming.front() ? 0 : std::ranges::upper_bound(coming, time) - coming.begin();
    remaining.link = std::exchange(m_firstSourceOfSlab[m_slab + std::size_t(ahead)], source);
}

void TransitionQueue::gather(std::uint32_t source, Time slabEnd)
{
    std::uint32_t index = m_sources[source].index;
    const std::uint32_t end = m_sources[source].end;
    if (source < m_schedule.threads.size()) {
        const std::span<const StateChange> changes = m_schedule.threads[source];
        for (; index < end && changes[index].time < slabEnd; ++index) {
            if (index + 1 == end || changes[index + 1].time > changes[index].time)
                m_transitions.push_back({std::max(changes[index].time, m_span.begin), source, index});
        }
    } else {
        for (; index < end && timeOf(source, index) < slabEnd; ++index)
            m_transitions.push_back({timeOf(source, index), source, index});
    }
    m_sources[source].index = index;
}

/// A radix sort, which takes a third of the time of one that compares.
void TransitionQueue::sortSlab(Span slab)
{
    constexpr unsigned digitBits = 10;
    m_spare.resize(m_transitions.size());
    const auto keyBits = unsigned(std::bit_width(std::uint64_t(slab.length())));
    for (unsigned bit = 0; bit < keyBits; bit += digitBits) {
        const auto digitOf = [&](const Transition &transition) {
            return (std::uint64_t(transition.time - slab.begin) >> bit) % (1U << digitBits);
        };
        std::array<std::uint32_t, 1U << digitBits> places{};
        for (const Transition &transition : m_transitions)
            ++places[digitOf(transition)];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
        for (const Transition &transition : m_transitions)
            m_spare[places[digitOf(transition)]++] = transition;
        m_transitions.swap(m_spare);
    }
}

} // namespace corelane
