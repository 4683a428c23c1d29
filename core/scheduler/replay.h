#pragma once

#include "core/base/job.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

namespace corelane::scheduler {

/// Puts the threads on their recorded CPUs, in their recorded order. The trace must have scheduling events.
[[nodiscard]] Schedule replay(const Trace &trace, const Job &job);

} // namespace corelane::scheduler
