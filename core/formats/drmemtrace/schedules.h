#pragma once

#include "core/formats/drmemtrace/history.h"
#include "core/trace/schedule.h"

namespace corelane::drmemtrace {

/// Infers the runs from the stamps, since the tracer never sees a context switch. Throws past `limits::cores`.
[[nodiscard]] Schedule inferSchedule(const std::vector<ThreadHistory> &histories, const std::vector<Thread> &threads,
                                     const Job &job);

/// The schedule of inputs that are one core each.
[[nodiscard]] Schedule coreShardedSchedule(const Placement &placement, const std::vector<Input> &inputs,
                                           const Job &job);

/// Sets the `waker` of the stamps that wait on a futex, where another thread's call or exit explains their end, and
/// the `creator` of threads.
void inferWakers(std::vector<ThreadHistory> &histories, const std::vector<Thread> &threads, const Job &job);

[[nodiscard]] std::vector<FutexWait> futexWaitsOf(const std::vector<ThreadHistory> &histories);

} // namespace corelane::drmemtrace
