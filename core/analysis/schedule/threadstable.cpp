#include "core/analysis/profile/samplefilter.h"
#include "core/analysis/schedule/totals.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

struct ThreadRow {
    ThreadIndex index = 0;
    const Thread *thread = nullptr;
    RunTotals runs;
    Time runnable = 0;
};

void addInstructionColumns(TableBuilder<ThreadRow> &table, const Query &query)
{
    // Loads and stores are kept only as totals, so a part of the trace has none to show.
    if (query.range && hasCores(query)) {
        table.column({"instructions", "Instructions"}, [](const ThreadRow &row) { return row.runs.instructions; });
        return;
    }
    const auto total = [](std::int64_t ThreadTotals::*member) {
        return [member](const ThreadRow &row) { return row.thread->totals.value_or(ThreadTotals()).*member; };
    };
    table.column({"instructions", "Instructions"}, total(&ThreadTotals::instructions))
        .column({"loads", "Loads"}, total(&ThreadTotals::loads))
        .column({"stores", "Stores"}, total(&ThreadTotals::stores));
}

Table threadsTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Trace> trace = query.trace;
    const bool hasRuns = hasCores(query);
    const ScheduleTotals totals = scheduleTotals(query, job);
    std::vector<ThreadRow> rows;
    for (ThreadIndex index = 0; index < trace->threads.size(); ++index) {
        job.checkStop();
        if (query.includes(index))
            rows.push_back({index, &trace->threads[index], totals.threads[index],
                            hasRuns ? runnableTime(*query.schedule, index, query.span()) : 0});
    }

    TableBuilder<ThreadRow> table;
    table
        .column({"pid", "PID", Unit::Id},
                [](const ThreadRow &row) { return row.thread->pid ? Cell(*row.thread->pid) : Cell(); })
        .column({.name = "tid", .title = "TID", .unit = Unit::Id, .role = ColumnRole::ThreadKey},
                [](const ThreadRow &row) { return row.thread->tid; })
        .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                [](const ThreadRow &row) { return row.thread->name; });
    if (hasRuns) {
        table
            .column({.name = "cpu_ns", .title = "CPU time", .unit = Unit::Duration, .hasBar = true},
                    [](const ThreadRow &row) { return row.runs.busy; })
            .column({"runnable_ns", "Runnable", Unit::Duration}, [](const ThreadRow &row) { return row.runnable; })
            .column({"runs", "Runs"}, [](const ThreadRow &row) { return row.runs.runs; })
            .column({"preempts", "Preempted"}, [](const ThreadRow &row) { return row.runs.preempts; })
            .column({"migrations", "Migrations"}, [](const ThreadRow &row) { return row.runs.migrations; });
    }
    const std::vector<std::int64_t> samples = samplesByThread(query);
    if (!samples.empty()) {
        table.column({.name = "samples", .title = "Samples", .hasBar = !hasRuns},
                     [samples](const ThreadRow &row) { return samples[row.index]; });
    }
    if (std::ranges::any_of(trace->threads, [](const Thread &thread) { return thread.totals.has_value(); }))
        addInstructionColumns(table, query);
    // This column's copy of `trace` also keeps the rows' pointers valid.
    table
        .column({"job", "Job", Unit::Text},
                [trace](const ThreadRow &row) { return trace->targets.pathName(row.thread->job); })
        .evidence([](const ThreadRow &row) { return Evidence{.threads = {row.index}}; });
    std::ranges::stable_sort(rows, std::greater(), [&](const ThreadRow &row) {
        return hasRuns || samples.empty() ? row.runs.busy : samples[row.index];
    });
    Table result = table.build(std::move(rows));
    if (query.range && !hasRuns && samples.empty())
        result.notes.emplace_back("Without a schedule the range does not apply.");
    return result;
}

const Registered<TableKind> threadsKind({
    .name = "threads",
    .title = "Threads",
    .rowIs = "a thread",
    .order = 10,
    .whyUnavailable =
        [](const Query &query) {
            return std::string(query.trace->threads.empty() ? "This input has no threads." : "");
        },
    .make = threadsTable,
});

} // namespace
} // namespace corelane
