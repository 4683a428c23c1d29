#include "core/analysis/schedule/latency.h"

#include "core/query/tablekind.h"

namespace corelane {
namespace {

Table latencyTable(const Query &query, const Job &job)
{
    using Row = LatencySummary;
    const std::shared_ptr<const Trace> trace = query.trace;
    std::vector<Row> rows;
    for (ThreadIndex thread = 0; thread < trace->threads.size(); ++thread) {
        job.checkStop();
        if (!query.includes(thread))
            continue;
        if (const std::vector<WakeWait> waits = wakeWaits(query, thread); !waits.empty())
            rows.push_back(summarizeWaits(waits));
    }
    std::ranges::stable_sort(rows, std::greater(), [](const Row &row) { return row.worst.span.length(); });

    const auto threadOf = [trace](const Row &row) -> const Thread & { return trace->threads[row.worst.thread]; };
    TableBuilder<Row> table;
    table
        .column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::ThreadKey},
                [=](const Row &row) { return threadOf(row).tid; })
        .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                [=](const Row &row) { return threadOf(row).name; })
        .column({"wakes", "Wakes"}, [](const Row &row) { return row.wakes; })
        .column({"total_ns", "Total", Unit::Duration}, [](const Row &row) { return row.total; })
        .column({"p50_ns", "Median", Unit::Duration}, [](const Row &row) { return row.median; })
        .column({"p90_ns", "90%", Unit::Duration}, [](const Row &row) { return row.p90; })
        .column({"p99_ns", "99%", Unit::Duration}, [](const Row &row) { return row.p99; })
        .column({.name = "max_ns", .title = "Worst", .unit = Unit::Duration, .hasBar = true},
                [](const Row &row) { return row.worst.span.length(); })
        .column({"max_start", "Worst at", Unit::Instant}, [](const Row &row) { return row.worst.span.begin; })
        .column({"max_waker", "Woken by", Unit::Id},
                [trace](const Row &row) {
                    return row.worst.waker == noThread ? Cell() : Cell(trace->threads[row.worst.waker].tid);
                })
        .evidence([](const Row &row) { return evidenceOf(row.worst); });
    return table.build(std::move(rows));
}

const Registered<TableKind> latencyKind({
    .name = "latency",
    .title = "Latency",
    .rowIs = "a thread's waits from a wake to its next run",
    .order = 42,
    .whyUnavailable = whyNoWakes,
    .make = latencyTable,
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
