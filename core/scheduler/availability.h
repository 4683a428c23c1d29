#pragma once

#include "core/trace/schedule.h"
#include "core/trace/trace.h"

namespace corelane {

/// Empty if the trace can give that kind of schedule; else why not, and what to do instead.
[[nodiscard]] std::string whyUnavailable(const Trace &trace, ScheduleKind kind);

} // namespace corelane
