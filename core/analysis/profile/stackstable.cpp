#include "core/analysis/profile/queryprofile.h"
#include "core/query/tablekind.h"
#include "core/trace/stacktotals.h"

#include <fmt/format.h>

namespace corelane {
namespace {

Table stacksTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    // A heap profile's contexts stay apart even where they look the same.
    std::vector<StackTotal> rows = query.trace->heap ? stackTotals(*profile) : distinctStackTotals(*profile, job);
    std::ranges::stable_sort(rows, std::greater(), &StackTotal::value);

    const auto framesOf = [profile](const StackTotal &row) {
        CellList names;
        for (const std::string_view name : frameNames(*profile, row.stack))
            names.emplace_back(std::string(name));
        return names;
    };
    const auto addressesOf = [profile](const StackTotal &row) {
        CellList addresses;
        for (const std::uint32_t location : profile->stacks[row.stack])
            addresses.emplace_back(fmt::format("{:#x}", profile->locations[location].address));
        return addresses;
    };
    TableBuilder<StackTotal> builder;
    const Unit unit = valueUnitOf(*profile);
    if (profile->hasPeriods) {
        builder.column({"value", "Samples"}, [](const StackTotal &row) { return row.count; })
            .column({.name = "period", .title = profile->name, .unit = unit, .hasBar = true},
                    [](const StackTotal &row) { return row.value; })
            .column({"event", "Event", Unit::Text}, [profile](const StackTotal & /*row*/) { return profile->name; });
    } else {
        builder.column({.name = "value", .title = "Value", .unit = unit, .hasBar = true},
                       [](const StackTotal &row) { return row.value; });
    }
    builder.column({.name = "frames", .title = "Frames, leaf first", .unit = Unit::Text, .isKey = true}, framesOf)
        .evidence([profile](const StackTotal &row) {
            const std::vector<std::string_view> names = frameNames(*profile, row.stack);
            return Evidence{.name = std::string(names.empty() ? "" : names.front())};
        });
    if (profile->hasAddresses)
        builder.column({"addresses", "Addresses", Unit::Text}, addressesOf);
    Table table = builder.build(std::move(rows));
    table.notes = profileNotes(query, *profile);
    return table;
}

const Registered<TableKind> stacksKind({
    .name = "stacks",
    .title = "Stacks",
    .rowIs = "a distinct call stack",
    .order = 56,
    .whyUnavailable = whyNoProfile,
    .make = stacksTable,
    // The flame graph shows them better.
    .inReports = TableKind::InReports::Never,
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
