#include "core/analysis/profile/queryprofile.h"
#include "core/query/tablekind.h"

#include <map>

namespace corelane {
namespace {

Table labelsTable(const Query &query, const Job &job)
{
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    std::vector<std::int64_t> totalOfSet(profile->labelSets.size());
    for (std::size_t index = 0; index < profile->sampleLabels.size(); ++index)
        totalOfSet[profile->sampleLabels[index]] += profile->samples[index].value;
    std::map<SampleLabel, std::int64_t> totals;
    for (std::size_t set = 0; set < totalOfSet.size(); ++set) {
        for (const SampleLabel &label : profile->labelSets[set])
            totals[label] += totalOfSet[set];
    }
    using Row = std::pair<SampleLabel, std::int64_t>;
    std::vector<Row> rows;
    std::ranges::copy_if(totals, std::back_inserter(rows), [](const auto &entry) { return entry.second != 0; });
    std::ranges::stable_sort(rows, std::greater(), &Row::second);
    Table table = TableBuilder<Row>()
                      .column({.name = "key", .title = "Key", .unit = Unit::Text, .isKey = true},
                              [](const Row &row) { return row.first.key; })
                      .column({.name = "value", .title = "Value", .unit = Unit::Text, .isKey = true},
                              [](const Row &row) { return row.first.value; })
                      .column({.name = "total", .title = "Total", .unit = valueUnitOf(*profile), .hasBar = true},
                              [](const Row &row) { return row.second; })
                      .column({"share", "Share", Unit::Share},
                              [whole = magnitudeOf(*profile)](const Row &row) { return double(row.second) / whole; })
                      .build(std::move(rows));
    table.notes = profileNotes(query, *profile);
    return table;
}

const Registered<TableKind> labelsKind({
    .name = "labels",
    .title = "Labels",
    .rowIs = "a label of a pprof profile's samples",
    .order = 58,
    .whyUnavailable =
        [](const Query &query) {
            const Profile *profile = query.trace->defaultProfile();
            return std::string(profile && !profile->labelSets.empty()
                                   ? ""
                                   : "This input has no samples with labels, which pprof profiles can have.");
        },
    .make = labelsTable,
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
