#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/criticalpath.h"
#include "core/analysis/schedule/processes.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

Table criticalPathTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Trace> trace = query.trace;
    Table table =
        TableBuilder<PathStretch>()
            .column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::ThreadKey},
                    [=](const PathStretch &row) { return trace->threads[row.thread].tid; })
            .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                    [=](const PathStretch &row) { return trace->threads[row.thread].name; })
            .column({.name = "state", .title = "State", .unit = Unit::Text, .isKey = true},
                    [](const PathStretch &row) { return std::string(nameOf(row.state)); })
            .column({"start", "Start", Unit::Instant}, [](const PathStretch &row) { return row.span.begin; })
            .column({"end", "End", Unit::Instant}, [](const PathStretch &row) { return row.span.end; })
            .column({.name = "length",
                     .title = "Length",
                     .unit = Unit::Duration,
                     .hasBar = true,
                     .role = ColumnRole::Length},
                    [](const PathStretch &row) { return row.span.length(); })
            .column({"command", "Command line", Unit::Text},
                    [trace, processes = processesOfThreads(*trace)](const PathStretch &row) {
                        return processes[row.thread] ? processes[row.thread]->commandLine : std::string();
                    })
            .evidence([](const PathStretch &row) { return Evidence{.span = row.span, .threads = {row.thread}}; })
            .build(criticalPathOf(query, job));
    const Schedule &schedule = *query.schedule;
    table.notes = caveatsOf(schedule);
    if (!schedule.wakersInferred && !schedule.hasHandovers && !schedule.prediction
        && (!schedule.recordsWakes || schedule.kind != ScheduleKind::Recorded))
        table.notes.emplace_back(
            "Without a wake-up, the path follows a child's exit or else stays on the waiting thread.");
    return table;
}

const Registered<TableKind> criticalPathKind({
    .name = "critical-path",
    .title = "Critical path",
    .rowIs = "a stretch of the wake-up chain that ends the range",
    .order = 44,
    .whyUnavailable = whyNoSchedule,
    .make = criticalPathTable,
    .inReports = TableKind::InReports::UnlessComparing,
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
