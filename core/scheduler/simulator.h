#pragma once

#include "core/base/job.h"
#include "core/scheduler/options.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

namespace corelane::scheduler {

/// Spreads the trace's threads over `options.cores` cores. The trace must have scheduling events.
/// Throws `UsageError` for options that are invalid, and `Error` for those that make the schedule too large.
[[nodiscard]] Schedule simulate(const Trace &trace, const SchedulerOptions &options, const Job &job);

} // namespace corelane::scheduler
