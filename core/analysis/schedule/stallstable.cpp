#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/stalls.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

Table stallsTable(const Query &query, const Job &job)
{
    const auto shared = std::make_shared<const Query>(query);
    const auto threadOf = [shared](const Stall &row) -> const Thread & { return shared->trace->threads[row.thread]; };
    const auto detail = [shared](const Stall &row) { return detailOf(*shared, row); };
    TableBuilder<Stall> builder;
    const auto addThread = [&](const std::string &name, const std::string &title, ThreadIndex StallDetail::*member) {
        const auto other = [=](const Stall &row) {
            const ThreadIndex thread = detail(row).*member;
            return thread == noThread ? nullptr : &shared->trace->threads[thread];
        };
        builder
            .column({name + "_name", title, Unit::Text},
                    [=](const Stall &row) { return other(row) ? Cell(other(row)->name) : Cell(); })
            .column({name, title + " TID", Unit::Id},
                    [=](const Stall &row) { return other(row) ? Cell(other(row)->tid) : Cell(); });
    };
    builder
        .column(
            {.name = "length", .title = "Length", .unit = Unit::Duration, .hasBar = true, .role = ColumnRole::Length},
            [](const Stall &row) { return row.span.length(); })
        .column({"pid", "PID", Unit::Id},
                [=](const Stall &row) { return threadOf(row).pid ? Cell(*threadOf(row).pid) : Cell(); })
        .column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::ThreadKey},
                [=](const Stall &row) { return threadOf(row).tid; })
        .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                [=](const Stall &row) { return threadOf(row).name; })
        .column({.name = "state", .title = "State", .unit = Unit::Text, .isKey = true},
                [shared](const Stall &row) {
                    const ThreadState state = shared->schedule->threads[row.thread][row.change].state;
                    return std::string(nameOf(state == ThreadState::Runnable ? state : ThreadState::Blocked));
                })
        .column({.name = "slices", .title = "In slices", .unit = Unit::Text, .isOutermostFirst = true},
                [=](const Stall &row) {
                    const std::vector<std::string> names = detail(row).slices;
                    return CellList(names.begin(), names.end());
                });
    addThread("waker", "Woken by", &StallDetail::waker);
    addThread("ran_instead", "Ran instead", &StallDetail::ranInstead);
    builder.column({"cause", "Blocked in", Unit::Text}, [=](const Stall &row) { return detail(row).cause; })
        .column({"start", "Start", Unit::Instant}, [](const Stall &row) { return row.span.begin; })
        .column({"end", "End", Unit::Instant}, [](const Stall &row) { return row.span.end; })
        .evidence([=](const Stall &row) {
            Evidence evidence{.span = row.span, .threads = {row.thread}};
            const StallDetail known = detail(row);
            if (const ThreadIndex other = known.isRunnable ? known.ranInstead : known.waker; other != noThread)
                evidence.threads.push_back(other);
            return evidence;
        });
    Table table = builder.build(longestStalls(query, job));
    table.notes = caveatsOf(*query.schedule);
    return table;
}

const Registered<TableKind> stallsKind({
    .name = "stalls",
    .title = "Stalls",
    .rowIs = "a stretch in which a thread was runnable, or blocked inside a slice",
    .order = 40,
    .whyUnavailable = whyNoSchedule,
    .make = stallsTable,
    .mayBeEmpty = true,
    .inReports = TableKind::InReports::UnlessComparing,
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
