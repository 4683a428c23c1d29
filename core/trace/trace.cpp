#include "core/trace/trace.h"

#include "core/trace/profile.h"

namespace corelane {

void completeTargets(Trace &trace)
{
    // Each addition fails only for a target that is there already, as when a tid was reused.
    for (const Process &process : trace.processes)
        std::ignore = trace.targets.addProcess(process.job, process.pid, process.name);
    for (const Thread &thread : trace.threads) {
        if (!thread.pid)
            continue;
        if (!trace.targets.addProcess(thread.job, *thread.pid))
            trace.processes.push_back({.pid = *thread.pid, .job = thread.job});
        std::ignore = trace.targets.addThread(thread.job, *thread.pid, thread.tid, thread.name);
    }
}

const Profile *timedSamplesOf(const Trace &trace)
{
    const auto found = std::ranges::find_if(trace.profiles, [](const std::shared_ptr<const Profile> &profile) {
        const bool countsTime = profile->unit == "nanoseconds" || profile->periodNanoseconds > 0
            || profile->name.find("cycles") != std::string::npos;
        return profile->timed && countsTime && profile->name != perfOffCpuEvent && !profile->samples.empty();
    });
    return found == trace.profiles.end() ? nullptr : found->get();
}

std::string labelOf(const Thread &thread)
{
    return (thread.name.empty() ? "" : thread.name + " ") + std::to_string(thread.tid);
}

} // namespace corelane
