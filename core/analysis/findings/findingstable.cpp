#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/processes.h"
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
            .column({"gain", "Predicted gain", Unit::Share},
                    [](const RankedFinding &row) { return row.gain ? Cell(*row.gain) : Cell(); })
            .column({"start", "Start", Unit::Instant}, [=](const RankedFinding &row) { return exampleOf(row).begin; })
            .column({"end", "End", Unit::Instant}, [=](const RankedFinding &row) { return exampleOf(row).end; })
            .column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::Thread}, tidOf)
            .column({"function", "Function", Unit::Text}, [](const RankedFinding &row) { return row.evidence.name; })
            .column({.name = "object", .title = "Object", .unit = Unit::Text, .isKey = true},
                    [](const RankedFinding &row) { return row.object; })
            .column({"file", "File", Unit::Text}, [](const RankedFinding &row) { return row.file; })
            .column({"line", "Line", Unit::Id},
                    [](const RankedFinding &row) { return row.line == 0 ? Cell() : Cell(std::int64_t(row.line)); })
            .column({"text", "Finding", Unit::Text}, [](const RankedFinding &row) { return row.text; })
            .evidence([](const RankedFinding &row) {
                Evidence evidence = row.evidence;
                const bool isAboutLock = row.kind == FindingKind::Contention || row.kind == FindingKind::Deadlock
                    || row.kind == FindingKind::Spinning;
                evidence.lock = isAboutLock ? row.object : "";
                evidence.change = row.change;
                return evidence;
            })
            .build(std::move(rows));
    table.notes = caveatsOf(*query.schedule);
    if (table.rowCount == 0)
        table.notes.emplace(table.notes.begin(), noFindingsText);
    if (isWholeSystem(query))
        table.notes.emplace_back(wholeSystemNote);
    return table;
}

const Registered<TableKind> findingsKind({
    .name = "findings",
    .title = "Findings",
    .rowIs = "a cause of lost core time",
    .order = 2,
    .whyUnavailable = whyNoSchedule,
    .make = findingsTable,
    .mayBeEmpty = true,
    // A report opens with them.
    .inReports = TableKind::InReports::Never,
    .comparedColumns = {"kind", "share", "text"},
    .tabColumns = {"kind", "share", "gain", "text"},
    .group = TableGroup::Findings,
});

} // namespace
} // namespace corelane
