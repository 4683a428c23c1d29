#pragma once

#include "core/base/job.h"
#include "core/import/waits/loggedcall.h"
#include "core/trace/trace.h"

namespace corelane {

/// Works out which call ended which wait. `calls` are by thread and then by time, and `trace` has a schedule.
[[nodiscard]] Synchronization linkCalls(std::span<const LoggedCall> calls, const Trace &trace, const Job &job);

/// The schedule with what the log adds: a blocked thread is runnable from the moment that it was let go on.
[[nodiscard]] Schedule withHandovers(Schedule schedule, const Synchronization &synchronization);

} // namespace corelane
