#include "core/query/tablekind.h"

namespace corelane {
namespace {

struct SyscallRow {
    std::int64_t number = 0;
    std::string name;
    std::int64_t calls = 0;
    std::vector<ThreadIndex> threads;
};

Table syscallsTable(const Query &query, const Job &job)
{
    // Workloads of different architectures give one number different names.
    std::map<std::pair<std::int64_t, std::string_view>, SyscallRow> byCall;
    for (const SyscallTally &tally : query.trace->syscalls) {
        job.checkStop();
        if (!query.includes(tally.thread))
            continue;
        SyscallRow &row =
            byCall.try_emplace({tally.number, tally.name}, SyscallRow{tally.number, tally.name}).first->second;
        row.calls += tally.calls;
        row.threads.push_back(tally.thread);
    }
    std::vector<SyscallRow> rows;
    rows.reserve(byCall.size());
    for (auto &[call, row] : byCall)
        rows.push_back(std::move(row));
    std::ranges::stable_sort(rows, std::greater(), &SyscallRow::calls);

    Table table = TableBuilder<SyscallRow>()
                      .column({"number", "Number", Unit::Id}, [](const SyscallRow &row) { return row.number; })
                      .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                              [](const SyscallRow &row) { return row.name; })
                      .column({.name = "calls", .title = "Calls", .hasBar = true},
                              [](const SyscallRow &row) { return row.calls; })
                      .column({"threads", "Threads"}, [](const SyscallRow &row) { return std::ssize(row.threads); })
                      .evidence([](const SyscallRow &row) { return Evidence{.threads = row.threads}; })
                      .build(std::move(rows));
    if (query.range)
        table.notes.emplace_back("System calls are counted over the whole trace, not only the range.");
    return table;
}

std::string whyNoSyscalls(const Query &query)
{
    return query.trace->syscalls.empty()
        ? "This input has no system call numbers. A drmemtrace from DynamoRIO 10 or later does."
        : "";
}

const Registered<TableKind> syscallsKind({
    .name = "syscalls",
    .title = "Syscalls",
    .rowIs = "a system call",
    .order = 40,
    .whyUnavailable = whyNoSyscalls,
    .make = syscallsTable,
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
