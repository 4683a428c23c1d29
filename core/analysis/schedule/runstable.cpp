#include "core/analysis/schedule/totals.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

/// Eight bytes, as there can be tens of millions.
struct RunRow {
    std::uint32_t core = 0;
    std::uint32_t index = 0;
};

std::vector<RunRow> runRows(const Query &query, const Job &job)
{
    std::vector<RunRow> rows;
    for (std::uint32_t core = 0; core < query.schedule->cores.size(); ++core) {
        job.checkStop();
        const std::vector<Run> &runs = query.schedule->cores[core].runs;
        for (const Run &run : overlapping(runs, query.window())) {
            if (query.includes(run.thread))
                rows.push_back({core, std::uint32_t(&run - runs.data())});
        }
    }
    return rows;
}

Table runsTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Schedule> schedule = query.schedule;
    const std::shared_ptr<const Trace> trace = query.trace;
    const Span window = query.window();
    const auto runAt = [schedule](RunRow row) -> const Run & { return schedule->cores[row.core].runs[row.index]; };
    const auto spanAt = [=](RunRow row) { return runAt(row).span.clippedTo(window); };

    TableBuilder<RunRow> table;
    table
        .column({.name = "core", .title = "Core", .unit = Unit::Id, .isKey = true},
                [=](RunRow row) { return schedule->cores[row.core].id; })
        .column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::Thread},
                [=](RunRow row) { return trace->threads[runAt(row).thread].tid; })
        .column({"name", "Name", Unit::Text}, [=](RunRow row) { return trace->threads[runAt(row).thread].name; })
        .column({"start", "Start", Unit::Instant}, [=](RunRow row) { return spanAt(row).begin; })
        .column({"end", "End", Unit::Instant}, [=](RunRow row) { return spanAt(row).end; })
        .column({.name = "length", .title = "Length", .unit = Unit::Duration, .role = ColumnRole::Length},
                [=](RunRow row) { return spanAt(row).length(); });
    if (schedule->countsInstructions) {
        table.column({"instructions", "Instructions"}, [=](RunRow row) {
            return instructionsWithin(schedule->cores[row.core], row.index, window).count;
        });
    }
    table.column({"reason", "Ended by", Unit::Text}, [=](RunRow row) { return std::string(nameOf(runAt(row).reason)); })
        .evidence([=](RunRow row) { return Evidence{.span = runAt(row).span, .threads = {runAt(row).thread}}; });
    return table.build(runRows(query, job));
}

const Registered<TableKind> runsKind({
    .name = "runs",
    .title = "Runs",
    .rowIs = "one stay of a thread on a core",
    .order = 30,
    .whyUnavailable = whyNoSchedule,
    .make = runsTable,
    .inReports = TableKind::InReports::UnlessComparing,
});

} // namespace
} // namespace corelane
