#include "core/analysis/schedule/totals.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

struct CoreRow {
    std::int64_t id = 0;
    std::int64_t threads = 0;
    RunTotals runs;
    CoreGaps gaps;
    std::vector<CoreStatistic> statistics;
};

CoreRow coreRow(const Query &query, const ScheduleTotals &totals, std::size_t index)
{
    const CoreLane &core = query.schedule->cores[index];
    const Span span = query.span();

    CoreRow row{.id = core.id,
                .threads = totals.threadsOnCore[index],
                .runs = totals.cores[index],
                .gaps = gapsOf(*query.schedule, core, span, timeCovered(core.runs, span))};
    // The scheduler counts these over its whole run, for all threads.
    if (!query.range && !query.threads)
        row.statistics = core.statistics;
    return row;
}

std::string statisticTitle(std::string name)
{
    std::ranges::replace(name, '_', ' ');
    name.front() = char(std::toupper(name.front()));
    return name;
}

void addSwitchColumns(TableBuilder<CoreRow> &table, const std::vector<CoreStatistic> &statistics)
{
    const auto isGiven = [&](std::string_view name) {
        return std::ranges::find(statistics, name, &CoreStatistic::name) != statistics.end();
    };
    if (!isGiven("preempts"))
        table.column({"preempts", "Preempts"}, [](const CoreRow &row) { return row.runs.preempts; });
    if (!isGiven("migrations"))
        table.column({"migrations", "Migrations"}, [](const CoreRow &row) { return row.runs.migrations; });
    for (std::size_t index = 0; index < statistics.size(); ++index) {
        table.column({statistics[index].name, statisticTitle(statistics[index].name)},
                     [index](const CoreRow &row) { return row.statistics[index].value; });
        if (statistics[index].name != "switches")
            continue;
        table.column({"cspki", "Switches per 1000 instructions", Unit::Ratio}, [index](const CoreRow &row) {
            return 1000.0 * double(row.statistics[index].value)
                / double(std::max<std::int64_t>(row.runs.instructions, 1));
        });
    }
}

Table coresTable(const Query &query, const Job &job)
{
    const Schedule &schedule = *query.schedule;
    const ScheduleTotals totals = scheduleTotals(query, job);
    std::vector<CoreRow> rows;
    for (std::size_t index = 0; index < schedule.cores.size(); ++index) {
        job.checkStop();
        rows.push_back(coreRow(query, totals, index));
    }

    // On steps, the share is drmemtrace's: of the steps until the core finished, waits aside.
    const auto busyShare = [length = query.span().length(), axis = schedule.axis](const CoreRow &row) {
        return double(row.runs.busy)
            / double(std::max<Time>(axis == Axis::Steps ? row.runs.busy + row.gaps.idle : length, 1));
    };
    TableBuilder<CoreRow> table;
    table
        .column({.name = "core", .title = "Core", .unit = Unit::Id, .isKey = true},
                [](const CoreRow &row) { return row.id; })
        .column({.name = "busy_ns", .title = "Busy", .unit = Unit::Duration, .hasBar = true},
                [](const CoreRow &row) { return row.runs.busy; })
        .column({"busy_share", "Busy share", Unit::Share}, busyShare)
        .column({"idle", "Idle", Unit::Duration}, [](const CoreRow &row) { return row.gaps.idle; })
        .column({"wait", "Wait", Unit::Duration}, [](const CoreRow &row) { return row.gaps.wait; })
        .column({"unknown", "Unknown", Unit::Duration}, [](const CoreRow &row) { return row.gaps.unknown; })
        .column({"threads", "Threads"}, [](const CoreRow &row) { return row.threads; })
        .column({"runs", "Runs"}, [](const CoreRow &row) { return row.runs.runs; });
    if (schedule.countsInstructions)
        table.column({"instructions", "Instructions"}, [](const CoreRow &row) { return row.runs.instructions; });
    addSwitchColumns(table, rows.front().statistics);
    return table.build(std::move(rows));
}

const Registered<TableKind> coresKind({
    .name = "cores",
    .title = "Cores",
    .rowIs = "a core of the chosen schedule",
    .order = 20,
    .whyUnavailable = whyNoSchedule,
    .make = coresTable,
});

} // namespace
} // namespace corelane
