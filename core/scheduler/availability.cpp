#include "core/scheduler/availability.h"

#include "core/trace/schedulingevents.h"

#include <fmt/format.h>

namespace corelane {

std::string whyUnavailable(const Trace &trace, ScheduleKind kind)
{
    if (kind == ScheduleKind::Recorded)
        return trace.recorded && !trace.recorded->cores.empty() ? "" : "This input does not say which CPUs ran it.";
    const SchedulingEvents *events = trace.schedulingEvents.get();
    if (!events && trace.records)
        return "This drmemtrace was saved core by core, already scheduled, so it has only its recorded schedule. Open "
               "the trace of threads that it was made from.";
    if (!events)
        return fmt::format("A {} schedule needs a drmemtrace, which holds each thread's instructions. "
                           "Record one with DynamoRIO: drrun -t drmemtrace -offline -- COMMAND",
                           nameOf(kind));
    if (kind == ScheduleKind::Replay && events->replayCpus.empty())
        return events->whyNoReplay.empty() ? "This trace has no recorded CPUs to replay." : events->whyNoReplay;
    return {};
}

} // namespace corelane
