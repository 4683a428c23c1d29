#pragma once

#include "core/predict/simulation.h"

namespace corelane::predict {

/// Some stretches of time, and how much of them lies before each.
class WorkClock {
public:
    explicit WorkClock(std::vector<Span> stretches);

    [[nodiscard]] Time workAt(Time time) const;
    /// When the work after the first `work` begins.
    [[nodiscard]] Time timeAt(Time work) const;

private:
    std::vector<Span> m_stretches;
    std::vector<Time> m_before;
};

/// Where the moments of one recorded thread fall in a prediction: after as much of the same step's work.
class TimeMap {
public:
    /// `changed` is the graph that was simulated. It must outlive this, as must `outcome`.
    TimeMap(ThreadIndex thread, const Schedule &recorded, const TaskGraph &changed, const Outcome &outcome);

    /// From the start of the prediction. Unset for what a background thread did not get to.
    [[nodiscard]] std::optional<Time> operator()(Time recorded) const;
    /// The same, but that is put at the thread's end.
    [[nodiscard]] Time clamped(Time recorded) const { return (*this)(recorded).value_or(m_end); }

private:
    std::span<const Step> m_steps;
    std::span<const Span> m_taken;
    WorkClock m_recorded;
    WorkClock m_predicted;
    /// For each step, the changed work before its own.
    std::vector<Time> m_workBefore;
    Time m_end = 0;
};

} // namespace corelane::predict
