#include "core/analysis/slices/slicetotals.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"
#include <fmt/format.h>

namespace corelane {
namespace {

std::string noteOnUnended(const std::vector<SliceTotals> &totals, const Slices &slices)
{
    std::int64_t count = 0;
    std::string_view example;
    for (const SliceTotals &row : totals) {
        if (count == 0)
            example = slices.names[row.name];
        count += row.unended;
    }
    return count == 0 ? ""
                      : fmt::format("Slices that did not end count until the trace ends: {}, such as {}.",
                                    formatCount(count), example);
}

Table slicesTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Slices> slices = query.events().slices;
    const auto locate = [slices, hasPlace = slicesAreOnAxis(query)](const SliceTotals &row) {
        Evidence evidence{.name = slices->names[row.name]};
        if (hasPlace)
            evidence.span = row.longest.span;
        if (row.longest.thread != noThread)
            evidence.threads = {row.longest.thread};
        return evidence;
    };
    std::vector<SliceTotals> totals = sliceTotals(query, job);
    const std::string unended = slices ? noteOnUnended(totals, *slices) : "";
    Table table = TableBuilder<SliceTotals>()
                      .column({.name = "name", .title = "Name", .unit = Unit::Text, .isKey = true},
                              [slices](const SliceTotals &row) { return slices->names[row.name]; })
                      .column({"calls", "Calls"}, [](const SliceTotals &row) { return row.calls; })
                      .column({.name = "total_ns", .title = "Total", .unit = Unit::Duration, .hasBar = true},
                              [](const SliceTotals &row) { return row.total; })
                      .column({.name = "self_ns", .title = "Self", .unit = Unit::Duration, .hasBar = true},
                              [](const SliceTotals &row) { return row.self; })
                      .column({"longest_ns", "Longest", Unit::Duration},
                              [](const SliceTotals &row) { return row.longest.span.length(); })
                      .evidence(locate)
                      .build(std::move(totals));
    if (!unended.empty())
        table.notes.push_back(unended);
    if (std::string note = sliceRangeNote(query); !note.empty())
        table.notes.push_back(std::move(note));
    return table;
}

const Registered<TableKind> slicesKind({
    .name = "slices",
    .title = "Slices",
    .rowIs = "a phase or region name",
    .order = 48,
    .whyUnavailable = whyNoSlices,
    .make = slicesTable,
    .isOnOwnClock = true,
    .rowsAreNames = true,
    .group = TableGroup::Slices,
});

} // namespace
} // namespace corelane
