#include "core/analysis/slices/slicetotals.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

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
                      .build(sliceTotals(query, job));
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
