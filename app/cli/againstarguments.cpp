#include "app/cli/againstarguments.h"

#include "app/cli/console.h"
#include "core/base/text.h"
#include "core/formats/load.h"
#include "core/query/compare.h"
#include "core/scheduler/optionlist.h"
#include "views/export/picture.h"

namespace corelane::cli {

void AgainstArguments::addTo(CLI::App &parser, PathForm form)
{
    const std::string group = "Comparing (B has A's options, except for these)";
    if (form == Positional) {
        parser.add_option("B", m_paths, "What to compare it with. Without it, B is another schedule of A")
            ->expected(1)
            ->allow_extra_args(false)
            ->type_name("");
    } else {
        parser
            .add_option("--against", m_paths, "Compare the input (A) with this one (B); repeat for several workloads")
            ->allow_extra_args(false)
            ->option_text("PATH")
            ->group(group);
    }
    parser.add_option("--schedule-b", m_kind, "B's schedule")
        ->check(CLI::IsMember({"recorded", "replay", "simulated", "predicted"}))
        ->option_text("recorded|replay|simulated|predicted")
        ->group(group);
    parser
        .add_option(
            "--cores-b", m_cores,
            "B's cores, predicted unless it is simulated. Likewise --quantum-b N, --round-robin-b 0|1 and so on")
        ->option_text("N")
        ->group(group);
    m_whatIf.addTo(parser, "-b", group);
    const std::span<const SchedulerOption> options = schedulerOptionList();
    m_values.resize(options.size());
    for (std::size_t index = 0; index < options.size(); ++index) {
        parser.add_option(std::string(options[index].flag) + "-b", m_values[index])
            ->check(CLI::Range(options[index].least, options[index].most))
            ->group("");
    }
}

bool AgainstArguments::isGiven() const
{
    return !m_paths.empty() || !m_kind.empty() || choiceFrom({}) != ScheduleChoice();
}

ScheduleChoice AgainstArguments::choiceFrom(ScheduleChoice choice) const
{
    if (m_cores) {
        choice.kind = choice.kind == ScheduleKind::Simulated ? choice.kind : ScheduleKind::Predicted;
        choice.options.cores = choice.whatIf.cores = *m_cores;
    }
    if (m_whatIf.isGiven()) {
        choice.kind = ScheduleKind::Predicted;
        choice.whatIf = m_whatIf.whatIf() + WhatIf{choice.whatIf.cores};
    }
    for (std::size_t index = 0; index < m_values.size(); ++index) {
        if (const std::optional<double> value = m_values[index]) {
            choice.kind = ScheduleKind::Simulated;
            schedulerOptionList()[index].set(choice.options, *value);
        }
    }
    for (const ScheduleKind kind :
         {ScheduleKind::Recorded, ScheduleKind::Replay, ScheduleKind::Simulated, ScheduleKind::Predicted}) {
        if (m_kind == nameOf(kind))
            choice.kind = kind;
    }
    return choice;
}

Query AgainstArguments::open(const Query &a, const QueryArguments &common, Time offset) const
{
    Query b{.trace = a.trace, .choice = choiceFrom(a.choice), .options = a.options};
    validate(b.choice.options);
    const std::vector<std::filesystem::path> paths(m_paths.begin(), m_paths.end());
    if (!paths.empty() && paths != a.trace->paths)
        b.trace = loadTrace(paths, common.loadOptions(), common.job());
    b.schedule = makeSchedule(*b.trace, b.choice, common.job());
    printWarnings(warningsAgainst(a, b));
    if (a.range && a.axis() != b.axis())
        printMessage("warning", "The range applies to A only, since one side counts time and the other steps.");
    b = narrowedLike(a, std::move(b), offset);
    if (b.range && b.span().empty() && !a.span().empty())
        printMessage("warning",
                     "The range lies outside B, which lasts " + formatDuration(b.extent().length(), b.axis()) + '.');
    return b;
}

void AgainstArguments::applyTo(PictureRequest &request, const QueryArguments &common,
                               const std::filesystem::path &output) const
{
    common.protectInputs(*request.query.trace, output);
    if (!isGiven()) {
        const Query &a = request.query;
        if (const std::optional<ScheduleChoice> choice = common.savedSecondSchedule(*a.trace))
            request.against = narrowedLike(a,
                                           {.trace = a.trace,
                                            .choice = *choice,
                                            .schedule = makeSchedule(*a.trace, *choice, common.job()),
                                            .options = a.options},
                                           request.timeline.compareOffset);
        return;
    }
    request.against = open(request.query, common, request.timeline.compareOffset);
    common.protectInputs(*request.against->trace, output);
}

} // namespace corelane::cli
