#include "core/predict/timemap.h"

namespace corelane::predict {
namespace {

std::vector<Span> runsIn(const std::vector<StateChange> &changes, Time end)
{
    std::vector<Span> runs;
    for (std::size_t index = 0; index < changes.size(); ++index) {
        if (changes[index].state == ThreadState::Running)
            runs.push_back({changes[index].time, index + 1 < changes.size() ? changes[index + 1].time : end});
    }
    return runs;
}

} // namespace

WorkClock::WorkClock(std::vector<Span> stretches) : m_stretches(std::move(stretches)), m_before{0}
{
    for (const Span &stretch : m_stretches)
        m_before.push_back(m_before.back() + stretch.length());
}

Time WorkClock::workAt(Time time) const
{
    const auto index = std::size_t(std::ranges::upper_bound(m_stretches, time, {}, &Span::end) - m_stretches.begin());
    return m_before[index] + (index < m_stretches.size() ? std::max<Time>(time - m_stretches[index].begin, 0) : 0);
}

Time WorkClock::timeAt(Time work) const
{
    const auto index = std::size_t(std::ranges::upper_bound(m_before, work) - m_before.begin()) - 1;
    return index < m_stretches.size() ? m_stretches[index].begin + work - m_before[index] : INT64_MAX;
}

TimeMap::TimeMap(ThreadIndex thread, const Schedule &recorded, const TaskGraph &changed, const Outcome &outcome)
    : m_steps(changed.threads[thread].steps), m_taken(outcome.steps[thread]),
      m_recorded(workOf(thread, recorded, *changed.synchronization)),
      m_predicted(runsIn(outcome.states[thread], outcome.span)),
      m_end(outcome.states[thread].empty() ? 0 : outcome.states[thread].back().time)
{
    Time work = 0;
    for (const Step &step : m_steps)
        m_workBefore.push_back(std::exchange(work, work + step.work));
}

std::optional<Time> TimeMap::operator()(Time recorded) const
{
    const auto index = std::size_t(std::ranges::upper_bound(m_steps, recorded, {}, &Step::recorded) - m_steps.begin());
    if (index >= m_steps.size() || index > m_taken.size())
        return {};
    const Time from = index == 0 ? 0 : m_recorded.workAt(m_steps[index - 1].recorded);
    const Time length = m_recorded.workAt(m_steps[index].recorded) - from;
    const double part = length > 0 ? double(m_recorded.workAt(recorded) - from) / double(length) : 0;
    const Time time = m_predicted.timeAt(m_workBefore[index] + Time(part * double(m_steps[index].work)));
    if (time == INT64_MAX && index == m_taken.size() && part < 1 && length > 0 && m_steps[index].work > 0)
        return {};
    const Time earliest = index == 0 ? 0 : m_taken[index - 1].end;
    return std::max(earliest, std::min(time, index < m_taken.size() ? m_taken[index].begin : m_end));
}

} // namespace corelane::predict
