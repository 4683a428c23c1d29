#include "core/analysis/schedule/latency.h"

#include "core/base/saturating.h"
#include "core/query/tablekind.h"

namespace corelane {

std::string whyNoWakes(const Query &query)
{
    if (std::string reason = whyNoSchedule(query); !reason.empty() || query.schedule->recordsWakes)
        return reason;
    return "This schedule does not say when threads were woken. Record sched_wakeup or sched_waking events too, for "
           "example with `trace-cmd record -e sched`.";
}

std::vector<WakeWait> wakeWaits(const Query &query, ThreadIndex thread)
{
    std::vector<WakeWait> waits;
    if (!query.schedule || !query.schedule->recordsWakes)
        return waits;
    const std::vector<StateChange> &changes = query.schedule->threads[thread];
    const Span window = query.window();
    for (auto index =
             std::size_t(std::ranges::lower_bound(changes, window.begin, {}, &StateChange::time) - changes.begin());
         index + 1 < changes.size() && changes[index].time < window.end; ++index) {
        const StateChange &wake = changes[index];
        const StateChange &run = changes[index + 1];
        if (wake.state == ThreadState::Runnable && wake.woken && run.state == ThreadState::Running)
            waits.push_back({{wake.time, run.time}, thread, wake.waker(), run.core()});
    }
    return waits;
}

std::vector<WakeWait> wakeWaits(const Query &query, const Job &job)
{
    std::vector<WakeWait> all;
    for (ThreadIndex thread = 0; thread < query.trace->threads.size(); ++thread) {
        job.checkStop();
        if (query.includes(thread))
            std::ranges::copy(wakeWaits(query, thread), std::back_inserter(all));
    }
    return all;
}

LatencySummary summarizeWaits(std::span<const WakeWait> waits)
{
    if (waits.empty())
        return {};
    LatencySummary summary{.wakes = std::ssize(waits), .worst = waits.front()};
    std::vector<Time> lengths;
    lengths.reserve(waits.size());
    for (const WakeWait &wait : waits) {
        const Time length = lengths.emplace_back(wait.span.length());
        addSaturating(summary.total, length);
        if (std::pair(length, summary.worst.span.begin) > std::pair(summary.worst.span.length(), wait.span.begin))
            summary.worst = wait;
    }
    const auto percentile = [&](std::int64_t percent) {
        const auto rank = lengths.begin() + (summary.wakes * percent + 99) / 100 - 1;
        std::ranges::nth_element(lengths, rank);
        return *rank;
    };
    summary.median = percentile(50);
    summary.p90 = percentile(90);
    summary.p99 = percentile(99);
    return summary;
}

Evidence evidenceOf(const WakeWait &wait)
{
    Evidence evidence{.span = wait.span, .threads = {wait.thread}};
    if (wait.waker != noThread)
        evidence.threads.push_back(wait.waker);
    return evidence;
}

} // namespace corelane
