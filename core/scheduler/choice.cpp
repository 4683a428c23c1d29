#include "core/scheduler/choice.h"

#include "core/base/error.h"
#include "core/scheduler/availability.h"
#include "core/scheduler/optionlist.h"
#include "core/scheduler/replay.h"
#include "core/scheduler/simulator.h"

#include <fmt/format.h>

namespace corelane {

std::shared_ptr<const Schedule> makeSchedule(const Trace &trace, const ScheduleChoice &choice, const Job &job)
{
    job.checkStop();
    if (choice.kind == ScheduleKind::Recorded)
        return trace.recorded;
    if (const std::string why = whyUnavailable(trace, choice.kind); !why.empty())
        throw Error(why);
    return std::make_shared<const Schedule>(choice.kind == ScheduleKind::Replay
                                                ? scheduler::replay(trace, job)
                                                : scheduler::simulate(trace, choice.options, job));
}

std::vector<std::string> argumentsFor(const ScheduleChoice &choice)
{
    if (choice.kind == ScheduleKind::Recorded)
        return {};
    if (choice.kind == ScheduleKind::Replay)
        return {"--schedule", "replay"};

    // The core count stands even at its default, since it also chooses the simulation.
    std::vector<std::string> words{"--cores", std::to_string(choice.options.cores)};
    for (const SchedulerOption &option : schedulerOptionList()) {
        const double value = option.valueIn(choice.options);
        if (value == option.valueIn({}))
            continue;
        words.emplace_back(option.flag);
        if (!std::holds_alternative<SchedulerOption::Switch>(option.member))
            words.push_back(fmt::to_string(value));
    }
    for (const auto &[tid, priority] : choice.options.priorities)
        words.insert(words.end(), {"--priority", fmt::format("{}={}", tid, priority)});
    for (const auto &[tid, cores] : choice.options.bindings)
        words.insert(words.end(), {"--bind", fmt::format("{}={}", tid, fmt::join(cores, ","))});
    return words;
}

} // namespace corelane
