#include "core/query/tablekind.h"

#include "core/base/error.h"
#include "core/trace/prediction.h"

#include <fmt/format.h>

namespace corelane {

Table makeTable(const TableKind &kind, const Query &query, const Job &job)
{
    if (std::string reason = kind.whyUnavailable(query); !reason.empty())
        return {.notes = {std::move(reason)}};
    Table table = kind.make(query, job);
    if (table.axis == Axis::Nanoseconds && !kind.isOnOwnClock)
        table.axis = query.axis();
    table.origin = query.extent().begin;
    if (query.schedule && query.schedule->prediction) {
        for (const std::string &note : query.schedule->prediction->notes) {
            if (std::ranges::find(table.notes, note) == table.notes.end())
                table.notes.push_back(note);
        }
    }
    std::string why;
    if ((query.range && query.span().empty()) || (query.threads && query.threads->empty()))
        why = titleOf(*query.trace) + " has none of the chosen time or threads";
    else if (table.rowCount == 0 && !kind.mayBeEmpty)
        why = titleOf(*query.trace) + " gives no rows";
    for (Column &column : table.columns)
        column.whyNoData = why;
    return table;
}

Table makeTable(std::string_view name, const Query &query, const Job &job)
{
    const TableKind *kind = Registered<TableKind>::find(name);
    if (!kind)
        throw UsageError(fmt::format("There is no table \"{}\". Choose one of: {}.", name,
                                     fmt::join(Registered<TableKind>::names(), ", ")));
    return makeTable(*kind, query, job);
}

bool hasCores(const Query &query)
{
    return query.schedule && !query.schedule->cores.empty();
}

std::string whyNoSchedule(const Query &query)
{
    if (hasCores(query))
        return {};
    if (query.trace->schedulingEvents)
        return "This trace does not say which CPUs ran it. Simulate a schedule instead, for example with --schedule "
               "simulated --cores 4.";
    if (!query.trace->profiles.empty() && query.trace->threads.empty())
        return "This input is a profile with no context switches, so it cannot show what ran on each core. See its "
               "stacks with: corelane export flamegraph. For cores: corelane record -- COMMAND";
    return "This input has no context switches, so it cannot show what ran on each core. "
           "Record them with: corelane record -- COMMAND";
}

} // namespace corelane
