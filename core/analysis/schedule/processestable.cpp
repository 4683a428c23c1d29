#include "core/analysis/profile/samplefilter.h"
#include "core/analysis/schedule/processes.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

Table processesTable(const Query &query, const Job &job)
{
    using Row = ProcessTotals;
    TableBuilder<Row> builder;
    builder.column({"pid", "PID", Unit::Id}, [](const Row &row) { return row.process.pid; })
        .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                [](const Row &row) { return row.process.name; })
        .column({"parent", "Parent", Unit::Id},
                [](const Row &row) { return row.process.parent ? Cell(*row.process.parent) : Cell(); })
        .column({"threads", "Threads"}, [](const Row &row) { return std::ssize(row.threads); });
    if (hasCores(query)) {
        builder
            .column({.name = "cpu_ns", .title = "CPU time", .unit = Unit::Duration, .hasBar = true},
                    [](const Row &row) { return row.running; })
            .column({"runnable_ns", "Runnable", Unit::Duration}, [](const Row &row) { return row.runnable; });
    }
    std::vector<Row> rows = busiestProcesses(query, job);
    if (std::vector<std::int64_t> samples = samplesByThread(query); !samples.empty()) {
        const auto samplesOf =
            [counts = std::make_shared<const std::vector<std::int64_t>>(std::move(samples))](const Row &row) {
                std::int64_t sum = 0;
                for (const ThreadIndex thread : row.threads)
                    sum += (*counts)[thread];
                return sum;
            };
        builder.column({.name = "samples", .title = "Samples", .hasBar = !hasCores(query)}, samplesOf);
        if (!hasCores(query))
            std::ranges::stable_sort(rows, std::greater(), samplesOf);
    }
    builder.column({"command", "Command line", Unit::Text}, [](const Row &row) { return row.process.commandLine; })
        .evidence([](const Row &row) { return Evidence{.threads = row.threads}; });
    Table table = builder.build(std::move(rows));
    if (const auto loose = std::ranges::count(query.trace->threads, std::optional<TargetId>(), &Thread::pid); loose > 0)
        table.notes.push_back("The input gives no process for " + formatCount(loose, "thread")
                              + ", so each has a row of its own, with its tid as the pid.");
    return table;
}

const Registered<TableKind> processesKind({
    .name = "processes",
    .title = "Processes",
    .rowIs = "a process",
    .order = 12,
    .whyUnavailable =
        [](const Query &query) {
            return std::string(query.trace->threads.empty() ? "This input has no processes." : "");
        },
    .make = processesTable,
    .group = TableGroup::Findings,
});

} // namespace
} // namespace corelane
