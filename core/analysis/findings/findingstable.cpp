#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/criticalpath.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

struct RankedFinding : Finding {
    std::int64_t rank = 0;
};

Table findingsTable(const Query &query, const Job &job)
{
    std::vector<RankedFinding> rows;
    for (Finding &finding : findingsOf(query, job))
        rows.push_back({std::move(finding), std::ssize(rows) + 1});
    const auto tidOf = [trace = query.trace](const RankedFinding &row) {
        return row.thread == noThread ? Cell() : Cell(trace->threads[row.thread].tid);
    };
    const auto exampleOf = [](const RankedFinding &row) { return row.evidence.span.value_or(Span()); };
    Table table =
        TableBuilder<RankedFinding>()
            .column({"rank", "Rank", Unit::Id}, [](const RankedFinding &row) { return row.rank; })
            .column({.name = "kind", .title = "Kind", .unit = Unit::Text, .isKey = true},
                    [](const RankedFinding &row) { return std::string(nameOf(row.kind)); })
            .column({.name = "share", .title = "Share", .unit = Unit::Share, .hasBar = true},
                    [](const RankedFinding &row) { return row.share; })
            .column({"start", "Start", Unit::Instant}, [=](const RankedFinding &row) { return exampleOf(row).begin; })
            .column({"end", "End", Unit::Instant}, [=](const RankedFinding &row) { return exampleOf(row).end; })
            .column({"tid", "TID", Unit::Id}, tidOf)
            .column({"function", "Function", Unit::Text}, [](const RankedFinding &row) { return row.evidence.name; })
            .column({"text", "Finding", Unit::Text}, [](const RankedFinding &row) { return row.text; })
            .evidence([](const RankedFinding &row) { return row.evidence; })
            .build(std::move(rows));
    table.notes = caveatsOf(*query.schedule);
    if (table.rowCount == 0)
        table.notes.emplace(table.notes.begin(), noFindingsText);
    return table;
}

Table accountTable(const Query &query, const Job &job)
{
    const Account account = accountOf(query, job);
    const CauseTotals totals = account.totals;
    const auto coreTime = [totals](Cause cause) {
        return totals[cause] <= INT64_MAX ? Cell(std::int64_t(totals[cause])) : Cell(double(totals[cause]));
    };
    const auto detail = [blocked = describeBlocked(account)](Cause cause) {
        return cause == Cause::Blocked ? blocked : std::string();
    };
    Table table =
        TableBuilder<Cause>()
            .column({.name = "cause", .title = "Cause", .unit = Unit::Text, .isKey = true},
                    [](Cause cause) { return std::string(nameOf(cause)); })
            .column({.name = "core_ns", .title = "Core time", .unit = Unit::Duration, .hasBar = true}, coreTime)
            .column({"share", "Share", Unit::Share}, [totals](Cause cause) { return totals.share(cause); })
            .column({"cores", "Cores", Unit::Ratio}, [totals](Cause cause) { return totals.cores(cause); })
            .column({"detail", "Detail", Unit::Text}, detail)
            .build({allCauses.begin(), allCauses.end()});
    table.notes = caveatsOf(*query.schedule);
    return table;
}

Table criticalPathTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Trace> trace = query.trace;
    Table table =
        TableBuilder<PathStretch>()
            .column({"tid", "TID", Unit::Id}, [=](const PathStretch &row) { return trace->threads[row.thread].tid; })
            .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                    [=](const PathStretch &row) { return trace->threads[row.thread].name; })
            .column({.name = "state", .title = "State", .unit = Unit::Text, .isKey = true},
                    [](const PathStretch &row) { return std::string(nameOf(row.state)); })
            .column({"start", "Start", Unit::Instant}, [](const PathStretch &row) { return row.span.begin; })
            .column({"end", "End", Unit::Instant}, [](const PathStretch &row) { return row.span.end; })
            .column({.name = "length", .title = "Length", .unit = Unit::Duration, .hasBar = true},
                    [](const PathStretch &row) { return row.span.length(); })
            .evidence([](const PathStretch &row) { return Evidence{.span = row.span, .threads = {row.thread}}; })
            .build(criticalPathOf(query, job));
    const Schedule &schedule = *query.schedule;
    table.notes = caveatsOf(schedule);
    if (!schedule.wakersInferred && (!schedule.recordsWakes || schedule.kind != ScheduleKind::Recorded))
        table.notes.emplace_back("Where it is not known who woke a thread, the path stays on that thread.");
    return table;
}

const Registered<TableKind> findingsKind({
    .name = "findings",
    .title = "Findings",
    .rowIs = "a cause of lost core time",
    .order = 2,
    .lacks = lacksSchedule,
    .make = findingsTable,
    // A report opens with them.
    .inReports = TableKind::InReports::Never,
    .comparedColumns = {"kind", "share", "text"},
});

const Registered<TableKind> accountKind({
    .name = "account",
    .title = "Account",
    .rowIs = "a use of core time; the rows sum to cores x span",
    .order = 4,
    .lacks = lacksSchedule,
    .make = accountTable,
});

const Registered<TableKind> criticalPathKind({
    .name = "critical-path",
    .title = "Critical path",
    .rowIs = "a stretch of the wake-up chain that ends the range",
    .order = 44,
    .lacks = lacksSchedule,
    .make = criticalPathTable,
    .inReports = TableKind::InReports::UnlessComparing,
});

} // namespace
} // namespace corelane
