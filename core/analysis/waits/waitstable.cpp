#include "core/analysis/waits/offcpusums.h"
#include "core/analysis/waits/waitsites.h"
#include "core/query/tablekind.h"

namespace corelane {
namespace {

/// Sums have neither a count nor a critical part.
Table tableOfSites(std::vector<WaitSite> sites, std::shared_ptr<const Profile> stacks, bool areSums)
{
    return TableBuilder<WaitSite>()
        .column({.name = "function", .title = "Function", .unit = Unit::Text, .isKey = true},
                [](const WaitSite &site) { return site.place.function; })
        .column({.name = "kind", .title = "Kind", .unit = Unit::Text, .isKey = true},
                [](const WaitSite &site) { return std::string(nameOf(site.kind)); })
        .column({.name = "object", .title = "Object", .unit = Unit::Text, .isKey = true},
                [](const WaitSite &site) { return site.object; })
        .column({.name = "critical_ns", .title = "Critical", .unit = Unit::Duration, .hasBar = true},
                [areSums](const WaitSite &site) { return areSums ? Cell() : Cell(site.critical); })
        .column({"wait_ns", "Waited", Unit::Duration}, [](const WaitSite &site) { return site.waited; })
        .column({"count", "Waits"}, [areSums](const WaitSite &site) { return areSums ? Cell() : Cell(site.count); })
        .column({"file", "File", Unit::Text}, [](const WaitSite &site) { return site.place.file; })
        .column(
            {"line", "Line", Unit::Id},
            [](const WaitSite &site) { return site.place.line == 0 ? Cell() : Cell(std::int64_t(site.place.line)); })
        .column({"frames", "Stack", Unit::Text},
                [stacks = std::move(stacks)](const WaitSite &site) {
                    const std::vector<std::string> names = functionsOn(*stacks, site.longest.stack);
                    return CellList(names.begin(), names.end());
                })
        .evidence([](const WaitSite &site) {
            return Evidence{site.longest.span,
                            {site.longest.thread},
                            site.place.function,
                            {site.place.file, site.place.line},
                            site.longest.isOnLock() ? site.object : ""};
        })
        .build(std::move(sites));
}

Table waitsTable(const Query &query, const Job &job)
{
    if (const Profile *sums = offCpuSumsOf(*query.trace)) {
        Table table = tableOfSites(waitSitesOfSums(query, *sums), {query.trace, sums}, true);
        table.notes = {
            "These are perf's sums of time off the cores in the whole recording, whatever the range. For counts, "
            "locks and the critical part, record with: corelane record -- COMMAND"};
        return table;
    }
    const auto waits = std::make_shared<const QueryWaits>(query);
    Table table = tableOfSites(waitSitesOf(*waits, criticalPathOf(query, job)), {waits, &waits->all().stacks}, false);
    table.notes = waitNotes(query, waits->all());
    return table;
}

std::string whyNoWaits(const Query &query)
{
    return offCpuSumsOf(*query.trace) ? "" : whyNoSchedule(query);
}

const Registered<TableKind> waitsKind({
    .name = "waits",
    .title = "Waits",
    .rowIs = "a place where threads waited",
    .order = 46,
    .whyUnavailable = whyNoWaits,
    .make = waitsTable,
    .mayBeEmpty = true,
    .comparedColumns = {"function", "kind", "object", "critical_ns", "wait_ns"},
    .group = TableGroup::Waits,
});

} // namespace
} // namespace corelane
