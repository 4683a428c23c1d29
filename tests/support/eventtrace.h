#pragma once

#include "core/trace/schedulingevents.h"
#include "core/trace/trace.h"

namespace corelane::test {

/// The tid of the thread with that index in its workload.
[[nodiscard]] constexpr TargetId eventTid(std::size_t index)
{
    return 100 + TargetId(index);
}

/// A trace that has nothing but scheduling events. It numbers the threads, counts the events at ordinal 0 as leading,
/// and calls system call 202 "futex". With several workloads, each has an equal share of the threads and the same tids.
[[nodiscard]] std::shared_ptr<const Trace> eventTrace(SchedulingEvents events, std::size_t workloads = 1);

} // namespace corelane::test
