#include "core/scheduler/choice.h"

#include "core/base/error.h"

namespace corelane {

std::shared_ptr<const Schedule> makeSchedule(const Trace &trace, const ScheduleChoice &choice, const Job &job)
{
    job.checkStop();
    if (choice.kind != ScheduleKind::Recorded)
        throw UsageError("Only the recorded schedule is available.");
    return trace.recorded;
}

std::vector<std::string> argumentsFor(const ScheduleChoice &choice)
{
    if (choice.kind == ScheduleKind::Recorded)
        return {};
    return {"--schedule", std::string(nameOf(choice.kind))};
}

} // namespace corelane
