#include "core/query/choice.h"

#include "core/base/error.h"
#include "core/predict/predictor.h"
#include "core/scheduler/optionlist.h"
#include "core/scheduler/replay.h"
#include "core/scheduler/simulator.h"
#include "core/trace/schedulingevents.h"

#include <fmt/format.h>

namespace corelane {

std::string whyUnavailable(const Trace &trace, ScheduleKind kind)
{
    if (kind == ScheduleKind::Recorded)
        return trace.recorded && !trace.recorded->cores.empty() ? "" : "This input does not say which CPUs ran it.";
    if (kind == ScheduleKind::Predicted)
        return whyUnpredictable(trace);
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

std::shared_ptr<const Schedule> makeSchedule(const Trace &trace, const ScheduleChoice &choice, const Job &job)
{
    job.checkStop();
    if (choice.kind == ScheduleKind::Recorded)
        return trace.recorded;
    if (const std::string why = whyUnavailable(trace, choice.kind); !why.empty())
        throw Error(why);
    if (choice.kind == ScheduleKind::Predicted)
        return std::make_shared<const Schedule>(Predictor(trace, job).schedule(choice.whatIf, job));
    return std::make_shared<const Schedule>(choice.kind == ScheduleKind::Replay
                                                ? scheduler::replay(trace, job)
                                                : scheduler::simulate(trace, choice.options, job));
}

std::vector<std::string> argumentsFor(const WhatIf &whatIf, std::string_view suffix)
{
    std::vector<std::string> words;
    const auto add = [&](std::string_view flag, const std::string &value) {
        words.insert(words.end(), {fmt::format("{}{}", flag, suffix), value});
    };
    if (whatIf.cores > 0)
        add("--cores", std::to_string(whatIf.cores));
    for (const Speedup &speedup : whatIf.faster)
        add("--faster", fmt::format("{}={}", speedup.function, speedup.factor));
    for (const std::string &lock : whatIf.withoutLocks)
        add("--without-lock", lock);
    return words;
}

std::vector<std::string> describeChanges(const WhatIf &whatIf)
{
    std::vector<std::string> changes;
    changes.reserve(whatIf.faster.size() + whatIf.withoutLocks.size());
    for (const Speedup &speedup : whatIf.faster)
        changes.push_back(speedup.factor == 2 ? speedup.function + " twice as fast"
                                              : fmt::format("{} {} times as fast", speedup.function, speedup.factor));
    for (const std::string &lock : whatIf.withoutLocks)
        changes.push_back("without " + lock);
    return changes;
}

std::vector<std::string> argumentsFor(const ScheduleChoice &choice)
{
    if (choice.kind == ScheduleKind::Recorded)
        return {};
    if (choice.kind == ScheduleKind::Replay)
        return {"--schedule", "replay"};

    if (choice.kind == ScheduleKind::Predicted) {
        std::vector<std::string> words = argumentsFor(choice.whatIf, "");
        return words.empty() ? std::vector<std::string>{"--schedule", "predicted"} : words;
    }
    std::vector<std::string> words{"--schedule", "simulated", "--cores", std::to_string(choice.options.cores)};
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
