#include "tests/support/eventtrace.h"

namespace corelane::test {

std::shared_ptr<const Trace> eventTrace(SchedulingEvents events, std::size_t workloads)
{
    auto trace = std::make_shared<Trace>();
    const std::size_t share = events.threads.size() / workloads;
    for (ThreadIndex index = 0; index < events.threads.size(); ++index) {
        ThreadEvents &thread = events.threads[index];
        thread.thread = index;
        thread.leadingEvents = std::size_t(std::ranges::count(thread.events, 0, &SchedulingEvent::ordinal));
        trace->threads.push_back({.pid = eventTid(0),
                                  .tid = eventTid(index % share),
                                  .job = {TargetId(index / share)},
                                  .totals = ThreadTotals{.instructions = thread.instructions}});
        trace->syscalls.push_back({index, 202, "futex", 1});
    }
    trace->schedulingEvents = std::make_shared<const SchedulingEvents>(std::move(events));
    return trace;
}

} // namespace corelane::test
