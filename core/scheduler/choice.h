#pragma once

#include "core/base/job.h"
#include "core/scheduler/options.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

namespace corelane {

struct ScheduleChoice {
    ScheduleKind kind = ScheduleKind::Recorded;
    SchedulerOptions options;

    bool operator==(const ScheduleChoice &) const = default;
};

/// Null if the recorded schedule is chosen and there is none. Throws `Error` if the trace cannot give the others.
[[nodiscard]] std::shared_ptr<const Schedule> makeSchedule(const Trace &trace, const ScheduleChoice &choice,
                                                           const Job &job);

/// The command-line words that make this choice, leaving out defaults.
[[nodiscard]] std::vector<std::string> argumentsFor(const ScheduleChoice &choice);

} // namespace corelane
