#include "app/cli/schedulearguments.h"

#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/query/tablekind.h"
#include "core/scheduler/optionlist.h"
#include "views/export/picture.h"

#include <QRegularExpression>
#include <fmt/format.h>

namespace corelane::cli {
namespace {

constexpr const char *simulationGroup = "DynamoRIO's scheduler (each implies --schedule simulated)";
constexpr const char *predictionGroup = "What if (each implies --schedule predicted)";

void addSchedulerOption(CLI::App &parser, const SchedulerOption &option, SchedulerOptions &values)
{
    const std::string flag(option.flag);
    const std::string help = fmt::format("{} (default: {})", option.help, option.valueIn({}));
    CLI::Option *added = nullptr;
    if (const auto *whole = std::get_if<SchedulerOption::Whole>(&option.member))
        added = parser.add_option(flag, values.**whole, help)->option_text("N");
    else if (const auto *real = std::get_if<SchedulerOption::Real>(&option.member))
        added = parser.add_option(flag, values.**real, help)->option_text("X");
    else
        added =
            parser.add_flag(flag, values.*std::get<SchedulerOption::Switch>(option.member), std::string(option.help));
    added->group(simulationGroup);
}

void parsePriority(const std::string &text, SchedulerOptions &options)
{
    static const QRegularExpression form(R"(^(\d{1,18})=([-+]?\d{1,9})$)");
    const QRegularExpressionMatch match = form.match(QString::fromStdString(text));
    if (!match.hasMatch())
        throw UsageError(fmt::format("--priority takes TID=N, such as 4711=2, not \"{}\".", text));
    options.priorities[match.captured(1).toLongLong()] = match.captured(2).toInt();
}

void parseBinding(const std::string &text, SchedulerOptions &options)
{
    static const QRegularExpression form(R"(^(\d{1,18})=(.+)$)");
    const QRegularExpressionMatch match = form.match(QString::fromStdString(text));
    if (!match.hasMatch())
        throw UsageError(fmt::format("--bind takes TID=CORE,..., such as 4711=0,2-3, not \"{}\".", text));
    options.bindings[match.captured(1).toLongLong()] = parseCoreList(match.captured(2).toStdString());
}

bool hasSimulationOption(const CLI::App &parser)
{
    return std::ranges::any_of(parser.parse_order(),
                               [](const CLI::Option *option) { return option->get_group() == simulationGroup; });
}

/// Whether the table or chart that the command names is the sweep, which makes its own schedules.
bool namesSweep(const CLI::App &parser)
{
    return std::ranges::any_of(parser.parse_order(), [](const CLI::Option *option) {
        const auto sweeps = [](const auto *kind) { return kind && kind->sweepsCores; };
        return (option->get_name() == "NAME" && sweeps(Registered<TableKind>::find(option->results().front())))
            || (option->get_name() == "VIEW" && sweeps(Registered<PictureKind>::find(option->results().front())));
    });
}

} // namespace

void WhatIfArguments::addTo(CLI::App &parser, const std::string &suffix, const std::string &group)
{
    parser
        .add_option("--faster" + suffix, m_faster,
                    "Divide the time in a function and what it calls, sleeps included; may repeat")
        ->allow_extra_args(false)
        ->option_text("FUNCTION=FACTOR")
        ->group(group);
    parser.add_option("--without-lock" + suffix, m_locks, "Let no thread wait for that lock; may repeat")
        ->allow_extra_args(false)
        ->option_text("LOCK")
        ->group(group);
}

WhatIf WhatIfArguments::whatIf() const
{
    WhatIf whatIf{.withoutLocks = m_locks};
    for (const std::string &text : m_faster) {
        const std::size_t sign = text.rfind('=');
        const double factor =
            sign == std::string::npos ? 0 : QByteArray::fromStdString(text.substr(sign + 1)).toDouble();
        if (sign == 0 || !(factor >= Speedup::leastFactor))
            throw UsageError(
                fmt::format("--faster takes FUNCTION=FACTOR with a factor of at least {}, such as parse=2, not \"{}\".",
                            Speedup::leastFactor, text));
        whatIf.faster.push_back({text.substr(0, sign), factor});
    }
    return whatIf;
}

void ScheduleArguments::addTo(CLI::App &parser)
{
    m_parser = &parser;
    parser
        .add_option("--schedule", m_kind,
                    "Which schedule to show (default: recorded). Replay and simulated need a drmemtrace")
        ->check(CLI::IsMember({"recorded", "replay", "simulated", "predicted"}))
        ->option_text("recorded|replay|simulated|predicted")
        ->group("Schedule");
    parser
        .add_option("--cores", m_cores,
                    "Cores (default: as recorded; 4 if simulated). A sweep takes a list, such as 1,2,4,8")
        ->take_last()
        ->option_text("N")
        ->group(predictionGroup);
    m_whatIf.addTo(parser, "", predictionGroup);
    for (const SchedulerOption &option : schedulerOptionList())
        addSchedulerOption(parser, option, m_options);
    parser.add_option("--priority", m_priorities, "A higher priority runs first (default: 0); may repeat")
        ->allow_extra_args(false)
        ->option_text("TID=N")
        ->group(simulationGroup);
    parser.add_option("--bind", m_bindings, "The cores that a thread may run on; may repeat")
        ->allow_extra_args(false)
        ->option_text("TID=CORE,...")
        ->group(simulationGroup);
}

void ScheduleArguments::applyTo(Query &query) const
{
    if (!m_parser)
        return;
    SchedulerOptions &options = query.choice.options;
    options = m_options;
    for (const std::string &text : m_priorities)
        parsePriority(text, options);
    for (const std::string &text : m_bindings)
        parseBinding(text, options);
    const std::vector<std::int64_t> counts =
        m_parser->count("--cores") > 0 ? parseCoreList(m_cores) : std::vector<std::int64_t>();
    for (const std::int64_t count : counts)
        validate({.cores = count});
    if (!counts.empty())
        options.cores = std::ranges::max(counts);

    const bool simulates = m_kind == "simulated" || (m_kind.empty() && hasSimulationOption(*m_parser));
    if (m_whatIf.isGiven() && (simulates || (!m_kind.empty() && m_kind != "predicted")))
        throw UsageError("--faster and --without-lock make a prediction, so they go with no other schedule, and with "
                         "none of the scheduler's options.");
    query.choice.whatIf = m_whatIf.whatIf();
    query.options.sweepSimulates = simulates;
    query.options.sweepStopsEarly = m_parser->count("--exit-if-fraction-left") > 0;
    const bool isSweep = namesSweep(*m_parser);
    if (!isSweep)
        validate(options);
    if (!isSweep && counts.size() > 1 && m_parser->get_name() != "report")
        throw UsageError("Only a sweep takes several core counts. Give --cores one, or use: corelane table sweep");
    if (isSweep || counts.size() > 1)
        query.options.sweepCores = counts;
    else if (!counts.empty())
        query.choice.whatIf.cores = counts.front();

    if (simulates && !isSweep && (counts.size() <= 1 || !m_kind.empty()))
        query.choice.kind = ScheduleKind::Simulated;
    else if (m_kind == "replay" && !isSweep)
        query.choice.kind = ScheduleKind::Replay;
    else if (m_kind == "predicted" || (m_kind.empty() && !simulates && query.choice.whatIf != WhatIf()))
        query.choice.kind = ScheduleKind::Predicted;
    const bool usesCores = simulates || query.choice.kind == ScheduleKind::Predicted;
    if ((hasSimulationOption(*m_parser) && !simulates) || (query.choice.whatIf.cores > 0 && !usesCores))
        printMessage("warning", fmt::format("The simulation's options have no effect on --schedule {}.", m_kind));
}

} // namespace corelane::cli
